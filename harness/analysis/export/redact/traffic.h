/* Of a connection there remain its ends, its totals, its handshake, and what it left down. The size
 * and the time of each packet go too, since they tell one key's echo from another's. */
#pragma once

#include "trace/traffic.h"

struct traffic_censor;

/* It lives in `arena`, and keeps `traffic`. */
struct traffic_censor *traffic_censor_new(struct arena *arena, const struct traffic *traffic);

/* Adds what may be said in place of a `packet`, `input` or `wire` line. */
void traffic_censor_line(struct traffic_censor *censor, const struct trace_line *line, size_t step,
                         struct buffer *out);
