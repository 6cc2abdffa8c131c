/* Turns a run into hashed lines. */
#pragma once

#include "trace/trace.h"

/* Each function adds one line to `out`, which holds the trace so far. */

void trace_write_header(struct buffer *out, const struct json *header);
void trace_write_call(struct buffer *out, size_t step, const struct trace_call *call);

/* `fault` is NULL, or the scripted one that caused a refusal. */
void trace_write_result(struct buffer *out, size_t step, const struct json *result,
                        const char *fault);

/* `cause` is NULL for what the call changed. Otherwise the line goes before the step's call. */
void trace_write_diff(struct buffer *out, struct arena *arena, size_t step, const char *cause,
                      struct patch patch);

/* The fields keep their order, and one whose value is NULL is left out. `step` may be NO_STEP. */
void trace_write_line(struct buffer *out, const char *type, size_t step,
                      const struct json_member *fields, size_t count);

#define TRACE_WRITE(out, type, step, ...)                                                          \
    trace_write_line(out, type, step, (const struct json_member[]){ __VA_ARGS__ },                 \
                     sizeof((const struct json_member[]){ __VA_ARGS__ }) /                         \
                         sizeof(struct json_member))

/* The members of `fields` in order of their keys, but for any `type` or `hash`. */
void trace_write_note(struct buffer *out, const char *type, const struct json *fields);

void trace_write_end(struct buffer *out, struct hash digest);
