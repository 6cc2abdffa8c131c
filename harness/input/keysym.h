/* X11 keysyms, which VNC and traces also use: their numbers and characters. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    KEYSYM_NONE = 0,
    KEYSYM_ALT_GR = 0xfe03,
    KEYSYM_LEFT_TAB = 0xfe20,
    KEYSYM_BACKSPACE = 0xff08,
    KEYSYM_TAB = 0xff09,
    KEYSYM_LINEFEED = 0xff0a,
    KEYSYM_CLEAR = 0xff0b,
    KEYSYM_RETURN = 0xff0d,
    KEYSYM_PAUSE = 0xff13,
    KEYSYM_SCROLL_LOCK = 0xff14,
    KEYSYM_ESCAPE = 0xff1b,
    KEYSYM_HOME = 0xff50,
    KEYSYM_LEFT = 0xff51,
    KEYSYM_UP = 0xff52,
    KEYSYM_RIGHT = 0xff53,
    KEYSYM_DOWN = 0xff54,
    KEYSYM_PAGE_UP = 0xff55,
    KEYSYM_PAGE_DOWN = 0xff56,
    KEYSYM_END = 0xff57,
    KEYSYM_PRINT = 0xff61,
    KEYSYM_INSERT = 0xff63,
    KEYSYM_MENU = 0xff67,
    KEYSYM_MODE_SWITCH = 0xff7e,
    KEYSYM_NUM_LOCK = 0xff7f,
    KEYSYM_KEYPAD = 0xff80, /* Plus the character of the key. */
    KEYSYM_KEYPAD_ENTER = 0xff8d,
    KEYSYM_KEYPAD_HOME = 0xff95, /* The next seven are in the order of those after KEYSYM_HOME. */
    KEYSYM_KEYPAD_BEGIN = 0xff9d,
    KEYSYM_KEYPAD_INSERT = 0xff9e,
    KEYSYM_KEYPAD_DELETE = 0xff9f,
    KEYSYM_F1 = 0xffbe,
    KEYSYM_F4 = 0xffc1,
    KEYSYM_F35 = 0xffe0,
    KEYSYM_CAPS_LOCK = 0xffe5,
    KEYSYM_SHIFT_LOCK = 0xffe6,
    /* These six are the left keys. Each right one has the next number. */
    KEYSYM_SHIFT = 0xffe1,
    KEYSYM_CONTROL = 0xffe3,
    KEYSYM_META = 0xffe7,
    KEYSYM_ALT = 0xffe9,
    KEYSYM_SUPER = 0xffeb,
    KEYSYM_HYPER = 0xffed,
    KEYSYM_DELETE = 0xffff,
    KEYSYM_UNICODE = 0x01000000, /* Plus a character beyond Latin-1. */
};

/* KEYSYM_NONE for a control character other than a line break or a tab. */
uint32_t keysym_of_character(uint32_t c);

/* The reverse, for a printable character; or 0. key_character knows other clients' keysyms too. */
uint32_t keysym_character(uint32_t keysym);

/* What a US keyboard's key gives with Shift, and without. Any other keysym comes back as it is. */
uint32_t keysym_shifted(uint32_t keysym);
uint32_t keysym_unshifted(uint32_t keysym);

/* For Home, Delete and so on of the keypad, the key that does the same whatever Num Lock is. Any
 * other keysym comes back as it is. */
uint32_t keysym_off_keypad(uint32_t keysym);

/* The digit or the point that a key of the keypad gives only under Num Lock, or 0. */
uint32_t keysym_keypad_digit(uint32_t keysym);

/* That, or else its character. */
uint32_t keysym_typed(uint32_t keysym);

/* Whether it is a key such as Return, Shift or one of the keypad, which no layout moves. */
static inline bool keysym_is_function(uint32_t keysym)
{
    return keysym >> 8 == 0xff;
}

enum modifier {
    MODIFIER_SHIFT = 1,
    MODIFIER_CONTROL = 2,
    MODIFIER_ALT = 4,
    MODIFIER_SUPER = 8,
};

/* The one that the key holds, or 0. */
unsigned keysym_modifier(uint32_t keysym);
