/* What the parts of the RDP decoder share. */
#pragma once

#include "wire/rdp/keyboard.h"
#include "wire/stream.h"

enum {
    SECURITY_ENCRYPTED = 0x08,
    SECURITY_LICENCE = 0x80,
    SHARE_DATA = 0x17,
};

struct rdp {
    bool decided;    /* The server has let the client in or turned it away, or the client left. */
    bool logged_on;  /* The Client Info has passed. */
    bool exchanged;  /* So has a Security Exchange, which starts RDP's own encryption. */
    bool licensing;  /* The client's next PDU may ask for a licence. */
    bool in_cookie;  /* The connection request has come to the value of its cookie. */
    size_t pdu_left; /* The bytes of the client's PDU that come after its secrets. */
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

void rdp_expect_frame(struct stream *stream);

/* Steps over the rest of a Share Data header, from its share's id on, and gives the PDU's type. */
uint8_t rdp_read_data_header(struct cursor *body, bool *compressed);

/* These report a refusal: at once; or if they find one in a PDU of MCS from either side, in the
 * server's data on the I/O channel, or in its first bytes of TLS. */
void rdp_refuse(struct stream *server, const char *why);
void rdp_judge_mcs(struct stream *stream, struct cursor pdu);
void rdp_judge_data(struct stream *server, struct cursor data);
stream_step rdp_judge_tls;

/* MCS Connect Initial or Connect Response, by the stream's side. */
void rdp_read_settings(struct stream *stream, struct cursor pdu);

/* The body of a Confirm Active, which repeats the size that the server settled on. */
void rdp_read_capabilities(struct stream *client, struct cursor body);

/* These give false if the events do not fit their bytes. A `count` of 0 is in the first byte. */
bool rdp_read_fast_input(struct stream *client, struct cursor events, unsigned count);
bool rdp_read_slow_input(struct stream *client, struct cursor body);

/* A chunk of the channel `cliprdr`, from either side. */
void rdp_read_clipboard(struct stream *stream, struct cursor chunk);
