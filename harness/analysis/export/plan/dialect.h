/* What a person did, in the calls of one world. */
#pragma once

#include "analysis/export/plan/script.h"
#include "trace/stroke.h"

struct point {
    size_t x, y;
};

struct gesture {
    unsigned button; /* One of VNC's bits, or 0 for a move. */
    struct point from, to;
    size_t count; /* Clicks in a row, or turns of the wheel. */
    bool drags;
    struct keyset modifiers;
};

struct dialect {
    const char *world;
    void (*start)(struct script *script);
    void (*stop)(struct script *script);
    void (*type)(struct script *script, const char *text, bool enter);
    bool (*press)(struct script *script, struct keyset chord); /* False if a key has no name. */
    void (*point)(struct script *script, const struct gesture *gesture); /* May be NULL. */
};

/* NULL if there is none for that world. */
const struct dialect *dialect_of(const char *world);
