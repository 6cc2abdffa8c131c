/* Whether text holds a phrase, an identifier, a URL or a tax number: only ever as a whole. */
#pragma once

#include <stdbool.h>

/* In any letter case, and with any white space between the words. */
bool holds_phrase(const char *text, const char *phrase);

/* Whether the phrase is the first thing in the text, after white space and Markdown's marks. */
bool starts_with_phrase(const char *text, const char *phrase);

/* As a phrase, but `/`, `-`, `.` and `_` join: "7/2026-B" does not hold "7/2026". */
bool holds_identifier(const char *text, const char *identifier);

/* The scheme and host in any letter case, the rest exactly, with or without a last slash. */
bool holds_url(const char *text, const char *url);

/* Whether the whole text is that URL. */
bool is_url(const char *text, const char *url);

/* The digits of `number`, with or without a dash or a space between any two. */
bool holds_digits(const char *text, const char *number);
