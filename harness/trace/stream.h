/* A trace's file that grows as the run goes on, so that a crash leaves an incomplete trace. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Start with `{ .path = ... }`. Nothing is created until the first sync. */
struct trace_stream {
    const char *path;
    size_t written;
    int fd;
};

/* Writes what `bytes`, the trace so far, has gained. */
bool trace_stream_sync(struct trace_stream *stream, const struct buffer *bytes, struct error *err);

void trace_stream_close(struct trace_stream *stream);
