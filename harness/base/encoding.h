/* Text as editors and shells save it, turned into plain UTF-8. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum encoding {
    ENCODING_UTF8,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
    ENCODING_UTF32,
};

/* Tells the encoding from the first four bytes, and the size of its byte order mark. */
enum encoding encoding_detect(const char *bytes, size_t size, size_t *mark_size);

/* Adds the whole characters among `bytes` to `out`, and returns how many bytes they took.
 * Half of a surrogate pair becomes a byte that is not valid UTF-8. */
size_t encoding_add_utf16(struct buffer *out, enum encoding from, const char *bytes, size_t size);

/* Makes `text` UTF-8 with no byte order mark. Fails, naming the line, if it is not text. */
bool encoding_normalise(struct buffer *text, struct error *err);

/* The line, counting from 1, on which `offset` lies. */
unsigned line_of_offset(const char *text, size_t offset);
