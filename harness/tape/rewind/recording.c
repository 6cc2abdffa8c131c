#include "tape/rewind/recording.h"

#include <stdlib.h>
#include <strings.h>

#include "wire/frames.h"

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
        json_to_count(json_get(json_get(recording->acts[i]->fields, "answer"), "seen"), &seen);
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

/* One side of a WebSocket. */
struct wrapping {
    uint32_t last_four; /* Bytes of the HTTP head, which ends with an empty line. */
    struct frames frames;
};

static void unwrap(struct wrapping *wrapping, const uint8_t *bytes, size_t size, struct buffer *out)
{
    size_t at = 0;

    while (at < size && wrapping->last_four != 0x0d0a0d0a)
        wrapping->last_four = wrapping->last_four << 8 | bytes[at++];
    while (at < size && !wrapping->frames.broken && wrapping->frames.control != OPCODE_CLOSE)
        at += frames_read(&wrapping->frames, bytes + at, size - at, out);
}

void recording_unpack(struct arena *arena, struct recording *recording)
{
    const bool wrapped = has_scheme(recording, "ws:");
    struct wrapping wrappings[2] = { 0 };
    struct buffer scratch = { 0 };
    struct packet packet;

    for (size_t i = 0; i < recording->packet_count; i++) {
        const struct trace_line *line = recording->packets[i];

        if (!packet_from_line(recording->trace, line, &packet, &scratch) ||
            packet.kind != PACKET_DATA)
            continue;

        struct buffer *stream = &recording->streams[packet.from];
        const size_t before = stream->size;
        if (wrapped)
            unwrap(&wrappings[packet.from], packet.data, packet.size, stream);
        else
            buffer_add(stream, packet.data, packet.size);
        if (stream->size > before)
            *ARENA_PUSH(arena, recording->pieces, recording->piece_count) =
                (struct piece){ packet.from, stream->size - before, line->step };
    }
    buffer_release(&scratch);
}

void recording_release(struct recording *recording)
{
    buffer_release(&recording->streams[SIDE_CLIENT]);
    buffer_release(&recording->streams[SIDE_SERVER]);
}
