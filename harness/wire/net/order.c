#include "wire/net/order.h"

#include "base/limits.h"

/* A hole that the receiver has acknowledged is never sent again, so only a capture that is out of
 * order can still fill it. Any other may be filled a whole window later. */
#define HELD_FOR_ACKED (2 * MIB)
#define HELD_FOR_UNACKED (16 * MIB)
#define HELD_FOR_START (MIB / 4)
#define BELIEVED (64 * MIB) /* How far ahead a number that comes with no data may be. */
#define NEAR MIB

static uint64_t place_of(const struct lane *lane, uint32_t sequence)
{
    if (lane->next == 0)
        return (uint64_t)1 << 40 | sequence;
    return lane->next + (uint64_t)(int64_t)(int32_t)(sequence - (uint32_t)lane->next);
}

static bool is_near(const struct lane *lane, uint32_t sequence)
{
    return lane->next == 0 || place_of(lane, sequence) + NEAR - lane->next <= 2 * NEAR;
}

static void raise_to(uint64_t *value, uint64_t least)
{
    if (*value < least)
        *value = least;
}

static void give(struct order *order, const struct lane *lane, struct packet packet)
{
    packet.from = lane == order->lanes ? SIDE_CLIENT : SIDE_SERVER;
    packet.time = order->time;
    order->take(order->context, &packet);
}

static void skip_to(struct order *order, struct lane *lane, uint64_t place)
{
    if (place <= lane->next)
        return;
    give(order, lane, (struct packet){ PACKET_GAP, .size = (size_t)(place - lane->next) });
    lane->next = place;
}

static bool is_stale(const struct lane *lane, const struct piece *piece)
{
    if (piece->kind == PACKET_DATA)
        return piece->place + piece->size + piece->missing <= lane->next;
    return piece->kind == PACKET_FIN ? lane->finished : lane->reset;
}

static void give_piece(struct order *order, struct lane *lane, const struct piece *piece)
{
    const uint64_t end = piece->place + piece->size;

    if (is_stale(lane, piece))
        return;
    raise_to(&order->time, piece->time);
    if (piece->kind != PACKET_DATA) {
        lane->finished |= piece->kind == PACKET_FIN;
        lane->reset |= piece->kind == PACKET_RESET;
        lane->next += piece->kind == PACKET_FIN && piece->place == lane->next;
        give(order, lane, (struct packet){ piece->kind, .by_kernel = true });
        return;
    }
    if (end > lane->next) {
        const size_t fresh = (size_t)(end - lane->next);

        lane->next = end;
        give(order, lane,
             (struct packet){ PACKET_DATA, .data = (uint8_t *)piece->data + piece->size - fresh,
                              .size = fresh });
    }
    skip_to(order, lane, end + piece->missing);
}

static struct lane *peer_of(struct order *order, const struct lane *lane)
{
    return &order->lanes[lane == order->lanes];
}

static bool is_due(const struct lane *lane, const struct piece *piece, const struct lane *peer)
{
    if (is_stale(lane, piece))
        return true;
    /* A reset ends both directions, so it must not overtake what the other still holds. */
    return piece->place <= lane->next && (!peer->anchored || piece->answers <= peer->next) &&
           (piece->kind != PACKET_RESET || peer->backlog.count == 0);
}

static void give_first(struct order *order, struct lane *lane)
{
    give_piece(order, lane, backlog_first(&lane->backlog));
    backlog_drop_first(&lane->backlog);
}

static bool has_due(struct order *order, const struct lane *lane)
{
    const struct piece *first = backlog_first(&lane->backlog);

    return first && is_due(lane, first, peer_of(order, lane));
}

static bool has_next(struct order *order, const struct lane *lane)
{
    const struct piece *first = backlog_first(&lane->backlog);

    return first && first->place <= lane->next && order->settled;
}

static bool has_any(__attribute__((unused)) struct order *order, const struct lane *lane)
{
    return lane->backlog.count > 0;
}

/* Of the lanes that pass the test, the one whose first piece came first; or NULL. */
static struct lane *earliest(struct order *order, bool (*test)(struct order *, const struct lane *))
{
    struct lane *a = &order->lanes[0];
    struct lane *b = &order->lanes[1];

    if (!test(order, b))
        return test(order, a) ? a : NULL;
    return test(order, a) && a->backlog.heap[0]->arrival < b->backlog.heap[0]->arrival ? a : b;
}

static void give_due(struct order *order)
{
    for (struct lane *lane; (lane = earliest(order, has_due));)
        give_first(order, lane);
}

/* Takes the lane's hole as lost, if it has one. One number may be a FIN that was not captured. */
static bool abandon_hole(struct order *order, struct lane *lane)
{
    const struct piece *first = backlog_first(&lane->backlog);
    const uint64_t end = first ? first->place : lane->acked;

    if (!lane->anchored || end <= lane->next || (!first && end == lane->next + 1))
        return false;
    if (first && first->kind == PACKET_RESET && end == lane->next + 1)
        lane->next = end;
    skip_to(order, lane, end);
    return true;
}

static void stop_waiting_once(struct order *order)
{
    struct lane *ready = earliest(order, has_next);

    if (!ready)
        abandon_hole(order, earliest(order, has_any));
    else if (!abandon_hole(order, peer_of(order, ready)))
        give_first(order, ready);
    give_due(order);
}

