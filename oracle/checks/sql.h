/* SQL over a trace, in a private SQLite database in memory. A query can only read that trace: no
 * file, no clock and no random number, and it is stopped after a fixed amount of work. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

/* Whether `sql` is one query that could run. */
bool sql_validate(const char *sql, struct error *err);

/* Gives the first column of the first row, or NULL if there is no row. */
bool sql_answer(struct arena *arena, const struct trace *trace, const char *sql,
                const struct json **answer, struct error *err);
