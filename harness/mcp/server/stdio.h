/* MCP on stdin and stdout: one message on each line, from one client. */
#pragma once

#include "mcp/server/runs.h"

/* Returns when the client has left or a signal has come, with its run ended. Call stop_watch
 * first. Fails if a stream does, but not for a client that has closed its end. */
bool serve_stdio(struct server *server, struct error *err);
