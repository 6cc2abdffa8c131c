/* Traces under zstd. */
#pragma once

#include "base/buffer.h"
#include "trace/reader.h"

bool is_compressed(const char *bytes, size_t size);

/* Whether these bytes are one whole frame that unpacks to too little to be near any limit. */
bool is_small_frame(const char *bytes, size_t size);

/* Unpacks up to `room` bytes from the start of a frame, and gives their number. */
size_t unpack_start(const char *bytes, size_t size, void *out, size_t room);

/* Adds one zstd frame to `out`. */
void compress_bytes(struct buffer *out, const char *bytes, size_t size);

/* One frame that is made in parts. What each part adds to `out` can be read without the rest. */
struct packer;
struct packer *packer_open(void);
void packer_add(struct packer *packer, struct buffer *out, const char *bytes, size_t size,
                bool last);
void packer_close(struct packer *packer); /* Accepts NULL. */

/* The reverse, which is closed with the arena. */
struct unpacker *unpacker_new(struct arena *arena);

/* Gives `reader` what these bytes unpack to. A last frame that is cut short gives what it can. */
bool unpacker_add(struct unpacker *unpacker, struct trace_reader *reader, const char *bytes,
                  size_t size, struct error *err);
