/* Places in a JSON value (RFC 6901). */
#pragma once

#include "base/json/value.h"

/* The keys from the root down. An index into an array is its decimal text. */
struct pointer {
    const char *const *keys;
    size_t depth;
};

/* A pointer that lives until the end of the enclosing block. */
#define POINTER(...)                                                                               \
    ((struct pointer){ (const char *const[]){ __VA_ARGS__ },                                       \
                       sizeof((const char *const[]){ __VA_ARGS__ }) / sizeof(char *) })

/* A copy with `key` added, or just a copy if `key` is NULL. The keys are shared. */
struct pointer pointer_extend(struct arena *arena, struct pointer pointer, const char *key);

/* Fails unless `text` is empty or starts with "/". */
bool pointer_parse(struct arena *arena, const char *text, struct pointer *pointer);
const char *pointer_text(struct arena *arena, struct pointer pointer);

/* Whether `pointer` is at or below `pattern`, in which the key "*" stands for any. */
static inline bool pointer_within(struct pointer pointer, struct pointer pattern)
{
    if (pointer.depth < pattern.depth)
        return false;
    for (size_t i = 0; i < pattern.depth; i++) {
        const char *key = pattern.keys[i];

        if (!(key[0] == '*' && !key[1]) && !text_equal(key, pointer.keys[i]))
            return false;
    }
    return true;
}

/* Whether `key` names a member of the container, and at which index. */
bool json_child_index(const struct json *container, const char *key, size_t *index);
const struct json *json_child(const struct json *container, const char *key);
const struct json *json_lookup(const struct json *root, struct pointer pointer);

#define JSON_AT(root, ...) json_lookup(root, POINTER(__VA_ARGS__))
