/* References to earlier results: "$ref:1.session" as a value, and `session_from: conn.session`. */
#pragma once

#include "plan/plan.h"
#include "trace/trace.h"
#include "world/toolbox.h"

/* The call that step `index` of the plan makes, after the steps in `so_far`. A dry run has no
 * results and gives NULL; references are then held against the shapes that routes return. */
struct trace_call resolve_references(struct arena *arena, const struct toolbox *toolbox,
                                     const struct plan *plan, size_t index,
                                     const struct trace *so_far);

/* A recorded call, with its `refs` followed again into the results in `so_far`. */
struct trace_call resolve_again(struct arena *arena, struct trace_call call,
                                const struct trace *so_far);

const struct json *refuse_dead_reference(struct arena *arena, const struct trace_call *call);

/* `payload` with `value` at `place`; or as it is, if `value` is NULL or there is no such place. */
const struct json *payload_with(struct arena *arena, const struct json *payload,
                                struct pointer place, const struct json *value);
