#include "base/json/edit.h"
#include "world/dvv/real/line.h"
#include "world/dvv/real/real.h"

/* Most changes follow their key within this, which is too short a wait to be worth putting off. */
#define FIRST_GLANCE_MS 10
#define LOOK_AGAIN_MS 3
/* No screen changes this often within one wait. */
#define OUT_OF_REACH 1000000000

struct waiting {
    struct limb *limb;
    struct arena arena;
    size_t until_ms; /* How long the driver may wait, which in a rehearsal is hardly at all. */
    struct error *err;
};

static size_t time_left(const struct waiting *waiting)
{
    const size_t now = limbs_clock(waiting->limb->call);

    return waiting->until_ms > now ? waiting->until_ms - now : 0;
}

static bool await(struct waiting *waiting, const char *until, const char *key, size_t value,
                  bool *settled)
{
    struct arena *arena = &waiting->arena;
    const struct json *fields =
        JSON_OBJECT(arena, { "timeout_ms", json_size(arena, time_left(waiting)) },
                    { "until", json_string(arena, until) });
    const struct json *answer = line_follow(
        waiting->limb, arena, "wait",
        key ? json_with(arena, fields, key, json_size(arena, value)) : fields, waiting->err);

    *settled = json_is_true(json_get(answer, "settled"));
    return answer && line_tell_time(waiting->limb, 0, waiting->err);
}

static bool await_change(struct waiting *waiting, size_t since, bool *settled)
{
    return await(waiting, "changed", "since", line_count(waiting->limb, "changes", since), settled);
}

static bool read_screen(struct waiting *waiting, const struct wait *wait, bool *met)
{
    struct limb *limb = waiting->limb;
    struct arena *arena = &waiting->arena;
    const struct json *read =
        line_follow(limb, arena, "frame", NULL, waiting->err)
            ? outside_ask(limb->call->outside, arena, "ocr", NULL, waiting->err)
            : NULL;

    *met = read && wait_is_met_by(arena, wait, json_get_text(read, "text"));
    return read && line_tell_time(limb, 0, waiting->err);
}

/* OCR is slow, so the screen is read again only once it has changed. */
static bool await_text(struct waiting *waiting, const struct wait *wait, bool *met)
{
    struct call_progress *rehearsal = waiting->limb->call->outside->rehearsal;
    bool changed = !rehearsal || rehearsal->read != limb_status(waiting->limb).changes + 1;

    for (*met = false; changed; arena_reset(&waiting->arena)) {
        if (!read_screen(waiting, wait, met))
            return false;

        const size_t read = limb_status(waiting->limb).changes;
        if (rehearsal)
            rehearsal->read = read + 1;
        if (*met || time_left(waiting) == 0)
            break;
        if (!await_change(waiting, read, &changed))
            return false;
    }
    return true;
}

static bool await_condition(struct waiting *waiting, const struct wait *wait, bool *settled)
{
    *settled = limb_status(waiting->limb).connected;
    if (!*settled && !await(waiting, "steady", NULL, 0, settled))
        return false;
    if (!*settled || wait->until == UNTIL_CONNECTED)
        return true;
    if (wait->until == UNTIL_STABLE)
        return await(waiting, "stable", "quiet_ms", wait->quiet_ms, settled);
    if (wait->until == UNTIL_TEXT || wait->until == UNTIL_TEXT_GONE)
        return await_text(waiting, wait, settled);
    if (wait->until == UNTIL_EXIT)
        return await_change(waiting, OUT_OF_REACH, settled);
    return limb_status(waiting->limb).changes > wait->since ||
           await_change(waiting, wait->since, settled);
}

bool real_wait(struct limb *limb, const struct wait *wait, bool *settled, struct error *err)
{
    struct call *call = limb->call;
    struct call_progress *rehearsal = call->outside->rehearsal;
    const size_t began = limbs_call_began(call);
    const size_t deadline = began + wait->timeout_ms;
    struct waiting waiting = { limb, .until_ms = deadline, .err = err };

    *settled = json_is_true(NOTE(call, "ahead", "settled"));
    if (*settled)
        return true;
    if (rehearsal && wait->timeout_ms > FIRST_GLANCE_MS)
        waiting.until_ms = wait->until == UNTIL_CHANGED ? began + FIRST_GLANCE_MS : began;

    const bool ok = await_condition(&waiting, wait, settled);
    if (ok && rehearsal && *settled)
        rehearsal->settled = true;
    else if (ok && limbs_clock(call) < deadline)
        line_put_off(limb, LOOK_AGAIN_MS);
    arena_release(&waiting.arena);
    return ok;
}
