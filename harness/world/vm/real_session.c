/* What is done inside a session on a real machine. */
#include "base/json/edit.h"
#include "input/keyboard.h"
#include "world/common.h"
#include "world/vm/real.h"
#include "world/vm/vm.h"

#define LAUNCH_MS 10000
#define COPY_MS 2000

static struct desktop *open_session(struct remote *remote, struct call *call)
{
    return vm_remote(remote, call, call_arg(call, "session"));
}

static bool look(struct call *call, struct remote *remote, size_t patience_ms, struct error *err)
{
    return vm_read_screen(call, remote, call_arg(call, "session"), patience_ms, err) &&
           vm_read_files(call, remote->machine, err);
}

/* A window that stands in for an app shows each text on a line of its own, as the simulator does.
 * It cannot tell from the keys where one ends, and a Return would reach real apps too. */
static bool end_line(struct call *call, struct remote *remote, struct error *err)
{
    return !JSON_AT(call->outside->machines, remote->machine, "text_windows") ||
           remote_ask_machine(remote, "end_line", NULL, err);
}

const struct json *vm_real_launch(struct call *call, const struct json *result)
{
    struct remote remote;
    struct desktop *desktop = open_session(&remote, call);
    bool focused = false;
    struct error err;

    remote.by_name = true;
    if (!desktop_launch(desktop, call_arg(call, "app"), LAUNCH_MS, &focused, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    if (!focused)
        return refusal(call->arena, CODE_PRECONDITION,
                       "launch: %s showed no window; check its command in the fleet file",
                       text_quote(call->arena, call_arg(call, "app")));
    return vm_outcome(call, look(call, &remote, 0, &err), result, &err);
}

const struct json *vm_real_type(struct call *call, const struct json *result)
{
    struct inputs inputs = { 0 };
    struct remote remote;
    struct desktop *desktop = open_session(&remote, call);
    struct error err;

    if (!inputs_add_text(call->arena, &inputs, call_arg(call, "text"), &err))
        return call_fail(call, CODE_BAD_ARGUMENTS, &err);
    return vm_outcome(call,
                      end_line(call, &remote, &err) &&
                          desktop_send(desktop, one_stroke(inputs), NULL, &err) &&
                          look(call, &remote, inputs.count ? TEXT_PATIENCE_MS : 0, &err),
                      result, &err);
}

/* In this world a Mac's Command key does what Control does elsewhere. */
static const char *without_command_key(struct arena *arena, const char *keys)
{
    const struct texts names = chord_names(arena, keys);
    struct buffer chord = { 0 };

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];

        buffer_printf(&chord, "%s%s", i > 0 ? "+" : "",
                      text_equal(name, "cmd") || text_equal(name, "command") ? "ctrl" : name);
    }
    return buffer_finish(&chord, arena);
}

static bool is_paste(const char *chord)
{
    return text_equal(chord, "ctrl+v") || text_equal(chord, "ctrl+shift+v") ||
           text_equal(chord, "shift+insert") || text_equal(chord, "shift+ins");
}

