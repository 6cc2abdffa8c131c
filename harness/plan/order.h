/* The ids of a plan's steps, and `depends_on`. */
#pragma once

#include "plan/plan.h"

/* Fills in the plan's ids from `steps`, of which it was made, and moves each step's dependencies
 * before it. An unknown id and a cycle are errors. So is an id that two steps of a flow share,
 * though tool calls may, because some servers give them all the same. */
bool plan_order(struct arena *arena, const struct json *steps, struct plan *plan,
                struct error *err);
