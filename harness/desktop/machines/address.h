/* Where a machine takes connections: a vnc, rdp, ws or wss URL, as a person writes it. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "os/deadline.h"

/* A zeroed struct is no address. */
struct address {
    const char *url;      /* With its port, and without a user: what a driver is given. */
    const char *protocol; /* In lower case. */
    const char *host;     /* Without brackets. */
    unsigned port;
    const char *authority; /* HOST:PORT. */
    const char *path;      /* What a WebSocket asks for, with its query. */
    const char *user;      /* Or NULL. */
    bool is_websocket;
    bool tls;
};

/* The strings live in `arena`. No message repeats the text, which may hold a password. */
bool address_parse(struct arena *arena, const char *text, struct address *address,
                   struct error *err);

/* Returns once it takes a TCP connection; exit 3 if it has not by the deadline. */
bool address_await(const struct address *address, deadline_t deadline, struct error *err);
