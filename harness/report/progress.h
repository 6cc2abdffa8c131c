/* A progress bar on stderr, drawn only if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A zeroed struct has drawn nothing. */
struct progress {
    bool drawn;
};

/* `done` of `total` fills the bar, which is left out if `total` is 0. */
void progress_show(struct progress *progress, size_t done, size_t total, size_t count,
                   const char *noun);

/* Wipes the bar, so that something else can be printed. */
void progress_clear(struct progress *progress);
