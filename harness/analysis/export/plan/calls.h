/* A run's calls as a plan. */
#pragma once

#include "trace/trace.h"

/* A list of steps, in which each resolved argument is a reference again. A call that was never
 * answered is among them. The trace must have been read from bytes. */
const struct json *plan_of_calls(struct arena *arena, const struct trace *trace);
