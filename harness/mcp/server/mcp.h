/* MCP's methods, for a server that has only tools. The "legacy" revisions agree on a version in
 * `initialize`; the "modern" one has no handshake, and each request names its version. */
#pragma once

#include "mcp/server/pending_calls.h"
#include "mcp/server/rpc.h"

#define MCP_WITH_BATCHES "2025-03-26"

/* The other end of a connection. */
struct mcp_peer {
    struct client *client;
    const char *version; /* From mcp_known_version: the one in use, or NULL before there is one. */

    /* If mcp_serve leaves a ticket here, the message has had no reply. Take the ticket away, and
     * once it is ready put it back and serve the message again. */
    struct ticket *ticket;
};

/* A lasting copy of `version` if this server speaks it, and otherwise NULL. */
const char *mcp_known_version(const char *version);

struct rpc_reply mcp_refuse_version(struct arena *arena, const char *version);

/* The version that a request's params name, or NULL. */
const char *mcp_named_version(const struct json *params);

/* Whether a request is modern by itself, whatever came before it. */
bool mcp_looks_modern(const char *method, const struct json *params);

/* An error if the params lack what each modern request must carry. */
struct rpc_reply mcp_check_modern(struct arena *arena, const struct json *params);

/* Answers a message or a batch, as rpc_serve does. */
enum rpc_code mcp_serve(struct arena *arena, struct mcp_peer *peer, const struct json *message,
                        struct buffer *out);
