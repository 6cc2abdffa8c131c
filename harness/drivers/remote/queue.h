/* Bytes that wait to be written somewhere. */
#pragma once

#include "base/buffer.h"

/* A zeroed struct is empty. Add to `bytes`, and release that. */
struct queue {
    struct buffer bytes;
    size_t done;
};

static inline size_t queue_size(const struct queue *queue)
{
    return queue->bytes.size - queue->done;
}

static inline const char *queue_front(const struct queue *queue)
{
    return queue->bytes.data + queue->done;
}

static inline void queue_drop(struct queue *queue, size_t size)
{
    queue->done += size;
    /* Moving no more than was dropped keeps both the time and the memory linear. */
    if (queue->done > 0 && queue->done >= queue_size(queue)) {
        memmove(queue->bytes.data, queue_front(queue), queue_size(queue));
        queue->bytes.size -= queue->done;
        queue->done = 0;
    }
}
