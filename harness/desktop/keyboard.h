/* Text and chords as key events. A desktop cannot take a key back, so the whole input is read
 * before any of it is sent. */
#pragma once

#include "desktop/desktop.h"

/* A zeroed struct is empty. Every key that goes down in it comes up again. */
struct strokes {
    struct stroke {
        uint32_t keysym;
        bool down;
    } * items;
    size_t count;
};

/* These add to `strokes`, or fail with what to write instead. */
bool strokes_add_text(struct arena *arena, struct strokes *strokes, const char *text,
                      struct error *err);

/* `keys` is in xdotool's spelling: chords such as "ctrl+l", with spaces between them. */
bool strokes_add_chords(struct arena *arena, struct strokes *strokes, const char *keys,
                        struct error *err);

bool strokes_send(struct strokes strokes, struct desktop *desktop, struct error *err);
