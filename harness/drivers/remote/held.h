/* The keys and buttons that are down. */
#pragma once

#include "input/input.h"

/* A zeroed struct holds nothing. */
struct held {
    struct buffer keys; /* Of uint32_t, in the order in which they went down. */
    struct input pointer;
};

void held_note(struct held *held, struct inputs sent);

/* What lets go of it all, the last key first. */
struct inputs held_releases(struct arena *arena, const struct held *held);

void held_release(struct held *held);
