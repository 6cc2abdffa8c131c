/* Verifies the bytes of a trace, and reads them.
 *
 * Damage is an error that names the line. A trace that stops before its end line loads, with
 * `complete` false, up to its last whole step. CRLF, blank lines and a byte order mark are not
 * damage. The trace lives in the arena, and the bytes are not kept. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

/* NULL on failure. */
struct trace *trace_parse(struct arena *arena, const char *bytes, size_t size, struct error *err);

/* The same for bytes that come in parts. `err` takes any failure of the other two. */
struct trace_reader *trace_reader_new(struct arena *arena, struct error *err);
bool trace_reader_add(struct trace_reader *reader, const char *bytes, size_t size);
struct trace *trace_reader_finish(struct trace_reader *reader);

/* The line as it was written, with its line feed. It is valid until `scratch` changes. */
const char *trace_line_bytes(const struct trace *trace, const struct trace_line *line,
                             struct buffer *scratch);

/* A reader that only checks the limits, in little time and memory, and is never finished. A first
 * pass with it refuses a trace that would fill the memory before it came to a limit. */
struct trace_reader *trace_measurer_new(struct arena *arena, struct error *err);

/* A reader for bytes that cannot be read twice. It measures a long trace itself before it parses
 * the most of it, which meanwhile waits in a temporary file. */
struct trace_reader *trace_pipe_reader_new(struct arena *arena, struct error *err);
