#include "wire/rdp/keyboard.h"

#include "base/utf8.h"
#include "input/keysym.h"
#include "input/scancode.h"

#define LAYOUT_US 0x409U
#define LAYOUT_POLISH 0x415U
#define SYNC_NUM_LOCK 2U
#define SYNC_CAPS_LOCK 4U

enum {
    HELD = 1,
    WITH_SHIFT = 2,
    WITH_CAPS_LOCK = 4,
    WITH_NUM_LOCK = 8,
    WITH_ALT_GR = 16,
};

static uint32_t character_at(uint32_t layout, unsigned place, unsigned with)
{
    const uint32_t plain = scancode_character(place);

    if (layout != 0 && layout != LAYOUT_US && layout != LAYOUT_POLISH)
        return 0;

    const bool locked = (with & WITH_CAPS_LOCK) && char_is_letter(plain);
    const uint32_t c = locked != ((with & WITH_SHIFT) != 0) ? keysym_shifted(plain) : plain;
    return with & WITH_ALT_GR ? polish_of_ascii(c) : c;
}

static uint32_t keysym_at(uint32_t layout, unsigned place, unsigned with)
{
    const uint32_t function =
        scancode_function(place, (with & (WITH_NUM_LOCK | WITH_SHIFT)) == WITH_NUM_LOCK);

    if (place == SCANCODE_RIGHT_ALT && layout == LAYOUT_POLISH)
        return KEYSYM_ALT_GR;
    if (function == ' ' && (with & WITH_ALT_GR))
        return polish_of_ascii(' ');
    return function ? function : keysym_of_character(character_at(layout, place, with));
}

static uint8_t modifiers(const struct rdp_keyboard *keyboard)
{
    const uint8_t *held = keyboard->held;

    return HELD | (held[SCANCODE_SHIFT] || held[SCANCODE_RIGHT_SHIFT] ? WITH_SHIFT : 0) |
           (keyboard->caps_lock ? WITH_CAPS_LOCK : 0) | (keyboard->num_lock ? WITH_NUM_LOCK : 0) |
           (held[SCANCODE_RIGHT_ALT] && keyboard->layout == LAYOUT_POLISH ? WITH_ALT_GR : 0);
}

uint32_t rdp_keyboard_key(struct rdp_keyboard *keyboard, uint32_t scancode, bool down)
{
    const unsigned place = (scancode & 0x7f) | (scancode >> 8 ? SCANCODE_EXTENDED : 0);
    /* Pause comes as a prefixed Control and then Num Lock, neither of which is meant. */
    const bool after_prefix = keyboard->pausing && place == SCANCODE_NUM_LOCK;

    keyboard->pausing = (scancode & 0xff00) == RDP_PREFIX_PAUSE;
    if (keyboard->pausing || after_prefix || (scancode & 0x80))
        return keyboard->pausing ? KEYSYM_PAUSE : KEYSYM_NONE;

    const uint8_t before = keyboard->held[place];
    const uint8_t with = down || !before ? modifiers(keyboard) : before;
    if (down && !before) {
        keyboard->caps_lock ^= place == SCANCODE_CAPS_LOCK;
        keyboard->num_lock ^= (place & 0x7f) == SCANCODE_NUM_LOCK;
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
