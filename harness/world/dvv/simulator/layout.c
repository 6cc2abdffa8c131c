#include "world/dvv/simulator/layout.h"

#include <stdlib.h>

#define POPUP_BUTTON_WIDTH (2 * FONT_WIDTH + 2 * PADDING)

struct box window_box(const struct json *window)
{
    return (struct box){ pixels_in(window, "x"), pixels_in(window, "y"), pixels_in(window, "width"),
                         pixels_in(window, "height") };
}

struct box screen_box(const struct json *host)
{
    return window_box(json_get(host, "screen"));
}

static struct box placed(const struct json *window, const struct json *entry, unsigned width,
                         unsigned height)
{
    return (struct box){ pixels_in(window, "x") + pixels_in(entry, "x"),
                         pixels_in(window, "y") + pixels_in(entry, "y"), width, height };
}

static unsigned text_width(const struct json *entry)
{
    return (unsigned)utf8_count_characters(json_get_text(entry, "text")) * FONT_WIDTH;
}

struct box label_box(const struct json *window, const struct json *label)
{
    return placed(window, label, text_width(label), BAR_HEIGHT);
}

static int in_reading_order(const void *left, const void *right)
{
    const struct control *a = left;
    const struct control *b = right;

    if (a->box.y != b->box.y)
        return a->box.y < b->box.y ? -1 : 1;
    if (a->box.x != b->box.x)
        return a->box.x < b->box.x ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* A trace from elsewhere may have a list here, whose items have no names. */
static const struct json *named(const struct json *window, const char *key)
{
    return json_is(json_get(window, key), JSON_OBJECT) ? json_get(window, key) : NULL;
}

struct controls controls_of(struct arena *arena, const struct json *window)
{
    struct controls controls = { 0 };

    JSON_EACH (it, named(window, "fields"))
        *ARENA_PUSH(arena, controls.items, controls.count) =
            (struct control){ it.key, it.value,
                              placed(window, it.value, pixels_in(it.value, "width"), BAR_HEIGHT),
                              true };
    JSON_EACH (it, named(window, "buttons"))
        *ARENA_PUSH(arena, controls.items, controls.count) = (struct control){
            it.key, it.value,
            placed(window, it.value, text_width(it.value) + 2 * PADDING, BAR_HEIGHT), false
        };
    if (controls.count > 1)
        qsort(controls.items, controls.count, sizeof *controls.items, in_reading_order);
    return controls;
}

struct box popup_box(const struct json *host)
{
    const struct box screen = screen_box(host);

    return (struct box){ screen.width / 20, screen.height / 20, screen.width / 10 * 9,
                         screen.height / 10 * 9 };
}

struct box popup_button_box(const struct json *host)
{
    const struct box screen = screen_box(host);

    return (struct box){ (screen.width - POPUP_BUTTON_WIDTH) / 2, screen.height / 4 * 3,
                         POPUP_BUTTON_WIDTH, BAR_HEIGHT };
}
