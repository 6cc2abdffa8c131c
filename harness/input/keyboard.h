/* Text and chords as key events. A desktop cannot take a key back, so the whole input is read
 * before any of it is sent. */
#pragma once

#include "base/error.h"
#include "input/input.h"

/* These add to `inputs`, or fail with what to write instead. Every key that goes down comes up
 * again. */
bool inputs_add_text(struct arena *arena, struct inputs *inputs, const char *text,
                     struct error *err);

/* `keys` is in xdotool's spelling: chords such as "ctrl+l", with spaces between them. Unless
 * `all_names`, the locks, Pause and the keypad's operators are unknown. */
bool inputs_add_chords(struct arena *arena, struct inputs *inputs, const char *keys, bool all_names,
                       struct error *err);
