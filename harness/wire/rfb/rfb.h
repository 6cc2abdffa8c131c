/* What the two halves of the RFB decoder share. */
#pragma once

#include "wire/stream.h"

struct rfb {
    unsigned minor;    /* Of the client's version; 0 until it has answered. */
    uint32_t security; /* 0 until it is chosen. */
    uint32_t method;   /* The same, but for Tight and VeNCrypt it is the choice within them. */
    bool rejected;
    size_t encodings_left;
    bool extended_buttons;
};

#define RFB_APPLE_MINOR 889
#define RFB_SET_PIXEL_FORMAT 0

/* Reads the client's messages from here on. */
void rfb_expect_message(struct stream *client);
