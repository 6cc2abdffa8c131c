/* dvv's chords, whose keys it calls as a browser's KeyboardEvent does. */
#pragma once

#include "input/keyboard.h"
#include "world/route.h"

/* Adds the keys of `names`, which are joined by "+", and to `resolved` an {alias, key} for each
 * that is not named as a browser does. Returns a refusal, or NULL. */
const struct json *chord_read(struct arena *arena, struct chord *chord,
                              struct json_builder *resolved, const char *names);

/* What dvv calls the buttons and then the turns of the wheel, by the number of their bit. */
#define DVV_BUTTONS 7
extern const char *const dvv_buttons[DVV_BUTTONS];
