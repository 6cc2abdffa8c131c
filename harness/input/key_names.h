/* The names of keys. Every world takes all of them: X11's, which xdotool uses, a browser's, and the
 * usual short ones. */
#pragma once

#include "base/arena.h"
#include "input/keysym.h"

/* `name` is one character, or a name in any letter case. Where case tells two of X11's names apart,
 * as in Eacute, it counts. A key that types a character is always that character's keysym, unless
 * it is on the keypad. KEYSYM_NONE if the name is unknown. */
uint32_t key_named(struct arena *arena, const char *name);

/* These three give a name that key_named takes, for any key but KEYSYM_NONE. */
const char *key_x11_name(struct arena *arena, uint32_t keysym);     /* Control_L, Page_Up, plus */
const char *key_xdotool_name(struct arena *arena, uint32_t keysym); /* ctrl, Page_Up, plus */
const char *key_browser_name(struct arena *arena, uint32_t keysym); /* ControlLeft, PageUp, + */
