/* Text on the clipboard channel (MS-RDPECLIP). */
#include <freerdp/channels/cliprdr.h>

#include "base/encoding.h"
#include "drivers/rdp/rdp.h"

#define NO_FORMAT 0
#define UNICODE_TEXT 13
#define SHORT_NAME_BYTES 32

static bool send_message(struct client *client, unsigned type, unsigned flags, const void *body,
                         size_t size)
{
    struct buffer message = { 0 };

    add_le(&message, type, 2);
    add_le(&message, flags, 2);
    add_le(&message, size, 4);
    buffer_add(&message, body, size);
    return channel_send(client, &client->clipboard.channel, &message);
}

static bool request_data(struct client *client, uint8_t format)
{
    client->clipboard.requests++;
    return send_message(client, CB_FORMAT_DATA_REQUEST, 0, (const uint8_t[4]){ format }, 4);
}

bool clipboard_ask(struct client *client)
{
    struct clipboard *clipboard = &client->clipboard;

    clipboard->owes_probe = !clipboard->is_ready;
    clipboard->awaited = clipboard->is_ready ? clipboard->requests + 1 : 0;
    return !clipboard->is_ready || request_data(client, NO_FORMAT);
}

static bool announce(struct client *client)
{
    static const uint8_t format[4 + SHORT_NAME_BYTES] = { UNICODE_TEXT };
    const size_t size = client->clipboard.ours.size ? sizeof format : 0;

    return send_message(client, CB_FORMAT_LIST, 0, format, size) &&
           (!client->is_copying || input_ask(client));
}

static bool on_ready(struct client *client)
{
    /* One general set of 12 bytes, version 2, with no flags: so formats have short names. */
    static const uint8_t capabilities[16] = { [0] = 1, [4] = 1, [6] = 12, [8] = 2 };

    client->clipboard.is_ready = true;
    return send_message(client, CB_CLIP_CAPS, 0, capabilities, sizeof capabilities) &&
           announce(client) && (!client->clipboard.owes_probe || clipboard_ask(client));
}

static bool on_formats(struct client *client, struct cursor *formats)
{
    bool has_text = false;

    while (!has_text && !formats->overrun) {
        has_text = cursor_le32(formats) == UNICODE_TEXT;
        cursor_take(formats, SHORT_NAME_BYTES);
    }
    if (!has_text)
        host_clipboard(client->host, "");
    return send_message(client, CB_FORMAT_LIST_RESPONSE, CB_RESPONSE_OK, NULL, 0) &&
           (!has_text || request_data(client, UNICODE_TEXT));
}

static bool on_request(struct client *client, struct cursor *request)
{
    const struct buffer *ours = &client->clipboard.ours;

    if (cursor_le32(request) != UNICODE_TEXT || ours->size == 0)
        return send_message(client, CB_FORMAT_DATA_RESPONSE, CB_RESPONSE_FAIL, NULL, 0);
    return send_message(client, CB_FORMAT_DATA_RESPONSE, CB_RESPONSE_OK, ours->data, ours->size);
}

static void on_text(struct client *client, struct cursor *units)
{
    struct buffer raw = { 0 };
    struct buffer text = { 0 };
    size_t size = 0;

    while (size + 2 <= units->left && (units->at[size] || units->at[size + 1]))
        size += 2;
    buffer_add_text(&raw, "\xFF\xFE");
    buffer_add(&raw, units->at, size);
    /* Half of a surrogate pair is no reason to lose the rest. */
    encoding_normalise(&raw, &(struct error){ 0 });
    for (const char *at = buffer_text(&raw); *at;) {
        const uint32_t c = utf8_next(&at);

        if (c != '\r' || *at != '\n')
            utf8_add(&text, c);
    }
    host_clipboard(client->host, buffer_text(&text));
    buffer_release(&raw);
    buffer_release(&text);
}

static bool on_message(struct client *client, struct cursor header)
{
    const unsigned type = cursor_le16(&header);
    const unsigned flags = cursor_le16(&header);
    struct cursor body = cursor_part(&header, cursor_le32(&header));

    if (header.overrun)
        return bad_surroundings(&client->failure, "a message of the clipboard is cut short");
    if (type == CB_MONITOR_READY)
        return on_ready(client);
    if (type == CB_FORMAT_LIST)
        return on_formats(client, &body);
    if (type == CB_FORMAT_DATA_REQUEST)
        return on_request(client, &body);
    if (type != CB_FORMAT_DATA_RESPONSE)
        return true;
    if (++client->clipboard.responses == client->clipboard.awaited) {
        paint_await_kept_frame(client);
        return input_caught_up(client);
    }
    if (flags & CB_RESPONSE_OK)
        on_text(client, &body);
    return true;
}

void clipboard_request_channel(struct client *client)
{
    client->clipboard.channel = (struct channel){ .name = CLIPRDR_SVC_CHANNEL_NAME,
                                                  .carries = "the machine's clipboard",
                                                  .on_message = on_message };
    channel_request(client, &client->clipboard.channel);
}

/* xrdp in front of a VNC server drops all but Latin-1, and does not say that it is in front of one.
 */
static bool check_text(const struct client *client, const char *text, struct error *err)
{
    const bool is_latin1 =
        client->server == SERVER_XRDP && !client_is_set_to(client, "clipboard", "unicode");

    while (*text) {
        const uint32_t c = utf8_next(&text);

        if (c == 0)
            return bad_input(err, "a clipboard cannot hold U+0000; leave it out");
        if (c > 0xff && is_latin1)
            return bad_input(err,
                             "U+%04X would be lost, because xrdp's clipboard may carry only "
                             "Latin-1; type the text, or give the machine `clipboard: unicode` "
                             "if it carries more",
                             c);
    }
    return true;
}

static void encode(struct buffer *out, const char *text)
{
    out->size = 0;
    for (uint32_t before = 0; *text;) {
        const uint32_t c = utf8_next(&text);

        if (c == '\n' && before != '\r')
            add_le(out, '\r', 2);
        if (c > 0xffff)
            add_le(out, utf16_high(c), 2);
        add_le(out, c > 0xffff ? utf16_low(c) : c, 2);
        before = c;
    }
    add_le(out, 0, 2);
}

bool clipboard_copy(struct client *client, const char *text, struct error *err)
{
    /* Windows and xrdp may open the channel after the first picture, and are waited for. */
    if (!client->clipboard.is_ready && client->server == SERVER_OTHER)
        return bad_input(err, "this RDP server has offered no clipboard; type the text instead");
    if (!check_text(client, text, err))
        return false;
    encode(&client->clipboard.ours, text);
    client->is_copying = true;
    return !client->clipboard.is_ready || announce(client) || rdp_explain(client, err);
}
