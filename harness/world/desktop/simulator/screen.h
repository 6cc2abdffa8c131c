/* The simulated screen. Its pixels follow from the state alone, so a trace can be drawn again. */
#pragma once

#include "image/picture.h"

#define SCREEN_WINDOWS 8 /* As many as the task bar has room for. */

/* The size of a screen whose state has `screen`. */
#define SCREEN_OTHER_WIDTH 1440
#define SCREEN_OTHER_HEIGHT 900

/* `state` may be any JSON, such as that of a trace from elsewhere. */
void screen_draw(const struct json *state, struct picture *picture);
