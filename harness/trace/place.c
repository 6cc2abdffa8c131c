#include "trace/place.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "trace/trace.h"

#define PARTIAL ".partial-"

/* The last one, since a folder or a scenario's id may hold the same letters. */
static const char *last_of(const char *text, const char *part)
{
    const char *last = NULL;

    for (const char *at = text; (at = strstr(at, part)); at++)
        last = at;
    return last;
}

void trace_place_open(struct trace_place *place, struct arena *arena, const char *path)
{
    *place = (struct trace_place){
        .arena = arena,
        .path = path,
        .draft = arena_printf(arena, "%s%s", file_draft_path(arena, path),
                              text_ends(path, PACKED_SUFFIX) ? PACKED_SUFFIX : ""),
        .held = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
    };
    /* Where the file system has no such locks, is_still_held still tells of another run. */
    if (place->held >= 0 && (fstat(place->held, &place->old) != 0 ||
                             (flock(place->held, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)))
        trace_place_close(place);
}

static bool is_still_held(const struct trace_place *place)
{
    struct stat now;

    return place->held >= 0 && stat(place->path, &now) == 0 && now.st_ino == place->old.st_ino;
}

static const char *cannot_write(const char *path, struct error *err)
{
    (void)bad_surroundings(err, "%s: cannot write it: %s", path, strerror(errno));
    return NULL;
}

static const char *take_free_name(const struct trace_place *place, const char *file,
                                  const char *mark, struct error *err)
{
    const char *suffix = last_of(place->path, TRACE_SUFFIX);
    const char *name = place->path;

    for (size_t number = 1; !file_rename_unless_taken(file, name); number++) {
        if (errno != EEXIST)
            return cannot_write(name, err);
        name = arena_printf(place->arena, "%.*s%s%zu%s", (int)(suffix - place->path), place->path,
                            mark, number, suffix);
    }
    return name;
}

const char *trace_place_start(struct trace_place *place, int fd, struct error *err)
{
    struct stat info;

    flock(fd, LOCK_EX | LOCK_NB);
    /* Until it replaces a private trace, it is as private. */
    if (place->held >= 0 && fstat(fd, &info) == 0)
        fchmod(fd, info.st_mode & (place->old.st_mode | S_IRWXU) & ACCESSPERMS);
    return take_free_name(place, place->draft, PARTIAL, err);
}

const char *trace_place_finish(struct trace_place *place, const char *file, struct error *err)
{
    if (text_equal(file, place->path))
        return place->path;
    if (!is_still_held(place))
        return take_free_name(place, file, ".run-", err);
    return file_publish(file, place->path) ? place->path : cannot_write(place->path, err);
}

void trace_place_close(struct trace_place *place)
{
    if (place->held >= 0)
        close(place->held);
    place->held = -1;
}

bool trace_is_set_aside(const char *path)
{
    const char *mark = last_of(path, PARTIAL);

    if (!mark)
        return false;

    const char *number = mark + strlen(PARTIAL);
    const char *suffix = number + strspn(number, "0123456789");
    struct arena arena = { 0 };
    const bool is = suffix > number && text_starts(suffix, TRACE_SUFFIX) &&
                    file_exists(arena_printf(&arena, "%.*s%s", (int)(mark - path), path, suffix));
    arena_release(&arena);
    return is;
}
