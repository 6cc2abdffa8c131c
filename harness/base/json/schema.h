/* JSON Schema, from draft 6 to 2020-12, as tools use it: every keyword that constrains a value,
 * and `$ref` within the schema. `format`, `unevaluated...` and other keywords are not checked. */
#pragma once

#include "base/json/value.h"

/* Returns NULL if `value` is valid. Otherwise returns a sentence that names the field; those of
 * `type`, `required` and `additionalProperties` are in traces, so their wording must stay. */
const char *schema_violation(struct arena *arena, const struct json *schema,
                             const struct json *value);
