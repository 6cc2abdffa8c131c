/* From an address to a connected socket. */
#pragma once

#include "desktop/machines/address.h"
#include "os/child.h"
#include "os/endpoint.h"

struct dialled {
    int fd; /* It never blocks. */
    char client[ENDPOINT_SIZE];
    char server[ENDPOINT_SIZE];
};

/* Gives up at the deadline, or when `cancel` is readable. Looking up a name heeds neither, so the
 * caller's watch has to be on another thread. */
bool dial(const struct address *address, deadline_t deadline, int cancel, struct dialled *dialled,
          struct error *err);
