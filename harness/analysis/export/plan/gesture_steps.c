#include "analysis/export/plan/gesture_steps.h"

#include "input/input.h"
#include "input/key.h"

#define MOST_TEXT_BYTES 4096
#define MOST_NOTCHES 1000

static void add_call(struct gesture_steps *steps, struct trace_call call)
{
    script_add_list(steps->script, steps->before_input);
    script_add(steps->script, NULL, call.uri, call.payload);
}

static void flush_text(struct gesture_steps *steps, bool enter)
{
    if (steps->text.size > 0)
        add_call(steps,
                 steps->dialect->type(steps->script->arena, buffer_text(&steps->text), enter));
    steps->text.size = 0;
}

static void flush_pointer(struct gesture_steps *steps)
{
    if (steps->pending_count > 0)
        add_call(steps, steps->dialect->point(steps->script->arena, &steps->pending,
                                              steps->pending_count));
    steps->pending_count = 0;
}

/* `most` of them in a row make one step. */
static void add_pointer(struct gesture_steps *steps, struct gesture gesture, size_t most)
{
    flush_text(steps, false);
    if (!gesture.repeats || steps->pending_count >= most || steps->pending.button != gesture.button)
        flush_pointer(steps);
    if (steps->pending_count++ == 0)
        steps->pending = gesture;
    steps->moved = false;
}

/* The keysym by which a plan knows the key. */
static uint32_t usual_keysym(uint32_t keysym)
{
    if (key_character(keysym))
        return keysym_of_character(key_character(keysym));
    return keysym == KEYSYM_LEFT_TAB ? KEYSYM_TAB : keysym_off_keypad(keysym);
}

static void take_key(struct gesture_steps *steps, struct gesture key)
{
    const uint32_t c = key.kind == GESTURE_TEXT ? key.character : 0;

    /* Where the focus follows the pointer, keys go where it last stood. */
    if (steps->moved && steps->held.kind == GESTURE_NONE)
        add_pointer(steps, (struct gesture){ GESTURE_MOVE, .from = steps->at }, 1);
    flush_pointer(steps);
    if (c == '\n' && steps->text.size > 0) {
        flush_text(steps, true);
    } else if (c >= ' ') {
        /* A plan would read this text as a reference. */
        if (steps->text.size >= MOST_TEXT_BYTES ||
            (c == ':' && text_equal(buffer_text(&steps->text), "$ref")))
            flush_text(steps, false);
        utf8_add(&steps->text, c);
    } else if (!key.keysym) {
        steps->keys_lost++;
    } else {
        if (key.kind != GESTURE_TAP)
            key.modifiers.keys[key.modifiers.count++] = usual_keysym(key.keysym);
        flush_text(steps, false);
        add_call(steps, steps->dialect->press(steps->script->arena, key.modifiers));
    }
}

static void take_pointer(struct gesture_steps *steps, struct gesture gesture)
{
    const unsigned bit = 1U << gesture.button;
    struct gesture *held = &steps->held;

    if (steps->moved || !point_is_near(steps->at, gesture.at)) {
        steps->at = gesture.at;
        steps->moved = true;
    }
    if (gesture.kind == GESTURE_PRESS) {
        if (bit > WHEEL_RIGHT || (bit < WHEEL_UP && held->kind != GESTURE_NONE))
            steps->pointer_events_lost++;
        else if (bit >= WHEEL_UP)
            add_pointer(steps, gesture, MOST_NOTCHES);
        else
            *held = gesture;
    } else if (gesture.kind != GESTURE_MOVE && held->kind != GESTURE_NONE &&
               held->button == gesture.button) {
        const bool drags = gesture.kind == GESTURE_DRAG;

        /* Whether a drop copies or moves depends on the keys that are down at its end. */
        if (!drags || gesture.modifiers.count == 0)
            gesture.modifiers = held->modifiers;
        gesture.repeats = held->repeats;
        add_pointer(steps, gesture, bit == BUTTON_LEFT && !drags ? 2 : 1);
        held->kind = GESTURE_NONE;
    }
}

void gesture_steps_add(struct gesture_steps *steps, struct gesture gesture)
{
    arena_reset(steps->script->arena);
    if (gesture.kind == GESTURE_TEXT || gesture.kind == GESTURE_CHORD ||
        gesture.kind == GESTURE_TAP)
        take_key(steps, gesture);
    else if (gesture.kind >= GESTURE_MOVE && steps->dialect->point)
        take_pointer(steps, gesture);
    else if (gesture.kind >= GESTURE_MOVE)
        steps->pointer_events_lost++;
}

void gesture_steps_finish(struct gesture_steps *steps)
{
    flush_text(steps, false);
    flush_pointer(steps);
    buffer_release(&steps->text);
}
