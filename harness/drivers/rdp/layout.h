/* Where the symbols are on the two keyboards that the driver can announce. */
#pragma once

#include "drivers/rdp/keyboard.h"

#define SCANCODE_PAUSE (SCANCODE_EXTENDED | 0x46)

struct place {
    unsigned scancode; /* 0 if the symbol has no key that can be relied on. */
    unsigned level;
    bool needs_num_lock;
};

struct place layout_find(const struct keyboard *keyboard, uint32_t keysym);
