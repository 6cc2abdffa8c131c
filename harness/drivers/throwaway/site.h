/* The temporary folder of one desktop. It is the driver's working folder, so servers are given
 * short relative paths however long TMPDIR is. Apps see only the two folders named here. */
#pragma once

#include "base/error.h"

#define SITE_FILES "files"       /* Theirs to write. */
#define SITE_SETTINGS "settings" /* Theirs to read. */

struct site {
    const char *path;
    const char *driver; /* This program. */
};

/* Makes it, and enters it. `path` is set if there is anything to remove, even after a failure. */
bool site_make(struct arena *arena, struct site *site, struct error *err);

/* Safe to repeat. */
void site_remove(const struct site *site);

/* Whether a folder of `search_path` holds that program. */
bool program_exists(struct arena *arena, const char *search_path, const char *name);
