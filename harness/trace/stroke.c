#include "trace/stroke.h"

#include "input/key.h"

unsigned keyset_modifiers(const struct keyset *keys)
{
    unsigned bits = 0;

    for (size_t i = 0; i < keys->count; i++)
        bits |= keysym_modifier(keys->keys[i]);
    return bits;
}

/* Their count, if the key is not among them. */
static size_t place_of(const struct keyset *keys, uint32_t keysym)
{
    size_t at = 0;

    while (at < keys->count && !key_is_same(keys->keys[at], keysym))
        at++;
    return at;
}

static struct stroke take_modifier(struct typist *typist, uint32_t keysym, bool down)
{
    struct keyset *held = &typist->modifiers;
    const size_t at = place_of(held, keysym);
    struct stroke stroke = { .keysym = keysym };

    if (down == (at < held->count))
        return stroke;
    if (down)
        held->keys[held->count++] = keysym;
    stroke.modifiers = *held;
    if (keyset_modifiers(held) != MODIFIER_SHIFT && (down || typist->tapping))
        stroke.kind = down ? STROKE_HOLD : STROKE_TAP;
    if (!down)
        memmove(&held->keys[at], &held->keys[at + 1], (--held->count - at) * sizeof *held->keys);
    typist->tapping = down;
    return stroke;
}

/* Windows sends AltGr as Control with the right Alt, and a Mac as the right Alt. An ASCII letter
 * under those shows that they chose no character, and so were meant as a shortcut. */
static bool is_third_level(const struct typist *typist, uint32_t c)
{
    return (typist->alt_gr ||
            place_of(&typist->modifiers, KEYSYM_ALT + 1) < typist->modifiers.count) &&
           c > ' ' && !(c < 0x80 && char_is_word(c));
}

static struct stroke press(struct typist *typist, uint32_t keysym, uint32_t scancode)
{
    const uint32_t c = key_character(keysym);
    const unsigned held = keyset_modifiers(&typist->modifiers);
    const bool types = c && (held <= MODIFIER_SHIFT || is_third_level(typist, c));

    typist->tapping = false;
    return (struct stroke){ types && (c >= ' ' || !held) ? STROKE_TEXT : STROKE_CHORD, keysym,
                            scancode, types ? c : 0, typist->modifiers };
}

struct stroke typist_take(struct typist *typist, const struct wire_event *event)
{
    const uint32_t keysym = (uint32_t)event->numbers[0];
    const struct stroke none = { .kind = STROKE_NONE };

    if (event->kind == WIRE_KEYS_RELEASED)
        *typist = (struct typist){ 0 };
    if (event->kind == WIRE_POINTER && event->numbers[2] != 0)
        typist->tapping = false;
    if (event->kind != WIRE_KEY)
        return none;
    if (keysym_modifier(keysym))
        return take_modifier(typist, keysym, event->down);
    if (keysym == KEYSYM_ALT_GR || keysym == KEYSYM_MODE_SWITCH) {
        typist->alt_gr = event->down;
        typist->tapping = false;
        return none;
    }
    if (!event->down)
        return none;
    if (keysym == KEYSYM_NUM_LOCK || keysym == KEYSYM_CAPS_LOCK || keysym == KEYSYM_SHIFT_LOCK)
        return (struct stroke){ STROKE_LOCK, keysym, .modifiers = typist->modifiers };
    return press(typist, keysym, (uint32_t)event->numbers[1]);
}

const char *stroke_key_name(struct arena *arena, const struct stroke *stroke)
{
    return stroke->keysym ? key_name(arena, stroke->keysym)
                          : arena_printf(arena, "scancode 0x%x", stroke->scancode);
}
