#include "input/key.h"

#include <xkbcommon/xkbcommon.h>

#include "base/json/write.h"
#include "input/key_names.h"

#define REDACTED_KEYSYMS 0x1fff0000U /* Among those that X11 leaves to vendors. */

uint32_t key_legacy_keysym(uint32_t c)
{
    /* The letters of Latin-2 to -4, Arabic, Cyrillic, Greek, Hebrew, Thai and Latin-9, and the
     * euro. Other old keysyms are for signs that layouts seldom have. */
    static const uint32_t sets[][2] = { { 0x1a1, 0x3fe }, { 0x5c1, 0x7f9 },   { 0xce0, 0xdda },
                                        { 0xddf, 0xded }, { 0x13bc, 0x13be }, { 0x20ac, 0x20ac } };
    const uint32_t keysym = c > 0xff ? xkb_utf32_to_keysym(c) : 0;

    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (keysym >= sets[i][0] && keysym <= sets[i][1])
            return keysym;
    }
    return 0;
}

uint32_t key_character(uint32_t keysym)
{
    if (keysym == KEYSYM_RETURN || keysym == KEYSYM_KEYPAD_ENTER || keysym == KEYSYM_LINEFEED)
        return '\n';
    if (keysym == KEYSYM_TAB)
        return '\t';
    if (keysym <= 0xff || keysym >= KEYSYM_UNICODE)
        return keysym_character(keysym);

    const uint32_t c = xkb_keysym_to_utf32(keysym);
    return char_is_control(c) ? 0 : c;
}

/* One number for all the keysyms of a key. A trace of keysyms has no layout, so it is the US one.
 */
static uint32_t unshifted(uint32_t keysym)
{
    const uint32_t c = keysym_is_function(keysym) ? 0 : key_character(keysym);

    if (c)
        return KEYSYM_UNICODE + char_fold_fixed(keysym_unshifted(c));
    if (keysym == KEYSYM_META || keysym == KEYSYM_META + 1)
        return keysym - KEYSYM_META + KEYSYM_ALT;
    return keysym == KEYSYM_LEFT_TAB ? KEYSYM_TAB : keysym;
}

bool key_is_same(uint32_t a, uint32_t b)
{
    return a == b || unshifted(a) == unshifted(b);
}

uint32_t key_redacted(uint32_t keysym, size_t place)
{
    const bool modifies =
        keysym == KEYSYM_ALT_GR || (keysym >= KEYSYM_SHIFT && keysym <= KEYSYM_HYPER + 1);

    return modifies ? keysym : REDACTED_KEYSYMS + (uint16_t)place;
}

const char *key_name(struct arena *arena, uint32_t keysym)
{
    const uint32_t c = key_character(keysym);
    struct buffer text = { 0 };

    if (keysym == KEYSYM_ALT_GR)
        return "AltGr";
    if (keysym - REDACTED_KEYSYMS <= UINT16_MAX)
        return "[redacted]";
    if (c <= ' ')
        return key_x11_name(arena, keysym);
    utf8_add(&text, c);
    return text_quote(arena, buffer_finish(&text, arena));
}
