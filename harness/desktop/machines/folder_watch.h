/* Finds which files of a machine's folder have changed. It reads only those whose size or times
 * differ, or are so recent that a second write could have left them the same. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"
#include "base/table.h"

/* A zeroed struct has seen nothing. */
struct folder_watch {
    const struct json *scenario; /* Or NULL. */
    struct arena arena;
    struct table places; /* Of `files`, by path, counting from 1. */
    struct watched_file *files;
    size_t count;
    size_t round;
};

/* Lets the file's text be given, even if it is found in the first round, or was withheld then. */
void folder_watch_disclose(struct folder_watch *watch, const char *path);

/* As machine_changed_files. After a failure, the changes of that round are lost. */
const struct json *folder_watch_changes(struct arena *arena, struct folder_watch *watch,
                                        const char *root, struct error *err);

void folder_watch_release(struct folder_watch *watch);
