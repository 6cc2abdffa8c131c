/* The real desktops of one run, or a recording of them. Either writes the run's `packet`, `input`
 * and `outside` lines, and the engine cannot tell which it has. */
#pragma once

#include <pthread.h>

#include "desktop/outside.h"
#include "desktop/picture.h"
#include "tape/fleet/machine.h"
#include "trace/stream.h"
#include "wire/journal.h"

struct desktops {
    struct outside outside;
    const struct desktops_kind *kind;
    struct journal *journal;
    struct buffer open; /* For each connection so far, whether it is still to be closed. */

    /* Packets also come between calls, on a thread of their own. It and the run take turns at these
     * by `lock`. */
    pthread_mutex_t lock;
    struct buffer *out;
    struct trace_stream *stream; /* Or NULL. */
    size_t step;

    struct head_start *head; /* That of the call in hand, if it has one. */
    struct error failure;    /* Its status is set once a machine has proved out of reach. */
};

/* Opens no machine yet. */
struct desktops *desktops_real(const struct fleet *fleet);

/* Opens a machine of the fleet, and powers it on if it is a throw-away one that should be `on`.
 * Returns its description with `on` and `files`, as it is then; NULL on failure. */
const struct json *desktops_add_machine(struct desktops *desktops, struct arena *arena,
                                        const char *name, const struct machine_wish *wish, bool on,
                                        struct error *err);

/* Gives the packets and answers of `trace`, which is kept, in their order. */
struct desktops *desktops_recorded(const struct trace *trace);

/* For a recording: writes the packets that came by themselves before this line of it. */
void desktops_play_until(struct desktops *desktops, size_t line);

/* The run writes to its trace only between these two, which accept NULL. Lines that are written
 * from the first on belong to `step`. */
void desktops_enter(struct desktops *desktops, struct buffer *out, struct trace_stream *stream,
                    size_t step);
void desktops_leave(struct desktops *desktops);

/* Between those: closes the connections that the run left, after a `cleanup` line. */
void desktops_clean_up(struct desktops *desktops);

/* The pixels of the last `frame`. NULL for a recording. */
const struct picture *desktops_picture(const struct desktops *desktops);

/* Ends all that was started, and writes nothing more. Accepts NULL. */
void desktops_close(struct desktops *desktops);
