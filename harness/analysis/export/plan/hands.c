#include "analysis/export/plan/hands.h"

#include "input/input.h"
#include "input/key.h"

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

/* The keysym by which a plan knows the key. */
static uint32_t usual_keysym(uint32_t keysym)
{
    if (key_character(keysym))
        return keysym_of_character(key_character(keysym));
    return keysym == KEYSYM_LEFT_TAB ? KEYSYM_TAB : keysym_off_keypad(keysym);
}

static void take_stroke(struct hands *hands, struct stroke stroke)
{
    const uint32_t c = stroke.kind == STROKE_TEXT ? stroke.character : 0;

    if (stroke.kind != STROKE_TEXT && stroke.kind != STROKE_CHORD && stroke.kind != STROKE_TAP)
        return;
    settle_pointer(hands);
    if (c == '\n' && hands->text.size > 0) {
        flush_text(hands, true);
    } else if (c >= ' ') {
        /* A plan would read this text as a reference. */
        if (hands->text.size >= MOST_TEXT_BYTES ||
            (c == ':' && text_equal(buffer_text(&hands->text), "$ref")))
            flush_text(hands, false);
        utf8_add(&hands->text, c);
    } else {
        if (stroke.kind != STROKE_TAP)
            stroke.modifiers.keys[stroke.modifiers.count++] = usual_keysym(stroke.keysym);
        press(hands, stroke.modifiers);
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
        const struct gesture gesture = { button, at, at, 1, false, hands->typist.modifiers };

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
    arena_reset(hands->script->arena);
    take_stroke(hands, typist_take(&hands->typist, event));
    hands->clipboards_lost += event->kind == WIRE_CLIPBOARD;
    if (event->kind == WIRE_POINTER && hands->dialect->point)
        take_pointer(hands, (struct point){ event->numbers[0], event->numbers[1] },
                     (unsigned)event->numbers[2], time);
    else if (event->kind == WIRE_POINTER)
        hands->pointer_events_lost++;
}

void hands_finish(struct hands *hands)
{
    flush_text(hands, false);
    flush_gesture(hands);
    buffer_release(&hands->text);
}
