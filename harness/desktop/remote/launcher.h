/* The request `launch`: starts a program, and watches it and the screen until it takes input. */
#pragma once

#include "desktop/remote/connection.h"

/* Call it under the lock, with the connection that is the request's `owner`. It waits for the
 * connection's time limit, or for `least_ms` if that is longer. NULL on failure, where
 * STATUS_BAD_INPUT is a refusal. */
const struct json *launcher_run(struct arena *arena, struct live_connection *connection,
                                const struct json *request, size_t least_ms, struct error *err);
