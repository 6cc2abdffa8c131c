/* Replay at the wire: a trace's server bytes go through the real client library again, and what the
 * client sends, sees and is given to paste must be as recorded. No socket is opened. */
#pragma once

#include "base/error.h"
#include "trace/compare.h"

struct wire_replay_counts {
    size_t at_wire;                      /* Connections that were replayed. */
    size_t encrypted;                    /* Those that cannot be. */
    const struct divergence *divergence; /* The one of the earliest step, or NULL. */
};

/* Fails only if this machine or a driver does, which says nothing of the trace. */
bool wire_replay_trace(struct arena *arena, const struct trace *recorded,
                       struct wire_replay_counts *out, struct error *err);
