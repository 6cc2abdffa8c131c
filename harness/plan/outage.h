/* Tells an API's error, saved in the place of a reply, from a reply that holds no plan. */
#pragma once

#include "plan/plan.h"

/* `plan` is what was read from `reply`, which may be a string of raw text. Returns what the API
 * said, or NULL if the reply is the model's. */
const char *reply_outage(struct arena *arena, const struct json *reply, const struct plan *plan);

/* The error that an API's JSON answer holds under `error`, or NULL. */
const struct json *answer_error(const struct json *body);

/* Whether an answer says that the server, and not the model, ended it. */
bool answer_was_aborted(const struct json *body);
