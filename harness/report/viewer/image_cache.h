/* The pictures of a page: each stored once, and all within a budget. A part of the budget is kept
 * for the steps that matter most, so that a long run cannot use it up before its failure. */
#pragma once

#include "base/table.h"
#include "image/picture.h"

#define IMAGES_MOST_PICTURES 200
#define IMAGES_MOST_BYTES ((size_t)8 * 1000 * 1000) /* Of base64. */
#define IMAGES_MOST_LOOKS 1000                      /* Even one that is known takes time to draw. */

/* Start with `{ .arena = ... }`. */
struct image_cache {
    struct arena *arena;
    struct json_builder pictures; /* Each a PNG in base64. */
    struct table places;          /* By size and hash, one more than the index. */
    size_t bytes;
    size_t looks;
};

/* Whether it is worth making a picture to add. */
bool images_has_room(const struct image_cache *images, bool matters);

/* These give the picture's index as JSON, or NULL if it does not fit. `identity` is what
 * picture_to_json gives. */
const struct json *images_add(struct image_cache *images, const struct json *identity,
                              const struct picture *picture);
const struct json *images_add_png(struct image_cache *images, const struct json *identity,
                                  const char *base64);
