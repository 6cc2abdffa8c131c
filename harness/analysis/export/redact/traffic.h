/* Of a connection there remain its ends, its totals, its handshake, and what it left down. The size
 * and the time of each packet go too, since they tell one key's echo from another's. */
#pragma once

#include "trace/traffic.h"

struct traffic_filter;

/* It lives in `arena`, and keeps `traffic`. */
struct traffic_filter *traffic_filter_new(struct arena *arena, const struct traffic *traffic);

/* Adds what may be said in place of a `packet`, `input` or `wire` line. */
void traffic_filter_line(struct traffic_filter *filter, const struct trace_line *line, size_t step,
                         struct buffer *out);
