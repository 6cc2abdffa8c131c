/* A simulated screen as a list of marks, from the back to the front. Any part of it can be drawn by
 * itself, so a key costs the pixels of a character and not those of the screen. */
#pragma once

#include "world/dvv/simulator/layout.h"

/* A filled box, or one character. It has no padding, so marks compare and hash as bytes. */
struct mark {
    struct box box;
    uint32_t colour;
    uint32_t character; /* 0 for a box. */
};

struct scene {
    struct mark *marks;
    size_t count;
    size_t pointer; /* Where the pointer's marks start, which are the last. */
    struct box screen;
};

/* The result lives in `arena`. */
struct scene scene_of(struct arena *arena, const struct json *host);

/* The characters that are wholly on the screen with nothing over them, in lines. */
const char *scene_text(struct arena *arena, const struct scene *scene);
