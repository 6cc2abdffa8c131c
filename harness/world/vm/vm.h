/* The `vm` world: a fleet behind an RDP gateway, with noVNC views of its sessions.
 *
 * Its notes are the counters, `sessions_of` each VM and `views_of` each session. */
#pragma once

#include "world/world.h"

#define ARG_SESSION                                                                                \
    {                                                                                              \
        "session", ARG_TEXT, "The id of an open session, such as s1."                              \
    }

extern const struct rules vm_rules;
extern const struct fault_ops vm_fault_ops;
extern const struct route vm_gateway_routes[], vm_session_routes[];

/* The session that the argument `session` names, or NULL. */
const struct json *vm_session(struct call *call);
const struct json *vm_refuse_session(struct call *call);

/* Returns how many views closed with it. */
size_t vm_end_session(struct call *call, const char *id);

/* The argument `keys`, in lower case and without spaces. */
const char *vm_chord(struct call *call);

/* The key that is pressed with ctrl or cmd, or "" for any other chord. */
const char *vm_control_key(const char *chord);

/* Logs what was read, and replies with it. `image` is NULL for the screen. */
const struct json *vm_finish_ocr(struct call *call, const struct json *image,
                                 const struct json *text);

/* The first line of every screen. */
const struct json *vm_desktop_line(struct arena *arena, const struct json *vm);
