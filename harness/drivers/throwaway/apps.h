/* The apps on a desktop that is on. */
#pragma once

#include "desktop/machines/throwaway.h"
#include "drivers/throwaway/servers.h"

/* A zeroed struct has none. */
struct apps {
    struct app *first;
};

struct launch {
    size_t owner;
    enum app_kind kind;
    struct texts words;
    size_t timeout_ms;
};

/* As throwaway_launch. `ready` tells that it has a window with the focus. */
bool apps_launch(struct arena *arena, struct apps *apps, struct servers *servers,
                 const struct launch *launch, bool *ready, struct error *err);

/* As throwaway_last_app. */
bool apps_describe_last(struct apps *apps, struct screen *screen, struct throwaway_app *described,
                        struct error *err);

/* Returns once their windows have left the screen. */
void apps_end(struct arena *arena, struct apps *apps, struct servers *servers, size_t owner);

/* For after servers_stop, which has ended them. */
void apps_forget(struct apps *apps);
