#include "results/batch/source.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "results/batch/key.h"

bool source_check(struct source *source, struct error *err)
{
    bool sizes_known = true;

    for (size_t i = 0; i < source->paths.count; i++) {
        const char *path = source->paths.items[i];
        const bool piped = text_equal(path, "-");
        struct stat info = { 0 };

        if (!piped && (access(path, R_OK) != 0 || stat(path, &info) != 0))
            return bad_input(err, "%s: cannot read it: %s", path, strerror(errno));
        if (S_ISDIR(info.st_mode))
            return bad_input(err, "%s: this is a folder; name the files of rows in it", path);
        sizes_known &= S_ISREG(info.st_mode);
        source->total_bytes += (size_t)info.st_size;
    }
    source->total_bytes *= sizes_known;
    return true;
}

static void close_file(struct source *source)
{
    if (source->open && source->reader.fd >= 0)
        close(source->reader.fd);
    source->bytes_before += source->reader.bytes_read;
    lines_release(&source->reader);
    arena_release(&source->seen_arena);
    source->reader = (struct line_reader){ 0 };
    source->seen = (struct table){ 0 };
    source->open = false;
    source->line = 0;
    source->file++;
}

static bool is_ours(struct source *source)
{
    return source->rows_seen++ % source->shard.count == source->shard.index;
}

/* How often the key came before. */
static size_t count_in(struct arena *arena, struct table *table, const char *key)
{
    size_t *count = table_find(table, key);

    if (!count)
        count = table_at(arena, table, arena_strdup(arena, key));
    return (*count)++;
}

static void count_repeats(struct source *source, struct row *row)
{
    const struct hash hash = hash_bytes(row->text, row->size);

    row->repeat = count_in(&source->seen_arena, &source->seen, hash.hex);
    if (source->paths.count > 1 && !source->named_before)
        row->copy =
            count_in(&source->copies_arena, &source->copies, key_of_row(hash, row->repeat, "").hex);
}

static void open_file(struct source *source, const char *path, struct error *err)
{
    char full[PATH_MAX];

    source->reader.fd = file_open(path, err);
    source->named_before = !text_equal(path, "-") && realpath(path, full) &&
                           count_in(&source->copies_arena, &source->files, full) > 0;
}

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static void add_line(struct source *source, struct chunk *chunk, const char *text, const char *end)
{
    source->line++;
    /* A mark in mid-file is what joining two files leaves. */
    if (end - text >= 3 && memcmp(text, UTF8_BOM, 3) == 0)
        text += 3;
    while (text < end && is_padding(*text))
        text++;
    while (text < end && is_padding(end[-1]))
        end--;
    if (text == end)
        return;

    struct row row = { .text = text, .size = (size_t)(end - text), .line = source->line };
    if (source->count_repeats)
        count_repeats(source, &row);
    if (is_ours(source))
        *ARENA_PUSH(&chunk->arena, chunk->rows, chunk->count) = row;
}

/* Classic Mac OS, and some spreadsheets still, end lines with a carriage return alone. */
static const char *end_of_row(const char *at, const char *end)
{
    while (at < end && *(at += strcspn(at, "\r\n")) != '\n' && (at[0] != '\r' || at[1] != '{'))
        at++;
    return at;
}

static void add_unreadable(struct source *source, struct chunk *chunk, const char *why)
{
    *ARENA_PUSH(&chunk->arena, chunk->rows, chunk->count) = (struct row){
        .line = source->line,
        .status = STATUS_BAD_INPUT,
        .record.error = arena_strdup(&chunk->arena, why),
    };
}

bool source_take(struct source *source, size_t wanted_bytes, struct chunk *chunk)
{
    struct error err;

    arena_reset(&chunk->arena);
    chunk->count = 0;
    if (source->file == source->paths.count)
        return false;
    chunk->path = source->paths.items[source->file];
    if (!source->open)
        open_file(source, chunk->path, &err);
    source->open = true;
    chunk->named_before = source->named_before;

    const enum lines_result result =
        source->reader.fd < 0 ? LINES_FAILED
                              : lines_read(&source->reader, wanted_bytes, &chunk->lines, &err);
    const char *end = buffer_text(&chunk->lines) + chunk->lines.size;
    for (const char *at = chunk->lines.data, *feed; result == LINES_READ && at < end;
         at = feed + 1) {
        feed = end_of_row(at, end);
        add_line(source, chunk, at, feed);
    }
    source->line += result == LINES_TOO_LONG || result == LINES_FAILED;
    if (result == LINES_TOO_LONG && is_ours(source))
        add_unreadable(source, chunk,
                       arena_printf(&chunk->arena, "the row is over the limit of %zu MiB",
                                    LIMIT_TEXT_BYTES / MIB));
    if (result == LINES_FAILED)
        add_unreadable(source, chunk, err.message);
    chunk->bytes_so_far = source->bytes_before + source->reader.bytes_read;
    if (result == LINES_END || result == LINES_FAILED)
        close_file(source);
    return true;
}

void source_release(struct source *source)
{
    close_file(source);
    arena_release(&source->copies_arena);
}

void chunk_release(struct chunk *chunk)
{
    buffer_release(&chunk->lines);
    arena_release(&chunk->arena);
}
