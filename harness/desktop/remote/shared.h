/* Machines that an agent shares with a person, as in the dvv world: their clock, their leases, and
 * their connections, of which none waits for another. All of this runs under the desktops' lock. */
#pragma once

#include "desktop/remote/async_connection.h"

/* Start with only the first two set. */
struct shared {
    struct remotes *remotes;
    deadline_t epoch; /* When the run started. */
    struct arena arena;
    struct shared_host *hosts;
    size_t count;
    struct lease_server *leases; /* From the first request on. */
};

/* Before the first request. What `host` points to is kept. */
void shared_add(struct shared *shared, struct shared_host host);

/* The request `clock`. */
const struct json *shared_clock(struct shared *shared, struct arena *arena,
                                const struct json *request);

/* Gives the connection its keeper. */
bool shared_connect(struct shared *shared, struct live_connection *connection, struct error *err);

/* For a connection that has a keeper. NULL on failure. */
const struct json *shared_ask(struct shared *shared, struct arena *arena,
                              struct async_connection *async_connection, const struct json *request,
                              struct picture *picture, struct error *err);

/* Once every keeper has ended. */
void shared_close(struct shared *shared);
