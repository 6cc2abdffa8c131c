#include "input/keyboard.h"

#include "base/json/write.h"
#include "base/limits.h"
#include "input/keysym.h"
#include "input/xdotool.h"

static bool check_length(const char *text, struct error *err)
{
    return utf8_count_characters(text) <= LIMIT_TYPED_CHARACTERS ||
           bad_input(err, "one call takes at most %zu characters; send them in parts",
                     LIMIT_TYPED_CHARACTERS);
}

bool inputs_add_text(struct arena *arena, struct inputs *inputs, const char *text,
                     struct error *err)
{
    if (!check_length(text, err))
        return false;
    while (*text) {
        const uint32_t c = utf8_next(&text);
        const uint32_t keysym = keysym_of_character(c);

        if (keysym == KEYSYM_NONE)
            return bad_input(err, "U+%04X cannot be typed; press a key such as ctrl+c instead", c);
        /* CRLF is one line break. */
        if (c == '\r' && *text == '\n')
            continue;
        inputs_add_key(arena, inputs, keysym, true);
        inputs_add_key(arena, inputs, keysym, false);
    }
    return true;
}

static bool is_lock_or_operator(uint32_t keysym)
{
    return keysym == KEYSYM_PAUSE || keysym == KEYSYM_SCROLL_LOCK || keysym == KEYSYM_NUM_LOCK ||
           keysym == KEYSYM_CAPS_LOCK ||
           (keysym >= KEYSYM_KEYPAD + '*' && keysym <= KEYSYM_KEYPAD + '/');
}

static bool add_chord(struct arena *arena, struct inputs *inputs, const char *chord, bool all_names,
                      struct error *err)
{
    const struct texts names = text_split(arena, chord, '+');
    const size_t first = inputs->count;

    for (size_t i = 0; i < names.count; i++) {
        const uint32_t keysym = xdotool_keysym(names.items[i]);

        if (keysym == KEYSYM_NONE || (!all_names && is_lock_or_operator(keysym)))
            return bad_input(err,
                             "there is no key %s; write keys as xdotool does, such as Return, "
                             "ctrl+l or ctrl+plus",
                             text_quote(arena, names.items[i]));
        inputs_add_key(arena, inputs, keysym, true);
    }
    /* Modifiers come up last, so that they hold for the whole of the key that they modify. */
    for (size_t i = inputs->count; i > first; i--)
        inputs_add_key(arena, inputs, inputs->items[i - 1].keysym, false);
    return true;
}

bool inputs_add_chords(struct arena *arena, struct inputs *inputs, const char *keys, bool all_names,
                       struct error *err)
{
    if (text_is_blank(keys))
        return bad_input(err, "no key is named; give one such as Return or ctrl+l");
    if (!check_length(keys, err))
        return false;

    const struct texts chords = text_split(arena, keys, ' ');
    for (size_t i = 0; i < chords.count; i++) {
        if (*chords.items[i] && !add_chord(arena, inputs, chords.items[i], all_names, err))
            return false;
    }
    return true;
}
