#include "input/xdotool.h"

#include "base/text.h"
#include "input/keysym.h"

#define FUNCTION_KEYS 12

struct name {
    const char *name;
    uint32_t keysym;
};

/* These are written in preference to keysym_x11_name. */
static const struct name usual[] = {
    { "shift", KEYSYM_SHIFT },
    { "ctrl", KEYSYM_CONTROL },
    { "meta", KEYSYM_META },
    { "alt", KEYSYM_ALT },
    { "super", KEYSYM_SUPER },
    { "KP_Multiply", KEYSYM_KEYPAD + '*' },
    { "KP_Add", KEYSYM_KEYPAD + '+' },
    { "KP_Subtract", KEYSYM_KEYPAD + '-' },
    { "KP_Divide", KEYSYM_KEYPAD + '/' },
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

/* These are only read. */
static const struct name aliases[] = {
    { "Enter", KEYSYM_RETURN },  { "control", KEYSYM_CONTROL }, { "Esc", KEYSYM_ESCAPE },
    { "Prior", KEYSYM_PAGE_UP }, { "Next", KEYSYM_PAGE_DOWN },
};

static uint32_t find(const struct name *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal_any_case(names[i].name, name))
            return names[i].keysym;
    }
    return KEYSYM_NONE;
}

uint32_t xdotool_keysym(const char *name)
{
    size_t number = 0;

    if (utf8_count_characters(name) == 1)
        return keysym_of_character(utf8_peek(name));
    if ((*name == 'F' || *name == 'f') && text_to_count(name + 1, &number) && number >= 1 &&
        number <= FUNCTION_KEYS)
        return KEYSYM_F1 + (uint32_t)number - 1;

    uint32_t keysym = keysym_of_x11_name(name);
    if (!keysym)
        keysym = find(usual, COUNT_OF(usual), name);
    return keysym ? keysym : find(aliases, COUNT_OF(aliases), name);
}

const char *xdotool_name(struct arena *arena, uint32_t keysym)
{
    struct buffer character = { 0 };

    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (usual[i].keysym == keysym)
            return usual[i].name;
    }
    if (keysym - KEYSYM_F1 < FUNCTION_KEYS)
        return text_numbered(arena, "F", keysym - KEYSYM_F1 + 1);
    if (keysym == ' ' || !keysym_character(keysym))
        return keysym_x11_name(keysym);
    utf8_add(&character, keysym_character(keysym));
    return buffer_finish(&character, arena);
}
