/* The report on one run: its goal, model, calls, last message and verdict. It is made as JSON, with
 * the fields of urirun's own report, and the forms for people are written from that. */
#pragma once

#include "oracle/verdict.h"

/* `verdict` is NULL for a trace that is incomplete. Screenshots are looked for beside `trace_file`.
 */
const struct json *account_of(struct arena *arena, const struct trace *trace,
                              const char *trace_file, const struct verdict *verdict);

enum account_form {
    ACCOUNT_PLAIN,
    ACCOUNT_MARKDOWN,
};

/* No text of the run can become markup, or steer a terminal. */
const char *account_text(struct arena *arena, const struct json *account, const struct trace *trace,
                         enum account_form form);
