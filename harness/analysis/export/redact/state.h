/* The part of a world's state that teardown is judged by. */
#pragma once

#include "base/table.h"
#include "trace/trace.h"

struct skeleton {
    struct arena *arena;
    const struct json *mask;
    const struct json *keys_left_down;
    struct table names; /* Of the machines, sessions, views and limbs that it has let through. */
};

struct skeleton skeleton_of(struct arena *arena, const struct trace *trace);

const struct json *skeleton_state(struct skeleton *skeleton, const struct json *state);

/* `patch` is a `diff` line's. */
struct patch skeleton_patch(struct skeleton *skeleton, const struct json *patch);
