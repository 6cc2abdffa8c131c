/* The tools that send input. Their gates come in DeskVNC's order: limb, screen fence, connection,
 * lease, geometry fence, bounds. */
#include "base/json/edit.h"
#include "input/keyboard.h"
#include "world/dvv/handlers.h"
#include "world/dvv/keys.h"

#define MS_PER_CHARACTER_AT_ONE_WPM 12000 /* A word is five characters. */

static const struct json *deliver(struct limb *limb, struct strokes strokes, size_t *sent)
{
    const size_t count = stroke_count(strokes);
    struct error err;

    /* However slow the typing, each character is an action, so the lease lasts through it. */
    limb_renew(limb, count * strokes.pause_ms);
    if (!desktop_send(&limb->desktop, strokes, sent, &err))
        return refuse_failure(limb, &err);
    if (json_is_true(LIMB(limb, "lease", "held")))
        limb_renew(limb, 0);
    return LIMB_REPLY(
        limb, { "lease", lease_of(limb) },
        { "outcome", json_string(limb->call->arena, *sent < count ? "superseded" : "delivered") });
}

static const struct json *deliver_at_once(struct limb *limb, struct inputs inputs,
                                          const struct chord *chord)
{
    struct arena *arena = limb->call->arena;
    size_t sent = 0;
    const struct json *result = deliver(limb, one_stroke(inputs), &sent);

    if (!json_is_true(json_get(result, "ok")))
        return result;
    return json_with(arena, result, "resolved", json_built_array(arena, chord->resolved));
}

static const struct json *gate_keys(const struct limb *limb)
{
    const struct json *refused = gate_screen(limb);

    return refused || (refused = gate_connected(limb)) ? refused : gate_lease(limb);
}

static size_t pause_of(const struct json *wpm)
{
    const double rate = json_to_double(wpm);

    if (!wpm || rate > MS_PER_CHARACTER_AT_ONE_WPM)
        return 0;
    return MS_PER_CHARACTER_AT_ONE_WPM / (rate < 1 ? 1 : (size_t)rate);
}

const struct json *dvv_prepare_type(struct call *call, struct limb *limb, struct strokes *strokes)
{
    const struct json *refused = gate_limb(call, limb);
    struct error err;

    *strokes = (struct strokes){ .stride = 2, .pause_ms = pause_of(call_value(call, "wpm")) };
    if (!refused && !inputs_add_text(call->arena, &strokes->inputs, call_arg(call, "text"), &err))
        return call_fail(call, CODE_BAD_ARGUMENTS, &err);
    return refused ? refused : gate_keys(limb);
}

const struct json *dvv_type(struct call *call)
{
    struct limb limb;
    struct strokes strokes;
    const struct json *refused = dvv_prepare_type(call, &limb, &strokes);
    size_t sent = 0;

    if (refused)
        return refused;

    const struct json *result = deliver(&limb, strokes, &sent);
    return json_is_true(json_get(result, "ok"))
               ? json_with(call->arena, result, "sent", json_size(call->arena, sent))
               : result;
}

const struct json *dvv_key(struct call *call)
{
    struct limb limb;
    const struct json *refused = gate_limb(call, &limb);
    struct chord chord = { 0 };
    struct inputs inputs = { 0 };

    if (refused || (refused = chord_read(call->arena, &chord, call_arg(call, "keys"))) ||
        (refused = gate_keys(&limb)))
        return refused;
    chord_press(call->arena, &chord, &inputs);
    chord_release(call->arena, &chord, &inputs);
    return deliver_at_once(&limb, inputs, &chord);
}

static unsigned button_named(const char *name)
{
    static const struct {
        const char *name;
        unsigned bit;
    } buttons[] = { { "middle", BUTTON_MIDDLE }, { "right", BUTTON_RIGHT } };

    for (size_t i = 0; i < COUNT_OF(buttons); i++) {
        if (text_equal(buttons[i].name, name))
            return buttons[i].bit;
    }
    return BUTTON_LEFT;
}

static unsigned wheel_named(const char *direction)
{
    if (text_equal(direction, "up") || text_equal(direction, "down"))
        return *direction == 'u' ? WHEEL_UP : WHEEL_DOWN;
    return *direction == 'l' ? WHEEL_LEFT : WHEEL_RIGHT;
}

static void add_pointer(struct call *call, struct inputs *inputs, bool at_target, unsigned buttons)
{
    inputs_add_pointer(call->arena, inputs,
                       (unsigned)count_in(call_value(call, at_target ? "toX" : "x")),
                       (unsigned)count_in(call_value(call, at_target ? "toY" : "y")), buttons);
}

static void add_clicks(struct call *call, struct inputs *inputs, unsigned button, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_pointer(call, inputs, false, button);
        add_pointer(call, inputs, false, 0);
    }
}

static void add_gesture(struct call *call, struct inputs *inputs, const char *action)
{
    /* Programs expect the pointer to arrive before a button goes down. */
    add_pointer(call, inputs, false, 0);
    if (text_equal(action, "drag")) {
        const unsigned button = button_named(call_arg(call, "button"));

        add_pointer(call, inputs, false, button);
        add_pointer(call, inputs, true, button);
        add_pointer(call, inputs, true, 0);
    } else if (text_equal(action, "scroll")) {
        add_clicks(call, inputs, wheel_named(call_arg(call, "direction")),
                   count_in(call_value(call, "clicks")));
    } else if (!text_equal(action, "move")) {
        add_clicks(call, inputs, button_named(action), text_equal(action, "double") ? 2 : 1);
    }
}

static const struct json *read_gesture(struct call *call, const char *action, struct chord *chord)
{
    const struct json *refused = NULL;

    if (text_equal(action, "drag") && !(call_value(call, "toX") && call_value(call, "toY")))
        return refusal(call->arena, CODE_BAD_ARGUMENTS,
                       "the drag has no end; give \"toX\" and \"toY\"");
    if (text_equal(action, "scroll") && !call_value(call, "direction"))
        return refusal(call->arena, CODE_BAD_ARGUMENTS,
                       "the scroll has no \"direction\"; give up, down, left or right");
    JSON_EACH (it, call_value(call, "modifiers")) {
        if ((refused = chord_read(call->arena, chord, json_text(it.value))))
            return refused;
    }
    /* Any other key would get past the screen fence this way. */
    if (!chord_only_modifies(chord))
        return refusal(call->arena, CODE_BAD_ARGUMENTS,
                       "\"modifiers\" holds a key that is not one; use shift, ctrl, alt or meta");
    return NULL;
}

const struct json *dvv_click(struct call *call)
{
    const char *action = call_arg(call, "action");
    struct limb limb;
    const struct json *refused = gate_limb(call, &limb);
    struct chord modifiers = { 0 };
    struct inputs inputs = { 0 };

    if (refused || (refused = read_gesture(call, action, &modifiers)) ||
        (refused = gate_connected(&limb)) || (refused = gate_lease(&limb)) ||
        (refused = gate_geometry(&limb)) || (refused = gate_bounds(&limb, "x", "y")) ||
        (text_equal(action, "drag") && (refused = gate_bounds(&limb, "toX", "toY"))))
        return refused;
    chord_press(call->arena, &modifiers, &inputs);
    add_gesture(call, &inputs, action);
    chord_release(call->arena, &modifiers, &inputs);
    return deliver_at_once(&limb, inputs, &modifiers);
}
