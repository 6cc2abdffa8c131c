/* Keeping the state true to real machines: their screens, files and clipboards. */
#include "base/json/edit.h"
#include "oracle/match/phrase.h"
#include "world/vm/real.h"
#include "world/vm/vm.h"

struct desktop *vm_remote(struct remote *remote, struct call *call, const char *id)
{
    return remote_init(remote, call->arena, call->outside, json_text(NOTE(call, "vm_of", id)),
                       json_get_count(NOTE(call, "conn_of"), id));
}

const struct json *vm_outcome(struct call *call, bool ok, const struct json *result,
                              const struct error *err)
{
    return ok ? result : call_fail(call, CODE_PRECONDITION, err);
}

bool vm_read_screen(struct call *call, struct remote *remote, const char *session,
                    size_t patience_ms, struct error *err)
{
    if (!call->outside->judged && call->route->looks_at != SIGHT_SCREEN_TEXT)
        return true;

    const struct json *lines = remote_read_after_input(remote, patience_ms, err);
    if (!lines)
        return false;
    state_set(call->editor, POINTER("sessions", session, "screen"), lines);
    state_note(call->editor, POINTER("picture"), remote->picture);
    return true;
}

bool vm_read_files(struct call *call, const char *vm, struct error *err)
{
    const struct json *answer =
        outside_ask(call->outside, call->arena, "files",
                    JSON_OBJECT(call->arena, { "machine", json_string(call->arena, vm) }), err);

    JSON_EACH (it, STATE(call, "vms", vm) ? json_get(answer, "files") : NULL) {
        if (it.key && json_is_set(it.value))
            state_set(call->editor, POINTER("vms", vm, "files", it.key), it.value);
        else if (it.key && STATE(call, "vms", vm, "files", it.key))
            state_remove(call->editor, POINTER("vms", vm, "files", it.key));
    }
    return answer != NULL;
}

bool vm_give_clipboard(struct call *call, const char *session, struct error *err)
{
    struct remote remote;

    if (!*json_text(STATE(call, "clipboard")) && !NOTE(call, "clipboard_from"))
        return true;
    if (text_equal(json_text(NOTE(call, "clipboard_from")), session))
        return true;

    struct desktop *desktop = vm_remote(&remote, call, session);
    return desktop->back_end->set_clipboard(desktop, json_text(STATE(call, "clipboard")), err);
}

bool vm_take_clipboard(struct call *call, struct error *err)
{
    const struct json *before = STATE(call, "clipboard");
    struct remote remote;

    JSON_EACH (it, STATE(call, "sessions")) {
        struct desktop *desktop = vm_remote(&remote, call, it.key);
        const char *text = NULL;

        if (!desktop->back_end->get_clipboard(desktop, &text, err))
            return false;

        const struct json *copies = json_size(call->arena, remote.copies);
        if (text && !json_equal(copies, NOTE(call, "copies_of", it.key)) &&
            !text_equal(text, json_text(before))) {
            state_set(call->editor, POINTER("clipboard"), json_string(call->arena, text));
            state_note(call->editor, POINTER("clipboard_from"), json_get(it.value, "id"));
        }
        state_note(call->editor, POINTER("copies_of", it.key), copies);
    }
    /* A machine that cannot carry the text refuses when it is asked to paste. */
    JSON_EACH (it, before == STATE(call, "clipboard") ? NULL : STATE(call, "sessions")) {
        if (!vm_give_clipboard(call, it.key, err) && err->status != STATUS_BAD_INPUT)
            return false;
    }
    return true;
}

static void observe(struct call *call)
{
    const enum sight sight = call->route->looks_at;
    const char *session = call_arg(call, "session");
    struct remote remote;
    struct error err;
    bool ok = true;

    state_note(call->editor, POINTER("picture"), NULL);
    if (sight == SIGHT_CLIPBOARD) {
        ok = vm_take_clipboard(call, &err);
    } else if (sight != SIGHT_NONE && vm_session(call)) {
        vm_remote(&remote, call, session);
        ok = vm_read_screen(call, &remote, session, 0, &err);
    }
    if (!ok)
        call_fail(call, CODE_PRECONDITION, &err);
}

static const struct json *wanted(struct arena *arena, const struct json *state, const char *request,
                                 struct texts named, struct error *err)
{
    const struct json *vms = json_get(state, "vms");
    const struct json *machines = &json_empty_object;

    if (json_count(json_get(state, "sessions")) > 0) {
        (void)bad_input(err, "its `state` has sessions, which real machines cannot start with; run "
                             "it simulated, or take them out");
        return NULL;
    }
    for (size_t i = 0; i < named.count; i++)
        machines = json_with(arena, machines, named.items[i], &json_empty_object);
    JSON_EACH (it, vms) {
        if (named.count == 0 || json_get(machines, it.key)) {
            machines = json_with(
                arena, machines, it.key,
                JSON_OBJECT(
                    arena, { "files", json_get(it.value, "files") },
                    { "on", json_bool(text_equal(json_get_text(it.value, "power"), "on")) }));
        } else if (has_identifier(request, it.key)) {
            (void)bad_input(err,
                            "its request names %s, which is not among the real machines; add it to "
                            "the fleet file, or give --target %s=URL",
                            it.key, it.key);
            return NULL;
        }
    }
    return machines;
}

static const struct json *either(struct arena *arena, const struct json *first,
                                 const struct json *second, const char *key, const char *otherwise)
{
    return json_string(
        arena, json_text_or(json_get(first, key), json_text_or(json_get(second, key), otherwise)));
}

static const struct json *adopt(struct arena *arena, const struct json *state,
                                const struct json *found)
{
    const struct json *vms = &json_empty_object;

    JSON_EACH (it, found) {
        const struct json *known = JSON_AT(state, "vms", it.key);
        const char *power = json_is_true(json_get(it.value, "on")) ? "on" : "off";

        vms = json_with(arena, vms, it.key,
                        JSON_OBJECT(arena, { "files", json_get(it.value, "files") },
                                    { "os", either(arena, it.value, known, "os", "unknown") },
                                    { "power", json_string(arena, power) },
                                    { "role", either(arena, it.value, known, "role", "") }));
    }
    return json_with(arena, state, "vms", vms);
}

const struct real_backend vm_real_backend = {
    .width = 1280,
    .height = 720,
    .rdp = true,
    .wanted = wanted,
    .adopt = adopt,
    .observe = observe,
};
