#include "world/dvv/simulator/windows.h"

#include "input/key_names.h"
#include "world/dvv/keys.h"
#include "world/dvv/simulator/simulator.h"
#include "world/dvv/simulator/window_state.h"

struct feed {
    struct limb *limb;
    struct arena *arena;
    const struct json *shown; /* The host, as of the last update. */
    unsigned held;            /* Bits of the modifiers. */
    struct input pressed;     /* The pointer, when its button went down. */
    struct buffer typed;      /* Characters that the window has not had yet. */
};

static void show(struct feed *feed)
{
    const struct json *host = STATE(feed->limb->call, "hosts", feed->limb->host);

    if (host != feed->shown)
        simulated_update(feed->limb, feed->shown);
    feed->shown = host;
}

static const char *with_modifiers(const struct feed *feed, const char *name)
{
    return arena_printf(feed->arena, "%s%s%s%s%s", feed->held & MODIFIER_CONTROL ? "ctrl+" : "",
                        feed->held & MODIFIER_ALT ? "alt+" : "",
                        feed->held & MODIFIER_SHIFT ? "shift+" : "",
                        feed->held & MODIFIER_SUPER ? "meta+" : "", name);
}

/* What is left of a field's value once the selection is typed over. */
static const char *unselected(const struct limb *limb, struct control field)
{
    return json_is_true(json_get(WINDOW(limb, window_front(limb)), "selected"))
               ? ""
               : json_get_text(field.entry, "value");
}

static void flush(struct feed *feed)
{
    struct limb *limb = feed->limb;

    if (feed->typed.size == 0)
        return;

    const struct control focused = window_focused(limb);
    const char *text = buffer_finish(&feed->typed, feed->arena);
    window_log(limb, focused.is_field ? "type" : "lost", window_front(limb), focused.name, text);
    if (focused.is_field)
        window_set_value(limb, focused.name,
                         arena_printf(feed->arena, "%s%s", unselected(limb, focused), text));
    show(feed);
}

static void move_focus(struct limb *limb, struct controls controls, const char *from, bool back)
{
    size_t at = back ? 0 : controls.count - 1;

    for (size_t i = 0; i < controls.count; i++) {
        if (text_equal(controls.items[i].name, from))
            at = i;
    }
    if (controls.count > 0)
        window_focus(limb,
                     controls.items[(at + (back ? controls.count - 1 : 1)) % controls.count].name);
}

static void press_first_submitter(struct limb *limb, struct controls controls)
{
    for (size_t i = 0; i < controls.count; i++) {
        if (json_is_true(json_get(controls.items[i].entry, "submits"))) {
            window_press(limb, controls.items[i].name);
            return;
        }
    }
}

static void edit_field(struct feed *feed, struct control field, uint32_t keysym)
{
    struct limb *limb = feed->limb;
    const char *value = unselected(limb, field);
    const char *end = value + strlen(value);

    if (keysym == 'a' && feed->held == MODIFIER_CONTROL) {
        window_select(limb, true);
    } else if (keysym == KEYSYM_BACKSPACE || keysym == KEYSYM_DELETE) {
        if (keysym == KEYSYM_BACKSPACE)
            utf8_previous(value, &end);
        window_set_value(limb, field.name,
                         arena_strndup(feed->arena, value, (size_t)(end - value)));
    }
}

static void press_key(struct feed *feed, uint32_t keysym)
{
    struct limb *limb = feed->limb;
    const char *front = window_front(limb);
    const struct control focused = window_focused(limb);
    const struct controls controls = controls_of(feed->arena, WINDOW(limb, front));
    const bool plain = !(feed->held & ~(unsigned)MODIFIER_SHIFT);
    const bool enter = plain && (keysym == KEYSYM_RETURN || keysym == KEYSYM_KEYPAD_ENTER);

    window_log(limb, "key", front, focused.name,
               with_modifiers(feed, key_browser_name(feed->arena, keysym)));
    if (text_equal(front, POPUP) && (enter || keysym == KEYSYM_ESCAPE))
        window_dismiss_popup(limb);
    else if (plain && keysym == KEYSYM_TAB)
        move_focus(limb, controls, focused.name, feed->held & MODIFIER_SHIFT);
    else if (focused.entry && !focused.is_field && (enter || (plain && keysym == ' ')))
        window_press(limb, focused.name);
    else if (enter)
        press_first_submitter(limb, controls);
    else if (focused.is_field)
        edit_field(feed, focused, keysym);
}

