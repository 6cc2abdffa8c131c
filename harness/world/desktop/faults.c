/* Faults on the simulated desktop. Only they add `screen` and `taken_over` to the state. */
#include "world/desktop/desktop_world.h"
#include "world/desktop/simulator/screen.h"

static void pop_up(struct call *call)
{
    struct arena *arena = call->arena;

    if (!json_is_set(STATE(call, "session")) ||
        json_count(STATE(call, "windows")) == SCREEN_WINDOWS)
        return;
    state_append(
        call->editor, POINTER("windows"),
        JSON_OBJECT(
            arena, { "app", json_string(arena, "updates") }, { "input", json_string(arena, "") },
            { "lines",
              json_single(arena,
                          json_string(arena, "Updates are ready. Close this with alt+F4.")) },
            { "popup", &json_true }, { "terminal", &json_false }));
}

static void resize(struct call *call)
{
    struct arena *arena = call->arena;

    if (STATE(call, "screen"))
        state_remove(call->editor, POINTER("screen"));
    else
        state_set(call->editor, POINTER("screen"),
                  JSON_OBJECT(arena, { "height", json_size(arena, SCREEN_OTHER_HEIGHT) },
                              { "width", json_size(arena, SCREEN_OTHER_WIDTH) }));
}

static void strike(struct call *call, enum fault fault)
{
    if (fault == FAULT_POPUP) {
        pop_up(call);
    } else if (fault == FAULT_RESIZE) {
        resize(call);
    } else if (fault == FAULT_TAKEOVER) {
        state_set(call->editor, POINTER("taken_over"), &json_true);
    } else if (json_is_set(STATE(call, "session"))) {
        state_note(call->editor, POINTER("lost"), json_string(call->arena, fault_name(fault)));
        state_set(call->editor, POINTER("windows"), &json_empty_array);
        state_set(call->editor, POINTER("session"), &json_null);
    }
}

static bool caused(struct call *call, const struct json *refusal, enum fault fault)
{
    if (fault == FAULT_TAKEOVER)
        return text_equal(json_get_text(refusal, "code"), CODE_LEASE_REVOKED);
    return !json_is_set(STATE(call, "session")) &&
           text_equal(json_text(NOTE(call, "lost")), fault_name(fault));
}

const struct fault_ops desktop_fault_ops = { FAULTS_OF_MACHINES | FAULTS_OF_REMOTES, strike,
                                             caused };
