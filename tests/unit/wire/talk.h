/* Connections for the tests of the wire: written out, or read from fixtures/recordings/. */
#pragma once

#include "tests/unit/unit.h"
#include "trace/traffic.h"

/* A zeroed struct has no packets. All of it lives in `scratch`. */
struct talk {
    struct packet *packets;
    size_t count;
};

void talk_add(struct talk *talk, enum packet_kind kind, enum side from, const void *bytes,
              size_t size);

/* Adds packets of data. `C` or `S` begins one from that side, and `|` is a gap in that side. The
 * rest is hex, 'text' and spaces; `*N` makes the last byte N bytes. */
void talk_say(struct talk *talk, const char *script);
struct talk talk_of(const char *script);
struct talk talk_recorded(const char *name);

/* The same streams in packets of from 1 to `most` bytes. */
struct talk talk_cut(struct talk talk, uint64_t *seed, size_t most);

/* An upgrade to WebSocket, and the same streams in fragments with pings between them. */
struct talk talk_in_websocket(struct talk talk, bool base64);

/* What a journal makes of a connection. */
struct heard {
    struct talk talk;   /* With its credentials zeroed, if that was asked for. */
    const char *events; /* A line each: its kind, and its values in the order of their keys. */
    const char *typed;
    const char *client;            /* The client's stream, in hex. */
    const struct traffic *traffic; /* From reading the lines. */
};

struct heard hear(struct talk talk, bool hide_credentials);

/* Fails unless any cut gives the same events and bytes, and so does hearing the zeroed stream. */
struct heard hear_every_way(struct talk talk);
