#include "world/dvv/limb.h"

#include "world/dvv/real.h"
#include "world/dvv/simulator/simulator.h"

struct limb limb_of(struct call *call, const char *host)
{
    struct limb limb = { .desktop = { &simulated_limbs, true },
                         call,
                         host,
                         arena_printf(call->arena, LIMB_PREFIX "%s", host) };

    if (call->outside)
        real_limb_init(&limb);
    return limb;
}

void limb_add(struct limb *limb)
{
    struct call *call = limb->call;
    struct arena *arena = call->arena;
    const struct json *zero = json_size(arena, 0);
    const struct json *generation = NOTE(call, "generations", limb->host);

    state_note(call->editor, POINTER("lost", limb->host), NULL);
    state_set(
        call->editor, POINTER("limbs", limb->id),
        JSON_OBJECT(arena, { "changes", zero }, { "connected", &json_false },
                    { "generation", generation ? generation : json_size(arena, 1) },
                    { "height", zero }, { "host", json_string(arena, limb->host) },
                    { "lease", JSON_OBJECT(arena, { "expires_ms", zero }, { "held", &json_false },
                                           { "revoked", &json_false }) },
                    { "perceive", &json_false }, { "repaints", zero }, { "resizes", zero },
                    { "seen", JSON_OBJECT(arena, { "changes", zero }, { "generation", zero },
                                          { "repaints", &json_null }) },
                    { "width", zero }));
}

/* A machine's generation outlives its limb, so that an old one never becomes right again. */
static void retire(struct limb *limb, size_t rise)
{
    struct state_editor *editor = limb->call->editor;

    state_note(editor, POINTER("generations", limb->host),
               json_size(editor->arena, count_in(LIMB(limb, "generation")) + rise));
    state_remove(editor, POINTER("limbs", limb->id));
}

void limb_remove(struct limb *limb)
{
    retire(limb, 0);
}

void limb_lose(struct limb *limb)
{
    state_note(limb->call->editor, POINTER("lost", limb->host), &json_true);
    retire(limb, 1);
}

struct screen_status limb_status(const struct limb *limb)
{
    const struct json *entry = STATE(limb->call, "limbs", limb->id);

    return (struct screen_status){
        .connected = json_is_true(json_get(entry, "connected")),
        .width = pixels_in(entry, "width"),
        .height = pixels_in(entry, "height"),
        .resizes = json_get_count(entry, "resizes"),
        .repaints = json_get_count(entry, "repaints"),
        .changes = json_get_count(entry, "changes"),
    };
}

void limb_update(struct limb *limb, struct screen_status status)
{
    struct arena *arena = limb->call->arena;
    const size_t first = count_in(LIMB(limb, "generation")) - count_in(LIMB(limb, "resizes"));

    LIMB_SET(limb, json_bool(status.connected), "connected");
    LIMB_SET(limb, json_size(arena, status.width), "width");
    LIMB_SET(limb, json_size(arena, status.height), "height");
    LIMB_SET(limb, json_size(arena, status.resizes), "resizes");
    LIMB_SET(limb, json_size(arena, first + status.resizes), "generation");
    LIMB_SET(limb, json_size(arena, status.repaints), "repaints");
    LIMB_SET(limb, json_size(arena, status.changes), "changes");
}

void limb_set_person(struct limb *limb, bool holds)
{
    HOST_SET(limb, json_bool(holds), "person");
    if (holds && limb_is_open(limb)) {
        limb_release(limb);
        LIMB_SET(limb, &json_true, "lease", "revoked");
    }
}

void limb_renew(struct limb *limb, size_t busy_ms)
{
    LIMB_SET(limb, &json_true, "lease", "held");
    LIMB_SET(limb, &json_false, "lease", "revoked");
    LIMB_SET(limb, json_size(limb->call->arena, limbs_clock(limb->call) + busy_ms + LEASE_MS),
             "lease", "expires_ms");
}

void limb_release(struct limb *limb)
{
    LIMB_SET(limb, &json_false, "lease", "held");
}

size_t limbs_clock(const struct call *call)
{
    return count_in(STATE(call, "clock_ms"));
}

size_t limbs_call_began(const struct call *call)
{
    const size_t since = count_in(NOTE(call, "ahead", "since_ms"));

    return NOTE(call, "ahead") && since < limbs_clock(call) ? since : limbs_clock(call);
}

void limbs_set_clock(struct call *call, size_t now_ms)
{
    state_set(call->editor, POINTER("clock_ms"), json_size(call->arena, now_ms));
    JSON_EACH (it, STATE(call, "limbs")) {
        if (count_in(JSON_AT(it.value, "lease", "expires_ms")) <= now_ms)
            state_set(call->editor, POINTER("limbs", it.key, "lease", "held"), &json_false);
    }
}
