/* Input to a real desktop. */
#include "desktop/remote.h"

/* How long input waits for a server that has stopped in the middle of an update. */
#define MOST_STUCK_MS 30000
#define LEAST_PATIENCE_MS 1000

bool remote_send_part(struct remote *remote, struct strokes strokes, size_t *sent, size_t end,
                      struct error *err)
{
    const struct sharing *sharing = &remote->sharing;
    const size_t count = (end - *sent) * strokes.stride;
    const struct inputs part = { count ? &strokes.inputs.items[*sent * strokes.stride] : NULL,
                                 count };
    /* Each stroke's time is counted from the first, so round trips cause no drift. */
    const size_t at_ms = sharing->began_ms + *sent * strokes.pause_ms;
    const size_t patience = at_ms + MOST_STUCK_MS > sharing->now_ms + LEAST_PATIENCE_MS
                                ? at_ms + MOST_STUCK_MS - sharing->now_ms
                                : LEAST_PATIENCE_MS;
    struct arena arena = { 0 };
    /* With the first part the driver checks them all, so that a refused call sends nothing. */
    const struct json *request =
        JSON_OBJECT(&arena, { "ahead", remote->outside->is_polling ? &json_true : NULL },
                    { "at_ms", strokes.pause_ms ? json_size(&arena, at_ms) : NULL },
                    { "check", *sent == 0 && end < stroke_count(strokes)
                                   ? inputs_to_json(&arena, strokes.inputs)
                                   : NULL },
                    { "events", inputs_to_json(&arena, part) },
                    { "takes", sharing->is_shared ? json_size(&arena, sharing->takes) : NULL },
                    { "timeout_ms", sharing->is_shared ? json_size(&arena, patience) : NULL });
    const struct json *answer = remote_ask(remote, &arena, "input", request, err);

    if (answer && !json_get(answer, "superseded"))
        *sent = end;
    remote->changes_before_input = json_get_count(answer, "changes");
    arena_release(&arena);
    return answer != NULL;
}

bool remote_send(struct desktop *desktop, struct strokes strokes, size_t *sent, struct error *err)
{
    struct remote *remote = (struct remote *)desktop;
    const size_t count = stroke_count(strokes);

    *sent = remote->sharing.sent < count ? remote->sharing.sent : count;
    if (strokes.pause_ms == 0 && !remote_send_part(remote, strokes, sent, count, err))
        return false;
    for (size_t next = *sent; strokes.pause_ms > 0 && next == *sent && next < count; next++) {
        if (!remote_send_part(remote, strokes, sent, next + 1, err))
            return false;
    }
    if (!remote->sharing.is_shared)
        return remote_sync(remote, err);
    if (*sent < count)
        return remote_tell_time(remote, 0, err);
    return strokes.pause_ms == 0 ||
           remote_tell_time(remote, remote->sharing.began_ms + count * strokes.pause_ms, err);
}
