/* What real desktops and a recording each fill in. */
#pragma once

#include "tape/desktops.h"

struct desktops_kind {
    /* Writes the packets that come before the answer, but not the answer. NULL on failure. */
    const struct json *(*answer)(struct desktops *desktops, struct arena *arena,
                                 const struct json *request, struct error *err);
    const struct picture *(*picture)(const struct desktops *desktops); /* May be NULL. */
    void (*close)(struct desktops *desktops);                          /* May be NULL. */
    bool is_recording; /* Its packets are written as they are, since they were zeroed before. */
};

/* A zeroed struct of `size` bytes that starts with a ready `struct desktops`. */
void *desktops_new(size_t size, const struct desktops_kind *kind);

/* Adds its lines to the trace, which goes on to the stream before it takes much memory. */
void desktops_write_packet(struct desktops *desktops, size_t step, struct packet *packet);

/* Adds the `outside` line, and any that tell what it sent. */
void desktops_write_exchange(struct desktops *desktops, const struct json *request,
                             const struct json *answer);
