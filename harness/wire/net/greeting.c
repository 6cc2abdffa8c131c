#include "wire/net/greeting.h"

#include <stdlib.h>

#include "base/limits.h"
#include "wire/decoder.h"

#define HEAD_BYTES 12
#define MOST_KEPT (MIB / 2)
#define PATIENCE 64        /* Packets, for a connection that began before the capture. */
#define TELLING_MESSAGES 3 /* Of an RFB client, with no handshake to go by. */

enum opening {
    OPENING_UNSURE,
    OPENING_OTHER,
    OPENING_RFB,
    OPENING_RDP_REQUEST,
    OPENING_RDP_CONFIRM,
    OPENING_HTTP,
};

struct head {
    uint8_t bytes[HEAD_BYTES];
    size_t size;
    bool whole; /* No more bytes follow these. */
    size_t rfb_messages;
    bool not_rfb_messages;
};

struct greeting {
    struct buffer kept; /* Each packet, and then its data. */
    size_t count;
    unsigned first_speaker;
    struct head heads[2];

    /* Only decoding shows what HTTP turns into. */
    struct decoder *decoder;
    struct sink sink;
    size_t decoded;
    const char *carried;
};

bool port_is_desktops(uint16_t port)
{
    return port == 3389 || port / 100 == 59;
}

/* Industrial protocols share TPKT and X.224 with RDP, but add parameters from 0xc0 up. */
static enum opening opening_of(const struct head *head)
{
    const uint8_t *b = head->bytes;
    const size_t length = (size_t)b[2] << 8 | b[3];
    const bool tpkt = head->size >= 6 && b[0] == 3 && b[1] == 0 && length >= 11;

    if (head->size >= 6 && memcmp(b, "RFB 0", 5) == 0)
        return OPENING_RFB;
    if (head->size < HEAD_BYTES && !head->whole && !(tpkt && head->size == length))
        return OPENING_UNSURE;
    if (tpkt && (b[5] & 0xf0) == 0xe0 && b[11] < 0xc0)
        return OPENING_RDP_REQUEST;
    if (tpkt && b[5] == 0xd0 && (length == 11 || b[11] == 2 || b[11] == 3))
        return OPENING_RDP_CONFIRM;
    if (memcmp(b, "GET ", 4) == 0 || memcmp(b, "CONNECT ", 8) == 0)
        return OPENING_HTTP;
    return OPENING_OTHER;
}

/* An RFB server speaks first, even when it is the one that connects to a listening viewer. */
static unsigned rfb_client(const struct greeting *greeting, const struct ends *ends)
{
    if (port_is_desktops(ends->ports[0]) != port_is_desktops(ends->ports[1]))
        return port_is_desktops(ends->ports[0]);
    return !greeting->first_speaker;
}

static void note_carried(void *context, const struct wire_event *event)
{
    struct greeting *greeting = context;

    if (event->kind == WIRE_PROTOCOL && !text_equal(event->text, "http") && !greeting->carried)
        greeting->carried = event->text;
}

static enum recognition follow_http(struct greeting *greeting, unsigned client,
                                    struct identity *identity)
{
    struct packet packet;

    if (!greeting->decoder) {
        greeting->sink = (struct sink){ note_carried, greeting, false, NULL };
        greeting->decoder = decoder_open(&greeting->sink, false);
    }
    while (!greeting->carried && greeting_next(greeting, &greeting->decoded, &packet)) {
        struct stream *stream =
            decoder_stream(greeting->decoder, packet.from == client ? SIDE_CLIENT : SIDE_SERVER);

        if (packet.kind == PACKET_DATA)
            stream_feed(stream, packet.data, packet.size);
        else if (packet.kind == PACKET_GAP)
            stream_finish(stream);
    }
    if (!greeting->carried)
        return RECOGNITION_UNSURE;
    *identity = (struct identity){ greeting->carried, client, false };
    return text_equal(greeting->carried, "tls") ? RECOGNITION_OTHER : RECOGNITION_DESKTOP;
}

/* Counts RFB's update requests, keys and pointer moves, for as long as each packet is only those.
 */
