/* urirun's node protocol, which is also all that its relay needs, and the A2A card. */
#pragma once

#include "agent/server/http/exchange.h"
#include "agent/server/http/visitors.h"

/* Each answers a request whose path and method are already known to be its own. */
void node_health(struct visitors *visitors, struct exchange *exchange, const char *name);
void node_routes(struct visitors *visitors, struct exchange *exchange, const char *name);
void node_card(struct visitors *visitors, struct exchange *exchange, const char *name);

/* POST makes a call in the run `name`, and DELETE ends that run. */
void node_run(struct visitors *visitors, struct exchange *exchange, const char *name);

void node_refuse(struct exchange *exchange, unsigned status, const char *message);
