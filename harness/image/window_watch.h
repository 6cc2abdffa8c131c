/* Judges from a series of pictures when a program's new window takes input. Nothing on a screen
 * says so, but a window that is still starting is blank, or is being painted, or shows a spinner.
 */
#pragma once

#include "image/picture.h"

enum window_state {
    WINDOW_NONE,
    WINDOW_STARTING,
    WINDOW_BARE, /* Calm, but with only a cursor: a terminal whose shell may be yet to start. */
    WINDOW_READY,
};

/* Start with a zeroed struct. */
struct window_watch {
    struct picture first, last;
    struct buffer cells;
    int64_t busy_at;
    int64_t drawn_at; /* Since when the window has not been blank, or 0. */
};

struct window_sample {
    const struct picture *picture;
    int64_t now_ms;           /* Above 0. */
    bool busy;                /* The program is using the processor or the disk. */
    const struct box *window; /* If the machine can tell: where it is, and empty for nowhere. */
};

/* The first sample is of the screen before the program was started. */
enum window_state window_watch_add(struct window_watch *watch, struct window_sample sample);

void window_watch_release(struct window_watch *watch);
