/* The one interface to a desktop. Routes are written against it, and a back end fills it in: a
 * simulator, or `remote`, which is VNC and RDP. */
#pragma once

#include "base/error.h"
#include "input/input.h"

/* A back end's own struct starts with this one. */
struct desktop {
    const struct desktop_back_end *back_end;
};

/* A failure with STATUS_BAD_INPUT is a refusal. Any other is one of the surroundings. */
struct desktop_back_end {
    /* `id` names the session, and lives as long as the run. */
    bool (*connect)(struct desktop *desktop, const char **id, struct error *err);

    /* Starts a program, and gives its window `settle_ms` to appear and take the focus. */
    bool (*launch)(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                   struct error *err);

    bool (*send)(struct desktop *desktop, struct inputs inputs, struct error *err);

    /* Gives the screen's size and hash; see picture_to_json. */
    bool (*frame)(struct desktop *desktop, const struct json **picture, struct error *err);

    bool (*close)(struct desktop *desktop, struct error *err);
};

/* Each of these calls the back end, and starts a refusal with the name of its stage. */
bool desktop_connect(struct desktop *desktop, const char **id, struct error *err);
bool desktop_launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                    struct error *err);
bool desktop_send(struct desktop *desktop, struct inputs inputs, struct error *err);
bool desktop_frame(struct desktop *desktop, const struct json **picture, struct error *err);
bool desktop_close(struct desktop *desktop, struct error *err);
