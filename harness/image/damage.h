/* What changed on a screen: in one update, which may be a large repaint, and in all the updates
 * since somebody last looked. The rules are DeskVNC's, and their results go into traces. */
#pragma once

#include "image/picture.h"

#define DAMAGE_BOXES 32

/* The pixels that one update changed, by cells of 64x64. A zeroed struct is ready for
 * repaint_begin, and may be used for one update after another. */
struct repaint {
    unsigned width, height;
    unsigned columns;
    struct buffer cells; /* For each cell, the box of its changed pixels. */
    struct box span;     /* Around the marked cells, counted in cells. */
};

/* Starts an update of a screen of this size, with nothing changed yet. */
void repaint_begin(struct repaint *repaint, unsigned width, unsigned height);

/* Every pixel of `box` changed. Here and below, what lies off the screen is left out. */
void repaint_mark(struct repaint *repaint, struct box box);

/* Marks all that `part` has marked, on a screen of the same size. */
void repaint_add(struct repaint *repaint, const struct repaint *part);

/* Marks those that differ among `count` pixels of one row, the first of which is at (x, y), all on
 * the screen. Returns whether any differs. */
bool repaint_compare_row(struct repaint *repaint, unsigned x, unsigned y, const char *before,
                         const char *after, unsigned count);

/* Whether the changed area is 15% of the screen or more. It is that of the marked cells, or of
 * their bounding box if they are at least a fifth of its cells. */
bool repaint_is_large(const struct repaint *repaint);

void repaint_release(struct repaint *repaint);

/* Changed rectangles, no two of which touch. A zeroed struct is none, and it owns no memory. */
struct damage {
    size_t count;
    struct box boxes[DAMAGE_BOXES];
};

/* Rectangles that touch become one. With no room left, `box` joins the one that grows least. */
void damage_add(struct damage *damage, struct box box);

/* Adds a rectangle, tight to the pixels, for each group of neighbouring marked cells. That uses
 * the marks up, so ask repaint_is_large first. */
void damage_take(struct damage *damage, struct repaint *repaint);

struct damage_crop {
    struct box box;   /* Empty if nothing changed. */
    bool whole;       /* Too much changed for a crop: `box` is the screen, to be scaled down. */
    size_t remaining; /* The rectangles that were left out. */
};

/* The largest rectangle with a margin of 64 pixels, and as many of the others, largest first, as
 * keep the crop within a quarter of the screen. Those that were left out stay in `damage`. */
struct damage_crop damage_crop(struct damage *damage, unsigned width, unsigned height);
