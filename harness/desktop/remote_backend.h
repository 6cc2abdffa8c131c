/* The real back end of the desktop interface: one connection over VNC, WebSocket or RDP. All that
 * it knows comes through `outside`, so it is opened anew for each call, and replays.
 *
 * The interface's calls return once the server has answered, so they fail on one that is dead or
 * silent. Failures are as in desktop.h. */
#pragma once

#include "desktop/desktop.h"
#include "desktop/outside.h"

struct remote {
    struct desktop desktop;
    struct arena *arena;
    struct outside *outside;
    const char *machine;
    size_t conn; /* 0 until it is connected. */

    /* Set these before a call, to change what it does. */
    bool view;        /* Connect over WebSocket, to watch. */
    const char *user; /* Rather than the machine's own. */
    bool by_name;     /* Launch takes an app's name, not a command line. */

    const struct json *status; /* The driver's last answer. */
    const char *page;          /* From connect: where a person can watch, or "". */
    size_t changes_before_input;
};

/* Nothing needs to be freed. */
struct desktop *remote_open(struct remote *remote, struct arena *arena, struct outside *outside,
                            const char *machine, size_t conn);

/* Makes one request of the driver, and leaves the answer in `status`. */
bool remote_ask(struct remote *remote, const char *op, const struct json *fields,
                struct error *err);

/* Makes one request about the machine, such as "power". NULL on failure. */
const struct json *remote_ask_machine(struct remote *remote, const char *op,
                                      const struct json *fields, struct error *err);

/* A count from `status`, such as "width". */
size_t remote_count(const struct remote *remote, const char *field);

/* Waits at most `timeout_ms` for the count "changes" or "copies" to pass `since`. */
bool remote_await(struct remote *remote, const char *count, size_t since, size_t timeout_ms,
                  struct error *err);

/* Returns once the server has taken all that was sent. */
bool remote_sync(struct remote *remote, struct error *err);

/* The same for a new picture, once the last desktop_send has had `patience_ms` to show. */
const struct json *remote_read_after_input(struct remote *remote, size_t patience_ms,
                                           struct error *err);

/* How long to wait for the screen to show typed text, and a chord, which may well change nothing.
 */
#define TEXT_PATIENCE_MS 3000
#define CHORD_PATIENCE_MS 500
