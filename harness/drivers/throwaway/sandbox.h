/* What an app, or the window manager, is allowed to see. */
#pragma once

#include "base/text.h"
#include "drivers/throwaway/temp_folder.h"

#define SANDBOX_PATH "/usr/local/bin:/usr/bin:/bin"
#define SANDBOX_COOKIE_FILE "/Xauthority" /* In TEMP_SETTINGS. */

struct sandbox {
    const struct temp_folder *temp;
    bool confined;
    const char *display; /* Its number, or NULL if there is none yet. */
};

/* Tries bubblewrap, and sets `confined`. Gives the reason if it cannot be used, or else NULL. */
const char *sandbox_try(struct arena *arena, struct sandbox *sandbox);

/* This program's path, as an app sees it. */
const char *sandbox_driver(const struct sandbox *sandbox);

/* The command that runs `argv` under a supervisor (modes.h). `place` is one of settings.h. */
struct texts sandbox_command(struct arena *arena, const struct sandbox *sandbox, const char *place,
                             struct texts argv);
