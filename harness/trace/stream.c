#include "trace/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "trace/compare.h"
#include "trace/compress.h"
#include "trace/place.h"

static bool cannot_write(const struct trace_stream *stream, struct error *err)
{
    return bad_surroundings(err, "%s: cannot write it: %s", stream->path, strerror(errno));
}

static bool start_in_place(struct trace_stream *stream, const char *bytes, size_t size,
                           struct error *err)
{
    const char *draft = stream->place->draft;

    if (!file_make_parents(draft, err))
        return false;
    stream->fd = file_create(draft, draft);

    const bool written =
        (stream->fd >= 0 && file_write_all(stream->fd, bytes, size)) || cannot_write(stream, err);
    const char *path = written ? trace_place_start(stream->place, stream->fd, err) : NULL;
    if (path) {
        stream->path = path;
    } else if (stream->fd >= 0) {
        close(stream->fd);
        unlink(draft);
    }
    return path != NULL;
}

static bool append(struct trace_stream *stream, const char *bytes, size_t size, struct error *err)
{
    if (stream->written == 0 && stream->place)
        return start_in_place(stream, bytes, size, err);
    if (stream->written == 0) {
        if (!file_replace(stream->path, bytes, size, err))
            return false;
        stream->fd = open(stream->path, O_WRONLY | O_APPEND | O_CLOEXEC);
        size = 0;
    }
    return (stream->fd >= 0 && file_write_all(stream->fd, bytes, size)) ||
           cannot_write(stream, err);
}

static bool put(struct trace_stream *stream, const char *bytes, size_t size, bool last,
                struct error *err)
{
    if (stream->written + size > LIMIT_TRACE_BYTES)
        return bad_input(err, "the trace has reached the limit of %zu MiB",
                         LIMIT_TRACE_BYTES / MIB);
    if (stream->comparer) {
        comparer_add(stream->comparer, bytes, size);
        return true;
    }
    if (!text_ends(stream->path, PACKED_SUFFIX))
        return append(stream, bytes, size, err);
    if (!stream->packer)
        stream->packer = packer_open();
    stream->packed.size = 0;
    packer_add(stream->packer, &stream->packed, bytes, size, last);
    return append(stream, stream->packed.data, stream->packed.size, err);
}

static bool sync_bytes(struct trace_stream *stream, struct buffer *bytes, bool last,
                       struct error *err)
{
    const size_t from = stream->drains ? 0 : stream->written;
    const size_t size = bytes->size - from;

    if (!stream->failure.status && (size > 0 || last) &&
        put(stream, bytes->data + from, size, last, &stream->failure))
        stream->written += size;
    if (stream->drains) {
        if (!stream->drained)
            stream->drained = hasher_open();
        hasher_add(stream->drained, bytes->data, size);
        bytes->size = 0;
    }
    if (stream->failure.status)
        *err = stream->failure;
    return !stream->failure.status;
}

bool trace_stream_sync(struct trace_stream *stream, struct buffer *bytes, struct error *err)
{
    return sync_bytes(stream, bytes, false, err);
}

struct hash trace_stream_digest(struct trace_stream *stream, struct buffer *bytes)
{
    struct error seen_again_at_the_finish;

    if (!stream || !stream->drains)
        return hash_bytes(bytes->data, bytes->size);
    trace_stream_sync(stream, bytes, &seen_again_at_the_finish);
    return hasher_value(stream->drained);
}

bool trace_stream_finish(struct trace_stream *stream, struct buffer *bytes, struct error *err)
{
    return sync_bytes(stream, bytes, true, err);
}

void trace_stream_close(struct trace_stream *stream)
{
    if (stream->path && stream->written > 0 && stream->fd >= 0)
        close(stream->fd);
    hasher_close(stream->drained);
    packer_close(stream->packer);
    buffer_release(&stream->packed);
    stream->drained = NULL;
    stream->packer = NULL;
    stream->fd = -1;
}
