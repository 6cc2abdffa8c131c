#include "base/json/edit.h"
#include "world/dvv/real/line.h"
#include "world/dvv/real/real.h"

/* How long input waits for a server that has stopped in the middle of an update. */
#define MOST_STUCK_MS 30000
#define LEAST_PATIENCE_MS 1000
#define STUCK_LOOK_MS 10

struct sending {
    struct limb *limb;
    struct strokes strokes;
    size_t count;
    size_t began_ms;
    struct call_progress *rehearsal;
};

/* Each stroke has its own time, counted from the first, so round trips cause no drift. */
static size_t time_of(const struct sending *sending, size_t stroke)
{
    return sending->began_ms + stroke * sending->strokes.pause_ms;
}

/* A rehearsal does only what is due, and says when more will be. */
static bool is_put_off(const struct sending *sending, size_t stroke)
{
    const size_t now = limbs_clock(sending->limb->call);

    if (sending->rehearsal && time_of(sending, stroke) > now)
        line_put_off(sending->limb, time_of(sending, stroke) - now);
    return sending->rehearsal && time_of(sending, stroke) > now;
}

static size_t patience_of(const struct sending *sending, size_t stroke)
{
    const size_t now = limbs_clock(sending->limb->call);
    const size_t limit = time_of(sending, stroke) + MOST_STUCK_MS;

    return limit > now + LEAST_PATIENCE_MS ? limit - now : LEAST_PATIENCE_MS;
}

/* Sends the strokes from `*sent` up to `end`, unless a person has come. */
static bool send_part(const struct sending *sending, size_t *sent, size_t end, struct error *err)
{
    const struct strokes *strokes = &sending->strokes;
    const size_t count = (end - *sent) * strokes->stride;
    const struct inputs part = { count ? &strokes->inputs.items[*sent * strokes->stride] : NULL,
                                 count };
    struct arena arena = { 0 };
    /* With the first part the driver checks them all, so that a refused call sends nothing. */
    const struct json *request = JSON_OBJECT(
        &arena, { "ahead", sending->rehearsal ? &json_true : NULL },
        { "at_ms", strokes->pause_ms ? json_size(&arena, time_of(sending, *sent)) : NULL },
        { "check",
          *sent == 0 && end < sending->count ? inputs_to_json(&arena, strokes->inputs) : NULL },
        { "events", inputs_to_json(&arena, part) }, { "takes", line_takes(sending->limb) },
        { "timeout_ms", json_size(&arena, patience_of(sending, *sent)) });
    const struct json *answer = line_ask(sending->limb, &arena, "input", request, err);

    if (answer && !json_get(answer, "superseded"))
        *sent = end;
    arena_release(&arena);
    return answer != NULL;
}

/* Input would wait for the rest of that update, so a rehearsal puts it off instead. */
static bool is_stuck(const struct sending *sending, size_t stroke)
{
    struct arena arena = { 0 };
    struct error seen_by_the_step;
    const bool stuck =
        sending->rehearsal && patience_of(sending, stroke) > LEAST_PATIENCE_MS &&
        json_get(line_ask(sending->limb, &arena, "status", NULL, &seen_by_the_step), "stuck");

    if (stuck)
        line_put_off(sending->limb, STUCK_LOOK_MS);
    arena_release(&arena);
    return stuck;
}

/* A busy limb is not observed, but a person who comes during a pause ends it. */
static bool has_person_come(struct limb *limb)
{
    const size_t takes = count_in(line_takes(limb));
    struct error seen_by_the_step;

    return line_tell_time(limb, 0, &seen_by_the_step) && count_in(line_takes(limb)) > takes;
}

static bool send_paced(const struct sending *sending, size_t *sent, struct error *err)
{
    if (sending->rehearsal && has_person_come(sending->limb))
        return true;
    for (size_t next = *sent; next == *sent && next < sending->count; next++) {
        if (is_put_off(sending, next) || is_stuck(sending, next))
            return true;
        if (!send_part(sending, sent, next + 1, err))
            return false;
        if (sending->rehearsal)
            sending->rehearsal->sent = *sent;
    }
    if (*sent < sending->count)
        return line_tell_time(sending->limb, 0, err);
    return is_put_off(sending, *sent) ||
           line_tell_time(sending->limb, time_of(sending, *sent), err);
}

bool real_send(struct limb *limb, struct strokes strokes, size_t *sent, struct error *err)
{
    struct call *call = limb->call;
    const struct sending sending = { limb, strokes, strokes.inputs.count / strokes.stride,
                                     limbs_call_began(call), call->outside->rehearsal };
    const size_t ahead = count_in(NOTE(call, "ahead", "sent"));

    *sent = ahead < sending.count ? ahead : sending.count;
    if (strokes.pause_ms > 0)
        return send_paced(&sending, sent, err);
    if (sending.rehearsal) {
        is_stuck(&sending, 0);
        return true;
    }
    return send_part(&sending, sent, sending.count, err) &&
           (*sent == sending.count || line_tell_time(limb, 0, err));
}
