/* Reading pixels with Tesseract. */
#pragma once

#include "base/error.h"
#include "image/picture.h"

/* These give the lines that were read, trimmed and without blank ones, joined by line feeds. On
 * failure they return NULL, with exit 3; if Tesseract is missing, the error names its package. */

/* The lines are in `text`, and `titles` lists the indexes of those that are windows' titles.
 * `title_colours` are those that the title bars are known to have, as "#rrggbb", if any are. */
const struct json *ocr_screen(struct arena *arena, const struct picture *picture,
                              struct texts title_colours, struct error *err);

/* `bytes` are those of an image file, such as a PNG. One that is no image is STATUS_BAD_INPUT. */
const char *ocr_image(struct arena *arena, const void *bytes, size_t size, struct error *err);

/* Draws `text` as a page would be printed, and reads that. */
const char *ocr_drawn_text(struct arena *arena, const char *text, struct error *err);
