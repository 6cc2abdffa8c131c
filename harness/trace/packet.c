#include "trace/packet.h"

#include "base/base64.h"
#include "base/json/write.h"
#include "trace/reader.h"
#include "trace/writer.h"

static const char *const events[] = { "", "open", "fin", "reset", "gap" };

static void add_count(struct buffer *out, const char *lead, uint64_t count)
{
    buffer_add_text(out, lead);
    buffer_add_count(out, count);
}

static void add_text(struct buffer *out, const char *lead, const char *text)
{
    buffer_add_text(out, lead);
    json_write_text(out, text);
}

void trace_write_packet(struct buffer *out, size_t step, const struct packet *packet)
{
    const size_t start = out->size;

    buffer_add_text(out, "{\"type\":\"packet\"");
    if (step != NO_STEP)
        add_count(out, ",\"step\":", step);
    add_count(out, ",\"conn\":", packet->conn);
    add_text(out, ",\"from\":", packet->from == SIDE_CLIENT ? "client" : "server");
    add_count(out, ",\"time\":", packet->time);
    if (packet->kind != PACKET_DATA)
        add_text(out, ",\"event\":", events[packet->kind]);
    switch (packet->kind) {
    case PACKET_DATA:
        buffer_add_text(out, ",\"data\":\"");
        base64_add(out, packet->data, packet->size);
        buffer_add_char(out, '"');
        break;
    case PACKET_OPEN:
        add_text(out, ",\"client\":", packet->client);
        add_text(out, ",\"server\":", packet->server);
        if (packet->protocol)
            add_text(out, ",\"protocol\":", packet->protocol);
        if (packet->joined)
            buffer_add_text(out, ",\"joined\":true");
        break;
    case PACKET_GAP:
        add_count(out, ",\"size\":", packet->size);
        break;
    default:
        add_text(out, ",\"witness\":", packet->by_kernel ? "kernel" : "tap");
    }
    trace_seal_line(out, start);
}

bool packet_from_json(const struct json *fields, struct packet *packet)
{
    const char *from = json_get_text(fields, "from");
    size_t kind = 0;
    size_t time = 0;

    while (kind < COUNT_OF(events) && !text_equal(events[kind], json_get_text(fields, "event")))
        kind++;
    *packet = (struct packet){
        .from = text_equal(from, "client") ? SIDE_CLIENT : SIDE_SERVER,
        .client = json_get_text(fields, "client"),
        .server = json_get_text(fields, "server"),
        .protocol = json_text_or(json_get(fields, "protocol"), NULL),
        .joined = json_is_true(json_get(fields, "joined")),
        .by_kernel = text_equal(json_get_text(fields, "witness"), "kernel"),
    };
    if (kind == COUNT_OF(events) || !json_to_count(json_get(fields, "conn"), &packet->conn) ||
        packet->conn == 0 || !json_to_count(json_get(fields, "time"), &time) ||
        (packet->from == SIDE_SERVER && !text_equal(from, "server")))
        return false;
    packet->kind = (enum packet_kind)kind;
    packet->time = time;
    return (packet->kind != PACKET_DATA && packet->kind != PACKET_GAP) ||
           json_to_count(json_get(fields, "size"), &packet->size);
}

bool packet_from_line(const struct trace *trace, const struct trace_line *line,
                      struct packet *packet, struct buffer *scratch)
{
    if (!text_equal(line->type, "packet") || !packet_from_json(line->fields, packet))
        return false;
    if (packet->kind != PACKET_DATA)
        return true;

    struct buffer text = { 0 };
    const size_t digits = (packet->size + 2) / 3 * 4;
    const char *end = trace_line_bytes(trace, line, &text) + line->size - TRACE_SEAL_SIZE - 1;

    scratch->size = 0;
    const bool ok =
        !line->bytes && *(end - digits - 1) == '"' && base64_decode(scratch, end - digits, digits);
    packet->data = (uint8_t *)scratch->data;
    buffer_release(&text);
    return ok && scratch->size == packet->size;
}
