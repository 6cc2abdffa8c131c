#include "input/keysym.h"

#include "base/text.h"

static const char us_plain[] = "`1234567890-=[]\\;',./abcdefghijklmnopqrstuvwxyz";
static const char us_shifted[] = "~!@#$%^&*()_+{}|:\"<>?ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static bool is_printable(uint32_t c)
{
    return c >= ' ' && (c < 0x7f || c >= 0xa0) && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
}

uint32_t keysym_of_character(uint32_t c)
{
    if (c == '\n' || c == '\r')
        return KEYSYM_RETURN;
    if (c == '\t')
        return KEYSYM_TAB;
    if (!is_printable(c))
        return KEYSYM_NONE;
    return c <= 0xff ? c : KEYSYM_UNICODE + c;
}

uint32_t keysym_character(uint32_t keysym)
{
    const uint32_t c = keysym <= 0xff ? keysym : keysym - KEYSYM_UNICODE;

    return is_printable(c) ? c : 0;
}

static uint32_t translate(uint32_t keysym, const char *from, const char *to)
{
    const char *place = keysym < 0x80 ? strchr(from, (int)keysym) : NULL;

    return place ? (uint32_t)to[place - from] : keysym;
}

uint32_t keysym_shifted(uint32_t keysym)
{
    return translate(keysym, us_plain, us_shifted);
}

uint32_t keysym_unshifted(uint32_t keysym)
{
    return translate(keysym, us_shifted, us_plain);
}

uint32_t keysym_off_keypad(uint32_t keysym)
{
    if (keysym - KEYSYM_KEYPAD_HOME <= KEYSYM_END - KEYSYM_HOME)
        return keysym - KEYSYM_KEYPAD_HOME + KEYSYM_HOME;
    if (keysym == KEYSYM_KEYPAD_INSERT)
        return KEYSYM_INSERT;
    return keysym == KEYSYM_KEYPAD_DELETE ? KEYSYM_DELETE : keysym;
}

uint32_t keysym_keypad_digit(uint32_t keysym)
{
    const uint32_t c = keysym - KEYSYM_KEYPAD;

    return c == '.' || (c >= '0' && c <= '9') ? c : 0;
}

uint32_t keysym_typed(uint32_t keysym)
{
    return keysym_keypad_digit(keysym) ? keysym_keypad_digit(keysym) : keysym_character(keysym);
}

unsigned keysym_modifier(uint32_t keysym)
{
    /* Each has a left key and a right one: Shift, Control, the locks, Meta, Alt, Super, Hyper. */
    static const unsigned pairs[] = { MODIFIER_SHIFT, MODIFIER_CONTROL, 0,
                                      MODIFIER_ALT,   MODIFIER_ALT,     MODIFIER_SUPER,
                                      MODIFIER_SUPER };
    const uint32_t pair = (keysym - KEYSYM_SHIFT) / 2;

    return pair < COUNT_OF(pairs) ? pairs[pair] : 0;
}
