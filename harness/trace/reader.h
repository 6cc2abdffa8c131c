/* Verifies the bytes of a trace, and reads them. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

/* The result lives in `arena`; `bytes` are not kept. On damage, returns NULL and fills `err`
 * with the line. A trace that stops before its end line loads, with `complete` false, up to its
 * last whole step. CRLF, blank lines and a byte order mark are not damage. */
struct trace *trace_parse(struct arena *arena, const char *bytes, size_t size, struct error *err);
