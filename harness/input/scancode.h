/* The keys of a PC keyboard by their places, as RDP names them, and what the US and the Polish
 * programmer's layouts put there. The driver types by this, and the decoder reads by it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SCANCODE_CONTROL = 0x1d,
    SCANCODE_SHIFT = 0x2a,
    SCANCODE_RIGHT_SHIFT = 0x36,
    SCANCODE_ALT = 0x38,
    SCANCODE_CAPS_LOCK = 0x3a,
    SCANCODE_NUM_LOCK = 0x45,
    SCANCODE_EXTENDED = 0x80, /* Stands for the prefix 0xe0. */
    SCANCODE_RIGHT_CONTROL = SCANCODE_EXTENDED | SCANCODE_CONTROL,
    SCANCODE_RIGHT_ALT = SCANCODE_EXTENDED | SCANCODE_ALT,
    SCANCODE_SUPER = SCANCODE_EXTENDED | 0x5b,
    SCANCODE_RIGHT_SUPER = SCANCODE_EXTENDED | 0x5c,
    SCANCODES = 0x100,
};

/* The keysym of a key that is the same in every layout, the space bar among them; or 0. With
 * `digits`, the keypad has those. */
uint32_t scancode_function(unsigned scancode, bool digits);

/* The character on any other key of a US keyboard, without Shift; or 0. */
uint32_t scancode_character(unsigned scancode);

/* The reverse of both; or 0. */
unsigned scancode_of_keysym(uint32_t keysym);

/* What AltGr makes of an ASCII letter or the space in the Polish layout, and the reverse; or 0. */
uint32_t polish_of_ascii(uint32_t ascii);
uint32_t polish_to_ascii(uint32_t c);
