#include "image/ocr/title_bar.h"

#include <stdio.h>

#define TALLEST_BAR 56
#define SHORTEST_BODY 40
#define THICKEST_FRAME 4
#define TALLEST_MENUS 96
#define PANEL_MARGIN 8

/* The last row of the ground at (x, y), going up or down past any letters, but not for long. */
static int last_row(const struct marks *marks, const struct ground *ground, int x, int y, int step)
{
    int last = y;

    for (int i = 0; i <= TALLEST_BAR && y >= 0 && y < marks->height; i++, y += step) {
        const struct ground *here = marks_ground_at(marks, x, y);

        if (here && here != ground)
            break;
        last = here ? y : last;
    }
    return last;
}

/* Whether a tall ground begins under the bar, with only a frame and menus between them. Under a
 * button, a field or a highlighted line comes the ground that is also around it. */
static bool tops_a_body(const struct marks *marks, struct extent bar, int x)
{
    int around = 0;

    for (int y = bar.bottom; y < bar.bottom + TALLEST_MENUS && y < marks->height; y++) {
        const struct ground *below = marks_ground_at(marks, x, y);

        if (!below)
            continue;
        if (below->extent.top <= bar.top && ++around > THICKEST_FRAME)
            break;
        if (below->extent.top > bar.top && extent_height(below->extent) >= SHORTEST_BODY)
            return true;
    }
    return false;
}

static bool has_colour(const struct picture *picture, int x, int y, struct texts colours)
{
    const uint8_t *pixel = (const uint8_t *)picture->pixels.data +
                           ((size_t)y * picture->width + (size_t)x) * PICTURE_CHANNELS;
    char colour[sizeof "#rrggbb"];

    snprintf(colour, sizeof colour, "#%02x%02x%02x", pixel[0], pixel[1], pixel[2]);
    for (size_t i = 0; i < colours.count; i++) {
        if (text_equal(colour, colours.items[i]))
            return true;
    }
    return false;
}

enum line_place line_place(const struct picture *picture, const struct marks *marks,
                           const struct line *line, struct texts title_colours)
{
    const struct ground *ground = &marks->grounds[line->marks->ground - 1];
    const int y = (line->extent.top + line->extent.bottom) / 2;
    enum line_place place = PLACE_CONTENTS;

    /* Another window may hide a part of the body, so each gap between two marks is tried. */
    for (size_t i = 0; i < line->count; i++) {
        const int x = line->marks[i].extent.right;

        if (x >= marks->width || marks_ground_at(marks, x, y) != ground)
            continue;

        const struct extent bar = { x, last_row(marks, ground, x, y, -1), x + 1,
                                    last_row(marks, ground, x, y, 1) + 1 };
        const int height = extent_height(bar);
        if (height > TALLEST_BAR)
            return PLACE_CONTENTS;
        if (has_colour(picture, x, bar.top, title_colours) ||
            (height <= extent_height(line->extent) * 4 && tops_a_body(marks, bar, x)))
            place = PLACE_TITLE_BAR;
        else if (place == PLACE_CONTENTS &&
                 (bar.top <= PANEL_MARGIN || bar.bottom >= marks->height - PANEL_MARGIN))
            place = PLACE_PANEL;
    }
    return place;
}
