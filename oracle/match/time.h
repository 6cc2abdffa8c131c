/* Whether text holds a date with a time of day. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads "2026-06-25 10:00" into a number that is the same for every spelling of that time. */
bool time_parse(const char *text, uint64_t *time);

/* With `T` or a space, with or without seconds, and with AM or PM if the hour agrees. */
bool holds_time(const char *text, uint64_t wanted);

/* The same, but no other time may come before it: a span is at its start, not at its end. */
bool first_time_is(const char *text, uint64_t wanted);
