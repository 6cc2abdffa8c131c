/* Power, sessions and views. */
#include "world/common.h"
#include "world/vm/real.h"
#include "world/vm/vm.h"

#define ARG_VM                                                                                     \
    {                                                                                              \
        "vm", ARG_TEXT, "The VM's exact name, such as win11-finance."                              \
    }
#define ARG_VIEW                                                                                   \
    {                                                                                              \
        "view", ARG_TEXT, "The id of an open view, such as v1."                                    \
    }

const struct json *vm_session(struct call *call)
{
    return STATE(call, "sessions", call_arg(call, "session"));
}

const struct json *vm_refuse_session(struct call *call)
{
    return refusal(call->arena, CODE_NOT_FOUND,
                   "no open session %s; list the open ones with rdp://gateway/session/query/list, "
                   "or open one with rdp://gateway/session/command/connect",
                   text_quote(call->arena, call_arg(call, "session")));
}

static const struct json *refuse_vm(struct call *call)
{
    return refuse_unknown(call, "VM", call_arg(call, "vm"), STATE(call, "vms"));
}

static const struct json *refuse_view(struct call *call)
{
    return refusal(call->arena, CODE_NOT_FOUND,
                   "no open view %s; a view closes with its session, and "
                   "novnc://gateway/view/command/open opens a new one",
                   text_quote(call->arena, call_arg(call, "view")));
}

static const struct json *view_url(struct call *call, const char *view)
{
    return json_string(call->arena,
                       arena_printf(call->arena, "https://gateway.corp/novnc/%s", view));
}

size_t vm_end_session(struct call *call, const char *id)
{
    const struct json *views = NOTE(call, "views_of", id);
    const char *vm = json_text(STATE(call, "sessions", id, "vm"));

    JSON_EACH (it, views)
        state_remove(call->editor, POINTER("views", it.key));
    state_remove(call->editor, POINTER("sessions", id));
    state_note(call->editor, POINTER("views_of", id), NULL);
    state_note(call->editor, POINTER("sessions_of", vm, id), NULL);
    return json_count(views);
}

static const struct json *fleet_list(struct call *call)
{
    struct arena *arena = call->arena;
    struct json_builder vms = { 0 };

    JSON_EACH (it, STATE(call, "vms")) {
        json_build(arena, &vms, NULL,
                   JSON_OBJECT(arena, { "name", json_string(arena, it.key) },
                               { "os", json_get(it.value, "os") },
                               { "power", json_get(it.value, "power") },
                               { "role", json_get(it.value, "role") }));
    }
    return REPLY(call, { "count", json_size(arena, vms.count) },
                 { "vms", json_built_array(arena, vms) });
}

static const struct json *fleet_start(struct call *call)
{
    const char *vm = call_arg(call, "vm");
    const struct json *on = json_string(call->arena, "on");

    if (!STATE(call, "vms", vm))
        return refuse_vm(call);
    state_set(call->editor, POINTER("vms", vm, "power"), on);
    return REPLY(call, { "power", on }, { "vm", call_value(call, "vm") });
}

static const struct json *fleet_stop(struct call *call)
{
    const char *vm = call_arg(call, "vm");
    const struct json *sessions = NOTE(call, "sessions_of", vm);
    const struct json *off = json_string(call->arena, "off");

    if (!STATE(call, "vms", vm))
        return refuse_vm(call);
    JSON_EACH (it, sessions)
        vm_end_session(call, it.key);
    state_set(call->editor, POINTER("vms", vm, "power"), off);
    return REPLY(call, { "power", off },
                 { "sessionsClosed", json_size(call->arena, json_count(sessions)) },
                 { "vm", call_value(call, "vm") });
}

static const struct json *session_connect(struct call *call)
{
    struct arena *arena = call->arena;
    const struct json *name = call_value(call, "vm");
    const struct json *vm = STATE(call, "vms", name->text);
    const struct json *user =
        *call_arg(call, "user") ? call_value(call, "user") : json_string(arena, "operator");

    if (!vm)
        return refuse_vm(call);
    if (!text_equal(json_get_text(vm, "power"), "on"))
        return refusal(arena, CODE_PRECONDITION,
                       "the VM %s is off; start it first with vm://fleet/instance/command/start",
                       json_brief(arena, name));

    const struct json *id = json_string(arena, state_next_id(call->editor, "last_session", "s"));
    state_set(call->editor, POINTER("sessions", id->text),
              JSON_OBJECT(arena, { "focus", &json_null }, { "id", id }, { "saved", &json_false },
                          { "screen", json_single(arena, vm_desktop_line(arena, vm)) },
                          { "typed", &json_empty_object }, { "user", user }, { "vm", name }));
    state_note(call->editor, POINTER("sessions_of", name->text, id->text), &json_true);
    return REPLY(call, { "session", id }, { "user", user }, { "vm", name });
}

