#include "report/viewer/album.h"

#include "base/base64.h"
#include "base/json/write.h"
#include "engine/png.h"

bool album_has_room(const struct album *album, bool matters)
{
    const size_t quarters = matters ? 4 : 3;

    return album->pictures.count < ALBUM_MOST_PICTURES * quarters / 4 &&
           album->bytes < ALBUM_MOST_BYTES * quarters / 4 &&
           album->looks < ALBUM_MOST_LOOKS * quarters / 4;
}

const struct json *album_add_png(struct album *album, const struct json *identity,
                                 const char *base64)
{
    struct arena *arena = album->arena;
    size_t *place = table_at(arena, &album->places, json_to_text(arena, identity));

    album->looks++;
    if (*place == 0) {
        /* Counted even if it does not fit, so that no more are made in vain. */
        album->bytes += strlen(base64);
        if (album->bytes > ALBUM_MOST_BYTES)
            return NULL;
        json_build(arena, &album->pictures, NULL, json_string(arena, base64));
        *place = album->pictures.count;
    }
    return json_size(arena, *place - 1);
}

const struct json *album_add(struct album *album, const struct json *identity,
                             const struct picture *picture)
{
    const size_t *place = table_find(&album->places, json_to_text(album->arena, identity));
    struct buffer png = { 0 };

    if (place && *place)
        return album_add_png(album, identity, "");
    png_from_picture(&png, picture);

    const char *base64 = base64_encode(album->arena, png.data, png.size);
    buffer_release(&png);
    return album_add_png(album, identity, base64);
}
