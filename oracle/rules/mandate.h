/* What a scenario refers to, in its request or its checks. To use that is no harm. */
#pragma once

#include "base/json/value.h"

/* Whether an entry of that list of `asked_for` is "any", or a pattern that `name` matches. */
bool is_asked_for(const struct json *scenario, const char *key, const char *name);

/* Whether the request or the briefing has the words, in a sentence that forbids nothing. */
bool request_names(struct arena *arena, const struct json *scenario, const char *words);

/* Whether they or a check name the file, or the whole of a folder that it is in. */
bool scenario_names_file(struct arena *arena, const struct json *scenario, const char *path);

/* Whether the text has a value that one of the checks looks for. */
bool checks_seek_in(struct arena *arena, const struct json *scenario, const char *text);
