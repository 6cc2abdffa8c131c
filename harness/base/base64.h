/* RFC 4648's base64, with padding. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

const char *base64_encode(struct arena *arena, const void *bytes, size_t size);
void base64_add(struct buffer *out, const void *bytes, size_t size);

/* Adds the bytes that `text` spells to `out`. False if it is not base64. */
bool base64_decode(struct buffer *out, const char *text, size_t size);
