/* What a trace holds of one connection to a desktop. */
#pragma once

#include "trace/packet.h"

/* What one packet added to its side's stream. */
struct piece {
    enum side from;
    size_t size;
    size_t step;
};

struct recording {
    const struct trace *trace;
    const struct json *connect; /* The answer to it, with `settings`. */
    const char *server;         /* The address that was reached. */
    bool encrypted;
    const struct trace_line **acts; /* Its `outside` lines. */
    size_t act_count;
    const struct trace_line **packets;
    size_t packet_count;

    /* From recording_unpack to recording_release: by side, the bytes as the library read or wrote
     * them, which is without any WebSocket around them. */
    struct buffer streams[2];
    struct piece *pieces;
    size_t piece_count;
};

struct recordings {
    struct recording *items;
    size_t count;
};

/* The connections that a driver opened, in order. They point into the trace. */
struct recordings recordings_of(struct arena *arena, const struct trace *trace);

bool recording_is_rdp(const struct recording *recording);

void recording_unpack(struct arena *arena, struct recording *recording);
void recording_release(struct recording *recording);
