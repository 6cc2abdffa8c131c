/* A server cuts an update that does not fit in one message into strips, and marks no end. A replay
 * has no clock to tell them by, so they are told by their sizes and places. */
#pragma once

#include "image/box.h"

/* A zeroed struct is ready. The sizes are bytes of bitmaps, before any bulk compression. */
struct strips {
    size_t in_message; /* So far. The caller adds to this. */
    size_t most;       /* In any one message. */
    size_t unpainted;  /* In the messages since the last that painted. */
    size_t last_size;  /* This and the box are of that one. */
    struct box last;
};

/* Ends a message, given the box around all that it painted. Returns whether it goes on with the
 * update of the last one that painted. */
bool strips_end_message(struct strips *strips, struct box painted);