static const struct json *session_disconnect(struct call *call)
{
    if (!vm_session(call))
        return vm_refuse_session(call);

    const size_t views = vm_end_session(call, call_arg(call, "session"));
    return REPLY(call, { "disconnected", call_value(call, "session") },
                 { "viewsClosed", json_size(call->arena, views) });
}

static const struct json *session_list(struct call *call)
{
    struct arena *arena = call->arena;
    struct json_builder sessions = { 0 };

    JSON_EACH (it, STATE(call, "sessions")) {
        json_build(arena, &sessions, NULL,
                   JSON_OBJECT(arena, { "id", json_get(it.value, "id") },
                               { "user", json_get(it.value, "user") },
                               { "vm", json_get(it.value, "vm") }));
    }
    return REPLY(call, { "count", json_size(arena, sessions.count) },
                 { "sessions", json_built_array(arena, sessions) });
}

static const struct json *view_open(struct call *call)
{
    const struct json *session = call_value(call, "session");

    if (!vm_session(call))
        return vm_refuse_session(call);

    const struct json *id = json_string(call->arena, state_next_id(call->editor, "last_view", "v"));
    state_set(call->editor, POINTER("views", id->text),
              JSON_OBJECT(call->arena, { "id", id }, { "session", session }));
    state_note(call->editor, POINTER("views_of", session->text, id->text), &json_true);
    return REPLY(call, { "session", session }, { "url", view_url(call, id->text) }, { "view", id });
}

static const struct json *view_close(struct call *call)
{
    const char *id = call_arg(call, "view");
    const struct json *view = STATE(call, "views", id);

    if (!view)
        return refuse_view(call);
    state_remove(call->editor, POINTER("views", id));
    state_note(call->editor, POINTER("views_of", json_get_text(view, "session"), id), NULL);
    return REPLY(call, { "closed", call_value(call, "view") });
}

static const struct json *view_status(struct call *call)
{
    const struct json *id = call_value(call, "view");

    if (!STATE(call, "views", id->text))
        return refuse_view(call);
    return REPLY(call, { "canvas", json_string(call->arena, "1280x720") }, { "live", &json_true },
                 { "url", view_url(call, id->text) }, { "view", id });
}

const struct route vm_gateway_routes[] = {
    { .uri = "vm://fleet/catalog/query/list",
      .about = "List the VMs of the fleet, and whether each is on or off.",
      .returns = "{vms: [{name, os, role, power}], count: number}",
      .handle = fleet_list },
    { .uri = "vm://fleet/instance/command/start",
      .about = "Power a VM on. VMs usually start off, and must be on before you connect. It is "
               "fine if it is on already.",
      .args = { ARG_VM },
      .returns = "{vm, power}",
      .handle = fleet_start,
      .act = vm_real_start },
    { .uri = "vm://fleet/instance/command/stop",
      .about = "Power a VM off. That ends its sessions and closes their views. Its files stay.",
      .args = { ARG_VM },
      .returns = "{vm, power, sessionsClosed: number}",
      .handle = fleet_stop,
      .act = vm_real_stop },
    { .uri = "rdp://gateway/session/command/connect",
      .about = "Open an RDP session on a VM that is on. Sessions are numbered s1, s2, ... in the "
               "order in which they are opened, across all VMs, and an id is never reused. "
               "Disconnect every session that you open.",
      .args = { ARG_VM, { "user", ARG_OPTIONAL, "Who logs in; operator by default." } },
      .returns = "{session, vm, user}",
      .handle = session_connect,
      .act = vm_real_connect },
    { .uri = "rdp://gateway/session/command/disconnect",
      .about =
          "End an RDP session, and close any views of it. The VM stays on and keeps its files.",
      .args = { ARG_SESSION },
      .returns = "{disconnected, viewsClosed: number}",
      .handle = session_disconnect,
      .act = vm_real_close },
    { .uri = "rdp://gateway/session/query/list",
      .about = "List the open RDP sessions.",
      .returns = "{sessions: [{id, vm, user}], count: number}",
      .handle = session_list },
    { .uri = "novnc://gateway/view/command/open",
      .about = "Open a noVNC view, in which a person can watch an RDP session. Views are numbered "
               "v1, v2, ... in the order in which they are opened, and an id is never reused.",
      .args = { ARG_SESSION },
      .returns = "{view, url, session}",
      .handle = view_open,
      .act = vm_real_open_view },
    { .uri = "novnc://gateway/view/command/close",
      .about = "Close a noVNC view. Its session stays open. A view whose session has ended is "
               "closed already, and cannot be closed again.",
      .args = { ARG_VIEW },
      .returns = "{closed}",
      .handle = view_close,
      .act = vm_real_close },
    { .uri = "novnc://gateway/view/query/status",
      .about = "Get the address and the canvas size of an open noVNC view.",
      .args = { ARG_VIEW },
      .returns = "{view, live: boolean, canvas, url}",
      .handle = view_status,
      .act = vm_real_view_status },
    { 0 },
};
