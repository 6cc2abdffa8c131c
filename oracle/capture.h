/* Judges an imported capture, one connection at a time, so that an import need not keep them. */
#pragma once

#include "oracle/verdict.h"
#include "trace/traffic.h"

/* The verdict has only the first of them, in the order of their connections. */
#define CAPTURE_MOST_FAILURES ((size_t)10000)

struct capture_judge;

/* It and its verdict live in `arena`. The connections may come in any order, and are not kept. */
struct capture_judge *capture_judge_new(struct arena *arena);
void capture_judge_add(struct capture_judge *judge, struct arena *scratch,
                       const struct connection *connection);
struct verdict capture_judge_finish(struct capture_judge *judge, const struct json *capture);

/* What one connection shows by itself, which is all but a refusal that a second try may excuse. The
 * hearing needs no trace. */
void judge_captured_connection(struct judging *judging, const struct connection *connection);

/* Sentences on what was not read of the file, from its `capture` line. */
struct texts unread_of_capture(struct arena *arena, const struct json *capture, size_t connections);

struct verdict judge_capture(struct arena *arena, const struct trace *trace);
