/* Dynamic virtual channels (MS-RDPEDYC), of which only the graphics pipeline's is accepted. */
#include <endian.h>

#include <freerdp/channels/rdpgfx.h>

#include "base/limits.h"
#include "drivers/rdp/rdp.h"

#define MOST_BYTES (160 * MIB) /* The largest screen, uncompressed. */
#define LAST_PLAIN_VERSION 2   /* The next one compresses. */
#define NO_LISTENER 0xc0000001
#define CHANNEL_OF_WINDOWS_AND_GNOME "Microsoft::Windows::RDS::Telemetry"

enum command {
    CREATE = 1,
    DATA_FIRST,
    DATA,
    CLOSE,
    CAPABILITIES
};

/* A header's two bits tell whether it has one, two or four bytes. */
static uint32_t read_number(struct cursor *message, unsigned bits)
{
    return bits == 0   ? cursor_byte(message)
           : bits == 1 ? cursor_le16(message)
                       : cursor_le32(message);
}

static bool send_message(struct client *client, enum command command, uint32_t id, const void *body,
                         size_t size)
{
    const unsigned bits = id <= UINT8_MAX ? 0 : id <= UINT16_MAX ? 1 : 2;
    struct buffer message = { 0 };

    add_le(&message, command << 4 | bits, 1);
    add_le(&message, id, 1U << bits);
    buffer_add(&message, body, size);
    return channel_send(client, &client->dynamic.channel, &message);
}

bool dynamic_channel_send(struct client *client, const void *bytes, size_t size)
{
    return send_message(client, DATA, client->dynamic.id, bytes, size);
}

static bool is_named(struct cursor name, const char *text)
{
    return name.left > strlen(text) && memcmp(name.at, text, strlen(text) + 1) == 0;
}

static bool on_create(struct client *client, uint32_t id, struct cursor name)
{
    struct dynamic_channel *dynamic = &client->dynamic;
    const bool accepted = !client->has_pipeline && is_named(name, RDPGFX_DVC_CHANNEL_NAME);
    const uint32_t status = htole32(accepted ? 0 : NO_LISTENER);

    if (client->server == SERVER_OTHER && is_named(name, CHANNEL_OF_WINDOWS_AND_GNOME))
        client->server = SERVER_GNOME;
    if (accepted) {
        dynamic->id = id;
        dynamic->data.size = dynamic->total = 0;
    }
    return send_message(client, CREATE, id, &status, sizeof status) &&
           (!accepted || pipeline_open(client));
}

static bool on_data(struct client *client, struct cursor part)
{
    struct dynamic_channel *dynamic = &client->dynamic;

    if (dynamic->total > MOST_BYTES)
        return bad_surroundings(&client->failure, "a message of graphics is larger than %zu MiB",
                                MOST_BYTES / MIB);
    buffer_add(&dynamic->data, part.at, part.left);
    if (dynamic->data.size < dynamic->total || dynamic->data.size == 0)
        return true;

    const size_t size = dynamic->data.size;
    dynamic->data.size = dynamic->total = 0;
    return pipeline_receive(client, dynamic->data.data, size);
}

static bool on_message(struct client *client, struct cursor message)
{
    struct dynamic_channel *dynamic = &client->dynamic;
    const unsigned header = cursor_byte(&message);
    const enum command command = header >> 4;
    const uint32_t id = read_number(&message, header & 3); /* Capabilities have padding there. */
    const uint32_t number = command == CAPABILITIES ? cursor_le16(&message)
                            : command == DATA_FIRST ? read_number(&message, header >> 2 & 3)
                                                    : 0;

    if (message.overrun)
        return bad_surroundings(&client->failure, "a message of a dynamic channel is cut short");
    if (command == CAPABILITIES)
        return send_message(client, CAPABILITIES, 0,
                            (const uint8_t[2]){ (uint8_t)MIN(number, LAST_PLAIN_VERSION) }, 2);
    if (command == CREATE)
        return on_create(client, id, message);
    if (!client->has_pipeline || id != dynamic->id)
        return true;
    if (command == CLOSE) {
        pipeline_close(client);
        return send_message(client, CLOSE, id, NULL, 0);
    }
    if (command == DATA_FIRST) {
        dynamic->data.size = 0;
        dynamic->total = number;
    }
    return (command != DATA_FIRST && command != DATA) || on_data(client, message);
}

void dynamic_channel_request(struct client *client)
{
    client->dynamic.channel = (struct channel){ .name = "drdynvc",
                                                .carries = "a message of a dynamic channel",
                                                .on_message = on_message };
    channel_request(client, &client->dynamic.channel);
}
