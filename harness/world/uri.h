/* Route URIs, and the tool names made from them, by urirun's conventions. */
#pragma once

#include "base/json/value.h"

/* Drops empty segments, the query and the fragment, and redoes the percent-encoding. The query's
 * pairs go into `*payload`, unless it has them already. Text that is no URI is returned as is. */
const char *uri_normalise(struct arena *arena, const char *uri, const struct json **payload);

/* At most 64 of `A-Za-z0-9_-`, which every model API accepts. */
const char *uri_tool_name(struct arena *arena, const char *uri);
