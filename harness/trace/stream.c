#include "trace/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

bool trace_stream_sync(struct trace_stream *stream, const struct buffer *bytes, struct error *err)
{
    const size_t from = stream->written;

    if (from == 0 && !file_replace(stream->path, bytes->data, bytes->size, err))
        return false;
    stream->written = bytes->size;
    if (from == 0)
        stream->fd = open(stream->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (stream->fd >= 0 &&
        (from == 0 || file_write_all(stream->fd, bytes->data + from, bytes->size - from)))
        return true;
    return bad_surroundings(err, "%s: cannot write it: %s", stream->path, strerror(errno));
}

void trace_stream_close(struct trace_stream *stream)
{
    if (stream->written > 0 && stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}
