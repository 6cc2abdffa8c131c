/* How a world runs on real desktops. */
#pragma once

#include "desktop/task.h"
#include "world/route.h"

struct real_backend {
    unsigned width, height; /* Of a throw-away desktop. */
    bool rdp;

    /* The machines to open, by name: each an object with `on` and `files` as the scenario's first
     * state has them. `named` are the fleet's, or none if it has one of any name. NULL on failure.
     */
    const struct json *(*wanted)(struct arena *arena, const struct json *state, const char *request,
                                 struct texts named, struct error *err);

    /* The first state, given the machines as they were found: described, with `on` and `files`.
     * NULL if the scenario's own holds. */
    const struct json *(*adopt)(struct arena *arena, const struct json *state,
                                const struct json *found);

    /* Before a call that has passed the gate: notes what has changed by itself. */
    void (*observe)(struct call *call);

    /* Parts of the state that real desktops leave empty, so that no check may read them. It ends
     * with NULL, or is NULL. */
    const char *const *unknowable;

    /* If these are set, a server may let calls in different lanes overtake each other. The first
     * gives the machine that the call is about, "" for all, or NULL for none. The second fills in
     * the call's slow part, if it has one and would be let through; the state is a copy. */
    const char *(*lane)(const struct call *call);
    void (*start_task)(struct call *call, struct task *task);
};
