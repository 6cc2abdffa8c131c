/* A trace as one self-contained web page. The verdict is HTML; the rest is JSON in the page, which
 * the scripts of web/ show. docs/viewer.md describes it. */
#pragma once

#include "oracle/verdict.h"

/* Adds the page to `out`. `account` is from account_of, and `verdict` is NULL for a trace that is
 * incomplete. A screen that cannot be had is no failure: the page says why it is missing. */
void write_viewer(struct buffer *out, struct arena *arena, const struct trace *trace,
                  const struct json *account, const struct verdict *verdict);
