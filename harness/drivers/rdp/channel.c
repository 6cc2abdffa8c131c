#include <freerdp/channels/channels.h>

#include "base/limits.h"
#include "drivers/rdp/rdp.h"

static int id_of(const struct client *client, const struct channel *channel)
{
    return channel->name ? freerdp_channels_get_id_by_name(client->context.instance, channel->name)
                         : -1;
}

static bool take_chunk(struct client *client, struct channel *channel, const BYTE *bytes,
                       size_t size, UINT32 flags, size_t total)
{
    struct buffer *incoming = &channel->incoming;

    /* These are about the flow, and no part of a message. */
    if (size == 0 && (flags & (CHANNEL_FLAG_SUSPEND | CHANNEL_FLAG_RESUME)))
        return true;
    if (flags & CHANNEL_FLAG_FIRST)
        incoming->size = 0;
    if (total > LIMIT_TEXT_BYTES || incoming->size + size > total)
        return bad_surroundings(&client->failure, "%s is larger than %zu MiB", channel->carries,
                                LIMIT_TEXT_BYTES / MIB);
    buffer_add(incoming, bytes, size);
    return !(flags & CHANNEL_FLAG_LAST) ||
           channel->on_message(client, (struct cursor){ .at = (const uint8_t *)incoming->data,
                                                        .left = incoming->size });
}

static BOOL on_chunk(freerdp *instance, UINT16 id, const BYTE *bytes, size_t size, UINT32 flags,
                     size_t total)
{
    struct client *client = client_of(instance->context);
    struct channel *channels[] = { &client->clipboard.channel, &client->dynamic.channel };

    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        if (id == id_of(client, channels[i]))
            return take_chunk(client, channels[i], bytes, size, flags, total);
    }
    return TRUE;
}

void channel_request(struct client *client, const struct channel *channel)
{
    rdpSettings *settings = client->context.settings;
    CHANNEL_DEF *request = &settings->ChannelDefArray[settings->ChannelCount++];

    snprintf(request->name, sizeof request->name, "%s", channel->name);
    request->options =
        CHANNEL_OPTION_INITIALIZED | CHANNEL_OPTION_ENCRYPT_RDP | CHANNEL_OPTION_SHOW_PROTOCOL;
    client->context.instance->ReceiveChannelData = on_chunk;
}

bool channel_send(struct client *client, const struct channel *channel, struct buffer *message)
{
    freerdp *instance = client->context.instance;
    const bool ok = instance->SendChannelData(instance, (UINT16)id_of(client, channel),
                                              (const BYTE *)message->data, message->size);

    buffer_release(message);
    return ok;
}
