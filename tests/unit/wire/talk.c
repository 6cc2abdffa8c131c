#include "tests/unit/wire/talk.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/json/edit.h"
#include "base/json/parse.h"
#include "base/json/write.h"
#include "base/limits.h"
#include "input/key.h"
#include "wire/cursor.h"
#include "wire/journal.h"

void talk_add(struct talk *talk, enum packet_kind kind, enum side from, const void *bytes,
              size_t size)
{
    *ARENA_PUSH(scratch, talk->packets, talk->count) = (struct packet){
        .kind = kind,
        .conn = 1,
        .from = from,
        .data = bytes ? (uint8_t *)arena_strndup(scratch, bytes, size) : NULL,
        .size = size,
    };
}

static const char *read_bytes(struct buffer *bytes, const char *at)
{
    char *end = NULL;

    if (*at == '\'') {
        buffer_add(bytes, at + 1, strcspn(at + 1, "'"));
        return at + strcspn(at + 1, "'") + 2;
    }
    if (*at == '*') {
        const char last = buffer_text(bytes)[bytes->size - 1];

        for (unsigned long count = strtoul(at + 1, &end, 10); count > 1; count--)
            buffer_add_char(bytes, last);
        return end;
    }
    if (*at == ' ')
        return at + 1;
    buffer_add_char(bytes, (char)strtoul((const char[]){ at[0], at[1], 0 }, NULL, 16));
    return at + 2;
}

void talk_say(struct talk *talk, const char *script)
{
    struct buffer bytes = { 0 };
    enum side from = SIDE_CLIENT;

    for (const char *at = script; *at; bytes.size = 0) {
        if (*at == '|')
            talk_add(talk, PACKET_GAP, from, NULL, 100);
        else
            from = *at == 'S' ? SIDE_SERVER : SIDE_CLIENT;
        for (at++; *at && !strchr("CS|", *at);)
            at = read_bytes(&bytes, at);
        if (bytes.size > 0)
            talk_add(talk, PACKET_DATA, from, bytes.data, bytes.size);
    }
    buffer_release(&bytes);
}

struct talk talk_of(const char *script)
{
    struct talk talk = { 0 };

    talk_say(&talk, script);
    return talk;
}

/* The recordings are of Ethernet and IPv4, with nothing lost, repeated or out of order. */
struct talk talk_recorded(const char *name)
{
    const char *path = arena_printf(scratch, "%s/recordings/%s.pcap", DESKPROOF_FIXTURES, name);
    struct buffer file = { 0 };
    struct talk talk = { 0 };
    struct error err;
    uint16_t client_port = 0;

    assert_true(file_read(path, MIB, &file, &err));

    struct cursor frames = { (const uint8_t *)file.data, file.size, false };
    for (cursor_take(&frames, 24); cursor_take(&frames, 12);) {
        struct cursor frame = cursor_part(&frames, cursor_le32(&frames));

        cursor_take(&frame, 14 + 20);

        struct cursor tcp = frame;
        const uint16_t port = cursor_be16(&tcp);
        cursor_take(&tcp, 10);

        const uint16_t flags = cursor_be16(&tcp);
        cursor_take(&frame, (size_t)(flags >> 12) * 4);
        client_port = client_port ? client_port : port;

        const enum side from = port == client_port ? SIDE_CLIENT : SIDE_SERVER;
        if (frame.left > 0)
            talk_add(&talk, PACKET_DATA, from, frame.at, frame.left);
        if (flags & 5)
            talk_add(&talk, flags & 4 ? PACKET_RESET : PACKET_FIN, from, NULL, 0);
    }
    buffer_release(&file);
    return talk;
}

struct talk talk_cut(struct talk talk, uint64_t *seed, size_t most)
{
    struct talk cut = { 0 };

    for (size_t i = 0; i < talk.count; i++) {
        const struct packet *packet = &talk.packets[i];

        if (packet->kind != PACKET_DATA)
            talk_add(&cut, packet->kind, packet->from, NULL, packet->size);
        for (size_t at = 0, size; packet->kind == PACKET_DATA && at < packet->size; at += size) {
            /* Deep in a large packet there are only pixels. */
            size = at > 600 ? 1 + pick(seed, 4000) : 1 + pick(seed, most);
            size = size < packet->size - at ? size : packet->size - at;
            talk_add(&cut, PACKET_DATA, packet->from, packet->data + at, size);
        }
    }
    return cut;
}

