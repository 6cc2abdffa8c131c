/* The screen as of the last whole update. A library paints piece by piece and may stall between the
 * pieces, so the pixels go from its own to `whole`, and from there to a picture that is shown. */
#pragma once

#include "image/damage.h"

#define SCREEN_BOXES 64

/* The rows from `top` to just before `bottom`. A zeroed struct is none. */
struct rows {
    unsigned top, bottom;
};

/* Start with only the first two set. */
struct screen {
    const struct json *mask; /* A list of areas that stay black. */
    bool shows_parts;        /* As revision 1 did, it waits for no pixel of a new source. */
    const uint8_t *source;
    unsigned width, height;
    size_t stride;
    bool new_source;
    size_t missing;        /* How many of its pixels have not been painted yet. */
    struct buffer arrived; /* While there are any: a byte for each pixel. */
    struct box painted[SCREEN_BOXES];
    size_t painted_count;
    bool goes_on; /* As host_update_goes_on says. */

    struct picture whole;
    struct rows unshown;
    size_t changes, repaints, resizes;
    struct repaint repaint;
    struct repaint parts; /* Those of an update that comes in several, since it was last large. */
    struct buffer unshown_damage; /* Boxes in order, so that a replay merges them the same way. */
    struct buffer row;
};

/* These are as host_screen, host_painted and host_update_ends. */
void screen_use(struct screen *screen, const uint8_t *pixels, unsigned width, unsigned height,
                size_t stride);
void screen_paint(struct screen *screen, struct box box);
void screen_end_update(struct screen *screen);

/* Brings `shown` up to date, widens `changed` to the rows that this took, and adds to `damage`. */
void screen_show(struct screen *screen, struct picture *shown, struct rows *changed,
                 struct damage *damage);

void screen_release(struct screen *screen);
