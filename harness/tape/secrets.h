/* Keys and tokens that the program was given. Whatever comes from outside is scrubbed of them
 * before anything else sees it, so they reach no trace, store, report or message. */
#pragma once

#include "base/json/value.h"

/* Call these before any thread starts. A value too short to be a secret is ignored. */
void secrets_add(const char *value);

/* Adds each variable whose name ends in _API_KEY, _TOKEN, _SECRET or _PASSWORD. */
void secrets_add_environment(void);

/* These return their input if it holds no secret. */
const char *secrets_scrub_text(struct arena *arena, const char *text);
const struct json *secrets_scrub(struct arena *arena, const struct json *value);
