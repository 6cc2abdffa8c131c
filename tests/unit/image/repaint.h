/* The slow way to find what changed, which the tests compare the quick ones with. */
#pragma once

#include "image/damage.h"

/* Marks the pixels that differ within `box`. Both pictures have the size of the screen. */
static inline void repaint_compare(struct repaint *repaint, const struct picture *before,
                                   const struct picture *after, struct box box)
{
    box = box_clip(box, repaint->width, repaint->height);
    for (unsigned y = box.y; y < box.y + box.height; y++) {
        const size_t offset = ((size_t)y * repaint->width + box.x) * PICTURE_CHANNELS;

        repaint_compare_row(repaint, box.x, y, before->pixels.data + offset,
                            after->pixels.data + offset, box.width);
    }
}
