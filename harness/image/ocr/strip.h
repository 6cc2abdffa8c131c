/* One line's ink at the screen's own size. */
#pragma once

#include "image/ocr/layout.h"

#define STRIP_BORDER 2 /* Of blank pixels on each side. */

struct strip {
    int width, height;
    int tallest;  /* The height of its highest mark. */
    uint8_t *ink; /* From 0 to 255, in rows. */
};

struct strip strip_of(struct arena *arena, const struct marks *marks, const struct line *line);

/* Removes what misleads Tesseract: a caret at the end, and the room around a dot within a word. */
void strip_tidy(struct strip *strip);

bool strip_is_inked(const struct strip *strip, int x, int y);

/* The ink at a point between pixels; 0 outside. */
double strip_sample(const struct strip *strip, double x, double y);
