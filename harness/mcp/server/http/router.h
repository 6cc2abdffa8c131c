/* All that one port serves: which path is whose, behind the one guard. */
#pragma once

#include "mcp/server/http/clients.h"
#include "mcp/server/http/guard.h"

struct router {
    struct guard guard;
    struct client_table clients;
};

/* Call this once the headers are in. It refuses the request or sets its `body_limit`, so the body
 * of a refused request is never kept. */
void router_admit(const struct router *router, struct exchange *exchange);

/* Call this once the body is in. The exchange then has its response. It may release the
 * workers' lock meanwhile. */
void router_answer(struct router *router, struct exchange *exchange);

/* Serves `address` until a signal comes, and ends every run. Call stop_watch first. Only the
 * driver deskproof-http-server defines this; in the main program its address is NULL. */
bool serve_http(struct server *server, const char *address, struct error *err)
    __attribute__((weak));
