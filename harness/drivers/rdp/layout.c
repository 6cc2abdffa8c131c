#include "drivers/rdp/layout.h"

#include "input/keysym.h"

#define KEYSYM_F13 (KEYSYM_F1 + 12)
#define KEYSYM_F20 (KEYSYM_F1 + 19)
#define SCANCODE_F13 0x64
#define XRDP_PAUSE 0x66

static struct place find_ascii(uint32_t c, unsigned level)
{
    const uint32_t plain = keysym_unshifted(c);

    return (struct place){ .scancode = scancode_of_keysym(plain),
                           .level = level | (plain == c ? 0 : LEVEL_SHIFT) };
}

static struct place find_character(const struct keyboard *keyboard, uint32_t c)
{
    /* In Windows' Polish layout the tilde waits for a letter. */
    if (c == '~' && keyboard->has_unicode && !keyboard->is_us)
        return (struct place){ 0 };
    if (c < 0x80)
        return find_ascii(c, 0);
    /* Other servers may keep a layout of their own, whatever was announced. */
    if (keyboard->is_xrdp && !keyboard->is_us && polish_to_ascii(c))
        return find_ascii(polish_to_ascii(c), LEVEL_ALT_GR);
    return (struct place){ 0 };
}

static unsigned find_function(uint32_t keysym)
{
    if (keysym == KEYSYM_PAUSE)
        return SCANCODE_PAUSE;
    if (keysym >= KEYSYM_F13 && keysym <= KEYSYM_F20)
        return SCANCODE_F13 + keysym - KEYSYM_F13;
    if (keysym == KEYSYM_META || keysym == KEYSYM_META + 1)
        return scancode_of_keysym(keysym - KEYSYM_META + KEYSYM_ALT);
    /* A Polish keypad has a comma there. */
    if (keysym == KEYSYM_KEYPAD + '.')
        return scancode_of_keysym('.');
    return scancode_of_keysym(keysym_off_keypad(keysym));
}

/* xrdp's keymaps have no Menu, give other keys for F13 and up, and Compose for the right Super. */
static unsigned correct_for_xrdp(const struct keyboard *keyboard, uint32_t keysym, unsigned code)
{
    if (code == SCANCODE_PAUSE)
        return XRDP_PAUSE;
    if (code == SCANCODE_RIGHT_SUPER)
        return SCANCODE_SUPER;
    if (keysym == KEYSYM_MENU || (keysym >= KEYSYM_F13 && keysym <= KEYSYM_F20))
        return keyboard->is_unguarded ? code : 0;
    return code;
}

struct place layout_find(const struct keyboard *keyboard, uint32_t keysym)
{
    if (keysym_character(keysym))
        return find_character(keyboard, keysym_character(keysym));

    unsigned code = find_function(keysym);
    /* In the Polish layout that key is AltGr. */
    if (code == SCANCODE_RIGHT_ALT && !keyboard->is_us)
        code = SCANCODE_ALT;
    return (struct place){ .scancode =
                               keyboard->is_xrdp ? correct_for_xrdp(keyboard, keysym, code) : code,
                           .needs_num_lock =
                               keysym >= KEYSYM_KEYPAD + '0' && keysym <= KEYSYM_KEYPAD + '9' };
}
