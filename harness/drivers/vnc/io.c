/* Reading and writing through the library, and making sense of its failures. */
#include <stdio.h>
#include <stdlib.h>

#include "drivers/vnc/vnc.h"

/* The library's log has no context, and a driver has one client. */
static char last_words[256];

void rfb_add8(struct buffer *out, uint32_t value)
{
    buffer_add_char(out, (char)(value & 0xff));
}

void rfb_add16(struct buffer *out, uint32_t value)
{
    rfb_add8(out, value >> 8);
    rfb_add8(out, value);
}

void rfb_add32(struct buffer *out, uint32_t value)
{
    rfb_add16(out, value >> 16);
    rfb_add16(out, value);
}

bool vnc_flush(struct client *client, struct error *err)
{
    const unsigned size = (unsigned)client->out.size;

    client->out.size = 0;
    return size == 0 || WriteToRFBServer(client->rfb, client->out.data, size) ||
           bad_surroundings(err, "the server closed the connection");
}

bool vnc_read(struct client *client, void *bytes, size_t size, struct error *err)
{
    return size == 0 || ReadFromRFBServer(client->rfb, bytes, (unsigned)size) ||
           bad_surroundings(err, "the server closed the connection");
}

static bool server_has_gone(void)
{
    return text_starts(last_words, "VNC server closed") || text_starts(last_words, "read (") ||
           text_starts(last_words, "write");
}

PRINTF_LIKE(1, 2) static void note(const char *format, ...)
{
    va_list args;

    /* It reads on after an unknown message, and a decoder has its own words for a short read.
     * Neither is the news. */
    if (text_starts(last_words, "Unknown message") || server_has_gone())
        return;
    va_start(args, format);
    vsnprintf(last_words, sizeof last_words, format, args);
    va_end(args);

    /* Some of it is the server's own text. */
    size_t size = strlen(last_words);
    for (size_t i = 0; i < size; i++) {
        if (last_words[i] < ' ' || last_words[i] > '~')
            last_words[i] = ' ';
    }
    while (size > 0 && last_words[size - 1] == ' ')
        last_words[--size] = '\0';
}

void vnc_listen_to_library(void)
{
    rfbClientLog = rfbClientErr = note;
}

static const char *security_name(unsigned long type)
{
    static const char *const names[] = {
        [5] = "RA2",    [6] = "RA2ne",       [13] = "RA2r",     [16] = "Tight",
        [17] = "Ultra", [18] = "TLS",        [19] = "VeNCrypt", [20] = "SASL",
        [30] = "Apple", [113] = "MSLogonII", [129] = "RA2_256", [130] = "RA2ne_256",
    };

    return type < COUNT_OF(names) && names[type] ? names[type] : "unknown";
}

static bool name_security_types(const char *numbers, struct error *err)
{
    struct buffer list = { 0 };

    while (*(numbers += strcspn(numbers, "0123456789"))) {
        char *end = NULL;
        const unsigned long type = strtoul(numbers, &end, 10);

        buffer_printf(&list, "%s%s (%lu)", list.size ? ", " : "", security_name(type), type);
        numbers = end;
    }
    error_format(
        err, STATUS_SURROUNDINGS, 0,
        "the server offers only the security types %s; let it offer VeNCrypt, VncAuth or None",
        buffer_text(&list));
    buffer_release(&list);
    return false;
}

bool vnc_failed(const struct client *client, struct error *err)
{
    static const char refusal[] = "VNC connection failed: ";

    if (*client->complaint.message) {
        *err = client->complaint;
        return false;
    }
    if (text_starts(last_words, "Unknown authentication scheme")) {
        host_stage(client->host, "authentication");
        return name_security_types(last_words, err);
    }
    if (text_starts(last_words, refusal) || text_starts(last_words, "VNC authentication failed"))
        return bad_surroundings(
            err, "the server refused: %s%s",
            last_words + (text_starts(last_words, refusal) ? strlen(refusal) : 0),
            client->rfb->authScheme == rfbVncAuth ? "; check the password" : "");
    if (server_has_gone())
        return bad_surroundings(err, "the server closed the connection");
    return bad_surroundings(err, "the server's bytes make no sense as VNC: %s", last_words);
}
