/* A text file is UTF-8, or what its byte order mark says. */
#pragma once

#include <iconv.h>

#include "base/buffer.h"
#include "base/error.h"

/* Turns the parts of one file into UTF-8 with no byte order mark. It starts zeroed. */
struct decoder {
    const char *encoding; /* NULL until the first bytes have come. */
    iconv_t converter;    /* NULL for UTF-8. */
    struct buffer held;   /* Too few bytes to make a character, or to tell the mark. */
    struct buffer text;
};

/* Replaces the file's next part, at `*bytes`, by its text, which is valid until the next call. What
 * is no character comes out as a byte that is not UTF-8, for the reader to refuse at its line. */
bool decoder_next(struct decoder *decoder, const char **bytes, size_t *size, bool is_last,
                  struct error *err);

void decoder_release(struct decoder *decoder);

/* Decodes a whole file in place. If not all of it is text, it does so too, but fails and names
 * the line. */
bool encoding_normalise(struct buffer *text, struct error *err);

/* The line, counting from 1, on which `offset` lies. */
unsigned line_of_offset(const char *text, size_t offset);