static void add_frame(struct talk *talk, enum side from, uint8_t first, const uint8_t *bytes,
                      size_t size)
{
    static const uint8_t mask[] = { 0x11, 0x22, 0x44, 0x88 };
    const bool masked = from == SIDE_CLIENT;
    struct buffer frame = { 0 };

    buffer_add_char(&frame, (char)first);
    buffer_add_char(&frame, (char)((masked ? 0x80 : 0) | (size < 126 ? size : 126)));
    if (size >= 126)
        buffer_add(&frame, (const uint8_t[]){ (uint8_t)(size >> 8), (uint8_t)size }, 2);
    buffer_add(&frame, mask, masked ? sizeof mask : 0);
    for (size_t i = 0; i < size; i++)
        buffer_add_char(&frame, (char)(bytes[i] ^ (masked ? mask[i % 4] : 0)));
    talk_add(talk, PACKET_DATA, from, frame.data, frame.size);
    buffer_release(&frame);
}

struct talk talk_in_websocket(struct talk talk, bool base64)
{
    struct talk wrapped = talk_of("C 'GET / HTTP/1.1\r\n\r\n' S 'HTTP/1.1 101 OK\r\n\r\n'");

    for (size_t i = 0; i < talk.count; i++) {
        const struct packet *packet = &talk.packets[i];
        const char *text = base64_encode(scratch, packet->data, packet->size);
        const uint8_t *bytes = base64 ? (const uint8_t *)text : packet->data;
        const size_t size = base64 ? strlen(text) : packet->size;

        add_frame(&wrapped, packet->from, base64 ? 1 : 2, bytes, size / 3);
        add_frame(&wrapped, packet->from, 0x89, (const uint8_t *)"ping", 4);
        add_frame(&wrapped, packet->from, 0x80, bytes + size / 3, size - size / 3);
    }
    return wrapped;
}

static void add_event(struct buffer *events, struct buffer *typed, const struct json *line)
{
    size_t keysym = 0;

    buffer_add_text(events, json_get_text(line, "kind"));
    JSON_EACH (it, line) {
        if (!strstr(" type kind conn step hash ", arena_printf(scratch, " %s ", it.key)))
            buffer_printf(events, " %s", json_text_or(it.value, json_to_text(scratch, it.value)));
    }
    buffer_add_char(events, '\n');
    json_to_count(json_get(line, "keysym"), &keysym);
    if (json_is_true(json_get(line, "down")) && key_character((uint32_t)keysym))
        utf8_add(typed, key_character((uint32_t)keysym));
}

static void read_lines(struct heard *heard, const char *lines)
{
    struct traffic *traffic = traffic_new(scratch);
    struct buffer events = { 0 };
    struct buffer typed = { 0 };
    struct error err;

    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        const struct json *line = json_parse(scratch, lines, (size_t)(end - lines), 0, &err);
        const char *type = json_get_text(line, "type");

        /* As the reader gives it. */
        if (json_get(line, "data")) {
            struct buffer data = { 0 };

            assert_true(
                base64_decode(&data, json_get_text(line, "data"), json_get(line, "data")->count));
            line = json_with(scratch, line, "size", json_size(scratch, data.size));
            buffer_release(&data);
        }
        assert_true(traffic_read_line(traffic, type, line));
        if (!text_equal(type, "packet"))
            add_event(&events, &typed, line);
    }
    heard->traffic = traffic;
    heard->events = buffer_finish(&events, scratch);
    heard->typed = buffer_finish(&typed, scratch);
}

struct heard hear(struct talk talk, bool hide_credentials)
{
    struct journal *journal = journal_open(hide_credentials);
    struct heard heard = { 0 };
    struct buffer out = { 0 };
    struct buffer client = { 0 };

    for (size_t i = 0; i < talk.count; i++) {
        const struct packet *given = &talk.packets[i];

        talk_add(&heard.talk, given->kind, given->from, given->data, given->size);

        struct packet *packet = &heard.talk.packets[i];
        journal_packet(journal, &out, 7, packet);
        for (size_t at = 0; packet->data && packet->from == SIDE_CLIENT && at < packet->size; at++)
            buffer_printf(&client, "%02x", packet->data[at]);
    }
    read_lines(&heard, buffer_finish(&out, scratch));
    heard.client = buffer_finish(&client, scratch);

    const struct connection *written = traffic_find(journal_traffic(journal), 1);
    const struct connection *read = traffic_find(heard.traffic, 1);
    assert_int_equal(read->key_count, written->key_count);
    assert_int_equal(read->buttons, written->buttons);
    assert_int_equal(read->flows[SIDE_CLIENT].bytes, written->flows[SIDE_CLIENT].bytes);
    journal_close(journal);
    return heard;
}

struct heard hear_every_way(struct talk talk)
{
    const struct heard whole = hear(talk, true);
    uint64_t seed = 1;

    assert_string_equal(hear(talk, false).events, whole.events);
    for (size_t most = 1; most < 100; most *= 4) {
        const struct heard cut = hear(talk_cut(most == 64 ? whole.talk : talk, &seed, most), true);

        assert_string_equal(cut.events, whole.events);
        assert_string_equal(cut.client, whole.client);
    }
    return whole;
}
