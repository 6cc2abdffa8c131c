/* Calls that would have to wait do so here, outside the run, so that they hold up no call on
 * another machine. The task of each is polled from time to time, and becomes a step once it can be
 * made at once. Those on one machine keep their order. */
#pragma once

#include "mcp/server/runs.h"

struct ticket {
    struct ticket *next;
    struct client *client; /* NULL once its run has ended without it. */
    struct arena arena;
    struct trace_call call;
    const char *lane;
    bool started, ready;
    struct task task;
    deadline_t due;
};

/* NULL if the call need not queue. Otherwise make it with the ticket once that is ready, and then
 * release the ticket. `uri` and `payload` are not kept. */
struct ticket *ticket_take(struct client *client, const char *uri, const struct json *payload);

/* Polls its task if that is due. A ticket that has lost its client is ready. */
bool ticket_is_ready(struct ticket *ticket);

/* The lesser of `patience` and the milliseconds until it is due, both as poll takes them. */
int ticket_patience(const struct ticket *ticket, int patience);

/* Accepts NULL. */
void ticket_release(struct ticket *ticket);

/* Releases the ticket of a client that no longer waits for the reply. A call that is half done is
 * made first. Accepts NULL. */
void ticket_abandon(struct ticket *ticket);

/* Whether a call that cannot queue would get in the way of one that is half done. */
bool pending_is_in_the_way(const struct client *client, const char *uri,
                           const struct json *payload);

/* Before a run ends: makes the calls that are half done, so that the trace has a step for all that
 * was sent, and turns the others away. */
void pending_clear(struct client *client);
