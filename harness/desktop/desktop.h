/* The one interface to a desktop. Routes are written against it, and a back end fills it in. */
#pragma once

#include "base/error.h"
#include "desktop/picture.h"

/* A back end's own struct starts with this one. */
struct desktop {
    const struct desktop_back_end *back_end;
};

struct desktop_back_end {
    /* `id` names the session, and lives as long as the run. */
    bool (*connect)(struct desktop *desktop, const char **id, struct error *err);

    /* Starts a program, and gives its window `settle_ms` to appear and take the focus. */
    bool (*launch)(struct desktop *desktop, const char *command, size_t settle_ms,
                   struct error *err);

    /* A keysym names a symbol, not a key, so any Shift that it needs is the back end's to add. */
    bool (*key)(struct desktop *desktop, uint32_t keysym, bool down, struct error *err);

    bool (*frame)(struct desktop *desktop, struct picture *picture, struct error *err);
    void (*close)(struct desktop *desktop);
};

/* Each of these calls the back end, and starts an error's message with the name of its stage. */
bool desktop_connect(struct desktop *desktop, const char **id, struct error *err);
bool desktop_launch(struct desktop *desktop, const char *command, size_t settle_ms,
                    struct error *err);
bool desktop_key(struct desktop *desktop, uint32_t keysym, bool down, struct error *err);
bool desktop_frame(struct desktop *desktop, struct picture *picture, struct error *err);

void desktop_close(struct desktop *desktop);
