#include "wire/rdp/keyboard.h"

#include <uchar.h>

#include "base/utf8.h"
#include "desktop/keysym.h"

#define LAYOUT_US 0x409U
#define LAYOUT_POLISH 0x415U
#define SYNC_NUM_LOCK 2U
#define SYNC_CAPS_LOCK 4U
#define NO_BREAK_SPACE 0xa0
#define KEYSYM_ALT_GR 0xfe03U
#define KEYSYM_PAUSE 0xff13U
#define KEYSYM_KEYPAD 0xff80U

/* Places in `held`: the scancode, with the top bit for an extended key. */
enum {
    LEFT_SHIFT = 0x2a,
    RIGHT_SHIFT = 0x36,
    CAPS_LOCK = 0x3a,
    F1 = 0x3b,
    F10 = 0x44,
    NUM_LOCK = 0x45,
    KEYPAD_FIRST = 0x47,
    KEYPAD_LAST = 0x53,
    RIGHT_ALT = 0xb8,
};

enum {
    HELD = 1,
    WITH_SHIFT = 2,
    WITH_CAPS_LOCK = 4,
    WITH_NUM_LOCK = 8,
    WITH_ALT_GR = 16,
};

static const uint16_t functions[256] = {
    [0x01] = 0xff1b, [0x0e] = 0xff08, [0x0f] = 0xff09, [0x1c] = 0xff0d, [0x1d] = 0xffe3,
    [0x2a] = 0xffe1, [0x36] = 0xffe2, [0x37] = 0xffaa, [0x38] = 0xffe9, [0x39] = ' ',
    [0x3a] = 0xffe5, [0x45] = 0xff7f, [0x46] = 0xff14, [0x47] = 0xff95, [0x48] = 0xff97,
    [0x49] = 0xff9a, [0x4a] = 0xffad, [0x4b] = 0xff96, [0x4c] = 0xff9d, [0x4d] = 0xff98,
    [0x4e] = 0xffab, [0x4f] = 0xff9c, [0x50] = 0xff99, [0x51] = 0xff9b, [0x52] = 0xff9e,
    [0x53] = 0xff9f, [0x57] = 0xffc8, [0x58] = 0xffc9, [0x9c] = 0xff8d, [0x9d] = 0xffe4,
    [0xb5] = 0xffaf, [0xb7] = 0xff61, [0xb8] = 0xffea, [0xc5] = 0xff7f, [0xc7] = 0xff50,
    [0xc8] = 0xff52, [0xc9] = 0xff55, [0xcb] = 0xff51, [0xcd] = 0xff53, [0xcf] = 0xff57,
    [0xd0] = 0xff54, [0xd1] = 0xff56, [0xd2] = 0xff63, [0xd3] = 0xffff, [0xdb] = 0xffeb,
    [0xdc] = 0xffec, [0xdd] = 0xff67,
};

static uint32_t polish_letter(char plain, bool capital)
{
    static const char keys[] = "acelnosxz";
    static const char16_t small[] = u"ąćęłńóśźż";
    static const char16_t large[] = u"ĄĆĘŁŃÓŚŹŻ";
    const char *found = strchr(keys, plain);

    return found ? (capital ? large : small)[found - keys] : 0;
}

static uint32_t character_at(uint32_t layout, unsigned place, unsigned with)
{
    /* By scancode. A space is a key that types nothing. */
    static const char plain[] = "  1234567890-=  qwertyuiop[]  asdfghjkl;'` \\zxcvbnm,./";
    static const char shifted[] = "  !@#$%^&*()_+  QWERTYUIOP{}  ASDFGHJKL:\"~ |ZXCVBNM<>?";

    if (place >= sizeof plain - 1 || plain[place] == ' ' ||
        (layout != 0 && layout != LAYOUT_US && layout != LAYOUT_POLISH))
        return 0;

    const bool locked = (with & WITH_CAPS_LOCK) && char_is_letter((uint32_t)plain[place]);
    const bool upper = locked != ((with & WITH_SHIFT) != 0);
    if (with & WITH_ALT_GR)
        return polish_letter(plain[place], upper);
    return (uint32_t)(upper ? shifted : plain)[place];
}

static uint32_t keysym_at(uint32_t layout, unsigned place, unsigned with)
{
    static const char keypad[] = "789-456+1230.";

    if (place == RIGHT_ALT && layout == LAYOUT_POLISH)
        return KEYSYM_ALT_GR;
    if (place >= F1 && place <= F10)
        return KEYSYM_F1 + place - F1;
    if (place >= KEYPAD_FIRST && place <= KEYPAD_LAST &&
        (with & (WITH_NUM_LOCK | WITH_SHIFT)) == WITH_NUM_LOCK)
        return KEYSYM_KEYPAD + (uint32_t)keypad[place - KEYPAD_FIRST];
    if (functions[place] == ' ' && (with & WITH_ALT_GR))
        return NO_BREAK_SPACE;
    if (functions[place])
        return functions[place];
    return keysym_of_character(character_at(layout, place, with));
}

static uint8_t modifiers(const struct rdp_keyboard *keyboard)
{
    const uint8_t *held = keyboard->held;

    return HELD | (held[LEFT_SHIFT] || held[RIGHT_SHIFT] ? WITH_SHIFT : 0) |
           (keyboard->caps_lock ? WITH_CAPS_LOCK : 0) | (keyboard->num_lock ? WITH_NUM_LOCK : 0) |
           (held[RIGHT_ALT] && keyboard->layout == LAYOUT_POLISH ? WITH_ALT_GR : 0);
}

uint32_t rdp_keyboard_key(struct rdp_keyboard *keyboard, uint32_t scancode, bool down)
{
    const unsigned place = (scancode & 0x7f) | (scancode >> 8 ? 0x80 : 0);
    /* Pause comes as a prefixed Control and then Num Lock, neither of which is meant. */
    const bool after_prefix = keyboard->pausing && place == NUM_LOCK;

    keyboard->pausing = (scancode & 0xff00) == SCANCODE_PAUSE_PREFIX;
    if (keyboard->pausing || after_prefix || (scancode & 0x80))
        return keyboard->pausing ? KEYSYM_PAUSE : KEYSYM_NONE;

    const uint8_t before = keyboard->held[place];
    const uint8_t with = down || !before ? modifiers(keyboard) : before;
    if (down && !before) {
        keyboard->caps_lock ^= place == CAPS_LOCK;
        keyboard->num_lock ^= (place & 0x7f) == NUM_LOCK;
    }
    keyboard->held[place] = down ? with : 0;
    return keysym_at(keyboard->layout, place, with);
}

bool rdp_keyboard_synchronise(struct rdp_keyboard *keyboard, uint32_t flags)
{
    bool any = false;

    for (size_t i = 0; i < sizeof keyboard->held; i++)
        any |= keyboard->held[i] != 0;
    *keyboard = (struct rdp_keyboard){ keyboard->layout, .caps_lock = flags & SYNC_CAPS_LOCK,
                                       .num_lock = flags & SYNC_NUM_LOCK };
    return any;
}
