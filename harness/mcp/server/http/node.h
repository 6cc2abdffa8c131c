/* urirun's node protocol, which is also all that its relay needs, and the A2A card. */
#pragma once

#include "mcp/server/http/clients.h"
#include "mcp/server/http/exchange.h"

/* Makes sure that the server has its `preview`. If it cannot, the request has been refused. */
bool node_preview(struct server *server, struct exchange *exchange);

/* Pages, which need that. They live in the exchange's arena. */
const struct json *node_health(const struct server *server, struct exchange *exchange);
const struct json *node_routes(const struct server *server, struct exchange *exchange);
const struct json *node_card(const struct server *server, struct exchange *exchange);

/* POST makes a call in the run `name`, and DELETE ends that run. */
void node_run(struct client_table *clients, struct exchange *exchange, const char *name);

void node_refuse(struct exchange *exchange, unsigned status, const char *message);
