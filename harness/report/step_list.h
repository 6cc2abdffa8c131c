/* A trace for people: each step with its call, result and changes, then the verdict. */
#pragma once

#include "base/error.h"
#include "oracle/verdict.h"

/* A trace holds no sentences, so they come from judging it again. Warns if that gives another
 * verdict than the recorded one. Leaves NULL in `*verdict` for a trace that is incomplete. */
bool judge_recorded(struct arena *arena, const struct trace *trace, const struct verdict **verdict,
                    struct error *err);

/* `verdict` is NULL for a trace that is incomplete. */
void print_timeline(const struct trace *trace, const struct verdict *verdict);

const struct json *timeline_to_json(struct arena *arena, const struct trace *trace,
                                    const struct verdict *verdict);

/* "the trace is incomplete: ..." with its last whole step. */
const char *describe_incomplete(struct arena *arena, const struct trace *trace);
