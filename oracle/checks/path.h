/* A path in a check: `vms.win-sales.files[Notes/leads.txt]`, or a JSON Pointer.
 *
 * Brackets hold a key with dots in it, an index (`[-1]` is the last), `$name` for that argument
 * of the call, or a pattern with `*`, which selects the members whose keys match. */
#pragma once

#include "base/error.h"
#include "base/json/pointer.h"

enum segment_kind {
    SEGMENT_KEY,
    SEGMENT_ARGUMENT,
    SEGMENT_PATTERN,
};

struct segment {
    enum segment_kind kind;
    const char *text;
};

struct path {
    struct segment *segments;
    size_t count;
};

/* The name in "$name", or NULL if `text` is not of that form. */
const char *argument_name(const char *text);

bool path_parse(struct arena *arena, const char *text, struct path *path, struct error *err);

/* What the path leads to from `value`: NULL if it leads nowhere, and null if it meets a null. */
const struct json *path_follow(struct arena *arena, struct path path, const struct json *value,
                               const struct json *payload);

/* `place` with the path's keys added. */
struct pointer path_place(struct arena *arena, struct pointer place, struct path path,
                          const struct json *payload);

/* Whether a file's path is written as a state holds it; if not, fills `err`. */
bool check_file_key(struct arena *arena, const char *key, unsigned line, struct error *err);

/* Writes a place in the syntax of a path. */
const char *place_name(struct arena *arena, struct pointer place);
