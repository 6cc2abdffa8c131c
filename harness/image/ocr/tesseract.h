/* Running the `tesseract` program on an image in memory. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum page_layout {
    LAYOUT_ANY,   /* Tesseract finds the columns and blocks. */
    LAYOUT_BLOCK, /* Lines, one below another. */
};

/* Gives what ocr.h describes. The caller must know that `bytes` start as an image does: Tesseract
 * takes any others for a list of files and URLs. An image that it rejects is STATUS_BAD_INPUT. */
const char *tesseract_read(struct arena *arena, const void *bytes, size_t size,
                           enum page_layout layout, struct error *err);
