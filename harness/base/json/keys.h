/* Checking the keys of an object that a person wrote. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"

/* Reports a fault at the line on which `value` was written, and gives false. */
#define bad_value(err, value, ...) bad_line(err, json_line(value), __VA_ARGS__)

/* "did you mean "x"?" if one of `known` is close to `key`, and otherwise a list of them. */
const char *keys_hint(struct arena *arena, const char *key, struct texts known);

struct texts json_keys(struct arena *arena, const struct json *object);

/* Fails unless `object` is an object whose keys are among the space-separated `known`.
 * `what` names the object, as in "a check". */
bool json_check_keys(struct arena *arena, const struct json *object, const char *what,
                     const char *known, struct error *err);
