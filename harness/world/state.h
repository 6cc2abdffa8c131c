/* The only way to change a world's state. Each change is noted as it is made, so a step's diff
 * is right by construction. A copy of the struct is a checkpoint. */
#pragma once

#include "base/json/patch.h"

struct state_editor {
    struct arena *arena;
    const struct json *state;
    const struct json *notes; /* Counters and indexes that follow from the run. Never traced. */
    struct patch patch;       /* The changes of this step. */
};

/* Keys and values are kept, not copied. The parent of `path` must exist. */

/* Adds or replaces; setting what is already there is no change. */
void state_set(struct state_editor *editor, struct pointer path, const struct json *value);
void state_append(struct state_editor *editor, struct pointer list, const struct json *value);
void state_remove(struct state_editor *editor, struct pointer path);

/* Sets a note, making the objects above it; NULL removes it. */
void state_note(struct state_editor *editor, struct pointer path, const struct json *value);

/* `prefix` and the next number of the named counter, which counts from 1. */
const char *state_next_id(struct state_editor *editor, const char *counter, const char *prefix);

/* Moves the counter past an id of the first state, if it is `prefix` and a number. */
void state_reserve_id(struct state_editor *editor, const char *counter, const char *prefix,
                      const char *id);
