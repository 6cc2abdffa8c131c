/* The name under which a run's trace is wanted. A whole trace that is there gives way only to a
 * whole one, and of runs that overlap, none replaces another's. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct trace_place {
    struct arena *arena;
    const char *path;
    const char *draft; /* A hidden name for the trace's first bytes. */

    int held; /* The trace that this run may replace, locked; or -1. */
    struct stat old;
};

/* Call this as the run begins. `path` is kept. */
void trace_place_open(struct trace_place *place, struct arena *arena, const char *path);

/* Makes the draft, which is open as `fd`, visible while it grows: at `path` if nothing is there,
 * or else as "NAME.partial-N.trace.jsonl". Returns its name, or NULL on failure. */
const char *trace_place_start(struct trace_place *place, int fd, struct error *err);

/* Moves a whole trace to `path`; or, if another run has that, to "NAME.run-N.trace.jsonl". Returns
 * its name, or NULL on failure. */
const char *trace_place_finish(struct trace_place *place, const char *file, struct error *err);

void trace_place_close(struct trace_place *place);

/* Whether it is the name of a run that did not get to replace the trace beside it. */
bool trace_is_set_aside(const char *path);
