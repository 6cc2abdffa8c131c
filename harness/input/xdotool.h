/* xdotool's names for keys, in which plans write chords. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* `name` is one character, or a name in any letter case. KEYSYM_NONE if it is unknown. */
uint32_t xdotool_keysym(const char *name);

/* The reverse, with a name for " " and "+". NULL if the key has none. */
const char *xdotool_name(struct arena *arena, uint32_t keysym);
