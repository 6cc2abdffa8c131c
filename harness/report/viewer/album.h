/* The pictures of a page: each stored once, and all within a budget. A part of the budget is kept
 * for the steps that matter most, so that a long run cannot use it up before its failure. */
#pragma once

#include "base/table.h"
#include "desktop/picture.h"

#define ALBUM_MOST_PICTURES 200
#define ALBUM_MOST_BYTES ((size_t)8 * 1000 * 1000) /* Of base64. */
#define ALBUM_MOST_LOOKS 1000                      /* Even one that is known takes time to draw. */

/* Start with `{ .arena = ... }`. */
struct album {
    struct arena *arena;
    struct json_builder pictures; /* Each a PNG in base64. */
    struct table places;          /* By size and hash, one more than the index. */
    size_t bytes;
    size_t looks;
};

/* Whether it is worth making a picture to add. */
bool album_has_room(const struct album *album, bool matters);

/* These give the picture's index as JSON, or NULL if it does not fit. `identity` is what
 * picture_to_json gives. */
const struct json *album_add(struct album *album, const struct json *identity,
                             const struct picture *picture);
const struct json *album_add_png(struct album *album, const struct json *identity,
                                 const char *base64);
