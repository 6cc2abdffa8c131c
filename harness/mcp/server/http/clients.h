/* The clients of an HTTP server, each known by its session or by the name in its path. */
#pragma once

#include "mcp/server/runs.h"

/* Each run holds a file open, and a process usually may have 1,024. */
#define LIMIT_VISITORS ((size_t)512)
#define TOO_MANY_VISITORS "too many runs are in progress; end one, or wait until one is idle"

struct visitor {
    bool present;
    struct client client;
    struct hash session; /* "" if it is known by its name. */
    const char *version; /* Of MCP, as the session agreed. */
};

/* Start with `{ .server = ... }`. */
struct visitors {
    struct server *server;
    struct visitor all[LIMIT_VISITORS];
};

/* These give NULL if there is none. The name "" is that of the run that unnamed calls share. */
struct visitor *visitor_of_session(struct visitors *visitors, const char *session);
struct visitor *visitor_named(struct visitors *visitors, const char *name);

/* Makes room by forgetting the longest silent of those that have no run. NULL if all have one. */
struct visitor *visitor_add(struct visitors *visitors, const char *name);

/* Finds the visitor of that name, or adds one. */
struct visitor *visitor_claim(struct visitors *visitors, const char *name);

/* Ends its run, and forgets it. */
void visitor_leave(struct visitor *visitor, const char *why);

/* These two leave the work to the workers. The first returns the milliseconds until another run
 * would be idle; -1 for never. */
int visitors_end_idle(struct visitors *visitors);
void visitors_cut_off(struct visitors *visitors);
