/* The calls of one client, which take turns at its run. A call that has to wait for a machine gives
 * up its turn meanwhile, and only the later calls on that machine stay behind it.
 *
 * These functions need the workers' lock, and release it while they wait. */
#pragma once

#include "mcp/server/workers.h"

/* A zeroed struct has none. */
struct pending_calls {
    struct pending_call *first;
    struct pending_call *running;
    size_t cancellations;
};

struct pending_call {
    struct pending_call *next;
    struct pending_calls *calls;
    struct workers *workers;
    pthread_cond_t is_next;
    const char *lane; /* As run_lane gives it. Set it during the first turn. */
    deadline_t due;
    bool cancelled;
};

/* Adds the call, and waits for its first turn. Returns false if it has been cancelled, but it has
 * the turn even then. */
bool pending_begin(struct pending_call *call, struct pending_calls *calls, struct workers *workers);

/* Lets other calls run for this long, and until none is ahead in its lane. Returns likewise. */
bool pending_pause(struct pending_call *call, size_t milliseconds);

void pending_end(struct pending_call *call);

/* The calls that are there now get their turns at once, before any later one. */
void pending_cancel_all(struct pending_calls *calls);
