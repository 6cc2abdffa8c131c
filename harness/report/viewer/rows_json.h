/* A moment as the page's scripts take it. */
#pragma once

#include "report/viewer/timeline.h"

/* It is web/data.js's `Moment`, and lives in `arena`. `screen` may be NULL. Values of the trace are
 * given as JSON text, since a browser would round a long integer. */
const struct json *moment_to_json(struct arena *arena, const struct timeline *timeline,
                                  const struct moment *moment, const struct json *screen);
