/* The only way to change a world's state. Each change is noted as it is made, so a step's diff
 * is right by construction. A copy of the struct is a checkpoint. */
#pragma once

#include "base/json/patch.h"

struct store {
    struct arena *arena;
    const struct json *state;
    const struct json *notes; /* Counters and indexes that follow from the run. Never traced. */
    struct patch patch;       /* The changes of this step. */
};

/* Keys and values are kept, not copied. The parent of `path` must exist. */

/* Adds or replaces; setting what is already there is no change. */
void store_set(struct store *store, struct pointer path, const struct json *value);
void store_append(struct store *store, struct pointer list, const struct json *value);
void store_remove(struct store *store, struct pointer path);

/* Sets a note, making the objects above it; NULL removes it. */
void store_note(struct store *store, struct pointer path, const struct json *value);

/* `prefix` and the next number of the named counter, which counts from 1. */
const char *store_next_id(struct store *store, const char *counter, const char *prefix);

/* Moves the counter past an id of the first state, if it is `prefix` and a number. */
void store_reserve_id(struct store *store, const char *counter, const char *prefix, const char *id);
