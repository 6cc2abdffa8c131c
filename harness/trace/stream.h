/* A trace's file that grows as the run goes on, so that a crash leaves an incomplete trace. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/hash.h"

/* Start with `{ .path = ... }`. Nothing is created until the first sync. The file is compressed if
 * its name ends in ".zst". */
struct trace_stream {
    const char *path;
    struct trace_place *place; /* If this is set, the first sync takes `path` from it. */
    struct comparer *comparer; /* In place of a file. */
    bool drains; /* A sync empties the buffer, for a trace too long to keep in memory. */

    size_t written; /* Before compression. */
    int fd;
    struct hasher *drained;
    struct packer *packer;
    struct buffer packed;
    struct error failure; /* Once a sync has failed, every later one fails in the same way. */
};

/* Writes what `bytes`, the trace so far, has gained. */
bool trace_stream_sync(struct trace_stream *stream, struct buffer *bytes, struct error *err);

/* The hash of the trace so far, for its end line. `stream` may be NULL. */
struct hash trace_stream_digest(struct trace_stream *stream, struct buffer *bytes);

/* The last sync, which ends a compressed file. */
bool trace_stream_finish(struct trace_stream *stream, struct buffer *bytes, struct error *err);

void trace_stream_close(struct trace_stream *stream);
