/* The socket that an HTTP server listens on. */
#pragma once

#include "base/error.h"

struct listener {
    int fd;
    bool loopback;
    const char *address; /* HOST:PORT as it was bound, so with the real port. */
};

/* `wanted` is HOST:PORT, with an IPv6 address in brackets. Unless `may_be_public`, an address
 * other than loopback is refused before any socket is made. */
bool listener_open(struct arena *arena, const char *wanted, bool may_be_public,
                   struct listener *listener, struct error *err);
