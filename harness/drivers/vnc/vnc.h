/* What the parts of the VNC client share. */
#pragma once

#include <rfb/rfbclient.h>

#include "drivers/remote/client.h"
#include "drivers/vnc/keys.h"

struct client {
    struct host *host;
    const struct json *settings;
    rfbClient *rfb;
    struct buffer out;      /* Messages that are to go in one packet. */
    struct error complaint; /* Why a callback stopped the library; empty if none did. */
    struct keys keys;

    enum {
        PROBE_NONE,
        PROBE_SENT,
        PROBE_REPEATED,
    } probe;
    bool probe_covered, probe_exact; /* In the update that is being read. */
    bool pinged;                     /* The next report of the locks is an answer. */
    bool no_pixels;                  /* The rectangle that is being read is such a report. */

    /* Of the screen, since it was last given a size. */
    enum {
        PART_NONE,
        PART_CAME,
        PART_ASKED_AGAIN,
    } part;

    bool extended_clipboard; /* The server takes UTF-8. */
    struct buffer offered;   /* What was last copied that way, for when the server asks again. */
};

/* These add big-endian numbers to a message. */
void rfb_add8(struct buffer *out, uint32_t value);
void rfb_add16(struct buffer *out, uint32_t value);
void rfb_add32(struct buffer *out, uint32_t value);

/* Sends and empties `out`. */
bool vnc_flush(struct client *client, struct error *err);

bool vnc_read(struct client *client, void *bytes, size_t size, struct error *err);

/* Takes over what the library prints, so that the next two can tell why it failed. */
void vnc_listen_to_library(void);

/* Gives false. */
bool vnc_failed(const struct client *client, struct error *err);

/* The clipboard. The library's is Latin-1 alone, so its messages are read here instead. The type of
 * the message has been read. */
bool vnc_receive_clipboard(struct client *client, struct error *err);
bool vnc_copy(struct client *client, const char *text, struct error *err);
