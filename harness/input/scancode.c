#include "input/scancode.h"

#include <uchar.h>

#include "input/keysym.h"

#define F1 0x3b
#define F10 0x44
#define KEYPAD_FIRST 0x47
#define ON_KEYPAD(keysym) (KEYSYM_KEYPAD_HOME - KEYSYM_HOME + (keysym))

/* A space is a key that types nothing. */
static const char characters[] = "  1234567890-=  qwertyuiop[]  asdfghjkl;'` \\zxcvbnm,./";
static const char keypad[] = "789-456+1230.";

static const uint16_t functions[SCANCODES] = {
    [0x01] = KEYSYM_ESCAPE,
    [0x0e] = KEYSYM_BACKSPACE,
    [0x0f] = KEYSYM_TAB,
    [0x1c] = KEYSYM_RETURN,
    [0x1d] = KEYSYM_CONTROL,
    [0x2a] = KEYSYM_SHIFT,
    [0x36] = KEYSYM_SHIFT + 1,
    [0x37] = KEYSYM_KEYPAD + '*',
    [0x38] = KEYSYM_ALT,
    [0x39] = ' ',
    [0x3a] = KEYSYM_CAPS_LOCK,
    [0x45] = KEYSYM_NUM_LOCK,
    [0x46] = KEYSYM_SCROLL_LOCK,
    [0x47] = ON_KEYPAD(KEYSYM_HOME),
    [0x48] = ON_KEYPAD(KEYSYM_UP),
    [0x49] = ON_KEYPAD(KEYSYM_PAGE_UP),
    [0x4a] = KEYSYM_KEYPAD + '-',
    [0x4b] = ON_KEYPAD(KEYSYM_LEFT),
    [0x4c] = KEYSYM_KEYPAD_BEGIN,
    [0x4d] = ON_KEYPAD(KEYSYM_RIGHT),
    [0x4e] = KEYSYM_KEYPAD + '+',
    [0x4f] = ON_KEYPAD(KEYSYM_END),
    [0x50] = ON_KEYPAD(KEYSYM_DOWN),
    [0x51] = ON_KEYPAD(KEYSYM_PAGE_DOWN),
    [0x52] = KEYSYM_KEYPAD_INSERT,
    [0x53] = KEYSYM_KEYPAD_DELETE,
    [0x57] = KEYSYM_F1 + 10,
    [0x58] = KEYSYM_F1 + 11,
    [0x9c] = KEYSYM_KEYPAD_ENTER,
    [0x9d] = KEYSYM_CONTROL + 1,
    [0xb5] = KEYSYM_KEYPAD + '/',
    [0xb7] = KEYSYM_PRINT,
    [0xb8] = KEYSYM_ALT + 1,
    [0xc5] = KEYSYM_NUM_LOCK,
    [0xc7] = KEYSYM_HOME,
    [0xc8] = KEYSYM_UP,
    [0xc9] = KEYSYM_PAGE_UP,
    [0xcb] = KEYSYM_LEFT,
    [0xcd] = KEYSYM_RIGHT,
    [0xcf] = KEYSYM_END,
    [0xd0] = KEYSYM_DOWN,
    [0xd1] = KEYSYM_PAGE_DOWN,
    [0xd2] = KEYSYM_INSERT,
    [0xd3] = KEYSYM_DELETE,
    [0xdb] = KEYSYM_SUPER,
    [0xdc] = KEYSYM_SUPER + 1,
    [0xdd] = KEYSYM_MENU,
};

/* The letters, and the no-break space that groups digits. The layout has more, but an Xvnc behind
 * xrdp has just 19 spare keys for them. */
static const char16_t polish_keys[] = u"acelnosxzACELNOSXZ ";
static const char16_t polish[] = u"ąćęłńóśźżĄĆĘŁŃÓŚŹŻ\u00a0";

uint32_t scancode_function(unsigned scancode, bool digits)
{
    if (scancode >= F1 && scancode <= F10)
        return KEYSYM_F1 + scancode - F1;
    if (digits && scancode - KEYPAD_FIRST < sizeof keypad - 1)
        return KEYSYM_KEYPAD + (uint32_t)keypad[scancode - KEYPAD_FIRST];
    return scancode < SCANCODES ? functions[scancode] : 0;
}

uint32_t scancode_character(unsigned scancode)
{
    return scancode < sizeof characters && characters[scancode] != ' '
               ? (uint32_t)characters[scancode]
               : 0;
}

unsigned scancode_of_keysym(uint32_t keysym)
{
    for (unsigned scancode = 1; keysym && scancode < SCANCODES; scancode++) {
        if (scancode_character(scancode) == keysym || scancode_function(scancode, true) == keysym)
            return scancode;
    }
    return 0;
}

static uint32_t translate(uint32_t c, const char16_t *from, const char16_t *to)
{
    size_t at = 0;

    while (from[at] && from[at] != c)
        at++;
    return to[at];
}

uint32_t polish_of_ascii(uint32_t ascii)
{
    return translate(ascii, polish_keys, polish);
}

uint32_t polish_to_ascii(uint32_t c)
{
    return translate(c, polish, polish_keys);
}