/* The character that a key types, or 0. */
static uint32_t typed_by(const struct feed *feed, uint32_t keysym)
{
    if (feed->held & ~(unsigned)MODIFIER_SHIFT)
        return 0;
    if (keysym == ' ') {
        const struct control focused = window_focused(feed->limb);

        return focused.entry && !focused.is_field ? 0 : ' ';
    }
    if (keysym >= KEYSYM_KEYPAD + '*' && keysym <= KEYSYM_KEYPAD + '=')
        return keysym - KEYSYM_KEYPAD;
    return keysym_character(keysym);
}

static void take_key(struct feed *feed, struct input input)
{
    const unsigned bit = keysym_modifier(input.keysym);

    if (bit) {
        feed->held = input.down ? feed->held | bit : feed->held & ~bit;
    } else if (input.down && typed_by(feed, input.keysym)) {
        utf8_add(&feed->typed, typed_by(feed, input.keysym));
    } else if (input.down) {
        flush(feed);
        press_key(feed, input.keysym);
        show(feed);
    }
}

struct target {
    const char *window;
    struct control control;
};

/* A pop-up takes every click, even beside it. */
static struct target target_at(const struct limb *limb, struct input at)
{
    const struct json *host = STATE(limb->call, "hosts", limb->host);
    struct target target = { "", { .name = "" } };

    if (text_equal(window_front(limb), POPUP))
        return (struct target){
            POPUP, { .name = box_holds(popup_button_box(host), at.x, at.y) ? "ok" : "" }
        };
    JSON_EACH (it, json_get(host, "stack")) {
        if (box_holds(window_box(WINDOW(limb, json_text(it.value))), at.x, at.y))
            target.window = json_text(it.value);
    }

    const struct controls controls = controls_of(limb->call->arena, WINDOW(limb, target.window));
    for (size_t i = 0; i < controls.count; i++) {
        if (box_holds(controls.items[i].box, at.x, at.y))
            target.control = controls.items[i];
    }
    return target;
}

/* As in most toolkits, a button acts when the pointer comes up on it, having gone down on it. */
static void release_button(struct feed *feed, struct input at)
{
    struct limb *limb = feed->limb;
    const struct input from = feed->pressed;
    const struct target target = target_at(limb, from);
    const struct target end = target_at(limb, at);
    const char *motion = from.x == at.x && from.y == at.y ? "click" : "drag";
    const bool pressed = from.buttons == BUTTON_LEFT && *target.control.name &&
                         text_equal(target.window, end.window) &&
                         text_equal(target.control.name, end.control.name);

    window_log(limb, from.buttons >= WHEEL_UP ? "scroll" : motion, target.window,
               target.control.name, with_modifiers(feed, dvv_buttons[__builtin_ctz(from.buttons)]));
    if (from.buttons < WHEEL_UP && WINDOW(limb, target.window))
        window_raise(limb, target.window);
    if (from.buttons == BUTTON_LEFT && target.control.is_field)
        window_focus(limb, target.control.name);
    else if (pressed && text_equal(target.window, POPUP))
        window_dismiss_popup(limb);
    else if (pressed)
        window_press(limb, target.control.name);
}

static void take_pointer(struct feed *feed, struct input input)
{
    HOST_SET(feed->limb,
             JSON_OBJECT(feed->arena, { "x", json_size(feed->arena, input.x) },
                         { "y", json_size(feed->arena, input.y) }),
             "screen", "pointer");
    show(feed);
    if (input.buttons && !feed->pressed.buttons) {
        feed->pressed = input;
    } else if (!input.buttons && feed->pressed.buttons) {
        release_button(feed, input);
        feed->pressed = input;
        show(feed);
    }
}

void windows_take(struct limb *limb, struct inputs inputs)
{
    struct feed feed = { limb, limb->call->arena, .shown = STATE(limb->call, "hosts", limb->host) };

    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].keysym)
            take_key(&feed, inputs.items[i]);
        else
            take_pointer(&feed, inputs.items[i]);
    }
    flush(&feed);
}
