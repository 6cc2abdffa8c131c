/* A world: its routes, and the shape and rules of its state. Only a simulated one has those. */
#pragma once

#include "base/error.h"
#include "image/picture.h"
#include "world/fault.h"
#include "world/real_backend.h"

struct world {
    const char *name;
    unsigned version; /* Of its rules. */
    bool standard;    /* Its built-in scenarios run when none is chosen. */
    const char *about;
    const struct route *const *tables; /* Ends with NULL. */
    const char *shape;                 /* Of the state; see base/json/shape.h. */
    const char *first_state;           /* In YAML. */
    const char *fixed_keys;            /* A part of the state whose keys no route changes. */

    /* Checks and completes a first state that has the right shape, and makes the notes on it.
     * A second time, it changes nothing. */
    bool (*prepare)(struct state_editor *editor, struct error *err);

    /* A few figures on a state, such as "sessions=0 views=0". */
    const char *(*summarise)(struct arena *arena, const struct json *state);

    /* The picture of a result, from the state after its step. NULL in a world that has no pixels.
     */
    void (*draw)(const struct json *state, const struct json *result, struct picture *picture);

    /* For a world that follows another server's conventions, or NULL. The first gives every refusal
     * that server's fields, and the second is a sentence for an MCP client to read before the JSON.
     */
    const struct json *(*reword)(struct arena *arena, const struct json *refusal);
    const char *(*narrate)(struct arena *arena, const struct json *result);

    const struct real_backend *real_backend; /* NULL in a world that is only ever simulated. */
    const struct fault_ops *fault_ops;       /* NULL in one that never is. */
};

static inline bool world_is_simulated(const struct world *world)
{
    return world->tables != NULL;
}

/* Ends with NULL. */
extern const struct world *const worlds[];

/* In any letter case. If there is none, returns NULL and fills `err`. */
const struct world *world_named(struct arena *arena, const char *name, struct error *err);

/* The default first state with `changes` (a merge patch, or NULL), checked and completed. */
const struct json *world_first_state(struct arena *arena, const struct world *world,
                                     const struct json *changes, struct error *err);

/* Checks `state`, and fills in an editor from which runs can start. */
bool world_open(struct arena *arena, const struct world *world, const struct json *state,
                struct state_editor *editor, struct error *err);

/* The shapes that a scenario's checks are held against; see check_compile. */
const struct json *world_shapes(struct arena *arena, const struct world *world,
                                const struct json *first_state);
