/* A drop ends the user's session: apps, windows, tabs and the draft are lost, and with a power cut
 * the clipboard too. The note `lost` keeps what there was. */
#include "world/office/office.h"

static void strike(struct call *call, enum fault fault)
{
    const struct json *cause = json_string(call->arena, fault_name(fault));
    struct state_editor *editor = call->editor;

    JSON_EACH (it, STATE(call, "windows"))
        state_note(editor, POINTER("lost", "windows", json_get_text(it.value, "id")), cause);
    if (json_is_set(STATE(call, "browser", "active")))
        state_note(editor, POINTER("lost", "browser"), cause);
    if (json_is_set(STATE(call, "email", "draft")))
        state_note(editor, POINTER("lost", "email"), cause);
    office_lose_windows(editor);
    office_lose_tabs(editor);
    state_set(editor, POINTER("email", "draft"), &json_null);
    if (fault == FAULT_POWER_OFF)
        state_set(editor, POINTER("clipboard"), json_string(call->arena, ""));
}

static bool caused(struct call *call, const struct json *refusal, enum fault fault)
{
    const char *uri = call->route->uri;
    const struct json *cause = NULL;

    if (text_starts(uri, "window:"))
        cause = NOTE(call, "lost", "windows", call_arg(call, "id"));
    else if (text_equal(json_get_text(refusal, "code"), CODE_PRECONDITION))
        cause = NOTE(call, "lost", text_starts(uri, "browser:") ? "browser" : "email");
    return text_equal(json_text(cause), fault_name(fault));
}

const struct fault_ops office_fault_ops = { FAULTS_OF_MACHINES, strike, caused };
