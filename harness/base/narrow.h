/* Lets the C library's matchers, which take a byte for a character, work on UTF-8 with no locale.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct narrowed {
    struct buffer pattern;
    struct buffer text;
};

/* Spells both with one byte for each character. ASCII stays itself, and every character keeps its
 * order against those of the pattern, so literals and ranges match as they should. Fails, with
 * nothing to release, if the pattern has over 63 different characters beyond ASCII. */
bool narrow(const char *pattern, const char *text, struct narrowed *narrowed);

void narrowed_release(struct narrowed *narrowed);
