/* Puts the segments of one TCP connection in order, and gives each byte once.
 *
 * A segment also waits for the bytes that it acknowledges, because a handshake can be decoded only
 * if each answer comes after its question. What waits is bounded; beyond that, a hole is a gap. */
#pragma once

#include "wire/net/backlog.h"
#include "wire/net/frame.h"

/* One direction. Its places are those of `struct piece`. */
struct lane {
    uint64_t next;  /* The place of the next byte to give; 0 if nothing is known. */
    uint64_t sent;  /* How far its own segments have come. */
    uint64_t acked; /* How far the other side says that it has come. */
    uint32_t first; /* The sequence number after its SYN, if `from_start`. */
    bool from_start;
    bool anchored; /* Otherwise `next` is only near the first byte, which may be yet to come. */
    bool finished;
    bool reset;
    struct backlog backlog;
};

/* Start with `{ .take = ..., .context = ... }`. A packet's `from` is the `index` of its lane. */
struct order {
    void (*take)(void *context, struct packet *packet);
    void *context;
    struct lane lanes[2];
    uint64_t arrivals;
    uint64_t time; /* Of the last packet given. It never goes back. */
    bool settled;  /* It no longer waits to learn where a lane begins. */
};

/* Whether the segment opens another connection between the same ports. */
bool order_is_superseded(const struct order *order, unsigned index, const struct segment *segment,
                         bool ended);

void order_add(struct order *order, unsigned index, const struct segment *segment);

/* Gives all that waits, with gaps for the holes. */
void order_flush(struct order *order);

/* The same at the end, with a gap for whatever was sent last and not captured. */
void order_finish(struct order *order);

static inline size_t order_held_bytes(const struct order *order)
{
    return order->lanes[0].backlog.bytes + order->lanes[1].backlog.bytes;
}
