/* Tells from a connection's first packets whether it carries RFB or RDP, and which end is the
 * client. It keeps those packets until that is known. */
#pragma once

#include "trace/packet.h"

enum recognition {
    RECOGNITION_UNSURE,
    RECOGNITION_DESKTOP,
    RECOGNITION_OTHER,
};

/* What TCP says of the two ends, which are numbered as the packets' `from`. */
struct ends {
    uint16_t ports[2];
    bool has_opener; /* A SYN was captured. */
    unsigned opener; /* The end that connected, if so. */
};

struct identity {
    const char *protocol; /* "vnc" or "rdp". */
    unsigned client;
    bool joined;      /* The capture began after its handshake. */
    size_t skipped;   /* If so, the client's bytes before the first message that can be read. */
    size_t missed[2]; /* By end: the bytes that it must have sent just before the capture began. */
};

struct greeting;

struct greeting *greeting_open(void);
void greeting_close(struct greeting *greeting); /* Accepts NULL. */

/* With no `packet`, no more will come, and the answer is never "unsure". `identity` is filled in
 * for a desktop. */
enum recognition greeting_add(struct greeting *greeting, const struct ends *ends,
                              const struct packet *packet, struct identity *identity);

/* Gives the packets that it has kept, one a call. `*place` starts at 0. */
bool greeting_next(const struct greeting *greeting, size_t *place, struct packet *packet);

/* The memory that it takes. Accepts NULL. */
size_t greeting_held_bytes(const struct greeting *greeting);

/* Whether VNC or RDP servers usually listen there. */
bool port_is_remotes(uint16_t port);
