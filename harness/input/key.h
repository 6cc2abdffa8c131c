/* What the keysym of an `input` line means. It may come from anyone's client. */
#pragma once

#include "base/text.h"
#include "input/keysym.h"

/* The character that the key types, or 0. Enter gives a line feed, and Tab a tab. */
uint32_t key_character(uint32_t keysym);

/* The keysym that `c` had before Unicode, if it is a letter beyond Latin-1 and had one; or 0. */
uint32_t key_legacy_keysym(uint32_t c);

/* Whether one key gives both keysyms, with Shift and without. A client may name it by one as it
 * goes down, and by the other as it comes up. */
bool key_is_same(uint32_t a, uint32_t b);

/* What a redacted trace has for a key that was left down: a modifier's own keysym, and for any
 * other one that tells only its `place` among those keys. */
uint32_t key_redacted(uint32_t keysym, size_t place);

/* For a sentence: `Control_L`, `"a"` or `XF86AudioMute`. */
const char *key_name(struct arena *arena, uint32_t keysym);
