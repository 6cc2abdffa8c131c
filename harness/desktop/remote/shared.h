/* Machines that an agent shares with a person, as in the dvv world: their clock, their leases, and
 * their connections, of which none waits for another. All of this runs under the desktops' lock. */
#pragma once

#include "desktop/remote/async_connection.h"

/* Start with only the first three set. */
struct shared {
    struct remotes *remotes;
    struct arena *arena;
    deadline_t epoch;           /* When the run started. */
    struct desktop_host *hosts; /* All are added before the first request. */
    size_t count;
    struct lease_server *leases; /* From the first request on. Close it after every connection. */
};

/* The request `clock`. */
const struct json *shared_clock(struct shared *shared, struct arena *arena,
                                const struct json *request);

/* Gives the connection its async_connection. */
bool shared_connect(struct shared *shared, struct live_connection *connection, struct error *err);

/* For a connection that has one. NULL on failure. */
const struct json *shared_ask(struct shared *shared, struct arena *arena,
                              struct live_connection *connection, const struct json *request,
                              struct picture *picture, struct error *err);
