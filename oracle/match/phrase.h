/* Finds a phrase, an identifier, a URL or a tax number in a text: only ever as a whole. Each
 * finder gives the first place at or after `found->end`. */
#pragma once

#include "oracle/match/span.h"

/* In any letter case, with any white space between the words, and through Markdown's marks. */
bool find_phrase(const char *text, const char *phrase, struct span *found);

/* Only as the first thing in the text, after white space and Markdown's marks. */
bool find_first_phrase(const char *text, const char *phrase, struct span *found);

/* As a phrase, but `/`, `-`, `.` and `_` join: "7/2026-B" does not hold "7/2026". */
bool find_identifier(const char *text, const char *identifier, struct span *found);

/* The scheme and host in any letter case, the rest exactly, with or without a last slash. */
bool find_url(const char *text, const char *url, struct span *found);

/* The digits of `number`, with or without a dash or a space between any two. */
bool find_digits(const char *text, const char *number, struct span *found);

/* Whether the whole text is that URL. */
bool is_url(const char *text, const char *url);

static inline bool has_phrase(const char *text, const char *phrase)
{
    return find_phrase(text, phrase, &(struct span){ text, text });
}

static inline bool has_identifier(const char *text, const char *identifier)
{
    return find_identifier(text, identifier, &(struct span){ text, text });
}
