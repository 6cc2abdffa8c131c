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

/* The modifiers, and then `key` unless it is NULL. */
static const char *chord(struct arena *arena, const struct keyset *modifiers, const char *key)
{
    struct buffer text = { 0 };

    for (size_t i = 0; i < modifiers->count; i++)
        buffer_printf(&text, "%s%s", i ? " + " : "", key_name(arena, modifiers->keys[i]));
    if (key)
        buffer_printf(&text, "%s%s", text.size ? " + " : "", key);
    return buffer_finish(&text, arena);
}

/* Modifiers are "held" until a key or their release says more. */
static void tell_stroke(struct arena *arena, struct entries *input, const struct peer *peer,
                        struct stroke stroke)
{
    struct entry *held = last_of(input, peer, "held");

    if (stroke.kind == STROKE_TEXT) {
        type_character(arena, input, peer, stroke.character);
    } else if (stroke.kind == STROKE_CHORD || stroke.kind == STROKE_LOCK) {
        add(arena, input, peer, "held", "key",
            chord(arena, &stroke.modifiers, stroke_key_name(arena, &stroke)));
    } else if (stroke.kind == STROKE_HOLD) {
        add(arena, input, peer, "held", "held", chord(arena, &stroke.modifiers, NULL));
    } else if (stroke.kind == STROKE_TAP && held) {
        held->kind = "key";
    }
}

static void tell_pointer(struct arena *arena, struct entries *input, struct peer *peer,
                         const struct wire_event *event)
{
    struct hands *hands = &peer->hands;
    const size_t x = event->numbers[0];
    const size_t y = event->numbers[1];
    const unsigned buttons = event->numbers[2] & ((1U << TRAFFIC_BUTTONS) - 1);
    const unsigned changed = buttons ^ hands->buttons;

    if (!changed)
        add(arena, input, peer, "move", "move", arena_printf(arena, "to %zu, %zu", x, y));
    for (unsigned i = 0; i < TRAFFIC_BUTTONS; i++) {
        if (!(changed >> i & 1))
            continue;

        const char *text = arena_printf(arena, "%s at %zu, %zu", button_name(i), x, y);
        if (buttons >> i & 1) {
            add(arena, input, peer, "", "press", text);
            hands->x = x;
            hands->y = y;
        } else if (x == hands->x && y == hands->y && last_of(input, peer, "press") && !buttons) {
            add(arena, input, peer, "press", "click", text);
        } else {
            add(arena, input, peer, "", "release", text);
        }
    }
    hands->buttons = buttons;
}

void tell_input(struct arena *arena, struct entries *input, struct peer *peer,
                const struct wire_event *event)
{
    tell_stroke(arena, input, peer, typist_take(&peer->hands.typist, event));
    if (event->kind == WIRE_POINTER)
        tell_pointer(arena, input, peer, event);
    else if (event->kind == WIRE_CLIPBOARD)
        add(arena, input, peer, "", "clipboard", event->text);
}
