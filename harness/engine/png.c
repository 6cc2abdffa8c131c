#include "engine/png.h"

#include <png.h>

#include "base/limits.h"

void png_from_picture(struct buffer *png, const struct picture *picture)
{
    /* Flat colours pack well with no filter, which is several times as quick. */
    png_image image = { .version = PNG_IMAGE_VERSION,
                        .width = picture->width,
                        .height = picture->height,
                        .format = PNG_FORMAT_RGB,
                        .flags = PNG_IMAGE_FLAG_FAST };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);

    png->size = 0;
    /* With room for the worst case, only a lack of memory can fail it. */
    if (!png_image_write_to_memory(&image, buffer_room(png, size), &size, 0, picture->pixels.data,
                                   0, NULL))
        out_of_memory();
    png->size = size;
}

bool png_to_picture(const struct buffer *png, size_t width, size_t height, struct picture *picture)
{
    png_image image = { .version = PNG_IMAGE_VERSION };
    bool ok = png_image_begin_read_from_memory(&image, png->data, png->size) &&
              image.width == width && image.height == height &&
              width * height <= LIMIT_STEP_BYTES / PICTURE_CHANNELS;

    if (ok) {
        image.format = PNG_FORMAT_RGB;
        picture_resize(picture, image.width, image.height);
        ok = png_image_finish_read(&image, NULL, picture->pixels.data, 0, NULL);
    }
    png_image_free(&image);
    return ok;
}
