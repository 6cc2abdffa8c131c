/* Keys and tokens that the program was given. Whatever comes from outside is scrubbed of them
 * before anything else sees it, so they reach no trace, store, report or message. */
#pragma once

#include "base/json/value.h"

#define SECRET_STAND_IN "[redacted]"

/* Call these before any thread starts. A value too short to be a secret is ignored. */
void secrets_add(const char *value);
void secrets_add_password(const char *value);

/* Whether the name ends in _API_KEY, _TOKEN, _SECRET or _PASSWORD. */
bool secrets_is_variable(const char *name);

/* These add the value of such a variable. */
void secrets_add_variable(const char *name, const char *value);
void secrets_add_environment(void);

/* These return their input if it holds no secret. One is found even if it is written with JSON's or
 * a URL's escapes, so what is scrubbed stays clean when it is parsed. */
const char *secrets_scrub_text(struct arena *arena, const char *text);
const struct json *secrets_scrub(struct arena *arena, const struct json *value);
