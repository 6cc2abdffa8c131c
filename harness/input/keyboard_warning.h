/* Ways in which an earlier user can make keys go wrong, and which no client can see or undo. */
#pragma once

#include "base/json/value.h"

/* As bits. */
enum keyboard_warning {
    KEYBOARD_WARNING_CAPS_LOCK = 1,
    KEYBOARD_WARNING_NUM_LOCK = 2,
    KEYBOARD_WARNING_SPARE_KEYS = 4,
};

/* The lock that changes what the key gives on a server that does not make up for it, or 0. */
unsigned keyboard_warning_of_locks(uint32_t keysym);

/* A sentence on the lowest of the bits, of which there must be one. */
const char *keyboard_warning_explain(unsigned keyboard_warnings);

/* A list of their names. Reading passes over any other item. */
const struct json *keyboard_warnings_to_json(struct arena *arena, unsigned keyboard_warnings);
unsigned keyboard_warnings_from_json(const struct json *list);
