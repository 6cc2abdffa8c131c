/* Finds the plan in whatever a model wrote. docs/plans.md lists the forms.
 *
 * A reply that holds no complete plan gives one of no steps, with `error` set. Only a reply that
 * is over a limit fails. Reading takes linear time. */
#pragma once

#include "plan/plan.h"

/* `text` must end with a zero, and hold no other. */
bool plan_read_text(struct arena *arena, const char *text, size_t size, struct plan *plan,
                    struct error *err);

/* Steps, a chat message, a completion, a transcript, or a string of raw text. */
bool plan_read_value(struct arena *arena, const struct json *reply, struct plan *plan,
                     struct error *err);
