/* The part of a world's state that teardown is judged by. */
#pragma once

#include "base/table.h"
#include "trace/trace.h"

struct state_filter {
    struct arena *arena;
    const struct json *mask;
    const struct json *keys_left_down;
    struct table names; /* Those that it has let through. */
};

struct state_filter state_filter_of(struct arena *arena, const struct trace *trace);

const struct json *filter_state(struct state_filter *filter, const struct json *state);

/* `patch` is a `diff` line's. */
struct patch filter_patch(struct state_filter *filter, const struct json *patch);
