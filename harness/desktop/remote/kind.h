/* What real desktops and a recording each fill in. */
#pragma once

#include "desktop/remote/remotes.h"

struct remotes_kind {
    /* Writes the packets that come before the answer, but not the answer. NULL on failure. */
    const struct json *(*answer)(struct remotes *remotes, struct arena *arena,
                                 const struct json *request, struct error *err);
    const struct picture *(*picture)(const struct remotes *remotes); /* May be NULL. */
    void (*close)(struct remotes *remotes);                          /* May be NULL. */
    bool is_recording; /* Its packets are written as they are, since they were zeroed before. */
};

/* A zeroed struct of `size` bytes that starts with a ready `struct desktops`. */
void *remotes_new(size_t size, const struct remotes_kind *kind);

/* Adds its lines to the trace, which goes on to the stream before it takes much memory. */
void remotes_write_packet(struct remotes *remotes, size_t step, struct packet *packet);

/* Adds the `outside` line, and any that tell what it sent. */
void remotes_write_exchange(struct remotes *remotes, const struct json *request,
                            const struct json *answer);
