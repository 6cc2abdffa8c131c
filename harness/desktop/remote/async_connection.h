/* A connection that is opened and closed on a thread of its own, so that a machine which is slow to
 * start, to answer or to let go holds up no other. All of this runs under the desktops' lock. */
#pragma once

#include "desktop/lease/lease.h"
#include "desktop/remote/connection.h"

/* Powers the machine on if it can be, and connects. All arguments are kept. NULL on failure. */
struct async_connection *async_connection_start(struct live_connection *connection,
                                                struct lease_server *leases, struct error *err);

/* As connection_ask. Until there is a driver, the answer is that it is connecting. While a task is
 * polled, a `close` only begins. It fails if the host turns out not to be reachable at all. */
const struct json *async_connection_ask(struct async_connection *async_connection,
                                        struct arena *arena, const struct json *request,
                                        struct picture *picture, struct error *err);

/* Call it without the lock. It ends the connection, and writes nothing more. Accepts NULL. */
void async_connection_end(struct async_connection *async_connection);
