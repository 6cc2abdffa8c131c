#include "tape/desktops.h"

#include <stdlib.h>

#include "base/json/edit.h"
#include "base/limits.h"
#include "tape/desktops/kind.h"
#include "trace/writer.h"

static void note_what_was_sent(struct desktops *desktops, const struct json *request)
{
    const char *op = json_get_text(request, "op");
    const size_t conn = json_get_count(request, "conn");
    struct arena arena = { 0 };

    if (text_equal(op, "input"))
        journal_sent(desktops->journal, desktops->out, desktops->step, conn,
                     inputs_from_json(&arena, json_get(request, "events")));
    else if (text_equal(op, "copy"))
        journal_copied(desktops->journal, desktops->out, desktops->step, conn,
                       json_get_text(request, "text"));
    arena_release(&arena);
}

void desktops_write_exchange(struct desktops *desktops, const struct json *request,
                             const struct json *answer)
{
    TRACE_WRITE(desktops->out, "outside", desktops->step, { "request", request },
                { "answer", answer });
    if (!json_get(answer, "refused") && !json_get(answer, "error") &&
        !json_get(answer, "superseded"))
        note_what_was_sent(desktops, request);
}

static const struct json *ask(struct outside *outside, struct arena *arena,
                              const struct json *request, struct error *err)
{
    struct desktops *desktops = (struct desktops *)outside;
    const char *op = json_get_text(request, "op");
    const bool connects = text_equal(op, "connect");
    const size_t conn = connects ? desktops->open.size + 1 : json_get_count(request, "conn");

    if (connects)
        request = json_with(arena, request, "conn", json_size(arena, conn));
    if (text_equal(op, "close") && conn - 1 < desktops->open.size && !outside->rehearsal)
        desktops->open.data[conn - 1] = false;

    const struct json *answer = desktops->kind->answer(desktops, arena, request, err);
    if (!answer || (outside->rehearsal && !json_get(request, "ahead")))
        return answer;
    desktops_write_exchange(desktops, request, answer);
    if (!connects || json_get(answer, "refused"))
        return answer;
    buffer_add_char(&desktops->open, true);
    return json_with(arena, answer, "conn", json_size(arena, conn));
}

void *desktops_new(size_t size, const struct desktops_kind *kind)
{
    struct desktops *desktops = calloc(1, size);

    if (!desktops)
        out_of_memory();
    desktops->outside.ask = ask;
    desktops->kind = kind;
    desktops->journal = journal_open(!kind->is_recording);
    pthread_mutex_init(&desktops->lock, NULL);
    return desktops;
}

void desktops_write_packet(struct desktops *desktops, size_t step, struct packet *packet)
{
    struct error seen_by_the_run;

    journal_packet(desktops->journal, desktops->out, step, packet);
    if (desktops->stream && desktops->out->size > MIB)
        trace_stream_sync(desktops->stream, desktops->out, &seen_by_the_run);
}

void desktops_enter(struct desktops *desktops, struct buffer *out, struct trace_stream *stream,
                    size_t step)
{
    if (!desktops)
        return;
    pthread_mutex_lock(&desktops->lock);
    desktops->out = out;
    desktops->stream = stream;
    desktops->step = step;
}

void desktops_leave(struct desktops *desktops)
{
    if (desktops)
        pthread_mutex_unlock(&desktops->lock);
}

void desktops_clean_up(struct desktops *desktops)
{
    struct arena arena = { 0 };
    struct error ignored;

    if (desktops->open.size == 0 || !memchr(desktops->open.data, true, desktops->open.size))
        return;
    journal_cleanup(desktops->journal, desktops->out);
    /* A view goes before its session. One that fails must not keep the others open. */
    for (size_t conn = desktops->open.size; conn > 0; conn--) {
        if (desktops->open.data[conn - 1])
            outside_ask(&desktops->outside, &arena, "close",
                        JSON_OBJECT(&arena, { "conn", json_size(&arena, conn) }), &ignored);
    }
    arena_release(&arena);
}

const struct picture *desktops_picture(const struct desktops *desktops)
{
    return desktops->kind->picture ? desktops->kind->picture(desktops) : NULL;
}

void desktops_close(struct desktops *desktops)
{
    if (!desktops)
        return;
    if (desktops->kind->close)
        desktops->kind->close(desktops);
    journal_close(desktops->journal);
    buffer_release(&desktops->open);
    pthread_mutex_destroy(&desktops->lock);
    free(desktops);
}
