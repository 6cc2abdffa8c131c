/* RDP sends keys by their place. This gives the keysym that the server's layout makes of each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RDP_PREFIX_EXTENDED 0xe000U
#define RDP_PREFIX_PAUSE 0xe100U

/* A zeroed struct has no key down and no lock on. */
struct rdp_keyboard {
    uint32_t layout;
    bool caps_lock;
    bool num_lock;
    bool pausing;
    uint8_t held[256]; /* For each key that is down, the modifiers with which it was pressed. */
};

/* A key comes up as the keysym with which it went down. 0 if the key is unknown, or if it types a
 * character on a layout other than US and Polish (programmers). */
uint32_t rdp_keyboard_key(struct rdp_keyboard *keyboard, uint32_t scancode, bool down);

/* Sets the locks, and lets go of every key. Returns whether any was down. */
bool rdp_keyboard_synchronise(struct rdp_keyboard *keyboard, uint32_t flags);
