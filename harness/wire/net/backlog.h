/* The pieces of one TCP direction that wait for their turn, lowest first. */
#pragma once

#include "trace/packet.h"

/* Places are sequence numbers that have been widened, so that they do not wrap round. */
struct piece {
    enum packet_kind kind; /* Data, a FIN or a reset. */
    uint64_t place;
    uint64_t answers; /* How far the other direction had come when it was sent; or 0. */
    uint64_t arrival;
    uint64_t time;
    const uint8_t *data;
    size_t size;
    size_t missing;
};

/* A zeroed struct is empty. */
struct backlog {
    struct piece **heap;
    size_t count;
    size_t room;
    size_t bytes; /* The memory that it takes. */
};

/* Copies the piece and its data. */
void backlog_add(struct backlog *backlog, const struct piece *piece);

/* NULL if it is empty. */
static inline const struct piece *backlog_first(const struct backlog *backlog)
{
    return backlog->count > 0 ? backlog->heap[0] : NULL;
}

void backlog_drop_first(struct backlog *backlog);
