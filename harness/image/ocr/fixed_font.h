/* Reads X's font `fixed`, which xterm uses by default, by comparing pixels. At 6 by 13 it is too
 * small for Tesseract, which takes its c for an o and its Q for a 0. */
#pragma once

#include "image/ocr/strip.h"

/* NULL unless every pixel of the strip belongs to an ASCII character of that font, or to a cursor.
 */
const char *fixed_font_read(struct arena *arena, const struct strip *strip);
