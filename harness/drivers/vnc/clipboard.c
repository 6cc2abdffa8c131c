/* RFB's two clipboards: the classic one in Latin-1, and the extended one in UTF-8. */
#include <endian.h>
#include <zlib.h>

#include "base/limits.h"
#include "drivers/vnc/vnc.h"

#define MOST_RECEIVED (8 * MIB)
/* Xvnc ignores a longer message without a word. */
#define MOST_SENT ((size_t)255 * 1024)

enum {
    FORMAT_TEXT = 1,
    ACTION_CAPS = 1 << 24,
    ACTION_REQUEST = 1 << 25,
    ACTION_PEEK = 1 << 26,
    ACTION_NOTIFY = 1 << 27,
    ACTION_PROVIDE = 1 << 28,
};

static uint32_t number_at(const void *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

static void add_head(struct buffer *out, uint32_t length)
{
    rfb_add32(out, (uint32_t)rfbClientCutText << 24);
    rfb_add32(out, length);
}

/* A negative length marks an extended message. `size` more bytes are to follow. */
static void add_extended(struct buffer *out, uint32_t flags, size_t size)
{
    add_head(out, -(uint32_t)(sizeof flags + size));
    rfb_add32(out, flags);
}

/* The zlib stream is one of stored blocks, which no version of zlib can make differently at a
 * replay. It is left open, as some servers take its end for an error. */
static void add_provide(struct client *client)
{
    struct buffer plain = { 0 };
    struct buffer packed = { 0 };

    rfb_add32(&plain, (uint32_t)client->offered.size);
    buffer_add(&plain, client->offered.data, client->offered.size);
    rfb_add16(&packed, 0x7801);
    for (size_t at = 0, size = 1; size > 0; at += size) {
        size = plain.size - at < UINT16_MAX ? plain.size - at : UINT16_MAX;

        const uint16_t lengths[] = { htole16((uint16_t)size), htole16((uint16_t)~size) };
        rfb_add8(&packed, 0);
        buffer_add(&packed, lengths, sizeof lengths);
        buffer_add(&packed, plain.data + at, size);
    }
    add_extended(&client->out, ACTION_PROVIDE | FORMAT_TEXT, packed.size);
    buffer_add(&client->out, packed.data, packed.size);
    buffer_release(&plain);
    buffer_release(&packed);
}

static void offer(struct client *client, const char *text)
{
    for (; *text; text++) {
        if (*text == '\n')
            buffer_add_char(&client->offered, '\r');
        buffer_add_char(&client->offered, *text);
    }
    buffer_add_char(&client->offered, '\0');
    add_extended(&client->out, ACTION_NOTIFY | FORMAT_TEXT, 0);
    add_provide(client);
}

static bool is_latin1(const char *text)
{
    while (*text) {
        if (utf8_next(&text) > 0xff)
            return false;
    }
    return true;
}

static bool classic_is_utf8(const struct client *client)
{
    return !client->extended_clipboard &&
           text_equal(json_get_text(client->settings, "clipboard"), "unicode");
}

static bool check_text(const struct client *client, const char *text, struct error *err)
{
    size_t size = strlen(text);

    for (const char *feed = text; (feed = strchr(feed, '\n')); feed++)
        size++;
    if (size > MOST_SENT)
        return bad_input(err, "VNC's clipboard takes at most %zu KiB; copy the text in parts",
                         MOST_SENT / 1024);
    if (strchr(text, '\r') || strstr(text, UTF8_NUL))
        return bad_input(err, "VNC's clipboard carries no carriage return and no NUL; end lines "
                              "with a line feed alone");
    return is_latin1(text) || client->extended_clipboard || classic_is_utf8(client) ||
           bad_input(err, "this VNC server's clipboard carries only Latin-1; type the text, or "
                          "give the machine `clipboard: unicode` if it does take UTF-8");
}

bool vnc_copy(struct client *client, const char *text, struct error *err)
{
    if (!check_text(client, text, err))
        return false;
    client->offered.size = 0;
    if (classic_is_utf8(client)) {
        add_head(&client->out, (uint32_t)strlen(text));
        buffer_add_text(&client->out, text);
    } else if (is_latin1(text)) {
        add_head(&client->out, (uint32_t)utf8_count_characters(text));
        while (*text)
            rfb_add8(&client->out, utf8_next(&text));
    } else {
        offer(client, text);
    }
    return vnc_flush(client, err);
}

/* What is not UTF-8 is read as Latin-1. */
static void report(struct client *client, const char *bytes, size_t size, bool is_utf8)
{
    struct buffer text = { 0 };

    for (size_t at = 0; at < size && bytes[at];) {
        const size_t length = is_utf8 ? utf8_valid_length(bytes + at, size - at) : 0;
        const bool before_feed = bytes[at] == '\r' && at + 1 < size && bytes[at + 1] == '\n';

        if (!before_feed && length > 0)
            buffer_add(&text, bytes + at, length);
        else if (!before_feed)
            utf8_add(&text, (unsigned char)bytes[at]);
        at += length > 0 ? length : 1;
    }
    host_clipboard(client->host, buffer_text(&text));
    buffer_release(&text);
}

static bool check_size(size_t size, struct error *err)
{
    return size <= MOST_RECEIVED ||
           bad_surroundings(err, "the server's clipboard has %zu bytes, and the limit is %zu MiB",
                            size, MOST_RECEIVED / MIB);
}

static bool unpack(z_stream *stream, void *out, size_t size, struct error *err)
{
    stream->next_out = out;
    stream->avail_out = (uInt)size;
    inflate(stream, Z_SYNC_FLUSH);
    return stream->avail_out == 0 || bad_surroundings(err, "the server's clipboard is damaged");
}

static bool take_provided(struct client *client, char *bytes, size_t size, struct error *err)
{
    z_stream stream = { .next_in = (Bytef *)bytes, .avail_in = (uInt)size };
    struct buffer text = { 0 };
    uint8_t length[4] = { 0 };

    if (inflateInit(&stream) != Z_OK)
        out_of_memory();

    const bool ok = unpack(&stream, length, sizeof length, err) &&
                    check_size(number_at(length), err) &&
                    unpack(&stream, buffer_room(&text, number_at(length)), number_at(length), err);
    if (ok)
        report(client, text.data, number_at(length), true);
    inflateEnd(&stream);
    buffer_release(&text);
    return ok;
}

static bool take_extended(struct client *client, char *bytes, size_t size, struct error *err)
{
    const uint32_t flags = size >= sizeof flags ? number_at(bytes) : 0;
    const bool text = flags & FORMAT_TEXT;
    const bool offers = client->offered.size > 0;

    if (flags & ACTION_CAPS) {
        client->extended_clipboard = text && flags & ACTION_PROVIDE;
        add_extended(&client->out,
                     ACTION_CAPS | ACTION_REQUEST | ACTION_PEEK | ACTION_NOTIFY | ACTION_PROVIDE |
                         FORMAT_TEXT,
                     sizeof(uint32_t));
        rfb_add32(&client->out, MOST_RECEIVED);
    } else if (flags & ACTION_PEEK) {
        add_extended(&client->out, ACTION_NOTIFY | (offers ? FORMAT_TEXT : 0), 0);
    } else if (flags & ACTION_NOTIFY && text) {
        add_extended(&client->out, ACTION_REQUEST | FORMAT_TEXT, 0);
    } else if (flags & ACTION_REQUEST && text && offers) {
        add_provide(client);
    } else if (flags & ACTION_PROVIDE && text) {
        return take_provided(client, bytes + sizeof flags, size - sizeof flags, err);
    }
    return vnc_flush(client, err);
}

bool vnc_receive_clipboard(struct client *client, struct error *err)
{
    uint8_t head[sz_rfbServerCutTextMsg - 1];
    struct buffer body = { 0 };

    if (!vnc_read(client, head, sizeof head, err))
        return false;

    const uint32_t length = number_at(head + sizeof head - sizeof length);
    const bool extended = length > INT32_MAX;
    const uint32_t size = extended ? -length : length;
    bool ok = check_size(size, err) && vnc_read(client, buffer_room(&body, size), size, err);

    if (ok && extended)
        ok = take_extended(client, body.data, size, err);
    else if (ok)
        report(client, body.data, size, classic_is_utf8(client));
    buffer_release(&body);
    return ok;
}
