/* All that one port serves: which path is whose, behind the one guard. */
#pragma once

#include "mcp/server/http/clients.h"
#include "mcp/server/http/guard.h"

struct site {
    struct guard guard;
    struct visitors visitors;
};

/* Call this once the headers are in. It refuses the request or sets its `body_limit`, so the body
 * of a stranger is never kept. */
void site_admit(const struct site *site, struct exchange *exchange);

/* Call this once the body is in. The exchange then has its response. It may release the
 * workers' lock meanwhile. */
void site_answer(struct site *site, struct exchange *exchange);

/* Serves `address` until a signal comes, and ends every run. Call stop_watch first. Only the
 * driver deskproof-http-server defines this; in the main program its address is NULL. */
bool serve_http(struct server *server, const char *address, struct error *err)
    __attribute__((weak));
