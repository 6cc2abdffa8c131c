#include "analysis/export/frames/sheet.h"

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

struct contact_sheet {
    struct arena *arena;
    const char *folder;
    const char *draft;
    bool made_folder;
    size_t most, stride, offered;
    struct frame *frames;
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
    const struct contact_sheet *sheet = context;

    remove_files(sheet->draft, "^[^.]", &(struct table){ 0 });
    rmdir(sheet->draft);
    /* This fails once the folder has its frames. */
    if (sheet->made_folder)
        rmdir(sheet->folder);
}

struct contact_sheet *sheet_open(struct arena *arena, const char *folder, size_t most,
                                 struct error *err)
{
    struct contact_sheet *sheet = ARENA_NEW(arena, struct contact_sheet);

    *sheet = (struct contact_sheet){ arena, folder, .made_folder = !file_exists(folder),
                                     .most = most, .stride = 1 };
    sheet->draft = file_draft_path(arena, arena_printf(arena, "%s/", folder));
    arena_defer(arena, release, sheet);
    return file_make_parents(arena_printf(arena, "%s/0", sheet->draft), err) ? sheet : NULL;
}

static void thin_out(struct contact_sheet *sheet)
{
    size_t kept = 0;

    sheet->stride *= 2;
    for (size_t i = 0; i < sheet->count; i++) {
        if (sheet->frames[i].last || sheet->frames[i].number % sheet->stride == 0)
            sheet->frames[kept++] = sheet->frames[i];
        else
            unlink(sheet->frames[i].path);
    }
    sheet->count = kept;
}

static bool is_same(const struct frame *a, const struct frame *b)
{
    return text_equal(a->hash.hex, b->hash.hex);
}

static bool keep(struct contact_sheet *sheet, struct frame frame, const struct picture *picture,
                 struct error *err)
{
    struct frame *before = sheet->count > 0 ? &sheet->frames[sheet->count - 1] : NULL;
    struct buffer png = { 0 };
    bool ok = true;

    png_from_picture(&png, picture);
    frame.hash = hash_bytes(png.data, png.size);
    if (sheet->count > 0 && is_same(before, &frame)) {
        before->last |= frame.last;
    } else {
        frame.path = arena_printf(sheet->arena, "%s/%zu", sheet->draft, frame.number);
        ok = file_replace(frame.path, png.data, png.size, err);
        if (sheet->count == sheet->room)
            ARENA_PUSH(sheet->arena, sheet->frames, sheet->room)->path = NULL;
        sheet->frames[sheet->count++] = frame;
    }
    buffer_release(&png);
    return ok;
}

bool sheet_add(struct contact_sheet *sheet, const struct picture *picture, const char *source,
               bool last, struct error *err)
{
    const struct frame frame = { .source = source, .number = sheet->offered++, .last = last };

    if (picture->width == 0 || (!last && frame.number % sheet->stride != 0))
        return true;
    if (!keep(sheet, frame, picture, err))
        return false;
    while (sheet->count > sheet->most && sheet->stride < sheet->offered)
        thin_out(sheet);
    return true;
}

bool sheet_is_empty(const struct contact_sheet *sheet)
{
    return sheet->count == 0;
}

size_t sheet_stride(const struct contact_sheet *sheet)
{
    return sheet->stride;
}

bool sheet_publish(struct contact_sheet *sheet, size_t *count, struct error *err)
{
    struct table names = { 0 };

    *count = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        const struct frame *frame = &sheet->frames[i];

        /* Thinning may have taken away all that came between two of a kind. */
        if (i > 0 && is_same(frame - 1, frame))
            continue;

        const char *path =
            arena_printf(sheet->arena, "%s/%05zu-%s.png", sheet->folder, ++*count, frame->source);
        if (!file_publish(frame->path, path))
            return bad_surroundings(err, "%s: cannot write it: %s", path, strerror(errno));
        table_at(sheet->arena, &names, strrchr(path, '/') + 1);
    }
    remove_files(sheet->folder, FRAME_NAME, &names);
    return true;
}
