/* The kinds of value in a fleet file. Each reader takes `key` of `source`, leaves its result alone
 * if that is absent or null, and reports a fault at its line. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"

bool field_text(struct arena *arena, const struct json *source, const char *key, const char **text,
                struct error *err);

/* A list of strings. If `placeholder` is not NULL, one of them must hold it. */
bool field_command(struct arena *arena, const struct json *source, const char *key,
                   const char *placeholder, const struct json **command, struct error *err);

/* Adds the commands under `apps` to `*apps`, by their names in lower case. */
bool field_apps(struct arena *arena, const struct json *source, const struct json **apps,
                struct error *err);

bool field_env(struct arena *arena, const struct json *source, const struct json **env,
               struct error *err);

/* Gathers the keys that go to a driver's `connect` request as they are. */
bool field_settings(struct arena *arena, const struct json *source, const struct json **settings,
                    struct error *err);

bool is_variable_name(const char *text);
