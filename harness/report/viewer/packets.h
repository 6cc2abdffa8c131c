/* `packet` and `wire` lines in words and totals. No payload is read. */
#pragma once

#include "report/viewer/timeline.h"
#include "trace/event.h"

void tell_packet(struct arena *arena, struct row *row, struct peer *peer,
                 const struct json *fields);

void tell_wire(struct arena *arena, struct row *row, const struct peer *peer,
               const struct wire_event *event);
