/* Where the symbols are on the two keyboards that the driver can announce. */
#pragma once

#include "drivers/rdp/keyboard.h"

enum {
    SCANCODE_CONTROL = 0x1d,
    SCANCODE_SHIFT = 0x2a,
    SCANCODE_RIGHT_SHIFT = 0x36,
    SCANCODE_ALT = 0x38,
    SCANCODE_CAPS_LOCK = 0x3a,
    SCANCODE_NUM_LOCK = 0x45,
    SCANCODE_RIGHT_CONTROL = SCANCODE_EXTENDED | SCANCODE_CONTROL,
    SCANCODE_RIGHT_ALT = SCANCODE_EXTENDED | SCANCODE_ALT,
    SCANCODE_SUPER = SCANCODE_EXTENDED | 0x5b,
    SCANCODE_RIGHT_SUPER = SCANCODE_EXTENDED | 0x5c,
    SCANCODE_PAUSE = SCANCODE_EXTENDED | 0x46,
};

struct place {
    unsigned scancode; /* 0 if the symbol has no key that can be relied on. */
    unsigned level;
    bool needs_num_lock;
};

struct place layout_find(const struct keyboard *keyboard, uint32_t keysym);
