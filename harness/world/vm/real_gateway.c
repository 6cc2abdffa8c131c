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
static bool close_ended(struct call *call, struct error *err)
{
    const struct patch patch = call->editor->patch;

    for (const struct change *change = patch.changes; change < patch.changes + patch.count;
         change++) {
        struct remote remote;

        if (change->path.depth != 2 || change->value)
            continue;
        if (!desktop_close(vm_remote(&remote, call, change->path.keys[1]), err) ||
            (text_equal(change->path.keys[0], "sessions") &&
             !vm_read_files(call, remote.machine, err)))
            return false;
    }
    return true;
}

const struct json *vm_real_start(struct call *call, const struct json *result)
{
    struct error err;

    return vm_outcome(call, switch_power(call, true, &err), result, &err);
}

const struct json *vm_real_stop(struct call *call, const struct json *result)
{
    const struct json *machine = json_get(call->outside->machines, call_arg(call, "vm"));
    struct error err;

    /* A machine that cannot be switched off says so before any session is lost. */
    return vm_outcome(call,
                      (!json_is_true(json_get(machine, "power")) || close_ended(call, &err)) &&
                          switch_power(call, false, &err),
                      result, &err);
}

const struct json *vm_real_close(struct call *call, const struct json *result)
{
    struct error err;

    return vm_outcome(call, close_ended(call, &err), result, &err);
}

static bool connect_as(struct call *call, struct remote *remote, const char *id, struct error *err)
{
    state_note(call->editor, POINTER("vm_of", id), json_string(call->arena, remote->machine));
    if (!desktop_open(&remote->desktop, err))
        return false;
    state_note(call->editor, POINTER("conn_of", id), json_size(call->arena, remote->conn));
    state_note(call->editor, POINTER("page_of", id), json_string(call->arena, remote->page));
    return true;
}

const struct json *vm_real_connect(struct call *call, const struct json *result)
{
    const char *id = json_get_text(result, "session");
    struct remote remote;
    struct error err;

    remote_init(&remote, call->arena, call->outside, call_arg(call, "vm"), 0);
    remote.user = *call_arg(call, "user") ? call_arg(call, "user") : NULL;
    if (!connect_as(call, &remote, id, &err) || !remote_sync(&remote, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    if (remote.user) {
        result = json_with(call->arena, result, "user", json_string(call->arena, remote.user));
        state_set(call->editor, POINTER("sessions", id, "user"), json_get(result, "user"));
    }
    /* What the machine had copied before is not this run's. */
    state_note(call->editor, POINTER("copies_of", id), json_size(call->arena, remote.copies));
    state_set(call->editor, POINTER("sessions", id, "screen"), &json_empty_array);
    return vm_outcome(call,
                      (vm_give_clipboard(call, id, &err) || err.status == STATUS_BAD_INPUT) &&
                          vm_read_screen(call, &remote, id, 0, &err),
                      result, &err);
}

const struct json *vm_real_open_view(struct call *call, const struct json *result)
{
    const char *id = json_get_text(result, "view");
    struct remote remote;
    struct error err;

    vm_remote(&remote, call, call_arg(call, "session"));
    remote.view = true;
    if (!connect_as(call, &remote, id, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    return json_with(call->arena, result, "url", NOTE(call, "page_of", id));
}

const struct json *vm_real_view_status(struct call *call, const struct json *result)
{
    struct arena *arena = call->arena;
    const char *id = call_arg(call, "view");
    struct remote remote;
    struct error err;

    vm_remote(&remote, call, id);
    if (!remote_sync(&remote, &err))
        return call_fail(call, CODE_PRECONDITION, &err);

    const char *canvas = arena_printf(arena, "%ux%u", remote.status.width, remote.status.height);
    return json_with(arena, json_with(arena, result, "canvas", json_string(arena, canvas)), "url",
                     NOTE(call, "page_of", id));
}
