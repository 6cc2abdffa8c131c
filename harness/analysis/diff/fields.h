/* Compares values of two traces field by field, knowing which ids stand for the same thing. */
#pragma once

#include "analysis/diff/diff.h"
#include "base/table.h"
#include "trace/lineage.h"

struct differ {
    struct arena *arena;
    struct diff diff;
    struct tolerance tolerance;
    bool live;
    struct tolerance machines_own; /* If either is live: addresses and times. */

    struct difference place; /* Where the values in hand are from. */
    size_t in_place;         /* Differences listed for it, and for its section. */
    size_t in_section;

    struct table ids[2]; /* For each id of a trace, the index of its counterpart in `names`. */
    struct texts names;
};

/* Moves on to the place that the next differences belong to. */
void differ_enter(struct differ *differ, enum section section, size_t step_a, size_t step_b);

/* Notes a difference, whatever is ignored. */
void differ_add(struct differ *differ, struct pointer path, const struct json *a,
                const struct json *b);

/* Notes each field below `path` that differs. Either value may be NULL. */
void compare_fields(struct differ *differ, struct pointer path, const struct json *a,
                    const struct json *b);

/* Whether compare_fields would note nothing. */
bool fields_alike(struct differ *differ, struct pointer path, const struct json *a,
                  const struct json *b);

/* Takes the ids that two paired steps gave out to stand for the same things. */
void differ_match_ids(struct differ *differ, const struct lineage *of_a,
                      const struct json *result_a, const struct json *result_b);

/* What the other trace calls a key of trace `side`; NULL if it is an id with no counterpart. */
const char *counterpart(const struct differ *differ, size_t side, const char *key);
