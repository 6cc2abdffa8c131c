/* A part of a text. */
#pragma once

#include "base/text.h"

struct span {
    const char *start;
    const char *end;
};

static inline const char *span_text(struct arena *arena, struct span span)
{
    return arena_strndup(arena, span.start, (size_t)(span.end - span.start));
}
