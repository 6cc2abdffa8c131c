/* Ways in which an earlier user can make keys go wrong, and which no client can see or undo. */
#pragma once

#include "base/json/value.h"

/* As bits. */
enum doubt {
    DOUBT_CAPS_LOCK = 1,
    DOUBT_NUM_LOCK = 2,
    DOUBT_SPARE_KEYS = 4,
};

/* The lock that changes what the key gives on a server that does not make up for it, or 0. */
unsigned doubt_of_locks(uint32_t keysym);

/* A sentence on the lowest of the bits, of which there must be one. */
const char *doubt_explain(unsigned doubts);

/* A list of their names. Reading passes over any other item. */
const struct json *doubts_to_json(struct arena *arena, unsigned doubts);
unsigned doubts_from_json(const struct json *list);
