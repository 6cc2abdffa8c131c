/* Turns a run into hashed lines. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

/* How every line ends: `,"hash":"<32 hex>"}` and a line feed. */
#define TRACE_HASH_LEAD ",\"hash\":\""
#define TRACE_SEAL_SIZE (sizeof TRACE_HASH_LEAD - 1 + HASH_HEX_SIZE + 3)

/* Each function adds one line to `out`, which holds the trace so far. */

void trace_write_header(struct buffer *out, const struct json *header);
void trace_write_call(struct buffer *out, size_t step, const struct trace_call *call);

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

/* Ends the line that began at `start` with its hash. */
void trace_seal_line(struct buffer *out, size_t start);
