/* The `vm` world on real machines: the `act` of its routes. What a screen, a file or the clipboard
 * holds is read from the machine.
 *
 * Its notes are the `vm_of`, `conn_of` and `page_of` each session and view, the `copies_of` each
 * session that have been taken, the session that the clipboard came from, and the last `picture`
 * that was read. */
#pragma once

#include "desktop/remote.h"
#include "trace/trace.h"
#include "world/world.h"

extern const struct real_backend vm_real_backend;

const struct json *vm_real_start(struct call *call, const struct json *result);
const struct json *vm_real_stop(struct call *call, const struct json *result);
const struct json *vm_real_connect(struct call *call, const struct json *result);
const struct json *vm_real_close(struct call *call, const struct json *result);
const struct json *vm_real_open_view(struct call *call, const struct json *result);
const struct json *vm_real_view_status(struct call *call, const struct json *result);

const struct json *vm_real_launch(struct call *call, const struct json *result);
const struct json *vm_real_type(struct call *call, const struct json *result);
const struct json *vm_real_hotkey(struct call *call, const struct json *result);
const struct json *vm_real_screenshot(struct call *call, const struct json *result);
const struct json *vm_real_read_image(struct call *call);
const struct json *vm_real_save(struct call *call, const struct json *result);
const struct json *vm_real_read(struct call *call);
const struct json *vm_real_set_clipboard(struct call *call, const struct json *result);
const struct json *vm_real_notify(struct call *call, const struct json *result);

/* What those share. */

/* Opens the connection of a session or a view. */
struct desktop *vm_remote(struct remote *remote, struct call *call, const char *id);

/* `result` if `ok`, and otherwise the failure in `err`. */
const struct json *vm_outcome(struct call *call, bool ok, const struct json *result,
                              const struct error *err);

/* These bring the state up to date. The first gives the last input `patience_ms` to show. */
bool vm_read_screen(struct call *call, struct remote *remote, const char *session,
                    size_t patience_ms, struct error *err);
bool vm_read_files(struct call *call, const char *vm, struct error *err);

/* Takes what a machine has copied since it was last asked, and passes it on to the others. */
bool vm_take_clipboard(struct call *call, struct error *err);

/* Puts the state's clipboard on the session's machine, unless it came from there. */
bool vm_give_clipboard(struct call *call, const char *session, struct error *err);
