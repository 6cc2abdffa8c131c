/* Changes to a JSON value: the `add`, `remove` and `replace` of RFC 6902. */
#pragma once

#include "base/json/pointer.h"

enum change_op {
    CHANGE_ADD,
    CHANGE_REMOVE,
    CHANGE_REPLACE,
};

struct change {
    enum change_op op;
    struct pointer path;
    const struct json *value; /* NULL for a removal. */
    const struct json *old;   /* What it took away, if anything; change_apply fills this in. */
};

struct patch {
    struct change *changes;
    size_t count;
};

const char *change_op_name(enum change_op op);

/* Returns the changed value, or NULL if the change does not fit `root`. */
const struct json *change_apply(struct arena *arena, const struct json *root,
                                struct change *change);

/* Reads one operation of a patch document. */
bool change_from_json(struct arena *arena, const struct json *operation, struct change *change);

/* Adds the patch document in its canonical bytes. */
void patch_write(struct buffer *out, struct arena *arena, struct patch patch);

/* The changes that turn `before` into `after`, in order of their paths. */
struct patch patch_between(struct arena *arena, const struct json *before,
                           const struct json *after);
