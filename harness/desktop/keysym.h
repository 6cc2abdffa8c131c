/* X11 keysyms, which VNC also uses: their numbers, their characters and xdotool's names for them.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"

enum {
    KEYSYM_NONE = 0,
    KEYSYM_BACKSPACE = 0xff08,
    KEYSYM_TAB = 0xff09,
    KEYSYM_RETURN = 0xff0d,
    KEYSYM_KEYPAD_ENTER = 0xff8d,
    KEYSYM_F1 = 0xffbe,
    KEYSYM_F4 = 0xffc1,
    KEYSYM_CAPS_LOCK = 0xffe5,
    /* These are the left keys. Each right one has the next number. */
    KEYSYM_SHIFT = 0xffe1,
    KEYSYM_CONTROL = 0xffe3,
    KEYSYM_META = 0xffe7,
    KEYSYM_ALT = 0xffe9,
    KEYSYM_SUPER = 0xffeb,
};

/* KEYSYM_NONE for a control character other than a line break or a tab. */
uint32_t keysym_of_character(uint32_t c);

/* The printable character that a keysym stands for, or 0. */
uint32_t keysym_character(uint32_t keysym);

/* `name` is one character, or a name in any letter case. KEYSYM_NONE if it is unknown. */
uint32_t keysym_named(const char *name);

/* The reverse, with a name for " " and "+". NULL if the key has none. */
const char *keysym_name(struct arena *arena, uint32_t keysym);