static void count_rfb_messages(struct head *head, struct cursor bytes)
{
    while (bytes.left > 0 && !head->not_rfb_messages) {
        const uint8_t type = cursor_byte(&bytes);
        const uint8_t flag = cursor_byte(&bytes);
        const uint32_t first = cursor_be32(&bytes);
        const bool request = type == 3 && flag <= 1 && first == 0 && cursor_be32(&bytes) != 0;
        const bool key = type == 4 && flag <= 1 && first <= 0x110 && cursor_be16(&bytes) != 0;
        const bool pointer = type == 5 && (first & 0xc000c000) == 0;

        head->not_rfb_messages = bytes.overrun || !(request || key || pointer);
        head->rfb_messages += request || key;
    }
}

static bool recognise_midway(struct greeting *greeting, const struct packet *packet,
                             struct identity *identity)
{
    struct head *head = &greeting->heads[packet->from];
    struct cursor bytes = { packet->data, packet->size, false };

    count_rfb_messages(head, bytes);
    if (!head->not_rfb_messages && head->rfb_messages >= TELLING_MESSAGES) {
        *identity = (struct identity){ "vnc", packet->from, true };
        return true;
    }

    /* One whole TPKT, with X.224's data and MCS's Send Data Request or Indication. */
    const bool whole = cursor_be32(&bytes) == (0x03000000 | packet->size);
    const uint32_t data = cursor_be32(&bytes);
    *identity = (struct identity){ "rdp", data == 0x02f08064 ? packet->from : !packet->from, true };
    return whole && (data == 0x02f08064 || data == 0x02f08068);
}

static void keep(struct greeting *greeting, const struct packet *packet)
{
    struct head *head = &greeting->heads[packet->from];
    const size_t size = packet->kind == PACKET_DATA ? packet->size : 0;

    if (greeting->count++ == 0)
        greeting->first_speaker = packet->from;
    buffer_add(&greeting->kept, packet, sizeof *packet);
    buffer_add(&greeting->kept, packet->data, size);
    head->whole |= packet->kind != PACKET_DATA;
    for (size_t i = 0; i < size && head->size < HEAD_BYTES && !head->whole; i++)
        head->bytes[head->size++] = packet->data[i];
}

static enum recognition recognise(struct greeting *greeting, const struct ends *ends,
                                  struct identity *identity)
{
    size_t others = 0;

    for (unsigned i = 0; i < 2; i++) {
        const unsigned end = greeting->first_speaker ^ i;
        const enum opening opening = opening_of(&greeting->heads[end]);

        if (opening == OPENING_HTTP)
            return follow_http(greeting, end, identity);
        if (opening == OPENING_RFB)
            *identity = (struct identity){ "vnc", rfb_client(greeting, ends), false };
        else
            *identity = (struct identity){ "rdp", end ^ (opening == OPENING_RDP_CONFIRM), false };
        if (opening >= OPENING_RFB)
            return RECOGNITION_DESKTOP;
        others += opening == OPENING_OTHER;
    }
    return others == 2 && (ends->has_opener || greeting->count > PATIENCE) ? RECOGNITION_OTHER
                                                                           : RECOGNITION_UNSURE;
}

enum recognition greeting_add(struct greeting *greeting, const struct ends *ends,
                              const struct packet *packet, struct identity *identity)
{
    if (packet)
        keep(greeting, packet);
    else
        greeting->heads[0].whole = greeting->heads[1].whole = true;

    const enum recognition found = recognise(greeting, ends, identity);
    if (found != RECOGNITION_UNSURE)
        return found;
    if (packet && packet->kind == PACKET_DATA && !ends->has_opener && !greeting->decoder &&
        recognise_midway(greeting, packet, identity))
        return RECOGNITION_DESKTOP;
    return packet && greeting->kept.size < MOST_KEPT ? RECOGNITION_UNSURE : RECOGNITION_OTHER;
}

bool greeting_next(const struct greeting *greeting, size_t *place, struct packet *packet)
{
    if (*place == greeting->kept.size)
        return false;
    memcpy(packet, greeting->kept.data + *place, sizeof *packet);
    *place += sizeof *packet;
    packet->data = (uint8_t *)greeting->kept.data + *place;
    *place += packet->kind == PACKET_DATA ? packet->size : 0;
    return true;
}

struct greeting *greeting_open(void)
{
    struct greeting *greeting = calloc(1, sizeof *greeting);

    if (!greeting)
        out_of_memory();
    return greeting;
}

void greeting_close(struct greeting *greeting)
{
    if (!greeting)
        return;
    decoder_close(greeting->decoder);
    buffer_release(&greeting->kept);
    free(greeting);
}

size_t greeting_held_bytes(const struct greeting *greeting)
{
    return greeting ? sizeof *greeting + greeting->kept.capacity : 0;
}
