#include "input/keysym.h"

#include "base/text.h"

static const char us_plain[] = "`1234567890-=[]\\;',./abcdefghijklmnopqrstuvwxyz";
static const char us_shifted[] = "~!@#$%^&*()_+{}|:\"<>?ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static const struct {
    const char *name;
    uint32_t keysym;
} names[] = {
    { "space", ' ' },
    { "BackSpace", KEYSYM_BACKSPACE },
    { "Tab", KEYSYM_TAB },
    { "Return", KEYSYM_RETURN },
    { "Pause", KEYSYM_PAUSE },
    { "Scroll_Lock", KEYSYM_SCROLL_LOCK },
    { "Escape", KEYSYM_ESCAPE },
    { "Home", KEYSYM_HOME },
    { "Left", KEYSYM_LEFT },
    { "Up", KEYSYM_UP },
    { "Right", KEYSYM_RIGHT },
    { "Down", KEYSYM_DOWN },
    { "Page_Up", KEYSYM_PAGE_UP },
    { "Page_Down", KEYSYM_PAGE_DOWN },
    { "End", KEYSYM_END },
    { "Print", KEYSYM_PRINT },
    { "Insert", KEYSYM_INSERT },
    { "Menu", KEYSYM_MENU },
    { "Num_Lock", KEYSYM_NUM_LOCK },
    { "KP_Enter", KEYSYM_KEYPAD_ENTER },
    { "Shift_L", KEYSYM_SHIFT },
    { "Shift_R", KEYSYM_SHIFT + 1 },
    { "Control_L", KEYSYM_CONTROL },
    { "Control_R", KEYSYM_CONTROL + 1 },
    { "Caps_Lock", KEYSYM_CAPS_LOCK },
    { "Meta_L", KEYSYM_META },
    { "Meta_R", KEYSYM_META + 1 },
    { "Alt_L", KEYSYM_ALT },
    { "Alt_R", KEYSYM_ALT + 1 },
    { "Super_L", KEYSYM_SUPER },
    { "Super_R", KEYSYM_SUPER + 1 },
    { "Delete", KEYSYM_DELETE },
};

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

const char *keysym_x11_name(uint32_t keysym)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].keysym == keysym)
            return names[i].name;
    }
    return NULL;
}

uint32_t keysym_of_x11_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal_any_case(names[i].name, name))
            return names[i].keysym;
    }
    return KEYSYM_NONE;
}