const struct json *vm_real_hotkey(struct call *call, const struct json *result)
{
    const char *session = call_arg(call, "session");
    const char *key = vm_control_key(vm_chord(call));
    const char *chord = without_command_key(call->arena, vm_chord(call));
    const size_t copies = json_get_count(NOTE(call, "copies_of"), session);
    const bool pastes = is_paste(chord);
    struct inputs inputs = { 0 };
    struct remote remote;
    struct desktop *desktop = open_session(&remote, call);
    struct error err;

    if (!inputs_add_chords(call->arena, &inputs, chord, &err))
        return call_fail(call, CODE_BAD_ARGUMENTS, &err);
    if ((pastes && !(vm_give_clipboard(call, session, &err) && end_line(call, &remote, &err))) ||
        !desktop_send(desktop, one_stroke(inputs), NULL, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    if ((text_equal(key, "c") || text_equal(key, "x")) &&
        !(desktop_wait(desktop,
                       (struct wait){ UNTIL_COPIED, .since = copies, .timeout_ms = COPY_MS }, NULL,
                       &err) &&
          vm_take_clipboard(call, &err)))
        return call_fail(call, CODE_PRECONDITION, &err);
    /* An app fetches the text in its own time, and the next step's keys would overtake it. */
    if (pastes &&
        !remote_await_change(&remote, remote.changes_before_input, TEXT_PATIENCE_MS, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    return vm_outcome(call, look(call, &remote, pastes ? 0 : CHORD_PATIENCE_MS, &err), result,
                      &err);
}

/* If a picture was read just before the call, that is the one that the checks judge. */
const struct json *vm_real_screenshot(struct call *call, const struct json *result)
{
    struct capture capture = { .picture = NOTE(call, "picture") };
    struct remote remote;
    struct error err;

    if (!capture.picture && !desktop_capture(open_session(&remote, call), &capture, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    return capture.picture ? json_with(call->arena, result, "picture", capture.picture) : result;
}

/* Asks the session's machine. Returns NULL, with a refusal in `refused`, if that fails. */
static const struct json *ask_machine(struct call *call, const char *op, const struct json *fields,
                                      const struct json **refused)
{
    struct remote remote;
    struct error err;

    open_session(&remote, call);

    const struct json *answer = remote_ask_machine(&remote, op, fields, &err);
    *refused = answer ? NULL : call_fail(call, CODE_PRECONDITION, &err);
    return answer;
}

const struct json *vm_real_read_image(struct call *call)
{
    struct arena *arena = call->arena;
    const char *name = image_name(call);
    const struct json *refused = NULL;
    const struct json *answer =
        ask_machine(call, "image",
                    JSON_OBJECT(arena, { "drawn_from", STATE(call, "images", name) },
                                { "name", json_string(arena, name) },
                                { "owner", NOTE(call, "conn_of", call_arg(call, "session")) }),
                    &refused);
    struct remote remote;
    struct error err;

    if (!answer)
        return refused;
    if (!json_is(json_get(answer, "text"), JSON_STRING))
        return refusal(arena, CODE_NOT_FOUND, "no image %s is on this machine; check its name",
                       text_quote(arena, name));
    open_session(&remote, call);
    if (!look(call, &remote, 0, &err))
        return call_fail(call, CODE_PRECONDITION, &err);
    return vm_finish_ocr(call, call_value(call, "image"), json_get(answer, "text"));
}

const struct json *vm_real_save(struct call *call, const struct json *result)
{
    const struct json *refused = NULL;

    return ask_machine(call, "save", json_without(call->arena, call->arguments, "session"),
                       &refused)
               ? result
               : refused;
}

const struct json *vm_real_read(struct call *call)
{
    const struct json *path = call_value(call, "path");
    const struct json *refused = NULL;
    const struct json *answer =
        ask_machine(call, "read", JSON_OBJECT(call->arena, { "path", path }), &refused);

    if (!answer)
        return refused;
    if (json_is(json_get(answer, "content"), JSON_STRING))
        return REPLY(call, { "content", json_get(answer, "content") }, { "path", path });
    return refusal(call->arena, CODE_NOT_FOUND,
                   "no file %s is on this machine; write it first with fs://vm/file/command/save",
                   json_brief(call->arena, path));
}

const struct json *vm_real_set_clipboard(struct call *call, const struct json *result)
{
    struct error err;

    state_note(call->editor, POINTER("clipboard_from"), json_string(call->arena, ""));
    JSON_EACH (it, STATE(call, "sessions")) {
        if (!vm_give_clipboard(call, it.key, &err))
            return call_fail(call, CODE_PRECONDITION, &err);
    }
    return result;
}

const struct json *vm_real_notify(struct call *call, const struct json *result)
{
    struct error err;

    return vm_outcome(call,
                      outside_ask(call->outside, call->arena, "notify", call->arguments, &err),
                      result, &err);
}
