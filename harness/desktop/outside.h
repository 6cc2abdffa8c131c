/* How a route reaches real machines: every request and its answer is one line of the trace, so a
 * route cannot tell a real machine from a recording of one. docs/contributing/drivers.md lists the
 * requests. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"

struct outside {
    /* Returns the answer, in `arena`; one that is a refusal has `refused`. NULL on failure. */
    const struct json *(*ask)(struct outside *outside, struct arena *arena,
                              const struct json *request, struct error *err);

    const struct json *machines; /* The header's. */
    /* Set while a task is started or polled. Nothing may wait then, and only a request that says
     * `ahead` is traced. */
    bool is_polling;
    bool judged;      /* There are checks, so the state must say what screens show. */
    size_t launch_ms; /* How long the next `launch` waits, if the run's time limit is shorter. */
};

/* Makes the request `op`, with `fields`, which may be NULL. A refusal fails with STATUS_BAD_INPUT.
 */
const struct json *outside_ask(struct outside *outside, struct arena *arena, const char *op,
                               const struct json *fields, struct error *err);
