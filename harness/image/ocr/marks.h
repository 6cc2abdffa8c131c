/* Separates what is written on a screen from what it is written on. A screen has many grounds,
 * light and dark, where Tesseract expects one sheet of paper. */
#pragma once

#include "image/picture.h"

/* The right and bottom edges lie outside it. */
struct extent {
    int left, top, right, bottom;
};

/* Touching pixels that stand out from their ground: a letter, a part of one, or a few of them. */
struct mark {
    struct extent extent;
    uint32_t ground;        /* The same for all the marks on one panel, cell or bar. */
    int shade;              /* Of that ground, from 0 to 255. */
    int contrast;           /* The furthest that a pixel is from `shade`. */
    const uint32_t *pixels; /* Indexes into `grey`. */
    size_t count;
};

struct marks {
    const uint8_t *grey;
    int width;
    struct mark *items;
    size_t count;
};

/* Rules, frames and a terminal's cursor are no marks. The result lives in `arena`. */
struct marks marks_find(struct arena *arena, const struct picture *picture);

static inline int extent_width(struct extent extent)
{
    return extent.right - extent.left;
}

static inline int extent_height(struct extent extent)
{
    return extent.bottom - extent.top;
}

struct extent extent_join(struct extent a, struct extent b);
