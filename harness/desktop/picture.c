#include "desktop/picture.h"

#include "base/hash.h"

void picture_resize(struct picture *picture, unsigned width, unsigned height)
{
    const size_t size = (size_t)width * height * PICTURE_CHANNELS;

    picture->width = width;
    picture->height = height;
    picture->pixels.size = 0;
    buffer_room(&picture->pixels, size);
    picture->pixels.size = size;
}

static size_t part_within(unsigned start, unsigned size, unsigned limit)
{
    if (start >= limit)
        return 0;
    return size < limit - start ? size : limit - start;
}

void picture_fill(struct picture *picture, struct box box, uint32_t colour)
{
    const uint8_t pixel[] = { (uint8_t)(colour >> 16), (uint8_t)(colour >> 8), (uint8_t)colour };
    const size_t stride = (size_t)picture->width * sizeof pixel;
    const size_t width = part_within(box.x, box.width, picture->width);
    const size_t height = part_within(box.y, box.height, picture->height);

    if (width == 0 || height == 0)
        return;

    char *first = picture->pixels.data + box.y * stride + box.x * sizeof pixel;
    for (size_t x = 0; x < width; x++)
        memcpy(first + x * sizeof pixel, pixel, sizeof pixel);
    for (size_t y = 1; y < height; y++)
        memcpy(first + y * stride, first, width * sizeof pixel);
}

const struct json *picture_to_json(struct arena *arena, const struct picture *picture)
{
    const struct hash hash = hash_bytes(picture->pixels.data, picture->pixels.size);

    return JSON_OBJECT(arena, { "hash", json_string(arena, arena_strdup(arena, hash.hex)) },
                       { "height", json_size(arena, picture->height) },
                       { "width", json_size(arena, picture->width) });
}

void picture_release(struct picture *picture)
{
    buffer_release(&picture->pixels);
}
