/* A redacted trace holds no text but the program's own words, and the names of machines. */
#pragma once

#include "base/json/value.h"

#define REDACTED "[redacted]"

/* `text` if it is one of the `words`, which have "|" between them; otherwise REDACTED. */
static inline const char *word_among(const char *text, const char *words)
{
    const size_t size = strlen(text);

    for (const char *at = words; at; at = strchr(at, '|') ? strchr(at, '|') + 1 : NULL) {
        if (strcspn(at, "|") == size && memcmp(at, text, size) == 0)
            return text;
    }
    return REDACTED;
}
