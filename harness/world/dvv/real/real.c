#include "world/dvv/real/real.h"

#include "base/json/edit.h"
#include "base/json/keys.h"
#include "oracle/match/phrase.h"
#include "world/dvv/gate.h"
#include "world/dvv/real/line.h"

/* The pixels of a crop come with its choice, so that no change can fall between the two. */
static bool take_crop(struct limb *limb, struct damage_crop *crop, struct error *err)
{
    struct call *call = limb->call;
    struct arena arena = { 0 };
    const struct json *answer = line_follow(
        limb, &arena, "frame", JSON_OBJECT(&arena, { "damage", json_string(&arena, "crop") }), err);
    const struct json *picture = json_get(answer, "picture");

    *crop = (struct damage_crop){ .box = box_from_json(json_get(answer, "region")),
                                  .whole = json_is_true(json_get(answer, "whole")),
                                  .remaining = count_in(json_get(answer, "remaining")) };
    if (picture)
        state_note(call->editor, POINTER("cropped"), json_copy(call->arena, picture));
    arena_release(&arena);
    return answer != NULL;
}

static bool take_picture(struct limb *limb, struct view view, const struct json **picture,
                         struct error *err)
{
    struct call *call = limb->call;
    struct arena arena = { 0 };

    *picture = NOTE(call, "cropped");
    if (*picture) {
        state_note(call->editor, POINTER("cropped"), NULL);
        return true;
    }

    const size_t resizes = line_count(limb, "resizes", limb_status(limb).resizes);
    const struct json *answer =
        line_follow(limb, &arena, "frame",
                    JSON_OBJECT(&arena, { "height", json_size(&arena, view.height) },
                                { "region", box_to_json(&arena, view.region) },
                                { "resizes", json_size(&arena, resizes) },
                                { "width", json_size(&arena, view.width) }),
                    err);
    if (json_get(answer, "picture"))
        *picture = json_copy(call->arena, json_get(answer, "picture"));
    arena_release(&arena);
    return answer != NULL;
}

const struct limb_back_end real_limbs = { line_open, real_wait,    real_send,
                                          take_crop, take_picture, line_close };

/* The host that a call is about; "" if it may be any, and NULL if it is none. */
static const char *host_meant(const struct call *call)
{
    if (text_equal(call->route->uri, "dvv_hosts") || text_equal(call->route->uri, "dvv_limbs"))
        return NULL;
    if (call_value(call, "hostId"))
        return call_arg(call, "hostId");
    return call_value(call, "limbId") ? host_named(call) : "";
}

static const char *lane(const struct call *call, bool *slow)
{
    const char *uri = call->route->uri;
    const bool sends =
        text_equal(uri, "dvv_click") || text_equal(uri, "dvv_key") || text_equal(uri, "dvv_type");

    *slow = text_equal(uri, "dvv_wait") || text_equal(uri, "dvv_close") ||
            call_value(call, "wpm") || (sends && json_count(STATE(call, "limbs")) > 1);
    return host_meant(call);
}

/* These calls get the status with their own answer, which saves a round trip. */
static bool asks_by_itself(const struct limb *limb)
{
    const struct call *call = limb->call;

    if (!limb_status(limb).connected)
        return false;
    if (text_equal(call->route->uri, "dvv_screen"))
        return !call_value(call, "region") && json_is_true(LIMB(limb, "perceive"));
    return call->outside->rehearsal && text_equal(call_arg(call, "until"), "screen-changed");
}

static bool observe_limb(struct limb *limb, struct arena *arena, struct error *err)
{
    if (asks_by_itself(limb) || line_follow(limb, arena, "status", NULL, err))
        return true;
    return !limb_is_open(limb) && (limb->call->outside->rehearsal || line_close(limb, err));
}

/* Only the limbs that the call is about are asked, so its cost does not grow with the others. */
static void observe(struct call *call)
{
    const char *meant = text_equal(call->route->uri, "dvv_limbs") ? "" : host_meant(call);
    struct arena arena = { 0 };
    struct error err;
    const struct json *busy = line_begin_call(call, &arena, &err);
    bool ok = busy != NULL;

    JSON_EACH (it, ok && meant ? STATE(call, "limbs") : NULL) {
        struct limb limb = limb_of(call, json_get_text(it.value, "host"));

        if (ok && (!*meant || text_equal(meant, limb.host)) && !json_get(busy, limb.host))
            ok = observe_limb(&limb, &arena, &err);
    }
    if (!ok)
        call_fail(call, CODE_PRECONDITION, &err);
    arena_release(&arena);
}

static const struct json *wanted(struct arena *arena, const struct json *state, const char *request,
                                 struct texts named, struct error *err)
{
    const struct json *machines = &json_empty_object;

    if (named.count == 0)
        named = json_keys(arena, json_get(state, "hosts"));
    for (size_t i = 0; i < named.count; i++)
        machines = json_with(arena, machines, named.items[i], &json_empty_object);
    JSON_EACH (it, json_get(state, "hosts")) {
        if (json_is_true(json_get(it.value, "person")) || json_is_true(json_get(it.value, "off")))
            (void)bad_input(err,
                            "its `state` has %s off or held by a person, which a real desktop "
                            "cannot start with; run it simulated, or take that out",
                            it.key);
        else if (!json_get(machines, it.key) && has_identifier(request, it.key))
            (void)bad_input(err, "its request names %s; give a --target %s=URL", it.key, it.key);
        else
            continue;
        return NULL;
    }
    return machines;
}

static const struct json *adopt(struct arena *arena, const struct json *state,
                                const struct json *found)
{
    const struct json *hosts = &json_empty_object;

    JSON_EACH (it, found)
        hosts = json_with(
            arena, hosts, it.key,
            JSON_OBJECT(arena, { "address", json_get(it.value, "address") },
                        { "events", &json_empty_array }, { "label", json_string(arena, it.key) },
                        { "off", &json_false }, { "person", &json_false },
                        { "port", json_get(it.value, "port") },
                        { "protocol", json_get(it.value, "protocol") }, { "screen", &json_null },
                        { "stack", &json_empty_array }, { "windows", &json_empty_object }));
    return json_with(arena, state, "hosts", hosts);
}

const struct real_backend dvv_real_backend = {
    1920,
    1080,
    .wanted = wanted,
    .adopt = adopt,
    .observe = observe,
    .lane = lane,
    .unknowable = (const char *const[]){ "windows", "events", "stack", "screen", NULL },
};
