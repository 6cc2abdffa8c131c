#include "analysis/export/frames/frame_folder.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/pattern.h"
#include "base/table.h"
#include "image/png.h"

#define FRAME_NAME "^[0-9]{5,}-(conn|step)[0-9]+\\.png$"

struct frame {
    const char *path;
    const char *source;
    size_t number; /* Among all that were offered. */
    struct hash hash;
    bool last;
};

struct frame_folder {
    struct arena *arena;
    const char *folder;
    const char *draft;
    bool made_folder;
    size_t most, stride, offered;
    struct frame *items;
    size_t count, room;
};

static void remove_files(const char *folder, const char *pattern, const struct table *kept)
{
    DIR *listing = opendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!table_find(kept, entry->d_name) &&
            pattern_search(pattern, entry->d_name) == PATTERN_FOUND)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
}

static void release(void *context)
{
    const struct frame_folder *frames = context;

    remove_files(frames->draft, "^[^.]", &(struct table){ 0 });
    rmdir(frames->draft);
    /* This fails once the folder has its frames. */
    if (frames->made_folder)
        rmdir(frames->folder);
}

struct frame_folder *frame_folder_open(struct arena *arena, const char *folder, size_t most,
                                       struct error *err)
{
    struct frame_folder *frames = ARENA_NEW(arena, struct frame_folder);

    *frames = (struct frame_folder){ arena, folder, .made_folder = !file_exists(folder),
                                     .most = most, .stride = 1 };
    frames->draft = file_draft_path(arena, arena_printf(arena, "%s/", folder));
    arena_defer(arena, release, frames);
    return file_make_parents(arena_printf(arena, "%s/0", frames->draft), err) ? frames : NULL;
}

static void thin_out(struct frame_folder *frames)
{
    size_t kept = 0;

    frames->stride *= 2;
    for (size_t i = 0; i < frames->count; i++) {
        if (frames->items[i].last || frames->items[i].number % frames->stride == 0)
            frames->items[kept++] = frames->items[i];
        else
            unlink(frames->items[i].path);
    }
    frames->count = kept;
}

static bool is_same(const struct frame *a, const struct frame *b)
{
    return text_equal(a->hash.hex, b->hash.hex);
}

static bool keep(struct frame_folder *frames, struct frame frame, const struct picture *picture,
                 struct error *err)
{
    struct frame *before = frames->count > 0 ? &frames->items[frames->count - 1] : NULL;
    struct buffer png = { 0 };
    bool ok = true;

    png_from_picture(&png, picture);
    frame.hash = hash_bytes(png.data, png.size);
    if (frames->count > 0 && is_same(before, &frame)) {
        before->last |= frame.last;
    } else {
        frame.path = arena_printf(frames->arena, "%s/%zu", frames->draft, frame.number);
        ok = file_replace(frame.path, png.data, png.size, err);
        if (frames->count == frames->room)
            ARENA_PUSH(frames->arena, frames->items, frames->room)->path = NULL;
        frames->items[frames->count++] = frame;
    }
    buffer_release(&png);
    return ok;
}

bool frame_folder_add(struct frame_folder *frames, const struct picture *picture,
                      const char *source, bool last, struct error *err)
{
    const struct frame frame = { .source = source, .number = frames->offered++, .last = last };

    if (picture->width == 0 || (!last && frame.number % frames->stride != 0))
        return true;
    if (!keep(frames, frame, picture, err))
        return false;
    while (frames->count > frames->most && frames->stride < frames->offered)
        thin_out(frames);
    return true;
}

bool frame_folder_is_empty(const struct frame_folder *frames)
{
    return frames->count == 0;
}

size_t frame_folder_stride(const struct frame_folder *frames)
{
    return frames->stride;
}

bool frame_folder_publish(struct frame_folder *frames, size_t *count, struct error *err)
{
    struct table names = { 0 };

    *count = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const struct frame *frame = &frames->items[i];

        /* Thinning may have taken away all that came between two of a kind. */
        if (i > 0 && is_same(frame - 1, frame))
            continue;

        const char *path =
            arena_printf(frames->arena, "%s/%05zu-%s.png", frames->folder, ++*count, frame->source);
        if (!file_publish(frame->path, path))
            return bad_surroundings(err, "%s: cannot write it: %s", path, strerror(errno));
        table_at(frames->arena, &names, strrchr(path, '/') + 1);
    }
    remove_files(frames->folder, FRAME_NAME, &names);
    return true;
}
