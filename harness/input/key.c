#include "input/key.h"

#include <uchar.h>

#include "base/json/write.h"

#define REDACTED_KEYSYMS 0x1fff0000U /* Among those that X11 leaves to vendors. */

/* The keysyms that are older than Unicode: Latin-2, -3 and -4, Cyrillic, Greek, Latin-9 and the
 * euro. A space is a keysym with no character. */
static const struct {
    uint32_t first, last;
    const char16_t *characters;
} legacy_sets[] = {
    { 0x1a1, 0x1ff,
      u"Ą˘Ł ĽŚ  ŠŞŤŹ ŽŻ ą˛ł ľśˇ šşťź˝žżŔ  Ă ĹĆ Č Ę Ě  ĎĐ"
      u"ŃŇ  Ő  ŘŮ Ű  Ţ ŕ  ă ĺć č ę ě  ďđńň  ő  řů ű  ţ˙" },
    { 0x2a1, 0x2fe,
      u"Ħ    Ĥ  İ ĞĴ    ħ    ĥ  ı ğĵ        ĊĈ          "
      u"    Ġ  Ĝ    ŬŜ      ċĉ              ġ  ĝ    ŭŝ" },
    { 0x3a2, 0x3fe,
      u"ĸŖ ĨĻ   ĒĢŦ      ŗ ĩļ   ēģŧŊ ŋĀ      Į    Ė  Ī Ņ"
      u"ŌĶ     Ų   ŨŪ ā      į    ė  ī ņōķ     ų   ũū" },
    { 0x6a1, 0x6ff,
      u"ђѓёєѕіїјљњћќґўџ№ЂЃЁЄЅІЇЈЉЊЋЌҐЎЏюабцдефгхийклмноп"
      u"ярстужвьызшэщчъЮАБЦДЕФГХИЙКЛМНОПЯРСТУЖВЬЫЗШЭЩЧЪ" },
    { 0x7a1, 0x7f9,
      u"ΆΈΉΊΪ ΌΎΫ Ώ  ΅― άέήίϊΐόύϋΰώ     ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠ"
      u"ΡΣ ΤΥΦΧΨΩ       αβγδεζηθικλμνξοπρσςτυφχψω" },
    { 0x13bc, 0x13be, u"ŒœŸ" },
    { 0x20ac, 0x20ac, u"€" },
};

/* Arabic, Hebrew and Thai are in Unicode's order. */
static const struct {
    uint32_t first, last, character;
} legacy_runs[] = {
    { 0x5c1, 0x5da, 0x621 }, { 0x5e0, 0x5f2, 0x640 }, { 0xce0, 0xcfa, 0x5d0 },
    { 0xda1, 0xdda, 0xe01 }, { 0xddf, 0xded, 0xe3f },
};

static uint32_t legacy_character(uint32_t keysym)
{
    for (size_t i = 0; i < COUNT_OF(legacy_sets); i++) {
        if (keysym >= legacy_sets[i].first && keysym <= legacy_sets[i].last) {
            const uint32_t c = legacy_sets[i].characters[keysym - legacy_sets[i].first];

            return c == ' ' ? 0 : c;
        }
    }
    for (size_t i = 0; i < COUNT_OF(legacy_runs); i++) {
        if (keysym >= legacy_runs[i].first && keysym <= legacy_runs[i].last)
            return legacy_runs[i].character + keysym - legacy_runs[i].first;
    }
    return 0;
}

uint32_t key_legacy_keysym(uint32_t c)
{
    for (size_t i = 0; c > 0xff && i < COUNT_OF(legacy_sets); i++) {
        for (uint32_t keysym = legacy_sets[i].first; keysym <= legacy_sets[i].last; keysym++) {
            if (legacy_sets[i].characters[keysym - legacy_sets[i].first] == c)
                return keysym;
        }
    }
    for (size_t i = 0; i < COUNT_OF(legacy_runs); i++) {
        if (c - legacy_runs[i].character <= legacy_runs[i].last - legacy_runs[i].first)
            return legacy_runs[i].first + c - legacy_runs[i].character;
    }
    return 0;
}

static bool is_keypad_character(uint32_t keysym)
{
    return (keysym >= KEYSYM_KEYPAD + '*' && keysym <= KEYSYM_KEYPAD + '9') ||
           keysym == KEYSYM_KEYPAD + '=' || keysym == KEYSYM_KEYPAD;
}

uint32_t key_character(uint32_t keysym)
{
    if (keysym == KEYSYM_RETURN || keysym == KEYSYM_KEYPAD_ENTER || keysym == KEYSYM_LINEFEED)
        return '\n';
    if (keysym == KEYSYM_TAB)
        return '\t';
    if (is_keypad_character(keysym))
        return keysym == KEYSYM_KEYPAD ? ' ' : keysym - KEYSYM_KEYPAD;
    if (keysym > 0xff && keysym < KEYSYM_UNICODE)
        return legacy_character(keysym);
    return keysym_character(keysym);
}

/* One number for all the keysyms of a key. A trace of keysyms has no layout, so it is the US one.
 */
static uint32_t unshifted(uint32_t keysym)
{
    const uint32_t c = keysym >> 8 == 0xff ? 0 : key_character(keysym);

    if (c)
        return KEYSYM_UNICODE + char_fold(keysym_unshifted(c));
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

    if (keysym_x11_name(keysym))
        return keysym_x11_name(keysym);
    if (keysym == KEYSYM_ALT_GR)
        return "AltGr";
    if (keysym - REDACTED_KEYSYMS <= UINT16_MAX)
        return "[redacted]";
    if (keysym >= KEYSYM_F1 && keysym <= KEYSYM_F35)
        return text_numbered(arena, "F", keysym - KEYSYM_F1 + 1);
    if (!c || char_is_control(c))
        return arena_printf(arena, "0x%x", keysym);
    utf8_add(&text, c);
    return text_quote(arena, buffer_finish(&text, arena));
}
