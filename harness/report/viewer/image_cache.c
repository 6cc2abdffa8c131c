#include "report/viewer/image_cache.h"

#include "base/base64.h"
#include "base/json/write.h"
#include "image/png.h"

bool images_has_room(const struct image_cache *images, bool matters)
{
    const size_t quarters = matters ? 4 : 3;

    return images->pictures.count < IMAGES_MOST_PICTURES * quarters / 4 &&
           images->bytes < IMAGES_MOST_BYTES * quarters / 4 &&
           images->looks < IMAGES_MOST_LOOKS * quarters / 4;
}

const struct json *images_add_png(struct image_cache *images, const struct json *identity,
                                  const char *base64)
{
    struct arena *arena = images->arena;
    size_t *place = table_at(arena, &images->places, json_to_text(arena, identity));

    images->looks++;
    if (*place == 0) {
        /* Counted even if it does not fit, so that no more are made in vain. */
        images->bytes += strlen(base64);
        if (images->bytes > IMAGES_MOST_BYTES)
            return NULL;
        json_build(arena, &images->pictures, NULL, json_string(arena, base64));
        *place = images->pictures.count;
    }
    return json_size(arena, *place - 1);
}

const struct json *images_add(struct image_cache *images, const struct json *identity,
                              const struct picture *picture)
{
    const size_t *place = table_find(&images->places, json_to_text(images->arena, identity));
    struct buffer png = { 0 };

    if (place && *place)
        return images_add_png(images, identity, "");
    png_from_picture(&png, picture);

    const char *base64 = base64_encode(images->arena, png.data, png.size);
    buffer_release(&png);
    return images_add_png(images, identity, base64);
}
