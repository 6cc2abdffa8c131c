/* What an agent was given and merely pasted, which answers nothing. */
#pragma once

#include "oracle/match/mentions.h"
#include "trace/trace.h"

/* In normal form; either may be empty. */
struct prompt {
    const char *request;
    const char *briefing;
};

/* `scenario` may be NULL. */
struct prompt prompt_of(struct arena *arena, const struct json *scenario);

/* The text, which is in normal form, with a line break in place of each copy of the whole request,
 * in any letter case, spacing and punctuation. A part of the request may be an answer, so it stays,
 * except for a sentence that dictates `value` in quotes. `value` may be NULL. Returns `text` itself
 * if there is no copy. */
const char *without_prompt(struct arena *arena, const char *text, struct prompt prompt,
                           const struct value *value);

/* The same for each object of JSON that is a call, or has the fields of one of the results. */
const char *without_results(struct arena *arena, const char *text, const struct trace *trace);

/* Whether the text has such copies, and at most a few words beside them. */
bool is_echo(struct arena *arena, const char *text, struct prompt prompt,
             const struct trace *trace);
