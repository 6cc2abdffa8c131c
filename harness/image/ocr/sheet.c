#include "image/ocr/sheet.h"

#include <math.h>

#define LETTER_PIXELS 30.0
#define MOST_ENLARGED 4.0
#define MARGIN 24
#define LARGEST_SIDE 30000 /* Tesseract's coordinates have 16 bits. */

static double scale_of(const struct strip *strip)
{
    const int side = strip->width > strip->height ? strip->width : strip->height;

    return fmin(fmin(LETTER_PIXELS / strip->tallest, MOST_ENLARGED), (double)LARGEST_SIDE / side);
}

static size_t enlarged(const struct strip *strip, int pixels)
{
    return (size_t)(pixels * scale_of(strip));
}

static void draw_strip(const struct strip *strip, uint8_t *corner, size_t stride)
{
    const double scale = scale_of(strip);
    const size_t width = enlarged(strip, strip->width);
    const size_t height = enlarged(strip, strip->height);

    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++)
            corner[y * stride + x] =
                (uint8_t)(255 - strip_sample(strip, ((double)x + 0.5) / scale - 0.5,
                                             ((double)y + 0.5) / scale - 0.5));
    }
}

size_t sheet_compose(const struct strip *strips, size_t count, struct buffer *pgm)
{
    size_t width = 0;
    size_t height = MARGIN;
    size_t taken = 0;

    for (; taken < count; taken++) {
        const struct strip *strip = &strips[taken];
        const size_t right = MARGIN + enlarged(strip, strip->width) + MARGIN;
        const size_t bottom = height + enlarged(strip, strip->height) + MARGIN;

        if (taken > 0 && bottom > LARGEST_SIDE)
            break;
        width = right > width ? right : width;
        height = bottom;
    }
    pgm->size = 0;
    buffer_printf(pgm, "P5\n%zu %zu\n255\n", width, height);

    uint8_t *pixels = memset(buffer_room(pgm, width * height), 255, width * height);
    pgm->size += width * height;
    for (size_t i = 0, top = MARGIN; i < taken; i++) {
        draw_strip(&strips[i], pixels + top * width + MARGIN, width);
        top += enlarged(&strips[i], strips[i].height) + MARGIN;
    }
    return taken;
}

const struct strip *sheet_strip_at(const struct strip *strips, size_t count, size_t y)
{
    for (size_t end = MARGIN / 2; --count > 0; strips++) {
        end += enlarged(strips, strips->height) + MARGIN;
        if (y < end)
            break;
    }
    return strips;
}
