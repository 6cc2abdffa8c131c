/* A trace for people: each step with its call, result and changes, then the verdict. */
#pragma once

#include "oracle/verdict.h"

/* `verdict` is NULL for a trace that is incomplete. */
void print_timeline(const struct trace *trace, const struct verdict *verdict);

const struct json *timeline_to_json(struct arena *arena, const struct trace *trace,
                                    const struct verdict *verdict);

/* "the trace is incomplete: ..." with its last whole step. */
const char *describe_incomplete(struct arena *arena, const struct trace *trace);
