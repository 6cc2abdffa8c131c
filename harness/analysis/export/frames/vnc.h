/* The screens of anyone's VNC connection, from its packets. */
#pragma once

#include "analysis/export/export.h"
#include "image/picture.h"

/* What the client saw from one packet of the server's until another. */
struct shown_screen {
    const struct picture *picture;
    const struct trace_line *since;
    const struct trace_line *until; /* NULL for the last. */
};

struct screen_watcher {
    bool (*watch)(void *context, struct shown_screen shown, struct error *err);
    void *context;
};

/* Shows each screen in turn. `*stopped` says why there are none, or no more; or it is NULL. That is
 * no failure, but a missing driver is. */
bool vnc_show_screens(struct arena *arena, const struct trace *trace,
                      const struct conn_log *conn_log, struct screen_watcher watcher,
                      const char **stopped, struct error *err);
