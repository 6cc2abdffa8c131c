/* The decoder gets past the handshake and any WebSocket. What the server says after that goes to
 * deskproof-frames, which plays it in the pixel formats that the client asked for. */
#include "analysis/export/frames/vnc.h"

#include "base/base64.h"
#include "desktop/wire_replay/player.h"
#include "wire/decoder.h"
#include "wire/rfb/rfb.h"

#define PATIENCE_MS 120000
#define BATCH_BYTES ((size_t)256 * 1024)

/* How many of the server's bytes had come with a packet. */
struct mark {
    const struct trace_line *line;
    size_t heard;
};

struct listener {
    struct arena *arena;
    struct link link;
    struct buffer unsent;
    size_t heard; /* Of the server's bytes. */
    struct mark *marks;
    size_t mark_count;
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
        buffer_add(&listener->unsent, bytes, size);
        listener->heard += size;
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

static bool send_heard(struct listener *listener, const struct json *fields, struct error *err)
{
    struct link *link = &listener->link;
    const size_t size = listener->unsent.size;

    listener->unsent.size = 0;
    return (link->child.pid ||
            link_start(link, "frames", "libvncserver-dev, libssl-dev and libseccomp-dev", err)) &&
           link_send(link, fields, listener->unsent.data, size, deadline_in(PATIENCE_MS), err);
}

static bool listen_to(const struct trace *trace, const struct conn_log *conn_log,
                      struct listener *listener, struct error *err)
{
    const struct sink sink = { ignore, listener, .overhear = overhear };
    struct decoder *decoder = decoder_open(&sink, false);
    struct buffer scratch = { 0 };
    struct packet packet;
    bool ok = true;

    for (size_t i = 0; ok && i < conn_log->count && !listener->gap; i++) {
        const size_t before = listener->heard;

        if (!packet_from_line(trace, conn_log->lines[i], &packet, &scratch))
            continue;
        if (packet.kind == PACKET_DATA)
            stream_feed(decoder_stream(decoder, packet.from), packet.data, packet.size);
        if (packet.kind == PACKET_GAP) {
            stream_finish(decoder_stream(decoder, packet.from));
            listener->gap = packet.from == SIDE_SERVER;
        }
        if (listener->heard > before)
            *ARENA_PUSH(listener->arena, listener->marks, listener->mark_count) =
                (struct mark){ conn_log->lines[i], listener->heard };
        ok = listener->unsent.size < BATCH_BYTES || send_heard(listener, &json_empty_object, err);
    }
    buffer_release(&scratch);
    decoder_close(decoder);
    return ok;
}

/* A screen is shown once the next has come, which says how long it lasted. */
static bool pass_screens_on(struct arena *arena, struct listener *listener,
                            struct screen_watcher watcher, const char **stopped, struct error *err)
{
    const struct mark *mark = listener->marks;
    struct arena scratch = { 0 };
    struct picture picture = { 0 };
    struct shown_screen shown = { .picture = &picture };
    struct message message;
    bool ok = true;

    do {
        arena_reset(&scratch);
        ok = link_receive(&listener->link, &scratch, deadline_in(PATIENCE_MS), &message, err);
        if (!ok)
            break;
        while (mark + 1 < listener->marks + listener->mark_count &&
               mark->heard < json_get_count(message.fields, "at"))
            mark++;
        shown.since = shown.until;
        shown.until = json_get(message.fields, "stopped") ? NULL : mark->line;
        ok = picture.width == 0 || watcher.watch(watcher.context, shown, err);
    } while (ok && shown.until && frame_apply(&message, &picture));

    const char *why = ok ? json_get_text(message.fields, "stopped") : "";
    *stopped = *why                 ? arena_strdup(arena, why)
               : picture.width == 0 ? "the server sent no picture"
                                    : NULL;
    picture_release(&picture);
    arena_release(&scratch);
    return ok;
}

bool vnc_show_screens(struct arena *arena, const struct trace *trace,
                      const struct conn_log *conn_log, struct screen_watcher watcher,
                      const char **stopped, struct error *err)
{
    struct arena own = { 0 };
    struct listener listener = { .arena = &own };
    bool ok = listen_to(trace, conn_log, &listener, err);

    *stopped = "its handshake does not end in a readable session";
    if (ok && listener.mark_count > 0)
        ok = send_heard(&listener,
                        JSON_OBJECT(&own, { "formats", json_built_array(&own, listener.formats) }),
                        err) &&
             pass_screens_on(arena, &listener, watcher, stopped, err);
    if (listener.gap)
        *stopped = "its screens stop at a gap in the server's bytes";
    link_end(&listener.link);
    buffer_release(&listener.unsent);
    arena_release(&own);
    return ok;
}
