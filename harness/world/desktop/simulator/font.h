/* The simulator's font. It is built in, so that pixels and their hashes are the same everywhere. */
#pragma once

#include "image/picture.h"

#define FONT_WIDTH 18
#define FONT_HEIGHT 36

/* Draws as much of one line as fits the width of `box`, from its top left corner. Printable ASCII
 * and the Polish letters have glyphs, and any other character is an empty rectangle. */
void font_draw(struct picture *picture, struct box box, const char *text, uint32_t colour);

/* One character, with the top left corner of its cell at (x, y). */
void font_draw_character(struct picture *picture, unsigned x, unsigned y, uint32_t c,
                         uint32_t colour);
