/* Bytes that are written once and read back by their place. Beyond a few megabytes they go to a
 * temporary file that has no name, so they cost no memory and are never left behind. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct spool;

/* It is closed with the arena. */
struct spool *spool_new(struct arena *arena);

/* Adds a piece, and gives its place. */
bool spool_add(struct spool *spool, const void *bytes, size_t size, size_t *place,
               struct error *err);

/* Returns one whole piece, which is valid until the spool or `scratch` changes. */
const char *spool_read(const struct spool *spool, size_t place, size_t size,
                       struct buffer *scratch);
