#include "trace/key.h"

#include <uchar.h>

#include "base/json/write.h"

#define UNICODE_KEYSYMS 0x01000000U
#define REDACTED_KEYSYMS 0x1fff0000U /* Among those that X11 leaves to vendors. */

enum {
    KEY_ALT_GR = 0xfe03,
    KEY_LEFT_TAB = 0xfe20,
    KEY_TAB = 0xff09,
    KEY_RETURN = 0xff0d,
    KEYPAD = 0xff80, /* A keypad's key is this much above its character. */
    KEYPAD_ENTER = 0xff8d,
    KEY_F1 = 0xffbe,
    KEY_F35 = 0xffe0,
    KEY_SHIFT = 0xffe1,
    KEY_META = 0xffe7,
    KEY_ALT = 0xffe9,
    KEY_HYPER_RIGHT = 0xffee,
};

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

static const struct {
    uint32_t keysym;
    const char *name;
} names[] = {
    { ' ', "space" },          { 0xfe03, "AltGr" },     { 0xff08, "BackSpace" },
    { 0xff09, "Tab" },         { 0xff0d, "Return" },    { 0xff13, "Pause" },
    { 0xff14, "Scroll_Lock" }, { 0xff1b, "Escape" },    { 0xff50, "Home" },
    { 0xff51, "Left" },        { 0xff52, "Up" },        { 0xff53, "Right" },
    { 0xff54, "Down" },        { 0xff55, "Page_Up" },   { 0xff56, "Page_Down" },
    { 0xff57, "End" },         { 0xff61, "Print" },     { 0xff63, "Insert" },
    { 0xff67, "Menu" },        { 0xff7f, "Num_Lock" },  { 0xff8d, "KP_Enter" },
    { 0xffe1, "Shift_L" },     { 0xffe2, "Shift_R" },   { 0xffe3, "Control_L" },
    { 0xffe4, "Control_R" },   { 0xffe5, "Caps_Lock" }, { 0xffe7, "Meta_L" },
    { 0xffe8, "Meta_R" },      { 0xffe9, "Alt_L" },     { 0xffea, "Alt_R" },
    { 0xffeb, "Super_L" },     { 0xffec, "Super_R" },   { 0xffff, "Delete" },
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
    return (keysym >= KEYPAD + '*' && keysym <= KEYPAD + '9') || keysym == KEYPAD + '=' ||
           keysym == KEYPAD;
}

uint32_t key_character(uint32_t keysym)
{
    if (keysym == KEY_RETURN || keysym == KEYPAD_ENTER)
        return '\n';
    if (keysym == KEY_TAB)
        return '\t';
    if (is_keypad_character(keysym))
        return keysym == KEYPAD ? ' ' : keysym - KEYPAD;
    if (keysym > 0xff && keysym < UNICODE_KEYSYMS)
        return legacy_character(keysym);

    const uint32_t c = keysym <= 0xff ? keysym : keysym - UNICODE_KEYSYMS;
    const bool printable =
        c >= ' ' && (c < 0x7f || c >= 0xa0) && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
    return printable ? c : 0;
}

/* One number for all the keysyms of a key. A trace of keysyms has no layout, so it is the US one.
 */
static uint32_t unshifted(uint32_t keysym)
{
    static const char upper[] = "~!@#$%^&*()_+{}|:\"<>?";
    static const char lower[] = "`1234567890-=[]\\;',./";
    const uint32_t c = keysym >> 8 == 0xff ? 0 : key_character(keysym);
    const char *symbol = c && c < 0x80 ? strchr(upper, (int)c) : NULL;

    if (c)
        return UNICODE_KEYSYMS + (symbol ? (uint32_t)lower[symbol - upper] : char_fold(c));
    if (keysym == KEY_META || keysym == KEY_META + 1)
        return keysym - KEY_META + KEY_ALT;
    return keysym == KEY_LEFT_TAB ? KEY_TAB : keysym;
}

bool key_is_same(uint32_t a, uint32_t b)
{
    return a == b || unshifted(a) == unshifted(b);
}

uint32_t key_redacted(uint32_t keysym, size_t place)
{
    const bool modifies =
        keysym == KEY_ALT_GR || (keysym >= KEY_SHIFT && keysym <= KEY_HYPER_RIGHT);

    return modifies ? keysym : REDACTED_KEYSYMS + (uint16_t)place;
}

const char *key_name(struct arena *arena, uint32_t keysym)
{
    const uint32_t c = key_character(keysym);
    struct buffer text = { 0 };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].keysym == keysym)
            return names[i].name;
    }
    if (keysym - REDACTED_KEYSYMS <= UINT16_MAX)
        return "[redacted]";
    if (keysym >= KEY_F1 && keysym <= KEY_F35)
        return text_numbered(arena, "F", keysym - KEY_F1 + 1);
    if (!c || char_is_control(c))
        return arena_printf(arena, "0x%x", keysym);
    utf8_add(&text, c);
    return text_quote(arena, buffer_finish(&text, arena));
}
