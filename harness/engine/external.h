/* Runs in the user's own system: starting it, calling it and reading its state. */
#pragma once

#include "engine/run.h"

/* Starts the system that the options name, makes the scenario's `prepare` calls, and gives
 * `header` the system's tools and first state. `mask` has hidden the secrets of the header's
 * scenario. `file` names the scenario in errors. */
struct setup *external_setup(struct arena *arena, const struct json *header,
                             const struct run_options *options, struct mask *mask, const char *file,
                             struct error *err);

/* Makes the call, and notes in the state how the state has changed, even if the call failed.
 * Returns its result, or NULL if the system gave no answer. */
const struct json *external_call(struct run *run, const char *uri, const struct json *arguments,
                                 struct error *err);
