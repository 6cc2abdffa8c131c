/* Gathers one connection's key and pointer events into texts, chords and gestures. */
#pragma once

#include "analysis/export/plan/dialect.h"

/* Start with `{ .dialect = ..., .script = ... }`. */
struct hands {
    const struct dialect *dialect;
    struct script *script;
    size_t keys_lost, pointer_events_lost, clipboards_lost;

    struct buffer text;
    struct typist typist;

    struct gesture held;    /* Its button is down, if it has one. */
    struct gesture pending; /* It is done, if it has a count, but the next may add to it. */
    uint64_t pending_time;
    unsigned buttons;
    struct point at;
    bool moved; /* Since the last gesture. */
};

/* `time` is in microseconds. */
void hands_take(struct hands *hands, const struct wire_event *event, uint64_t time);
void hands_finish(struct hands *hands);
