/* Writes one connection's gestures as steps: a line of text, or a double click, is one. */
#pragma once

#include "analysis/export/plan/script.h"
#include "world/dialect.h"

/* Start with the first three fields. */
struct gesture_steps {
    const struct dialect *dialect;
    const struct json *before_input; /* The dialect's, parsed. */
    struct script *script;
    size_t keys_lost, pointer_events_lost;

    struct buffer text;
    struct gesture held;    /* The press of the button that is down, if one is. */
    struct gesture pending; /* It is done, but the next may add to its count. */
    size_t pending_count;
    struct point at;
    bool moved; /* Since the last step of the pointer. */
};

void gesture_steps_add(struct gesture_steps *steps, struct gesture gesture);
void gesture_steps_finish(struct gesture_steps *steps);
