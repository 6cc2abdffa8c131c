/* The temporary folder of one desktop. It is the driver's working folder, so servers are given
 * short relative paths however long TMPDIR is. Apps see only the two folders named here. */
#pragma once

#include "base/error.h"

#define TEMP_FILES "files"       /* Theirs to write. */
#define TEMP_SETTINGS "settings" /* Theirs to read. */

struct temp_folder {
    const char *path;
    const char *driver; /* This program. */
};

/* Makes it, and enters it. `path` is set if there is anything to remove, even after a failure. */
bool temp_folder_make(struct arena *arena, struct temp_folder *temp, struct error *err);

/* Safe to repeat. */
void temp_folder_remove(const struct temp_folder *temp);

/* Whether a folder of `search_path` holds that program. */
bool program_exists(struct arena *arena, const char *search_path, const char *name);
