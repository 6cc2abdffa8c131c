/* Pairs up the items of two lists, in order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

#define UNPAIRED SIZE_MAX

/* Index 0 is the first list, and 1 the second. */
struct alignment {
    size_t counts[2];
    size_t *partners[2]; /* For each item, its place in the other list, or UNPAIRED. */
};

/* With nothing paired yet. */
struct alignment alignment_new(struct arena *arena, size_t first_count, size_t second_count);

/* Between the pairs that there are, pairs as many items with equal keys as it can. The time grows
 * with the length times the differences. Past a thousand of those it settles for a good answer. */
void align_by_keys(struct alignment *alignment, uint64_t *const keys[2]);

/* Where as many items are left in one list as in the other, takes them to be changed ones. */
void align_rest(struct alignment *alignment);

/* A pair, or an item of one list alone. */
struct aligned_row {
    size_t places[2];
    size_t next[2];
};

/* Moves to the next row, in the order of both lists. Start with a zeroed one. */
bool alignment_next(const struct alignment *alignment, struct aligned_row *row);
