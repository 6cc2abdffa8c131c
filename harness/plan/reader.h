/* Finds the plan in a text. */
#pragma once

#include "plan/plan.h"

/* A text that holds no complete plan gives one of no steps, with `error` set. Only a text that
 * is over a limit fails. */
bool plan_read_text(struct arena *arena, const char *text, size_t size, struct plan *plan,
                    struct error *err);
