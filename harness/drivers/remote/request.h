/* The requests of docs/contributing/drivers.md. One that has to wait is served again after each
 * advance. */
#pragma once

#include "drivers/remote/connection.h"
#include "os/message.h"

/* Start with only the first three set. */
struct request {
    struct arena *arena;
    struct message message;
    deadline_t came;

    bool started;
    unsigned looks; /* In a row, that found the library waiting for more of a recording. */
    const struct json *answer;
};

/* Returns whether it has been answered. */
bool request_serve(struct request *request, struct connection *connection);
