#include "drivers/frames/canvas.h"

#include <stdlib.h>

#define MOST_PIXELS ((size_t)8192 * 4320)
#define MOST_PIXEL_BYTES 4

bool canvas_resize(struct canvas *canvas)
{
    rfbClient *rfb = canvas->rfb;
    const size_t pixels = (size_t)rfb->width * (size_t)rfb->height;

    canvas->painted_count = 0;
    canvas->painted = NULL;
    if (pixels == 0 || pixels > MOST_PIXELS)
        return false;
    free(rfb->frameBuffer);
    rfb->frameBuffer = allocated(calloc(pixels, MOST_PIXEL_BYTES));
    return true;
}

static unsigned shift_of_byte(const rfbPixelFormat *format, unsigned index)
{
    return format->bigEndian ? format->bitsPerPixel - 8 - 8 * index : 8 * index;
}

static uint8_t channel(uint32_t pixel, unsigned shift, unsigned most)
{
    const uint32_t value = pixel >> shift & most;

    return (uint8_t)(most == UINT8_MAX ? value : (value * UINT8_MAX + most / 2) / most);
}

static void read_pixel(const struct canvas *canvas, size_t index, uint8_t *rgb)
{
    const rfbPixelFormat *format = &canvas->rfb->format;
    const unsigned size = format->bitsPerPixel / 8U;
    const uint8_t *bytes = canvas->rfb->frameBuffer + index * size;
    uint32_t pixel = 0;

    for (unsigned i = 0; i < size; i++)
        pixel |= (uint32_t)bytes[i] << shift_of_byte(format, i);
    if (!format->trueColour) {
        memcpy(rgb, canvas->palette[pixel & UINT16_MAX], PICTURE_CHANNELS);
        return;
    }
    rgb[0] = channel(pixel, format->redShift, format->redMax);
    rgb[1] = channel(pixel, format->greenShift, format->greenMax);
    rgb[2] = channel(pixel, format->blueShift, format->blueMax);
}

static uint32_t place(uint8_t value, unsigned shift, unsigned most)
{
    return (value * most + UINT8_MAX / 2) / UINT8_MAX << shift;
}

static bool has_same_size(const struct canvas *canvas)
{
    return canvas->picture.width == (unsigned)canvas->rfb->width &&
           canvas->picture.height == (unsigned)canvas->rfb->height;
}

/* The server may go on to copy from what it drew in the old format. */
static void repaint_library(const struct canvas *canvas)
{
    const rfbPixelFormat *format = &canvas->rfb->format;
    const uint8_t *rgb = (const uint8_t *)canvas->picture.pixels.data;
    uint8_t *out = canvas->rfb->frameBuffer;

    for (size_t at = 0; at < canvas->picture.pixels.size; at += PICTURE_CHANNELS) {
        const uint32_t pixel = place(rgb[at], format->redShift, format->redMax) |
                               place(rgb[at + 1], format->greenShift, format->greenMax) |
                               place(rgb[at + 2], format->blueShift, format->blueMax);

        for (unsigned i = 0; i < format->bitsPerPixel / 8U; i++)
            *out++ = (uint8_t)(pixel >> shift_of_byte(format, i));
    }
}

bool canvas_set_format(struct canvas *canvas, struct cursor bytes)
{
    rfbPixelFormat format = { .bitsPerPixel = cursor_byte(&bytes) };

    format.depth = cursor_byte(&bytes);
    format.bigEndian = cursor_byte(&bytes) != 0;
    format.trueColour = cursor_byte(&bytes) != 0;
    format.redMax = cursor_be16(&bytes);
    format.greenMax = cursor_be16(&bytes);
    format.blueMax = cursor_be16(&bytes);
    format.redShift = cursor_byte(&bytes) % 32;
    format.greenShift = cursor_byte(&bytes) % 32;
    format.blueShift = cursor_byte(&bytes) % 32;
    if (bytes.overrun ||
        (format.bitsPerPixel != 8 && format.bitsPerPixel != 16 && format.bitsPerPixel != 32) ||
        (format.trueColour && !(format.redMax && format.greenMax && format.blueMax)))
        return false;
    canvas->rfb->format = format;
    if (has_same_size(canvas))
        repaint_library(canvas);
    return true;
}

void canvas_paint(struct canvas *canvas, struct box box)
{
    if (box.width > 0 && box.height > 0 && box.x + box.width <= (unsigned)canvas->rfb->width &&
        box.y + box.height <= (unsigned)canvas->rfb->height)
        *ARENA_PUSH(&canvas->arena, canvas->painted, canvas->painted_count) = box;
}

static bool convert_row(struct canvas *canvas, struct box box, unsigned y)
{
    const size_t first = (size_t)y * canvas->picture.width + box.x;
    bool changed = false;

    for (size_t index = first; index < first + box.width; index++) {
        char *shown = canvas->picture.pixels.data + index * PICTURE_CHANNELS;
        uint8_t rgb[PICTURE_CHANNELS];

        read_pixel(canvas, index, rgb);
        changed |= memcmp(shown, rgb, sizeof rgb) != 0;
        memcpy(shown, rgb, sizeof rgb);
    }
    return changed;
}

struct box canvas_update(struct canvas *canvas)
{
    struct picture *picture = &canvas->picture;
    unsigned top = UINT16_MAX;
    unsigned bottom = 0;

    if (canvas->painted_count > 0 && !has_same_size(canvas)) {
        picture_resize(picture, (unsigned)canvas->rfb->width, (unsigned)canvas->rfb->height);
        picture_fill(picture, (struct box){ 0, 0, picture->width, picture->height }, 0);
        top = 0;
        bottom = picture->height;
    }
    for (size_t i = 0; i < canvas->painted_count; i++) {
        const struct box box = canvas->painted[i];

        for (unsigned y = box.y; y < box.y + box.height; y++) {
            if (!convert_row(canvas, box, y))
                continue;
            top = y < top ? y : top;
            bottom = y >= bottom ? y + 1 : bottom;
        }
    }
    canvas->painted = NULL;
    canvas->painted_count = 0;
    arena_reset(&canvas->arena);
    return bottom ? (struct box){ 0, top, picture->width, bottom - top } : (struct box){ 0 };
}
