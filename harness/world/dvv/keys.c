#include "world/dvv/keys.h"

#include <strings.h>

#include "base/c_locale.h"
#include "input/key_names.h"
#include "world/dvv/gate.h"

#define MOST_CHORD_KEYS 16

const char *const dvv_buttons[] = { "left", "middle", "right", "up", "down", "left", "right" };

static uint32_t named_key(struct arena *arena, struct json_builder *resolved, const char *name)
{
    uint32_t keysym = key_named(arena, name);

    /* As in a browser, Meta is the Windows key. X11 has Hyper there too. */
    if (keysym - KEYSYM_META < 2 || keysym - KEYSYM_HYPER < 2)
        keysym = keysym % 2 == KEYSYM_SUPER % 2 ? KEYSYM_SUPER : KEYSYM_SUPER + 1;
    if (keysym == KEYSYM_NONE)
        return keysym;

    const char *own = key_browser_name(arena, keysym);
    const size_t word = strcspn(own, "0123456789");
    /* F01 is no alias, but F1 itself. */
    const bool numbered = own[word] && word && strncasecmp_l(own, name, word, c_locale) == 0;

    if (!numbered && !text_equal_any_case(own, name))
        json_build(arena, resolved, NULL,
                   JSON_OBJECT(arena, { "alias", json_string(arena, text_fold_fixed(arena, name)) },
                               { "key", json_string(arena, own) }));
    return keysym;
}

/* A letter names its key, in either case. A server gives the symbol that it is sent, and would lift
 * Shift to make a small letter. */
static uint32_t character_key(const struct chord *chord, uint32_t written)
{
    const uint32_t c = char_fold_fixed(written);

    for (size_t i = 0; c >= 'a' && c <= 'z' && i < chord->count; i++) {
        if (keysym_modifier(chord->keys[i]) == MODIFIER_SHIFT)
            return c - 'a' + 'A';
    }
    return keysym_of_character(c);
}

const struct json *chord_read(struct arena *arena, struct chord *chord,
                              struct json_builder *resolved, const char *names)
{
    const struct texts parts = chord_names(arena, names);

    if (chord->count + parts.count > MOST_CHORD_KEYS)
        return refusal(arena, CODE_BAD_ARGUMENTS,
                       "a chord has at most %d keys; send text with dvv_type", MOST_CHORD_KEYS);
    for (size_t i = 0; i < parts.count; i++) {
        const char *name = text_trim(arena, parts.items[i]);
        const uint32_t keysym = utf8_count_characters(name) == 1
                                    ? character_key(chord, utf8_peek(name))
                                    : named_key(arena, resolved, name);

        if (keysym == KEYSYM_NONE)
            return refusal(arena, CODE_UNKNOWN_KEY,
                           "there is no key %s; write one chord, such as Enter, ArrowLeft, F5 or "
                           "ctrl+a",
                           text_quote(arena, name));
        *ARENA_PUSH(arena, chord->keys, chord->count) = keysym;
    }
    return NULL;
}
