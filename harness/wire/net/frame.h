/* A captured frame, from its link layer through any tunnels to TCP or UDP. Checksums are not
 * checked, since a network card fills them in after the capture has seen the frame. */
#pragma once

#include "wire/cursor.h"

/* Link types, as capture files number them. */
enum {
    LINK_NULL = 0,
    LINK_ETHERNET = 1,
    LINK_RAW = 101,
    LINK_LOOP = 108,
    LINK_COOKED = 113,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_COOKED_2 = 276,
};

enum {
    TCP_FIN = 0x01,
    TCP_SYN = 0x02,
    TCP_RESET = 0x04,
    TCP_ACK = 0x10,
};

struct captured {
    unsigned link;
    uint64_t time; /* In microseconds. */
    const uint8_t *bytes;
    size_t size;
    size_t missing; /* Cut off by the snap length. */
};

/* It has no padding, so two compare as bytes. */
struct address {
    uint8_t host[16];
    uint16_t port;
    uint16_t version;
};

struct segment {
    struct address from, to;
    uint64_t time;
    uint32_t sequence, ack;
    unsigned flags;
    const uint8_t *data;
    size_t size;
    size_t missing; /* More payload, which was sent and not captured. */
};

enum frame_content {
    FRAME_OTHER,
    FRAME_TCP,
    FRAME_UDP,
    FRAME_UNREADABLE, /* Its link type is unknown, or its headers are cut short or damaged. */
};

struct fragments;

/* The segment's data is valid as long as the frame's bytes, and until the next call. */
enum frame_content frame_read(const struct captured *frame, struct fragments *fragments,
                              struct segment *segment);

#define ADDRESS_ROOM 56

/* "127.0.0.1:5900" or "[::1]:5900". Returns `room`. */
const char *address_text(const struct address *address, char room[ADDRESS_ROOM]);
