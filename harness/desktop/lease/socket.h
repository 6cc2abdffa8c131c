/* What both ends of a lease socket share. A connection carries one message each way. */
#pragma once

#include <sys/un.h>

#include "base/error.h"
#include "base/json/value.h"

/* Makes the folder if need be, and fails if another user could have put something there. */
const char *lease_folder(struct arena *arena, struct error *err);

bool lease_address(struct arena *arena, const char *name, struct sockaddr_un *address,
                   struct error *err);

/* Keeps the other end from holding this one up for long. */
void lease_limit_time(int fd);

bool lease_send(struct arena *arena, int fd, const struct json *fields);

/* NULL if no message comes. */
const struct json *lease_receive(struct arena *arena, int fd);
