/* Runs a trace's calls again, and compares the bytes. */
#pragma once

#include "engine/run.h"
#include "trace/compare.h"

struct replay {
    struct run run;
    const struct divergence *divergence; /* NULL if the bytes are the same. */
};

/* The new trace is left in `bytes`. Fails if the header cannot be used, or over a limit. */
bool replay_trace(struct replay *replay, struct arena *arena, const struct trace *recorded,
                  struct buffer *bytes, struct error *err);
