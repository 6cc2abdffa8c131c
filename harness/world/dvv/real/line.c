#include "world/dvv/real/line.h"

#include "base/json/edit.h"

#define CLOSING_LOOK_MS 5

static const struct json *ask_connection(struct limb *limb, struct arena *arena, const char *op,
                                         const struct json *fields, struct error *err)
{
    const struct json *conn = NOTE(limb->call, "lines", limb->host, "conn");

    return outside_ask(limb->call->outside, arena, op,
                       json_with(arena, fields, "conn", conn ? conn : &json_null), err);
}

const struct json *line_ask(struct limb *limb, struct arena *arena, const char *op,
                            const struct json *fields, struct error *err)
{
    const struct json *answer = ask_connection(limb, arena, op, fields, err);

    if (!text_equal(json_get_text(answer, "state"), "closed"))
        return answer;
    /* A rehearsal goes on after a failure, and so may learn of the loss twice. */
    if (limb_is_open(limb))
        limb_lose(limb);
    (void)bad_input(err, "the connection to %s dropped (%s)", limb->host,
                    json_get_text(answer, "error"));
    return NULL;
}

size_t line_count(const struct limb *limb, const char *field, size_t by_the_limb)
{
    return count_in(NOTE(limb->call, "lines", limb->host, field)) + by_the_limb;
}

static size_t since_start(const struct limb *limb, const struct json *answer, const char *field)
{
    const size_t count = count_in(json_get(answer, field));
    const size_t start = line_count(limb, field, 0);

    return count > start ? count - start : 0;
}

/* What the server painted while it started is no change to anything that the agent has seen. */
static const struct json *start_counting(struct limb *limb, struct arena *arena,
                                         const struct json *answer, struct error *err)
{
    static const char *const counts[] = { "changes", "repaints", "resizes" };
    struct call *call = limb->call;

    if (!call->outside->rehearsal &&
        !(answer = line_ask(limb, arena, "frame",
                            JSON_OBJECT(arena, { "damage", json_string(arena, "forget") }), err)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        state_note(call->editor, POINTER("lines", limb->host, counts[i]),
                   json_size(call->arena, count_in(json_get(answer, counts[i]))));
    return answer;
}

const struct json *line_follow(struct limb *limb, struct arena *arena, const char *op,
                               const struct json *fields, struct error *err)
{
    const struct json *answer = line_ask(limb, arena, op, fields, err);
    const struct json *counts = answer;

    if (!json_is_true(json_get(answer, "steady")))
        return answer;
    if (!limb_status(limb).connected && !(counts = start_counting(limb, arena, answer, err)))
        return NULL;
    limb_update(limb, (struct limb_status){
                          .connected = true,
                          .width = (unsigned)count_in(json_get(counts, "width")),
                          .height = (unsigned)count_in(json_get(counts, "height")),
                          .resizes = since_start(limb, counts, "resizes"),
                          .repaints = since_start(limb, counts, "repaints"),
                          .changes = since_start(limb, counts, "changes"),
                      });
    return answer;
}

bool line_open(struct limb *limb, struct error *err)
{
    struct call *call = limb->call;
    const struct json *answer =
        outside_ask(call->outside, call->arena, "connect",
                    JSON_OBJECT(call->arena, { "machine", json_string(call->arena, limb->host) },
                                { "shared", &json_true }),
                    err);

    if (answer)
        state_note(call->editor, POINTER("lines", limb->host, "conn"), json_get(answer, "conn"));
    return answer != NULL;
}

bool line_close(struct limb *limb, struct error *err)
{
    struct arena arena = { 0 };
    const struct json *answer = ask_connection(limb, &arena, "close", NULL, err);

    if (text_equal(json_get_text(answer, "state"), "closing"))
        line_put_off(limb, CLOSING_LOOK_MS);
    state_note(limb->call->editor, POINTER("lines", limb->host), NULL);
    arena_release(&arena);
    return answer != NULL;
}

const struct json *line_takes(const struct limb *limb)
{
    return json_size(limb->call->arena, count_in(NOTE(limb->call, "takes", limb->host)));
}

/* A person who came and went between two calls has revoked the lease all the same. */
static void heed_person(struct limb *limb, const struct json *clock)
{
    const struct json *person = JSON_AT(clock, "people", limb->host);
    const size_t takes = count_in(json_get(person, "takes"));

    if (takes > count_in(line_takes(limb))) {
        limb_set_person(limb, true);
        state_note(limb->call->editor, POINTER("takes", limb->host),
                   json_size(limb->call->arena, takes));
    }
    if (person && !json_is_true(json_get(person, "holds")))
        limb_set_person(limb, false);
}

/* Each character is an action, so the lease of a limb that is being typed on cannot lapse. */
static void set_clock(struct call *call, const struct json *clock)
{
    const size_t now = count_in(json_get(clock, "now_ms"));

    if (now <= limbs_clock(call))
        return;
    JSON_EACH (it, STATE(call, "limbs")) {
        struct limb limb = limb_of(call, json_get_text(it.value, "host"));

        if (JSON_AT(clock, "busy", limb.host) && json_is_true(LIMB(&limb, "lease", "held")))
            limb_renew(&limb, now - limbs_clock(call));
    }
    limbs_set_clock(call, now);
}

const struct json *line_begin_call(struct call *call, struct arena *arena, struct error *err)
{
    const struct json *clock = outside_ask(call->outside, arena, "clock", NULL, err);
    const struct json *ahead = json_get(clock, "ahead");
    const struct json *busy = json_get(clock, "busy");

    if (!clock)
        return NULL;
    if (ahead || NOTE(call, "ahead"))
        state_note(call->editor, POINTER("ahead"), ahead ? json_copy(call->arena, ahead) : NULL);
    set_clock(call, clock);
    JSON_EACH (it, json_get(clock, "people") ? STATE(call, "hosts") : NULL) {
        struct limb limb = limb_of(call, it.key);

        if (!json_get(busy, it.key))
            heed_person(&limb, clock);
    }
    return busy ? busy : &json_empty_object;
}

bool line_tell_time(struct limb *limb, size_t at_ms, struct error *err)
{
    struct arena arena = { 0 };
    const struct json *until =
        JSON_OBJECT(&arena, { "at_ms", json_size(&arena, at_ms) },
                    { "machine", json_string(&arena, limb->host) }, { "takes", line_takes(limb) });
    const struct json *clock =
        outside_ask(limb->call->outside, &arena, "clock", at_ms ? until : NULL, err);

    if (clock) {
        set_clock(limb->call, clock);
        heed_person(limb, clock);
    }
    arena_release(&arena);
    return clock != NULL;
}

void line_put_off(const struct limb *limb, size_t ms)
{
    if (limb->call->outside->rehearsal)
        limb->call->outside->rehearsal->retry_ms = ms;
}
