/* Groups a screen's marks into lines of text, so that windows side by side do not run together. */
#pragma once

#include "image/ocr/marks.h"

struct line {
    struct mark *marks; /* From left to right. */
    size_t count;
    struct extent extent;
    int tallest; /* The height of its highest mark. */
};

struct layout {
    struct line *lines;
    size_t count;
};

/* One ground's lines come together, and grounds from the top down. It reorders the marks, and
 * points into them. */
struct layout layout_find(struct arena *arena, struct marks marks);
