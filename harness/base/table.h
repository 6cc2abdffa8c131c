/* A hash table from strings to counts, which also serve as indexes into the caller's array. */
#pragma once

#include "base/arena.h"

/* A zeroed struct is empty. */
struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

/* The value of `key`, or NULL. */
size_t *table_find(const struct table *table, const char *key);

/* The value of `key`, which starts at 0. The key is kept, not copied. The address is valid
 * until the next call. */
size_t *table_at(struct arena *arena, struct table *table, const char *key);
