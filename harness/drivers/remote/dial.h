/* From a URL to a connected socket. */
#pragma once

#include <netinet/in.h>

#include "base/error.h"
#include "os/child.h"

struct address {
    const char *host; /* Without brackets. */
    const char *port;
    const char *authority; /* Both, as the URL has them. */
    const char *path;      /* With its query. */
    bool websocket;
    bool tls;
};

bool address_read(struct arena *arena, const char *url, struct address *address, struct error *err);

#define ENDPOINT_SIZE (INET6_ADDRSTRLEN + 8)

struct dialled {
    int fd; /* It never blocks. */
    char client[ENDPOINT_SIZE];
    char server[ENDPOINT_SIZE];
};

bool endpoint_is_loopback(const char *endpoint);

/* Tries each of the host's addresses until the deadline, or until `cancel` is readable. Looking up
 * a name heeds neither, so the caller's watch has to be on another thread. */
bool dial(const struct address *address, deadline_t deadline, int cancel, struct dialled *dialled,
          struct error *err);
