/* Judges an imported capture. Each connection is judged alone, so an import need not keep them. */
#pragma once

#include "oracle/verdict.h"
#include "trace/traffic.h"

/* The verdict has only the first of them, in the order of their connections. */
#define CAPTURE_MOST_FAILURES ((size_t)10000)

/* The hearing needs no trace. */
void judge_captured_connection(struct hearing *hearing, const struct connection *connection);

/* Sentences on what was not read, of one connection; and of the file, from its `capture` line. */
struct texts unread_of_connection(struct arena *arena, const struct connection *connection);
struct texts unread_of_capture(struct arena *arena, const struct json *capture, size_t connections);

struct verdict judge_capture(struct arena *arena, const struct trace *trace);
