#include "wire/net/midway.h"

#include "input/keysym.h"
#include "wire/cursor.h"
#include "wire/frames.h"

#define TELLING_MESSAGES 3
#define VENDOR_XF86 0x1008
#define MOST_FENCE_BYTES 64

/* X.224's header for data, and then MCS's Send Data Request or Indication. */
#define RDP_FROM_CLIENT 0x02f08064U
#define RDP_FROM_SERVER 0x02f08068U

enum sign {
    SIGN_AGAINST,
    SIGN_POSSIBLE,
    SIGN_TELLING,
};

static enum sign telling_if(bool fits)
{
    return fits ? SIGN_TELLING : SIGN_AGAINST;
}

static enum sign possible_if(bool fits)
{
    return fits ? SIGN_POSSIBLE : SIGN_AGAINST;
}

static bool is_keysym(uint32_t number)
{
    return number != 0 && (number <= UINT16_MAX || number - KEYSYM_UNICODE <= 0x10ffff ||
                           number >> 16 == VENDOR_XF86);
}

/* A release looks like a little-endian length of 4, and so tells nothing. */
static enum sign sign_of_key(unsigned down, bool fits)
{
    return down == 1 ? telling_if(fits) : possible_if(fits && down == 0);
}

/* A server sends fences too, but as requests, which have the top flag. */
static enum sign read_fence(struct cursor *bytes)
{
    const uint32_t flags = cursor_be32(bytes);
    const uint8_t size = cursor_byte(bytes);

    cursor_take(bytes, size);
    return size > MOST_FENCE_BYTES || (flags & 0x7ffffff8) ? SIGN_AGAINST
           : flags >> 31                                   ? SIGN_POSSIBLE
                                                           : SIGN_TELLING;
}

/* Each message's first four bytes are its type, and flags or padding. */
static enum sign read_message(struct cursor *bytes)
{
    const uint8_t type = cursor_byte(bytes);
    const uint8_t flag = cursor_byte(bytes);
    const uint16_t next = cursor_be16(bytes);
    uint32_t number = 0;

    switch (type) {
    case 3:   /* FramebufferUpdateRequest, from the screen's corner. */
    case 150: /* EnableContinuousUpdates, likewise. */
        return telling_if(flag <= 1 && next == 0 && cursor_be16(bytes) == 0 &&
                          cursor_be32(bytes) != 0);
    case 4: /* KeyEvent */
        return sign_of_key(flag, next == 0 && is_keysym(cursor_be32(bytes)));
    case 5: /* PointerEvent */
        return possible_if(((next | cursor_be16(bytes)) & 0xc000) == 0);
    case 6: /* ClientCutText, whose length is negative in its extended form. */
        number = cursor_be32(bytes);
        cursor_take(bytes, number > INT32_MAX ? 0U - number : number);
        return possible_if(flag == 0 && next == 0);
    case 248:
        return flag == 0 && next == 0 ? read_fence(bytes) : SIGN_AGAINST;
    case 255: /* QEMU's key event. */
        return sign_of_key(next, flag == 0 && is_keysym(cursor_be32(bytes)) &&
                                     cursor_be32(bytes) <= UINT8_MAX);
    default:
        return SIGN_AGAINST;
    }
}

/* Whether the bytes are whole messages and nothing else. */
static bool read_messages(struct rfb_signs *signs, struct cursor bytes)
{
    while (bytes.left > 0) {
        const enum sign sign = read_message(&bytes);

        if (sign == SIGN_AGAINST || bytes.overrun)
            return false;
        signs->telling += sign == SIGN_TELLING;
    }
    return true;
}

static bool read_frames(struct rfb_signs *signs, const struct packet *packet)
{
    struct frames frames = { 0 };
    struct buffer payload = { 0 };

    for (size_t at = 0; at < packet->size;)
        at += frames_read(&frames, packet->data + at, packet->size - at, &payload);

    const bool fits =
        !frames.broken && !frames.in_payload && frames.head_size == 0 &&
        read_messages(signs, (struct cursor){ (const uint8_t *)payload.data, payload.size, false });
    buffer_release(&payload);
    return fits;
}

bool midway_is_rfb_client(struct rfb_signs *signs, const struct packet *packet)
{
    const bool fits =
        packet->size > 0 && frame_may_start_with(packet->data[0])
            ? read_frames(signs, packet)
            : read_messages(signs, (struct cursor){ packet->data, packet->size, false });

    signs->size += packet->size;
    if (!fits) {
        signs->start = signs->size;
        signs->telling = 0;
    }
    return signs->telling >= TELLING_MESSAGES;
}

bool midway_is_rdp(const struct packet *packet, bool *from_client)
{
    struct cursor bytes = { packet->data, packet->size, false };
    const bool is_whole_tpkt = cursor_be32(&bytes) == (0x03000000 | packet->size);
    const uint32_t next = cursor_be32(&bytes);

    *from_client = next == RDP_FROM_CLIENT;
    return is_whole_tpkt && (next == RDP_FROM_CLIENT || next == RDP_FROM_SERVER);
}
