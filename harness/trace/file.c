#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/limits.h"
#include "trace/compress.h"
#include "trace/reader.h"

static bool unwrap(struct buffer *bytes, struct error *err)
{
    size_t mark = 0;

    if (is_compressed(bytes->data, bytes->size)) {
        struct buffer packed = *bytes;

        *bytes = (struct buffer){ 0 };
        const bool ok = decompress_bytes(bytes, packed.data, packed.size, err);
        buffer_release(&packed);
        return ok;
    }
    return encoding_detect(bytes->data, bytes->size, &mark) == ENCODING_UTF8 ||
           encoding_normalise(bytes, err);
}

const struct trace *trace_load(struct arena *arena, const char *path, struct error *err)
{
    struct trace *trace = NULL;
    struct buffer bytes = { 0 };

    if (file_read(path, LIMIT_TRACE_BYTES, &bytes, err)) {
        if (unwrap(&bytes, err))
            trace = trace_parse(arena, buffer_text(&bytes), bytes.size, err);
        if (!trace)
            error_prefix(err, "%s", path);
        else if (!text_equal(path, "-"))
            trace->file = arena_strdup(arena, path);
    }
    buffer_release(&bytes);
    return trace;
}

const char *trace_path(struct arena *arena, const char *folder, const char *name, bool packed)
{
    return arena_printf(arena, "%s%s%s" TRACE_SUFFIX "%s", folder,
                        text_ends(folder, "/") ? "" : "/", name, packed ? PACKED_SUFFIX : "");
}

const char *trace_claim_path(struct arena *arena, const char *folder, const char *stem, bool packed,
                             size_t *last, struct error *err)
{
    if (!file_make_parents(trace_path(arena, folder, stem, packed), err))
        return NULL;
    for (;;) {
        const char *path =
            trace_path(arena, folder, arena_printf(arena, "%s-%zu", stem, ++*last), packed);
        const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

        if (fd >= 0) {
            close(fd);
            return path;
        }
        if (errno != EEXIST) {
            (void)bad_surroundings(err, "%s: cannot write it: %s", path, strerror(errno));
            return NULL;
        }
    }
}

bool trace_save(const char *path, const struct buffer *bytes, struct error *err)
{
    struct buffer packed = { 0 };

    if (text_ends(path, PACKED_SUFFIX)) {
        compress_bytes(&packed, bytes->data, bytes->size);
        bytes = &packed;
    }

    const bool ok = file_replace(path, bytes->data, bytes->size, err);
    buffer_release(&packed);
    return ok;
}

bool trace_find(struct arena *arena, const char *path, struct texts *paths, struct error *err)
{
    static const char *const endings[] = { TRACE_SUFFIX, TRACE_SUFFIX PACKED_SUFFIX, NULL };
    const size_t before = paths->count;

    if (!file_is_folder(path))
        texts_add(arena, paths, path);
    else if (!file_find(arena, path, endings, paths, err))
        return false;
    return paths->count > before ||
           bad_input(err,
                     "%s: no *" TRACE_SUFFIX " file is in this folder; `deskproof run --out` "
                     "records some",
                     path);
}
