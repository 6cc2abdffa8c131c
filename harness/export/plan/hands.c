#include "export/plan/hands.h"

#include "desktop/input.h"
#include "trace/key.h"

#define MOST_TEXT_BYTES 4096
#define MOST_TURNS 1000
#define CLICK_PIXELS 3
#define DOUBLE_CLICK_MICROSECONDS 400000

static void flush_text(struct hands *hands, bool enter)
{
    if (hands->text.size > 0)
        hands->dialect->type(hands->script, buffer_text(&hands->text), enter);
    hands->text.size = 0;
}

static void flush_gesture(struct hands *hands)
{
    if (hands->pending.count > 0)
        hands->dialect->point(hands->script, &hands->pending);
    hands->pending.count = 0;
}

/* Where the focus follows the pointer, keys go where it last stood. */
static void settle_pointer(struct hands *hands)
{
    flush_gesture(hands);
    if (!hands->moved || hands->held.button)
        return;
    hands->moved = false;
    flush_text(hands, false);
    hands->dialect->point(hands->script, &(struct gesture){ .from = hands->at });
}

static void press(struct hands *hands, struct keyset chord)
{
    flush_text(hands, false);
    hands->keys_lost += !hands->dialect->press(hands->script, chord);
}

static bool is_shift(uint32_t keysym)
{
    return keysym == KEYSYM_SHIFT || keysym == KEYSYM_SHIFT + 1;
}

/* These show in the keysyms of the keys that follow them. */
static bool only_chooses_symbols(uint32_t keysym)
{
    return keysym == KEYSYM_ALT_GR || keysym == KEYSYM_MODE_SWITCH || keysym == KEYSYM_NUM_LOCK ||
           keysym == KEYSYM_CAPS_LOCK || keysym == KEYSYM_SHIFT_LOCK;
}

static bool only_shifted(const struct keyset *modifiers)
{
    for (size_t i = 0; i < modifiers->count; i++) {
        if (!is_shift(modifiers->keys[i]))
            return false;
    }
    return true;
}

static void take_modifier(struct hands *hands, uint32_t keysym, bool down)
{
    struct keyset *held = &hands->modifiers;
    size_t at = 0;

    while (at < held->count && !key_is_same(held->keys[at], keysym))
        at++;
    if (down && at == held->count) {
        held->keys[held->count++] = keysym;
        hands->tapping = true;
    } else if (!down && at < held->count) {
        if (hands->tapping && !only_shifted(held)) {
            settle_pointer(hands);
            press(hands, *held);
        }
        hands->tapping = false;
        memmove(&held->keys[at], &held->keys[at + 1], (--held->count - at) * sizeof *held->keys);
    }
}

/* The keysym by which a plan knows the key. */
static uint32_t usual_keysym(uint32_t keysym)
{
    if (key_character(keysym))
        return keysym_of_character(key_character(keysym));
    return keysym == KEYSYM_LEFT_TAB ? KEYSYM_TAB : keysym_off_keypad(keysym);
}

static void take_key(struct hands *hands, uint32_t keysym)
{
    const uint32_t c = key_character(keysym);
    struct keyset chord = hands->modifiers;

    hands->tapping = false;
    settle_pointer(hands);
    if (c == '\n' && chord.count == 0 && hands->text.size > 0) {
        flush_text(hands, true);
    } else if (c >= ' ' && only_shifted(&chord)) {
        /* A plan would read this text as a reference. */
        if (hands->text.size >= MOST_TEXT_BYTES ||
            (c == ':' && text_equal(buffer_text(&hands->text), "$ref")))
            flush_text(hands, false);
        utf8_add(&hands->text, c);
    } else {
        chord.keys[chord.count++] = usual_keysym(keysym);
        press(hands, chord);
    }
}

static bool is_near(struct point a, struct point b)
{
    return a.x + CLICK_PIXELS >= b.x && b.x + CLICK_PIXELS >= a.x && a.y + CLICK_PIXELS >= b.y &&
           b.y + CLICK_PIXELS >= a.y;
}

static bool repeats(const struct hands *hands, const struct gesture *next, uint64_t time)
{
    const struct gesture *last = &hands->pending;

    if (last->count == 0 || last->drags || next->drags || last->button != next->button ||
        last->modifiers.count != next->modifiers.count || !is_near(last->from, next->from))
        return false;
    if (next->button >= WHEEL_UP)
        return last->count < MOST_TURNS;
    return next->button == BUTTON_LEFT && last->count == 1 &&
           time - hands->pending_time <= DOUBLE_CLICK_MICROSECONDS;
}

static void add_gesture(struct hands *hands, struct gesture gesture, uint64_t time)
{
    flush_text(hands, false);
    if (repeats(hands, &gesture, time)) {
        hands->pending.count++;
    } else {
        flush_gesture(hands);
        hands->pending = gesture;
    }
    hands->pending_time = time;
    hands->moved = false;
}

static void take_pointer(struct hands *hands, struct point at, unsigned buttons, uint64_t time)
{
    const unsigned pressed = buttons & ~hands->buttons;

    hands->moved |= !is_near(hands->at, at);
    hands->at = hands->moved ? at : hands->at;
    hands->buttons = buttons;
    if (hands->held.button && !(buttons & hands->held.button)) {
        hands->held.to = at;
        hands->held.drags = !is_near(hands->held.from, at);
        add_gesture(hands, hands->held, time);
        hands->held.button = 0;
    }
    for (unsigned button = 1; button <= pressed && button < 1U << TRAFFIC_BUTTONS; button <<= 1) {
        const struct gesture gesture = { button, at, at, 1, false, hands->modifiers };

        if (!(pressed & button))
            continue;
        if (button > WHEEL_RIGHT || (button < WHEEL_UP && hands->held.button))
            hands->pointer_events_lost++;
        else if (button >= WHEEL_UP)
            add_gesture(hands, gesture, time);
        else
            hands->held = gesture;
    }
}

void hands_take(struct hands *hands, const struct wire_event *event, uint64_t time)
{
    const uint32_t keysym = (uint32_t)event->numbers[0];

    arena_reset(hands->script->arena);
    hands->clipboards_lost += event->kind == WIRE_CLIPBOARD;
    if (event->kind == WIRE_KEYS_RELEASED)
        hands->modifiers.count = 0;
    if (event->kind == WIRE_POINTER) {
        hands->tapping &= event->numbers[2] == 0;
        if (hands->dialect->point)
            take_pointer(hands, (struct point){ event->numbers[0], event->numbers[1] },
                         (unsigned)event->numbers[2], time);
        else
            hands->pointer_events_lost++;
    }
    if (event->kind != WIRE_KEY || only_chooses_symbols(keysym))
        return;
    if (keysym >= KEYSYM_SHIFT && keysym <= KEYSYM_SUPER + 1)
        take_modifier(hands, keysym, event->down);
    else if (event->down)
        take_key(hands, keysym);
}

void hands_finish(struct hands *hands)
{
    flush_text(hands, false);
    flush_gesture(hands);
    buffer_release(&hands->text);
}
