/* Where a simulated host's windows and controls are on its screen. */
#pragma once

#include "image/picture.h"
#include "world/desktop/simulator/font.h"
#include "world/dvv/limb.h"

enum {
    BAR_HEIGHT = 48, /* Of a title, a field and a button. */
    PADDING = 12,
    MOST_SCREEN_PIXELS = 8192, /* Along either edge. */
};

/* A field or a button. */
struct control {
    const char *name;
    const struct json *entry;
    struct box box;
    bool is_field;
};

struct controls {
    struct control *items;
    size_t count;
};

struct box screen_box(const struct json *host);
struct box window_box(const struct json *window);

/* These two are declared from the window's top left corner. */
struct box label_box(const struct json *window, const struct json *label);

/* In the order of Tab: from the top, and then from the left. */
struct controls controls_of(struct arena *arena, const struct json *window);

struct box popup_box(const struct json *host);
struct box popup_button_box(const struct json *host);

static inline bool box_holds(struct box box, unsigned x, unsigned y)
{
    return x - box.x < box.width && y - box.y < box.height;
}
