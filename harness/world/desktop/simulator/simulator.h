/* The simulated back end of the desktop interface. All that it knows is in the state, so it is
 * opened anew for each call, and a rollback undoes whatever it did. */
#pragma once

#include "desktop/desktop.h"
#include "world/desktop/simulator/app.h"
#include "world/state.h"

#define SIMULATOR_KEYS_DOWN 16

struct simulator {
    struct desktop desktop;
    struct state_editor *editor;

    /* Keys change these copies, so that a call's diff is its outcome and not each keystroke. */
    struct app front;
    uint32_t keys_down[SIMULATOR_KEYS_DOWN];
    size_t keys_down_count;
};

/* Nothing needs to be freed. */
struct desktop *simulator_open(struct simulator *simulator, struct state_editor *editor);

/* Writes the effect of keys to the state. */
void simulator_save(struct simulator *simulator);

/* Checks and completes a first state; see `struct world`. */
bool simulator_prepare(struct state_editor *editor, struct error *err);
