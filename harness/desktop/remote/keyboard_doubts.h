/* Keys of one connection that an earlier user may have spoilt, in ways that no server tells of.
 * Caps Lock can often be read from the screen afterwards. */
#pragma once

#include "image/picture.h"

/* A zeroed struct has none. */
struct keyboard_doubts {
    unsigned kinds; /* Bits of enum keyboard_warning. */
    size_t step;    /* Of the first. */
    size_t changes; /* Of the screen, before Caps Lock was in doubt. */
    struct buffer typed;
    struct picture before; /* The caller's to take, once Caps Lock is in doubt. */
};

/* Call it with each request and its answer. */
void keyboard_doubts_note(struct keyboard_doubts *doubts, struct arena *arena, size_t step,
                          const struct json *request, const struct json *answer);

bool keyboard_doubts_caps_lock(const struct keyboard_doubts *doubts);

/* Whether words were typed from which the screen could tell. */
bool keyboard_doubts_may_show(const struct keyboard_doubts *doubts, struct arena *arena);

/* The `doubt` of the answer to `close`, or NULL if none is left. It runs OCR, unless `after` is
 * empty. */
const struct json *keyboard_doubts_conclude(const struct keyboard_doubts *doubts,
                                            struct arena *arena, const char *machine,
                                            const struct picture *after);

/* Safe to repeat. */
void keyboard_doubts_release(struct keyboard_doubts *doubts);
