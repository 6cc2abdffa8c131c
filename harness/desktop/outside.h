/* How a route reaches real machines: every request and its answer is one line of the trace, so a
 * route cannot tell a real machine from a recording of one. docs/drivers.md lists the requests. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"

/* What has been done for a call that a server has put off, so that it holds up no other. Its
 * handler is rehearsed until nothing is left to wait for, and only then does the call become a
 * step. */
struct call_progress {
    const char *machine; /* "" if the call does not say, so that none may overtake it. */
    bool begun;
    size_t since_ms; /* When it was first rehearsed. */
    size_t retry_ms; /* From a rehearsal: how soon the next is due, or 0 if the call can be made. */
    bool committed;  /* It has sent input or begun to close, so it has to become a step. */
    size_t sent;     /* Strokes. */
    bool settled;    /* What it waits for has happened. */
    size_t read;     /* One more than the changes of the screen that it last read, or 0. */
};

struct outside {
    /* Returns the answer, in `arena`; one that is a refusal has `refused`. NULL on failure. */
    const struct json *(*ask)(struct outside *outside, struct arena *arena,
                              const struct json *request, struct error *err);

    const struct json *machines; /* The header's. */
    /* Set while a call is rehearsed. Nothing may wait then, the state will be thrown away, and only
     * a request that says `ahead` is traced. */
    struct call_progress *rehearsal;
    bool judged; /* There are checks, so the state must say what screens show. */
};

/* Makes the request `op`, with `fields`, which may be NULL. A refusal fails with STATUS_BAD_INPUT.
 */
const struct json *outside_ask(struct outside *outside, struct arena *arena, const char *op,
                               const struct json *fields, struct error *err);
