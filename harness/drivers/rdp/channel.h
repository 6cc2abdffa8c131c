/* A static virtual channel, whose messages come in chunks. FreeRDP's own plug-ins for these would
 * answer from other threads, at moments that no replay could repeat. */
#pragma once

#include "base/buffer.h"
#include "wire/cursor.h"

struct client;

struct channel {
    const char *name;
    const char *carries; /* For errors, such as "the machine's clipboard". */
    bool (*on_message)(struct client *client, struct cursor message);
    struct buffer incoming; /* The chunks of a message so far. */
};

/* Before the handshake: asks the server for the channel, whose first three fields are set. */
void channel_request(struct client *client, const struct channel *channel);

/* Sends the message, and releases it. */
bool channel_send(struct client *client, const struct channel *channel, struct buffer *message);

static inline void add_le(struct buffer *out, size_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        buffer_add(out, &(uint8_t){ (uint8_t)(value >> 8 * i) }, 1);
}
