/* What a screen shows. */
#pragma once

#include "base/json/value.h"

#define PICTURE_CHANNELS 3

/* A zeroed struct is empty. Pixels are too large for a run's arena, so picture_release frees them.
 */
struct picture {
    unsigned width;
    unsigned height;
    struct buffer pixels; /* Red, green and blue bytes, in rows from the top, with no padding. */
};

struct box {
    unsigned x, y, width, height;
};

/* The pixels are undefined until they are filled. */
void picture_resize(struct picture *picture, unsigned width, unsigned height);

/* `colour` is 0xRRGGBB. What lies outside the picture is left out. */
void picture_fill(struct picture *picture, struct box box, uint32_t colour);

/* All that a trace keeps of a picture: its size and the hash of its pixels. */
const struct json *picture_to_json(struct arena *arena, const struct picture *picture);

void picture_release(struct picture *picture);
