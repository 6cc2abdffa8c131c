/* What a person does to a desktop: keys and the pointer. */
#pragma once

#include "base/json/value.h"

/* The bits of `buttons`, as VNC numbers them. A turn of the wheel is a press and a release. */
enum {
    BUTTON_LEFT = 1,
    BUTTON_MIDDLE = 2,
    BUTTON_RIGHT = 4,
    WHEEL_UP = 8,
    WHEEL_DOWN = 16,
    WHEEL_LEFT = 32,
    WHEEL_RIGHT = 64,
};

struct input {
    /* A keysym names a symbol, not a key, so any Shift that it needs is the back end's to add.
     * It is 0 for the pointer. */
    uint32_t keysym;
    bool down;
    unsigned x, y, buttons;
};

/* A zeroed struct is empty. */
struct inputs {
    struct input *items;
    size_t count;
};

void inputs_add_key(struct arena *arena, struct inputs *inputs, uint32_t keysym, bool down);
void inputs_add_pointer(struct arena *arena, struct inputs *inputs, unsigned x, unsigned y,
                        unsigned buttons);

/* A list of [keysym, 1 or 0] and [x, y, buttons]. Reading passes over any other item. */
const struct json *inputs_to_json(struct arena *arena, struct inputs inputs);
struct inputs inputs_from_json(struct arena *arena, const struct json *list);
