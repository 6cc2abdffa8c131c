/* WebSocket frames. A payload is unmasked in place, decoded, and masked again, so a secret that was
 * zeroed in between unmasks to zeros. */
#include "wire/websocket.h"

#include "wire/frames.h"

#define RESERVED_BITS 0x70

static void apply_mask(const struct frame_side *frame, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] ^= frame->mask[(frame->phase + i) % 4];
}

/* Returns the digit, without those of its six bits that belong to a secret. */
static uint8_t feed_digit(struct frame_side *frame, struct stream *inner, uint8_t digit)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = digit ? strchr(digits, digit) : NULL;

    if (!found) {
        if (digit == '=')
            frame->bit_count = 0;
        return digit;
    }

    unsigned value = (unsigned)(found - digits);
    unsigned begun = 6; /* How many of its bits are of a byte that it does not end. */
    if (frame->bit_count > 0) {
        begun = frame->bit_count - 2;

        uint8_t byte = (uint8_t)(frame->bits << (6 - begun) | value >> begun);
        stream_feed(inner, &byte, 1);
        value = ((unsigned)byte << begun | (value & ((1U << begun) - 1))) & 63;
    }
    if (stream_hides_next(inner))
        value &= ~((1U << begun) - 1);
    frame->bits = value & ((1U << begun) - 1);
    frame->bit_count = begun;
    return (uint8_t)digits[value];
}

static size_t payload(struct stream *stream, uint8_t *bytes, size_t size)
{
    struct websocket *socket = stream->state;
    struct frame_side *frame = &socket->frames[stream->side];
    struct stream *inner = decoder_stream(socket->inner, stream->side);
    const size_t used = frame->left < size ? (size_t)frame->left : size;

    /* Otherwise an answer to what was not read would seem to be out of turn. */
    if (stream->peer->stopped)
        stream_finish(inner->peer);
    apply_mask(frame, bytes, used);
    for (size_t i = 0; frame->base64 && i < used; i++)
        bytes[i] = feed_digit(frame, inner, bytes[i]);
    if (!frame->base64)
        stream_feed(inner, bytes, used);
    apply_mask(frame, bytes, used);
    frame->phase = (unsigned)((frame->phase + used) % 4);
    frame->left -= used;
    stream->guarded = inner->guarded;
    if (inner->stopped && !inner->guarded)
        stream_finish(stream);
    else if (frame->left == 0)
        websocket_expect_frame(stream);
    return used;
}

static void begin_payload(struct stream *stream, struct frame_side *frame, unsigned opcode)
{
    if (opcode == OPCODE_TEXT || opcode == OPCODE_BINARY) {
        frame->base64 = opcode == OPCODE_TEXT;
        frame->bit_count = 0;
    }
    if (opcode < OPCODE_CLOSE && frame->left > 0) {
        stream_expect_any(stream, payload);
        return;
    }
    stream_skip(stream, frame->left);
    websocket_expect_frame(stream);
}

static void header(struct stream *stream, struct cursor *bytes)
{
    struct websocket *socket = stream->state;
    struct frame_side *frame = &socket->frames[stream->side];
    const uint8_t first = cursor_byte(bytes);
    const uint8_t second = cursor_byte(bytes);
    const unsigned opcode = first & 0x0f;
    const unsigned length = second & 0x7f;
    const size_t length_size = length == FRAME_LENGTH_64 ? 8 : length == FRAME_LENGTH_16 ? 2 : 0;
    const size_t rest = length_size + (second & FRAME_MASKED ? 4 : 0);

    if ((opcode > OPCODE_BINARY && opcode < OPCODE_CLOSE) || opcode > OPCODE_PONG) {
        stream_fail(stream, WIRE_MALFORMED, "WebSocket opcode %u", opcode);
    } else if (first & RESERVED_BITS) {
        stream_fail(stream, WIRE_UNSUPPORTED, "a compressed WebSocket frame");
    } else if (bytes->left < rest) {
        stream_extend(stream, 2 + rest, header);
    } else {
        frame->left = length_size > 0 ? 0 : length;
        for (size_t i = 0; i < length_size; i++)
            frame->left = frame->left << 8 | cursor_byte(bytes);
        for (size_t i = 0; i < sizeof frame->mask; i++)
            frame->mask[i] = second & FRAME_MASKED ? cursor_byte(bytes) : 0;
        frame->phase = 0;
        begin_payload(stream, frame, opcode);
    }
}

void websocket_expect_frame(struct stream *stream)
{
    stream_expect(stream, 2, header);
}

void websocket_join(struct stream *client)
{
    struct websocket *socket = client->state;

    stream_report(client, (struct wire_event){ .kind = WIRE_WEBSOCKET });
    socket->inner = decoder_open(client->sink, true);
    decoder_join(socket->inner, true, 0);
    websocket_expect_frame(client);
}
