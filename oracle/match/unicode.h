/* One spelling for all the ways in which Unicode can write the same text. */
#pragma once

#include "base/text.h"

/* NFKC, with no invisible characters, and with plain hyphens and quotes. Letter case is folded
 * except in ASCII, where a currency's code and a URL's path need it. Every finder in this folder
 * expects such text. */
const char *text_normal(struct arena *arena, const char *text);

/* Whether the two differ at most in their Unicode form and letter case. */
bool text_is_alike(struct arena *arena, const char *a, const char *b);

/* Whether it is a letter of a script that puts no spaces between words. */
bool char_is_word_alone(uint32_t c);
