/* What an RFB client says after the handshake. Each step gets its message from the first byte. */
#include <zlib.h>

#include "wire/rfb/rfb.h"
#include "wire/words.h"

#define ENCODING_EXTENDED_BUTTONS ((uint32_t)-316)
#define MORE_BUTTONS 0x80U
#define CUT_TEXT_HEADER 8
#define CLIPBOARD_TEXT 1U
#define CLIPBOARD_PROVIDE 0x10U /* Among the actions, which are the top byte. */
#define QEMU_KEY 0
#define QEMU_AUDIO 1
#define QEMU_AUDIO_FORMAT 2

static void passed(struct stream *client, __attribute__((unused)) struct cursor *bytes)
{
    rfb_expect_message(client);
}

static void overheard(struct stream *client, struct cursor *bytes)
{
    if (client->sink->overhear)
        client->sink->overhear(client->sink->context, SIDE_CLIENT, bytes->at, bytes->left);
    rfb_expect_message(client);
}

static void skip_rest(struct stream *client, uint64_t size)
{
    stream_skip(client, size);
    rfb_expect_message(client);
}

static void colour_map(struct stream *client, struct cursor *bytes)
{
    cursor_take(bytes, 4);
    skip_rest(client, (uint64_t)6 * cursor_be16(bytes));
}

static void encoding(struct stream *client, struct cursor *bytes)
{
    struct rfb *rfb = client->state;

    rfb->extended_buttons |= cursor_be32(bytes) == ENCODING_EXTENDED_BUTTONS;
    if (--rfb->encodings_left == 0)
        rfb_expect_message(client);
}

static void encodings(struct stream *client, struct cursor *bytes)
{
    struct rfb *rfb = client->state;

    cursor_take(bytes, 2);
    rfb->encodings_left = cursor_be16(bytes);
    if (rfb->encodings_left > 0)
        stream_expect(client, 4, encoding);
    else
        rfb_expect_message(client);
}

static void report_key(struct stream *client, bool down, uint32_t keysym, uint32_t scancode)
{
    stream_report(client,
                  (struct wire_event){ WIRE_KEY, .numbers = { keysym, scancode }, .down = down });
    rfb_expect_message(client);
}

static void key(struct stream *client, struct cursor *bytes)
{
    cursor_byte(bytes);

    const bool down = cursor_byte(bytes) != 0;
    cursor_take(bytes, 2);
    report_key(client, down, cursor_be32(bytes), 0);
}

static void qemu_key(struct stream *client, struct cursor *bytes)
{
    cursor_take(bytes, 2);

    const bool down = cursor_be16(bytes) != 0;
    const uint32_t keysym = cursor_be32(bytes);
    const uint32_t code = cursor_be32(bytes);
    /* QEMU folds the prefix E0 into the top bit. */
    report_key(client, down, keysym, code >> 7 == 1 ? 0xe000 | (code & 0x7f) : code);
}

static void qemu(struct stream *client, struct cursor *bytes)
{
    cursor_byte(bytes);

    const uint8_t subtype = cursor_byte(bytes);
    if (subtype == QEMU_KEY)
        stream_extend(client, 12, qemu_key);
    else if (subtype == QEMU_AUDIO)
        skip_rest(client, cursor_be16(bytes) == QEMU_AUDIO_FORMAT ? 6 : 0);
    else
        stream_fail(client, WIRE_UNSUPPORTED, "QEMU's message %u", subtype);
}

static void pointer(struct stream *client, struct cursor *bytes)
{
    const struct rfb *rfb = client->state;

    cursor_byte(bytes);

    size_t buttons = cursor_byte(bytes);
    const size_t x = cursor_be16(bytes);
    const size_t y = cursor_be16(bytes);
    if (rfb->extended_buttons && (buttons & MORE_BUTTONS)) {
        if (bytes->left == 0) {
            stream_extend(client, 7, pointer);
            return;
        }
        buttons = (buttons & (MORE_BUTTONS - 1)) | (size_t)cursor_byte(bytes) << 7;
    }
    stream_report(client, (struct wire_event){ WIRE_POINTER, .numbers = { x, y, buttons } });
    rfb_expect_message(client);
}

