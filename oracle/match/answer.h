/* Whether a text gives a value for a thing, and no rival: the matcher `gives` of docs/text.md. */
#pragma once

#include "oracle/match/label.h"

struct answer {
    struct value value;
    const char *written;
    struct names names;
    bool alone;
};

/* `trace` has the results that may have been pasted, or is NULL. */
struct finding find_answer(struct arena *arena, const struct answer *answer, const char *text,
                           struct prompt prompt, const struct trace *trace);
