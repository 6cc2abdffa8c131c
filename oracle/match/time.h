/* Finds a date with a time of day in a text. */
#pragma once

#include "oracle/match/span.h"

/* Reads "2026-06-25 10:00" into a number that is the same for every spelling of that time. */
bool time_parse(const char *text, uint64_t *time);

/* The first at or after `found->end`: with `T` or a space, and perhaps seconds, AM or PM. */
bool find_time(const char *text, struct span *found, uint64_t *time);
