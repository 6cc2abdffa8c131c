/* New containers from old ones, in time and memory that grow with the logarithm of their size.
 * The old container is untouched, and must live as long as the new one. */
#pragma once

#include "base/json/value.h"

/* `object` may be NULL, for an empty one. */
const struct json *json_with(struct arena *arena, const struct json *object, const char *key,
                             const struct json *value);
const struct json *json_without(struct arena *arena, const struct json *object, const char *key);

/* `index` must be below the count, or for an insertion equal to it at most. */
const struct json *json_insert_at(struct arena *arena, const struct json *array, size_t index,
                                  const struct json *value);
const struct json *json_replace_at(struct arena *arena, const struct json *container, size_t index,
                                   const struct json *value);
const struct json *json_remove_at(struct arena *arena, const struct json *container, size_t index);

/* `array` may be NULL, for an empty one. */
const struct json *json_append(struct arena *arena, const struct json *array,
                               const struct json *value);

/* RFC 7386: objects merge, null removes a key, and anything else replaces what was there. */
const struct json *json_merge(struct arena *arena, const struct json *base,
                              const struct json *changes);
