/* Simulated machines: the back end of their limbs, their first state and their faults. A host whose
 * `screen` is null is a real one, and is left alone. Time is the state's clock, so waits are free.
 */
#pragma once

#include "world/dvv/limb.h"
#include "world/fault.h"

extern const struct desktop_back_end simulated_limbs;
extern const struct fault_ops dvv_fault_ops;

bool hosts_prepare(struct state_editor *editor, struct error *err);

/* A limb's host, or NULL unless it is a simulated one; and all of such a host's screen. */
const struct json *simulated_host(const struct json *state, const char *limb);
void simulated_draw_host(const struct json *host, struct picture *picture);

/* The picture that a result of dvv_screen describes. */
void simulated_draw(const struct json *state, const struct json *result, struct picture *picture);

/* Counts one update of an open limb's screen, whose host was `before` and is as the state has it.
 */
void simulated_update(struct limb *limb, const struct json *before);
