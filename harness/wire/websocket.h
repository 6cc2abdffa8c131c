/* What HTTP's upgrade and the WebSocket frames after it share. */
#pragma once

#include "wire/decoder.h"

struct http_side {
    char line[32]; /* The start of the current line, in lower case. */
    size_t length;
    bool in_secret;
    bool in_query;
};

struct frame_side {
    uint64_t left; /* Of this frame's payload. */
    uint8_t mask[4];
    unsigned phase;
    bool base64;
    unsigned bits; /* Of a byte that the base64 has begun. */
    unsigned bit_count;
};

struct websocket {
    struct http_side heads[2];
    struct frame_side frames[2];
    bool switching;
    struct decoder *inner; /* NULL until the server has upgraded. */
};

/* Reads frames from here on, and feeds their payload to `inner`. */
void websocket_expect_frame(struct stream *stream);

/* For an RFB client whose upgrade and handshake came before the capture. */
void websocket_join(struct stream *client);
