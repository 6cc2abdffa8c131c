/* MCP's Streamable HTTP. Every reply is plain JSON, because this server never speaks first. */
#pragma once

#include "mcp/server/http/clients.h"
#include "mcp/server/http/exchange.h"

/* Answers a request for /mcp/NAME, or for /mcp if `name` is "". */
void streamable_answer(struct client_table *clients, struct exchange *exchange, const char *name);

/* Replies with a JSON-RPC error. */
void streamable_refuse(struct exchange *exchange, unsigned status, const char *message);
