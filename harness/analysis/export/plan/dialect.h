/* What a person did, in the calls of one world. */
#pragma once

#include "analysis/export/plan/script.h"
#include "input/gesture.h"

struct dialect {
    const char *world;
    void (*start)(struct script *script);
    void (*stop)(struct script *script);
    void (*type)(struct script *script, const char *text, bool enter);
    void (*press)(struct script *script, struct keyset chord);
    /* A move to `from`, a drag, or `count` clicks or notches. May be NULL. */
    void (*point)(struct script *script, const struct gesture *gesture, size_t count);
};

/* NULL if there is none for that world. */
const struct dialect *dialect_of(const char *world);
