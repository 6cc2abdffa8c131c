/* Power, sessions and views on real machines. */
#include "base/json/edit.h"
#include "world/vm/real.h"
#include "world/vm/vm.h"

static bool switch_power(struct call *call, bool on, struct error *err)
{
    return outside_ask(call->outside, call->arena, "power",
                       JSON_OBJECT(call->arena, { "machine", call_value(call, "vm") },
                                   { "on", json_bool(on) }),
                       err) != NULL;
}

/* Closes the connection of each view and session that the call took out of the state. */
static bool close_ended(struct call *call, const struct state_editor *before, struct error *err)
{
    struct call earlier = *call;
    struct state_editor unchanged = *before;
    const struct patch patch = call->editor->patch;

    earlier.editor = &unchanged;
    for (size_t i = 0; i < patch.count; i++) {
        const struct pointer path = patch.changes[i].path;
        struct remote remote;

        if (path.depth != 2 || patch.changes[i].value)
            continue;
        if (!desktop_close(vm_remote(&remote, &earlier, path.keys[1]), err))
            return false;
        state_note(call->editor, POINTER("conn_of", path.keys[1]), NULL);
        if (text_equal(path.keys[0], "sessions") && !vm_read_files(call, remote.machine, err))
            return false;
    }
    return true;
}

const struct json *vm_real_start(struct call *call)
{
    const struct json *result = call->route->handle(call);
    struct error err;

    return vm_outcome(call, !result_is_ok(result) || switch_power(call, true, &err), result, &err);
}

const struct json *vm_real_stop(struct call *call)
{
    const struct state_editor before = *call->editor;
    const struct json *result = call->route->handle(call);
    const struct json *machine = json_get(call->outside->machines, call_arg(call, "vm"));
    struct error err;

    if (!result_is_ok(result))
        return result;
    /* A machine that cannot be switched off says so before any session is lost. */
    return vm_outcome(
        call,
        (!json_is_true(json_get(machine, "power")) || close_ended(call, &before, &err)) &&
            switch_power(call, false, &err),
        result, &err);
}

const struct json *vm_real_close(struct call *call)
{
    const struct state_editor before = *call->editor;
    const struct json *result = call->route->handle(call);
    struct error err;

    return vm_outcome(call, !result_is_ok(result) || close_ended(call, &before, &err), result,
                      &err);
}

static bool connect_as(struct call *call, struct remote *remote, const char *id, struct error *err)
{
    const char *unused = NULL;

    if (!desktop_connect(&remote->desktop, &unused, err))
        return false;
    state_note(call->editor, POINTER("conn_of", id), json_size(call->arena, remote->conn));
    state_note(call->editor, POINTER("page_of", id), json_string(call->arena, remote->page));
    return true;
}

const struct json *vm_real_connect(struct call *call)
{
    const struct json *result = call->route->handle(call);
    const char *id = json_get_text(result, "session");
    struct remote remote;
    struct error err;

    if (!result_is_ok(result))
        return result;
    vm_remote(&remote, call, id);
    remote.user = *call_arg(call, "user") ? call_arg(call, "user") : NULL;
    if (!connect_as(call, &remote, id, &err) || !remote_sync(&remote, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    if (remote.user) {
        result = json_with(call->arena, result, "user", json_string(call->arena, remote.user));
        state_set(call->editor, POINTER("sessions", id, "user"), json_get(result, "user"));
    }
    /* What the machine had copied before is not this run's. */
    state_note(call->editor, POINTER("copies_of", id), json_get(remote.status, "copies"));
    state_set(call->editor, POINTER("sessions", id, "screen"), &json_empty_array);
    return vm_outcome(call,
                      (vm_give_clipboard(call, id, &err) || err.status == STATUS_BAD_INPUT) &&
                          vm_read_screen(call, &remote, id, 0, &err),
                      result, &err);
}

const struct json *vm_real_open_view(struct call *call)
{
    const struct json *result = call->route->handle(call);
    const char *id = json_get_text(result, "view");
    struct remote remote;
    struct error err;

    if (!result_is_ok(result))
        return result;
    vm_remote(&remote, call, id);
    remote.view = true;
    if (!connect_as(call, &remote, id, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    return json_with(call->arena, result, "url", NOTE(call, "page_of", id));
}

const struct json *vm_real_view_status(struct call *call)
{
    struct arena *arena = call->arena;
    const struct json *result = call->route->handle(call);
    const char *id = call_arg(call, "view");
    struct remote remote;
    struct error err;

    if (!result_is_ok(result))
        return result;
    vm_remote(&remote, call, id);
    if (!remote_sync(&remote, &err))
        return call_fail(call, CODE_PRECONDITION, &err);

    const char *canvas = arena_printf(arena, "%zux%zu", remote_count(&remote, "width"),
                                      remote_count(&remote, "height"));
    return json_with(arena, json_with(arena, result, "canvas", json_string(arena, canvas)), "url",
                     NOTE(call, "page_of", id));
}
