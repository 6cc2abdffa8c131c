/* The part of `show` that comes from packets. */
#pragma once

#include "report/viewer/timeline.h"

/* What was sent in one row of a run, and which connections opened and ended. */
void print_row_events(struct arena *arena, const struct row *row);

/* Each connection's summary. */
void print_connections(struct arena *arena, const struct trace *trace);

/* An imported trace's connections, and then their input, openings and ends in order of time. */
void print_capture(struct arena *arena, const struct trace *trace);
