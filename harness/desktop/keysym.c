#include "desktop/keysym.h"

#include "base/text.h"

#define UNICODE_KEYSYMS 0x01000000U
#define FUNCTION_KEYS 12

static const struct {
    const char *name;
    uint32_t keysym;
} names[] = {
    { "Return", KEYSYM_RETURN },
    { "Enter", KEYSYM_RETURN },
    { "KP_Enter", KEYSYM_KEYPAD_ENTER },
    { "BackSpace", KEYSYM_BACKSPACE },
    { "Tab", KEYSYM_TAB },
    { "shift", KEYSYM_SHIFT },
    { "Shift_L", KEYSYM_SHIFT },
    { "Shift_R", KEYSYM_SHIFT + 1 },
    { "ctrl", KEYSYM_CONTROL },
    { "control", KEYSYM_CONTROL },
    { "Control_L", KEYSYM_CONTROL },
    { "Control_R", KEYSYM_CONTROL + 1 },
    { "meta", KEYSYM_META },
    { "Meta_L", KEYSYM_META },
    { "Meta_R", KEYSYM_META + 1 },
    { "alt", KEYSYM_ALT },
    { "Alt_L", KEYSYM_ALT },
    { "Alt_R", KEYSYM_ALT + 1 },
    { "super", KEYSYM_SUPER },
    { "Super_L", KEYSYM_SUPER },
    { "Super_R", KEYSYM_SUPER + 1 },
    { "Escape", 0xff1b },
    { "Esc", 0xff1b },
    { "Delete", 0xffff },
    { "Home", 0xff50 },
    { "Left", 0xff51 },
    { "Up", 0xff52 },
    { "Right", 0xff53 },
    { "Down", 0xff54 },
    { "Page_Up", 0xff55 },
    { "Prior", 0xff55 },
    { "Page_Down", 0xff56 },
    { "Next", 0xff56 },
    { "End", 0xff57 },
    { "Print", 0xff61 },
    { "Insert", 0xff63 },
    { "Menu", 0xff67 },
    { "Pause", 0xff13 },
    { "Scroll_Lock", 0xff14 },
    { "Num_Lock", 0xff7f },
    { "Caps_Lock", KEYSYM_CAPS_LOCK },
    { "KP_Multiply", 0xffaa },
    { "KP_Add", 0xffab },
    { "KP_Subtract", 0xffad },
    { "KP_Divide", 0xffaf },
    { "space", ' ' },
    { "exclam", '!' },
    { "quotedbl", '"' },
    { "numbersign", '#' },
    { "dollar", '$' },
    { "percent", '%' },
    { "ampersand", '&' },
    { "apostrophe", '\'' },
    { "parenleft", '(' },
    { "parenright", ')' },
    { "asterisk", '*' },
    { "plus", '+' },
    { "comma", ',' },
    { "minus", '-' },
    { "period", '.' },
    { "slash", '/' },
    { "colon", ':' },
    { "semicolon", ';' },
    { "less", '<' },
    { "equal", '=' },
    { "greater", '>' },
    { "question", '?' },
    { "at", '@' },
    { "bracketleft", '[' },
    { "backslash", '\\' },
    { "bracketright", ']' },
    { "asciicircum", '^' },
    { "underscore", '_' },
    { "grave", '`' },
    { "braceleft", '{' },
    { "bar", '|' },
    { "braceright", '}' },
    { "asciitilde", '~' },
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
    return c <= 0xff ? c : UNICODE_KEYSYMS + c;
}

uint32_t keysym_character(uint32_t keysym)
{
    const uint32_t c = keysym <= 0xff ? keysym : keysym - UNICODE_KEYSYMS;

    return is_printable(c) ? c : 0;
}

uint32_t keysym_named(const char *name)
{
    size_t number = 0;

    if (utf8_count_characters(name) == 1)
        return keysym_of_character(utf8_peek(name));
    if ((*name == 'F' || *name == 'f') && text_to_count(name + 1, &number) && number >= 1 &&
        number <= FUNCTION_KEYS)
        return KEYSYM_F1 + (uint32_t)number - 1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal_any_case(names[i].name, name))
            return names[i].keysym;
    }
    return KEYSYM_NONE;
}

const char *keysym_name(struct arena *arena, uint32_t keysym)
{
    struct buffer character = { 0 };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].keysym == keysym)
            return names[i].name;
    }
    if (keysym - KEYSYM_F1 < FUNCTION_KEYS)
        return text_numbered(arena, "F", keysym - KEYSYM_F1 + 1);
    if (!keysym_character(keysym))
        return NULL;
    utf8_add(&character, keysym_character(keysym));
    return buffer_finish(&character, arena);
}
