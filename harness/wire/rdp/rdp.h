/* What the parts of the RDP decoder share. */
#pragma once

#include "wire/rdp/keyboard.h"
#include "wire/stream.h"

struct rdp {
    bool logged_on;   /* The Client Info has passed. */
    bool exchanged;   /* So has a Security Exchange, which starts RDP's own encryption. */
    size_t info_left; /* The bytes of the Client Info after its secrets. */
    size_t width, height;

    uint16_t io_channel;
    size_t clipboard_place; /* Among the channels that the client asked for, from 1; or 0. */
    uint16_t clipboard_channel;
    uint32_t clipboard_format; /* The one that the server last asked for. */
    struct buffer clipboard;   /* The message whose chunks are coming. */

    struct rdp_keyboard keyboard;
    uint16_t high_surrogates[2]; /* Of a Unicode key that is coming up, and going down. */
    size_t x, y;
    unsigned buttons;
};

/* MCS Connect Initial or Connect Response, by the stream's side. */
void rdp_read_settings(struct stream *stream, struct cursor pdu);

/* The body of a Confirm Active, which repeats the size that the server settled on. */
void rdp_read_capabilities(struct stream *client, struct cursor body);

/* These give false if the events do not fit their bytes. A `count` of 0 is in the first byte. */
bool rdp_read_fast_input(struct stream *client, struct cursor events, unsigned count);
bool rdp_read_slow_input(struct stream *client, struct cursor body);

/* A chunk of the channel `cliprdr`, from either side. */
void rdp_read_clipboard(struct stream *stream, struct cursor chunk);
