/* What `deskproof shrink` says of the run that it found. */
#pragma once

#include "analysis/shrink/shrink.h"

/* `plan_file` may be NULL. */
void print_shrunk(const struct shrink *shrink, struct verdict verdict, const char *trace_file,
                  const char *plan_file);
const struct json *shrunk_to_json(const struct shrink *shrink, struct verdict verdict,
                                  const char *trace_file, const char *plan_file);

/* Adds the trace's calls as a plan, a step to a line, with its `refs` as references. */
void write_shrunk_plan(struct buffer *out, const struct shrink *shrink);