/* With no SYN, a lane begins at the lowest byte that has come. */
static void settle(struct order *order)
{
    order->settled = true;
    for (struct lane *lane = order->lanes; lane < order->lanes + 2; lane++) {
        if (lane->anchored || lane->backlog.count == 0)
            continue;
        lane->next = backlog_first(&lane->backlog)->place;
        lane->anchored = true;
    }
    give_due(order);
}

static size_t most_held(const struct order *order)
{
    const struct lane *lanes = order->lanes;

    return lanes[0].acked > lanes[0].next || lanes[1].acked > lanes[1].next ? HELD_FOR_ACKED
                                                                            : HELD_FOR_UNACKED;
}

static void add_piece(struct order *order, struct lane *lane, struct piece piece)
{
    piece.arrival = order->arrivals++;
    if (order->settled && lane->anchored && order_held_bytes(order) == 0 &&
        is_due(lane, &piece, peer_of(order, lane))) {
        give_piece(order, lane, &piece);
        return;
    }
    backlog_add(&lane->backlog, &piece);
    if (order->settled || order_held_bytes(order) > HELD_FOR_START)
        settle(order);
    while (order_held_bytes(order) > most_held(order))
        stop_waiting_once(order);
}

static void anchor(struct lane *lane, uint32_t first)
{
    if (lane->anchored)
        return;
    lane->next = place_of(lane, first);
    lane->first = first;
    lane->from_start = lane->anchored = true;
}

static void read_syn(struct order *order, struct lane *lane, const struct segment *segment)
{
    struct lane *peer = peer_of(order, lane);

    anchor(lane, segment->sequence + 1);
    /* An answer that also acknowledges data in the SYN would put the start too late. */
    if ((segment->flags & TCP_ACK) && segment->ack != 0 && peer->backlog.count == 0)
        anchor(peer, segment->ack);
    if (peer->anchored)
        settle(order);
}

/* How far the segment says that its peer has come, or 0. */
static uint64_t read_ack(struct lane *peer, const struct segment *segment)
{
    const uint64_t place = place_of(peer, segment->ack);

    if (!(segment->flags & TCP_ACK) || segment->ack == 0)
        return 0;
    if (peer->next == 0)
        peer->next = place;
    if (place > peer->next + BELIEVED)
        return 0;
    raise_to(&peer->acked, place);
    return place;
}

void order_add(struct order *order, unsigned index, const struct segment *segment)
{
    struct lane *lane = &order->lanes[index];
    const unsigned flags = segment->flags;
    const uint32_t sequence = segment->sequence + ((flags & TCP_SYN) != 0);
    const size_t length = segment->size + segment->missing;

    if (flags & TCP_SYN)
        read_syn(order, lane, segment);
    if (lane->next == 0)
        lane->next = place_of(lane, sequence);

    const uint64_t place = place_of(lane, sequence);
    struct piece piece = { PACKET_DATA, place, read_ack(peer_of(order, lane), segment),
                           .time = segment->time };
    /* A keep-alive's byte repeats an old place, which shows only once the lane has begun. */
    const bool keep_alive =
        !lane->anchored && lane->sent == 0 && segment->size == 1 && *segment->data == 0;

    if (flags & TCP_RESET) {
        /* One that answers a stray segment, or comes from a firewall, may have any number. */
        if (!(flags & TCP_ACK) || !lane->anchored || place < lane->sent || !is_near(lane, sequence))
            piece.place = lane->sent > lane->next ? lane->sent : lane->next;
        piece.kind = PACKET_RESET;
        add_piece(order, lane, piece);
        return;
    }
    if (!keep_alive && (length > 0 || (lane->anchored && place < lane->next + BELIEVED)))
        raise_to(&lane->sent, place + length);
    if (length > 0 && !keep_alive)
        add_piece(order, lane,
                  (struct piece){ PACKET_DATA, place, piece.answers, 0, piece.time, segment->data,
                                  segment->size, segment->missing });
    piece.kind = PACKET_FIN;
    piece.place += length;
    if (flags & TCP_FIN)
        add_piece(order, lane, piece);
}

bool order_is_superseded(const struct order *order, unsigned index, const struct segment *segment,
                         bool ended)
{
    const struct lane *lane = &order->lanes[index];

    if (!(segment->flags & TCP_SYN))
        return ended && segment->size > 0 && !(segment->flags & TCP_RESET) && lane->anchored &&
               !is_near(lane, segment->sequence);
    if (ended && order->settled && !(segment->flags & TCP_ACK))
        return true;
    if (lane->from_start)
        return lane->first != segment->sequence + 1;
    return lane->anchored || !is_near(lane, segment->sequence);
}

void order_flush(struct order *order)
{
    settle(order);
    while (order_held_bytes(order) > 0)
        stop_waiting_once(order);
}

void order_finish(struct order *order)
{
    order_flush(order);
    for (struct lane *lane = order->lanes; lane < order->lanes + 2; lane++) {
        raise_to(&lane->sent, lane->acked);
        if (lane->anchored && !lane->finished && lane->sent > lane->next + 1)
            skip_to(order, lane, lane->sent);
    }
}
