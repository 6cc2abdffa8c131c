#include "base/spool.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"

#define MOST_IN_MEMORY (8 * MIB)

struct spool {
    int fd;
    size_t on_disk;
    struct buffer rest;
};

static void close_spool(void *context)
{
    struct spool *spool = context;

    if (spool->fd >= 0)
        close(spool->fd);
    buffer_release(&spool->rest);
}

struct spool *spool_new(struct arena *arena)
{
    struct spool *spool = ARENA_NEW(arena, struct spool);

    spool->fd = -1;
    arena_defer(arena, close_spool, spool);
    return spool;
}

static bool move_to_disk(struct spool *spool, struct error *err)
{
    if (spool->fd < 0 && (spool->fd = file_open_nameless(err)) < 0)
        return false;
    if (!file_write_all(spool->fd, spool->rest.data, spool->rest.size))
        return file_nameless_failed(err);
    spool->on_disk += spool->rest.size;
    spool->rest.size = 0;
    return true;
}

bool spool_add(struct spool *spool, const void *bytes, size_t size, size_t *place,
               struct error *err)
{
    if (spool->rest.size + size > MOST_IN_MEMORY && !move_to_disk(spool, err))
        return false;
    *place = spool->on_disk + spool->rest.size;
    buffer_add(&spool->rest, bytes, size);
    return true;
}

const char *spool_read(const struct spool *spool, size_t place, size_t size, struct buffer *scratch)
{
    if (place >= spool->on_disk)
        return spool->rest.data + (place - spool->on_disk);
    scratch->size = 0;
    /* It stands in for memory, and so fails as memory would. */
    if (TEMP_FAILURE_RETRY(pread(spool->fd, buffer_room(scratch, size), size, (off_t)place)) !=
        (ssize_t)size)
        out_of_memory();
    return scratch->data;
}