/* The size of the text and the text, deflated. The sender may flush the stream and not end it. */
static void provided_text(const struct stream *client, struct cursor packed)
{
    struct buffer plain = { 0 };
    z_stream inflater = { .next_in = (Bytef *)packed.at, .avail_in = (uInt)packed.left };

    if (inflateInit(&inflater) != Z_OK)
        out_of_memory();
    inflater.next_out = (Bytef *)buffer_room(&plain, WIRE_MOST_TEXT);
    inflater.avail_out = WIRE_MOST_TEXT;
    if (inflate(&inflater, Z_SYNC_FLUSH) == Z_MEM_ERROR)
        out_of_memory();

    struct cursor text = { (const uint8_t *)plain.data, inflater.total_out, false };
    const size_t size = cursor_be32(&text);
    const bool clipped = size > text.left;
    if (!text.overrun)
        words_report(client, (struct wire_event){ WIRE_CLIPBOARD, .clipped = clipped },
                     clipped ? text : cursor_part(&text, size), CHARSET_UTF8);
    inflateEnd(&inflater);
    buffer_release(&plain);
}

/* A negative length marks the extended clipboard. */
static void cut_text(struct stream *client, struct cursor *bytes)
{
    cursor_take(bytes, 4);

    const uint32_t length = cursor_be32(bytes);
    const bool extended = length > INT32_MAX;
    const size_t size = extended ? 0U - length : length;
    const size_t kept = size < WIRE_MOST_TEXT ? size : WIRE_MOST_TEXT;
    if (bytes->left < kept) {
        stream_extend(client, CUT_TEXT_HEADER + kept, cut_text);
        return;
    }
    if (extended) {
        const uint32_t flags = cursor_be32(bytes);

        if (flags >> 24 == CLIPBOARD_PROVIDE && (flags & CLIPBOARD_TEXT))
            provided_text(client, *bytes);
    } else {
        words_report(client, (struct wire_event){ WIRE_CLIPBOARD, .clipped = kept < size }, *bytes,
                     CHARSET_LATIN1);
    }
    skip_rest(client, size - kept);
}

static void fence(struct stream *client, struct cursor *bytes)
{
    cursor_take(bytes, 8);
    skip_rest(client, cursor_byte(bytes));
}

static void desktop_size(struct stream *client, struct cursor *bytes)
{
    cursor_take(bytes, 6);
    skip_rest(client, (uint64_t)16 * cursor_byte(bytes));
}

static void general_input(struct stream *client, struct cursor *bytes)
{
    cursor_byte(bytes);

    const bool big_endian = cursor_byte(bytes) & 0x80;
    skip_rest(client, big_endian ? cursor_be16(bytes) : cursor_le16(bytes));
}

static const struct {
    uint8_t type;
    uint8_t size; /* Of its fixed part. */
    stream_step *read;
} messages[] = {
    { 5, 6, pointer },
    { 3, 10, passed }, /* FramebufferUpdateRequest */
    { 4, 8, key },
    { RFB_SET_PIXEL_FORMAT, 20, overheard },
    { 1, 6, colour_map },
    { 2, 4, encodings },
    { 6, CUT_TEXT_HEADER, cut_text },
    { 8, 4, passed },       /* SetScale */
    { 9, 4, passed },       /* SetServerInput */
    { 10, 6, passed },      /* SetSW */
    { 15, 4, passed },      /* PalmVNC's SetScaleFactor */
    { 150, 10, overheard }, /* EnableContinuousUpdates */
    { 248, 9, fence },
    { 250, 4, passed }, /* xvp */
    { 251, 8, desktop_size },
    { 253, 4, general_input },
    { 255, 4, qemu },
};

static void message_type(struct stream *client, struct cursor *bytes)
{
    const struct rfb *rfb = client->state;
    const uint8_t type = cursor_byte(bytes);
    /* Apple gives the low numbers meanings of its own. */
    const bool apples = rfb->minor == RFB_APPLE_MINOR && type > 6;
    const bool registered = type <= 15 || type >= 127;

    for (size_t i = 0; !apples && i < COUNT_OF(messages); i++) {
        if (messages[i].type == type) {
            stream_extend(client, messages[i].size, messages[i].read);
            return;
        }
    }
    stream_fail(client, apples || registered ? WIRE_UNSUPPORTED : WIRE_MALFORMED,
                "RFB message type %u, whose length is unknown", type);
}

void rfb_expect_message(struct stream *client)
{
    stream_expect(client, 1, message_type);
}
