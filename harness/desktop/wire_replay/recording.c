#include "desktop/wire_replay/recording.h"

#include <stdlib.h>
#include <strings.h>

#define KEPT_SERVER_BYTES ((size_t)256 * 1024)

struct entry {
    size_t conn;
    const struct trace_line *line;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    if (a->conn != b->conn)
        return a->conn < b->conn ? -1 : 1;
    return a->line < b->line ? -1 : a->line > b->line;
}

static void add_line(struct arena *arena, struct recording *recording,
                     const struct trace_line *line)
{
    const struct json *answer = json_get(line->fields, "answer");

    if (text_equal(line->type, "packet")) {
        recording->server = json_text_or(json_get(line->fields, "server"), recording->server);
        *ARENA_PUSH(arena, recording->packets, recording->packet_count) = line;
        return;
    }
    if (!recording->connect && json_is(json_get(answer, "settings"), JSON_OBJECT))
        recording->connect = answer;
    recording->encrypted |= json_is_true(json_get(answer, "encrypted"));
    *ARENA_PUSH(arena, recording->acts, recording->act_count) = line;
}

/* One that claims to have seen bytes counts even with no packets, so that it is found out. */
static bool was_opened(const struct recording *recording)
{
    size_t seen = 0;

    for (size_t i = 0; i < recording->act_count && seen == 0; i++)
        seen = json_get_count(json_get(recording->acts[i]->fields, "answer"), "seen");
    return recording->connect && (recording->packet_count > 0 || seen > 0);
}

struct recordings recordings_of(struct arena *arena, const struct trace *trace)
{
    struct recordings all = { 0 };
    struct entry *entries = NULL;
    size_t count = 0;

    for (size_t i = 0; i < trace->line_count; i++) {
        const struct trace_line *line = &trace->lines[i];
        const struct json *holder = text_equal(line->type, "packet") ? line->fields
                                    : text_equal(line->type, "outside")
                                        ? json_get(line->fields, "request")
                                        : NULL;
        size_t conn = 0;

        if (json_to_count(json_get(holder, "conn"), &conn))
            *ARENA_PUSH(arena, entries, count) = (struct entry){ conn, line };
    }
    if (count > 0)
        qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count;) {
        const size_t conn = entries[i].conn;
        struct recording recording = { .trace = trace, .server = "" };

        for (; i < count && entries[i].conn == conn; i++)
            add_line(arena, &recording, entries[i].line);
        if (was_opened(&recording))
            *ARENA_PUSH(arena, all.items, all.count) = recording;
    }
    return all;
}

static bool has_scheme(const struct recording *recording, const char *scheme)
{
    const char *url = json_get_text(json_get(recording->connect, "settings"), "url");

    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

bool recording_is_rdp(const struct recording *recording)
{
    return has_scheme(recording, "rdp:");
}

static void unwrap(struct wrapping *wrapping, const uint8_t *bytes, size_t size, struct buffer *out)
{
    size_t at = 0;

    while (at < size && wrapping->last_four != 0x0d0a0d0a)
        wrapping->last_four = wrapping->last_four << 8 | bytes[at++];
    while (at < size && !wrapping->frames.broken && wrapping->frames.control != OPCODE_CLOSE)
        at += frames_read(&wrapping->frames, bytes + at, size - at, out);
}

/* Adds what a packet gives its side's stream to `out`, if it came `from` there. */
static void add_packet(const struct recording *recording, size_t index, enum side from,
                       struct wrapping *wrapping, struct buffer *out)
{
    const struct trace_line *line = recording->packets[index];
    struct buffer scratch = { 0 };
    struct packet packet;

    if (packet_from_json(line->fields, &packet) && packet.kind == PACKET_DATA &&
        packet.from == from && packet_from_line(recording->trace, line, &packet, &scratch)) {
        if (has_scheme(recording, "ws:"))
            unwrap(wrapping, packet.data, packet.size, out);
        else
            buffer_add(out, packet.data, packet.size);
    }
    buffer_release(&scratch);
}

void recording_unpack(struct arena *arena, struct recording *recording)
{
    struct wrapping wrappings[2] = { 0 };

    for (size_t i = 0; i < recording->packet_count; i++) {
        for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
            struct buffer *stream = &recording->streams[from];
            const size_t before = stream->size;

            add_packet(recording, i, from, &wrappings[from], stream);
            if (stream->size > before)
                *ARENA_PUSH(arena, recording->pieces, recording->piece_count) =
                    (struct piece){ from, stream->size - before, recording->packets[i]->step };
            if (from == SIDE_SERVER)
                recording->server_size += stream->size - before;
            if (from == SIDE_SERVER && before >= KEPT_SERVER_BYTES)
                stream->size = before;
        }
    }
}

const char *recording_read_server(const struct recording *recording, struct server_cursor *cursor,
                                  size_t size)
{
    struct buffer *ready = &cursor->ready;

    if (ready->size - cursor->taken < size && cursor->taken > 0) {
        ready->size -= cursor->taken;
        memmove(ready->data, ready->data + cursor->taken, ready->size);
        cursor->taken = 0;
    }
    while (ready->size - cursor->taken < size && cursor->packet < recording->packet_count)
        add_packet(recording, cursor->packet++, SIDE_SERVER, &cursor->wrapping, ready);
    cursor->taken += size;
    return buffer_text(ready) + cursor->taken - size;
}

void recording_release(struct recording *recording)
{
    buffer_release(&recording->streams[SIDE_CLIENT]);
    buffer_release(&recording->streams[SIDE_SERVER]);
}
