/* Waiting for a real desktop, and reading it. */
#include "base/json/edit.h"
#include "base/json/pointer.h"
#include "desktop/remote.h"

#define MOST_SETTLING_MS 3000
#define OUT_OF_REACH 1000000000 /* No screen changes this often within one wait. */

bool remote_tell_time(struct remote *remote, size_t at_ms, struct error *err)
{
    struct sharing *sharing = &remote->sharing;
    struct arena arena = { 0 };

    if (!sharing->is_shared)
        return true;

    const struct json *until = JSON_OBJECT(&arena, { "at_ms", json_size(&arena, at_ms) },
                                           { "machine", json_string(&arena, remote->machine) },
                                           { "takes", json_size(&arena, sharing->takes) });
    const struct json *clock =
        outside_ask(remote->outside, &arena, "clock", at_ms ? until : NULL, err);

    if (json_get_count(clock, "now_ms") > sharing->now_ms)
        sharing->now_ms = json_get_count(clock, "now_ms");
    if (json_count_or(JSON_AT(clock, "people", remote->machine, "takes"), 0) > sharing->takes)
        sharing->takes = json_count_or(JSON_AT(clock, "people", remote->machine, "takes"), 0);
    if (clock && sharing->listener)
        sharing->listener->on_clock(remote, clock);
    arena_release(&arena);
    return clock != NULL;
}

struct waiting {
    struct remote *remote;
    struct arena arena;
    size_t until_ms;
    struct error *err;
};

static size_t time_left(const struct waiting *waiting)
{
    const size_t now = waiting->remote->sharing.now_ms;

    return waiting->until_ms > now ? waiting->until_ms - now : 0;
}

static bool await(struct waiting *waiting, const char *until, const char *key, size_t value,
                  bool *settled)
{
    struct arena *arena = &waiting->arena;
    const struct json *fields =
        JSON_OBJECT(arena, { "timeout_ms", json_size(arena, time_left(waiting)) },
                    { "until", json_string(arena, until) });
    const struct json *answer = remote_follow(
        waiting->remote, arena, "wait",
        key ? json_with(arena, fields, key, json_size(arena, value)) : fields, waiting->err);

    *settled = json_is_true(json_get(answer, "settled"));
    return answer && remote_tell_time(waiting->remote, 0, waiting->err);
}

static bool await_change(struct waiting *waiting, size_t since, bool *settled)
{
    return await(waiting, "changed", "since", waiting->remote->sharing.start.changes + since,
                 settled);
}

/* OCR is slow, so the screen is read again only once it has changed. */
static bool await_text(struct waiting *waiting, const struct wait *wait, bool *met)
{
    struct remote *remote = waiting->remote;
    struct arena *arena = &waiting->arena;
    bool changed = true;

    *met = false;
    if (remote->sharing.read && !await_change(waiting, remote->sharing.read - 1, &changed))
        return false;
    for (; changed; arena_reset(arena)) {
        const struct json *read =
            remote_follow(remote, arena, "frame", NULL, waiting->err)
                ? outside_ask(remote->outside, arena, "ocr", NULL, waiting->err)
                : NULL;

        if (!read || !remote_tell_time(remote, 0, waiting->err))
            return false;
        remote->sharing.read = remote->status.changes + 1;
        *met = wait_is_met_by(arena, wait, json_get_text(read, "text"));
        if (*met || time_left(waiting) == 0)
            break;
        if (!await_change(waiting, remote->status.changes, &changed))
            return false;
    }
    return true;
}

static bool await_condition(struct waiting *waiting, const struct wait *wait, bool *settled)
{
    const struct remote *remote = waiting->remote;
    const bool is_shared = remote->sharing.is_shared;

    *settled = remote->status.connected || !is_shared;
    if (!*settled && !await(waiting, "steady", NULL, 0, settled))
        return false;
    switch (*settled ? wait->until : UNTIL_CONNECTED) {
    case UNTIL_CONNECTED:
        return true;
    case UNTIL_STABLE:
        return await(waiting, "stable", "quiet_ms", wait->quiet_ms, settled);
    case UNTIL_CHANGED:
        return (is_shared && remote->status.changes > wait->since) ||
               await_change(waiting, wait->since, settled);
    case UNTIL_COPIED:
        return await(waiting, "copied", "since", wait->since, settled);
    case UNTIL_EXIT:
        return await_change(waiting, OUT_OF_REACH, settled);
    default:
        return await_text(waiting, wait, settled);
    }
}

bool remote_wait(struct desktop *desktop, const struct wait *wait, bool *settled, struct error *err)
{
    struct remote *remote = (struct remote *)desktop;
    struct waiting waiting = { remote, .until_ms = remote->sharing.began_ms + wait->timeout_ms,
                               .err = err };

    *settled = remote->sharing.settled;

    const bool ok = *settled || await_condition(&waiting, wait, settled);
    arena_release(&waiting.arena);
    return ok;
}

bool remote_await_change(struct remote *remote, size_t since, size_t timeout_ms, struct error *err)
{
    return desktop_wait(&remote->desktop,
                        (struct wait){ UNTIL_CHANGED, .since = since, .timeout_ms = timeout_ms },
                        NULL, err);
}

bool remote_settle(struct remote *remote, size_t quiet_ms, struct error *err)
{
    return desktop_wait(
        &remote->desktop,
        (struct wait){ UNTIL_STABLE, .quiet_ms = quiet_ms, .timeout_ms = MOST_SETTLING_MS }, NULL,
        err);
}

const struct json *remote_read_after_input(struct remote *remote, size_t patience_ms,
                                           struct error *err)
{
    if ((patience_ms > 0 &&
         !remote_await_change(remote, remote->changes_before_input, patience_ms, err)) ||
        !remote->desktop.back_end->capture(&remote->desktop, &(struct capture){ 0 }, err))
        return NULL;

    const struct json *answer = outside_ask(remote->outside, remote->arena, "ocr", NULL, err);
    if (!answer)
        return NULL;

    const char *text = json_get_text(answer, "text");
    const struct texts lines = *text ? text_split(remote->arena, text, '\n') : (struct texts){ 0 };
    const struct json *titles = remote->without_titles ? json_get(answer, "titles") : NULL;
    struct texts kept = { 0 };

    for (size_t i = 0; i < lines.count; i++) {
        if (json_count_or(json_at(titles, i - kept.count), SIZE_MAX) != i)
            texts_add(remote->arena, &kept, lines.items[i]);
    }
    return json_strings(remote->arena, kept);
}
