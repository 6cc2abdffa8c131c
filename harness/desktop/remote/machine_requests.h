/* The requests that are about a machine, and not a connection to it. */
#pragma once

#include "desktop/machines/machine.h"

/* Returns the answer. NULL on failure, where STATUS_BAD_INPUT is a refusal. */
const struct json *machine_request_run(struct arena *arena, struct machine *machine,
                                       const struct json *request, struct error *err);
