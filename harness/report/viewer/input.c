#include "report/viewer/input.h"

#include "input/key.h"
#include "trace/traffic.h"

/* The last entry, if it is of this kind and connection. */
static struct entry *last_of(struct entries *input, const struct peer *peer, const char *kind)
{
    struct entry *last = input->count && !input->left_out ? &input->items[input->count - 1] : NULL;

    return last && last->conn == peer->conn && text_equal(last->kind, kind) ? last : NULL;
}

/* It takes the place of the last entry, if that is of the kind `replaced`. */
static struct entry *add(struct arena *arena, struct entries *input, const struct peer *peer,
                         const char *replaced, const char *kind, const char *text)
{
    const struct entry entry = { kind, text, peer->conn, peer->time, NULL, 0 };
    struct entry *last = last_of(input, peer, replaced);

    if (!last)
        return entries_add(arena, input, entry);
    *last = entry;
    return last;
}

static void type_character(struct arena *arena, struct entries *input, const struct peer *peer,
                           uint32_t character)
{
    struct entry *typing = last_of(input, peer, "typed");

    if (!typing || typing->typed_count == MOST_CHARACTERS)
        typing = add(arena, input, peer, "held", "typed", NULL);
    if (typing)
        *ARENA_PUSH(arena, typing->typed, typing->typed_count) = character;
}

static void tell_button(struct arena *arena, struct entries *input, const struct peer *peer,
                        const struct gesture *gesture)
{
    const char *text = arena_printf(arena, "%s at %zu, %zu", button_name(gesture->button),
                                    gesture->at.x, gesture->at.y);

    if (gesture->kind == GESTURE_CLICK && last_of(input, peer, "press") && !peer->input.buttons)
        add(arena, input, peer, "press", "click", text);
    else
        add(arena, input, peer, "", gesture->kind == GESTURE_PRESS ? "press" : "release", text);
}

/* Modifiers are "held" until a key or their release says more. */
static void tell_gesture(struct arena *arena, struct entries *input, const struct peer *peer,
                         const struct gesture *gesture)
{
    struct entry *held = last_of(input, peer, "held");
    const char *keys =
        gesture->modifiers.count ? keyset_spell(arena, &gesture->modifiers, " + ", key_name) : "";

    if (gesture->kind == GESTURE_TEXT)
        type_character(arena, input, peer, gesture->character);
    else if (gesture->kind == GESTURE_CHORD || gesture->kind == GESTURE_LOCK)
        add(arena, input, peer, "held", "key",
            arena_printf(arena, "%s%s%s", keys, *keys ? " + " : "",
                         gesture_key_name(arena, gesture)));
    else if (gesture->kind == GESTURE_HOLD)
        add(arena, input, peer, "held", "held", keys);
    else if (gesture->kind == GESTURE_TAP && held)
        held->kind = "key";
    else if (gesture->kind == GESTURE_MOVE)
        add(arena, input, peer, "move", "move",
            arena_printf(arena, "to %zu, %zu", gesture->at.x, gesture->at.y));
    else if (gesture->kind >= GESTURE_PRESS)
        tell_button(arena, input, peer, gesture);
}

void tell_input(struct arena *arena, struct entries *input, struct peer *peer,
                const struct wire_event *event)
{
    struct gesture gestures[POINTER_BUTTONS];
    const size_t count = event_gestures(&peer->input, event, peer->time, gestures);

    for (size_t i = 0; i < count; i++)
        tell_gesture(arena, input, peer, &gestures[i]);
    if (event->kind == WIRE_CLIPBOARD)
        add(arena, input, peer, "", "clipboard", event->text);
}
