/* Sets strips one below another, black on white and at the size that Tesseract reads best. */
#pragma once

#include "image/ocr/strip.h"

/* Replaces `pgm` with a sheet of the first strips, and returns how many it holds: at least one. */
size_t sheet_compose(const struct strip *strips, size_t count, struct buffer *pgm);

/* The one of its `count` strips that is nearest to row `y` of a sheet. */
const struct strip *sheet_strip_at(const struct strip *strips, size_t count, size_t y);
