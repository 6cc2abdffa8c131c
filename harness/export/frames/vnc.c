/* The decoder gets past the handshake and any WebSocket. What the server says after that goes into
 * a file, which deskproof-film plays in the pixel formats that the client asked for. */
#include "export/frames/vnc.h"

#include <errno.h>
#include <stdio.h>

#include "base/base64.h"
#include "export/frames/sheet.h"
#include "tape/rewind/player.h"
#include "wire/decoder.h"
#include "wire/rfb/rfb.h"

#define PATIENCE_MS 120000

struct listener {
    struct arena *arena;
    FILE *file;
    size_t heard; /* Of the server's bytes. */
    struct json_builder formats;
    bool continuous;
    bool pausing; /* A client changes its format within a pause of continuous updates. */
    size_t paused_at;
    bool gap;
};

static void ignore(void *context, const struct wire_event *event)
{
    (void)context, (void)event;
}

static void overhear(void *context, enum side from, const uint8_t *bytes, size_t size)
{
    struct listener *listener = context;
    struct arena *arena = listener->arena;

    if (from == SIDE_SERVER) {
        listener->heard += fwrite(bytes, 1, size, listener->file);
    } else if (bytes[0] == RFB_SET_PIXEL_FORMAT) {
        const size_t at = listener->pausing ? listener->paused_at : listener->heard;

        json_build(arena, &listener->formats, NULL,
                   JSON_OBJECT(arena, { "at", json_size(arena, at) },
                               { "in_pause", json_bool(listener->pausing) },
                               { "format",
                                 json_string(arena, base64_encode(arena, bytes + 4, size - 4)) }));
    } else {
        listener->pausing = listener->continuous && !bytes[1];
        listener->paused_at = listener->heard;
        listener->continuous = bytes[1];
    }
}

static void listen_to(const struct trace *trace, const struct strand *strand,
                      struct listener *listener)
{
    const struct sink sink = { ignore, listener, .overhear = overhear };
    struct decoder *decoder = decoder_open(&sink, false);
    struct buffer scratch = { 0 };
    struct packet packet;

    for (size_t i = 0; i < strand->count && !listener->gap; i++) {
        if (!packet_from_line(trace, strand->lines[i], &packet, &scratch))
            continue;
        if (packet.kind == PACKET_DATA)
            stream_feed(decoder_stream(decoder, packet.from), packet.data, packet.size);
        if (packet.kind == PACKET_GAP) {
            stream_finish(decoder_stream(decoder, packet.from));
            listener->gap = packet.from == SIDE_SERVER;
        }
    }
    buffer_release(&scratch);
    decoder_close(decoder);
}

/* Takes the driver's screens, and gives why it `stopped` early, or "". */
static bool take_screens(struct export_job *job, struct link *link, const char *source,
                         struct contact_sheet *sheet, const char **stopped, struct error *err)
{
    struct arena arena = { 0 };
    struct picture picture = { 0 };
    struct message message;
    bool ok = true;

    while ((ok = ok && link_receive(link, &arena, deadline_in(PATIENCE_MS), &message, err)) &&
           frame_apply(&message, &picture)) {
        ok = sheet_add(sheet, &picture, source, false, err);
        arena_reset(&arena);
    }
    if (ok) {
        *stopped = arena_strdup(job->arena, json_get_text(message.fields, "stopped"));
        if (!**stopped && picture.width == 0)
            *stopped = "the server sent no picture";
        ok = sheet_add(sheet, &picture, source, true, err);
    }
    picture_release(&picture);
    arena_release(&arena);
    return ok;
}

bool vnc_add_screens(struct export_job *job, const struct strand *strand,
                     struct contact_sheet *sheet, struct error *err)
{
    struct arena *arena = job->arena;
    const size_t conn = strand->connection->conn;
    const char *path = sheet_scratch_path(sheet);
    struct listener listener = { arena, .file = fopen(path, "we") };
    const char *stopped = "its handshake does not end in a readable session";
    struct link link = { 0 };

    if (!listener.file)
        return bad_surroundings(err, "%s: cannot write it: %s", path, strerror(errno));
    listen_to(job->trace, strand, &listener);

    const bool failed = ferror(listener.file);
    if (fclose(listener.file) != 0 || failed)
        return bad_surroundings(err, "%s: cannot write it: %s", path, strerror(errno));

    const struct json *request =
        JSON_OBJECT(arena, { "path", json_string(arena, path) },
                    { "formats", json_built_array(arena, listener.formats) });
    const bool ok =
        listener.heard == 0 ||
        (link_start(&link, "film", "libvncserver-dev", err) &&
         link_send(&link, request, NULL, 0, deadline_in(PATIENCE_MS), err) &&
         take_screens(job, &link, text_numbered(arena, "conn", conn), sheet, &stopped, err));
    link_end(&link);
    if (ok && listener.gap)
        EXPORT_NOTE(job, "connection %zu: its screens stop at a gap in the server's bytes", conn);
    else if (ok && *stopped)
        EXPORT_NOTE(job, "connection %zu: %s", conn, stopped);
    return ok;
}
