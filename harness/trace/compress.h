/* Traces under zstd. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool is_compressed(const char *bytes, size_t size);

/* Adds one zstd frame to `out`. */
void compress_bytes(struct buffer *out, const char *bytes, size_t size);

/* One frame that is made in parts. What each part adds to `out` can be read without the rest. */
struct packer;
struct packer *packer_open(void);
void packer_add(struct packer *packer, struct buffer *out, const char *bytes, size_t size,
                bool last);
void packer_close(struct packer *packer); /* Accepts NULL. */

/* Adds what the frames hold to `out`. A last frame that is cut short gives what it can. */
bool decompress_bytes(struct buffer *out, const char *bytes, size_t size, struct error *err);
