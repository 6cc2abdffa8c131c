#include "tape/ocr.h"

#include "tape/child.h"
#include "tape/driver.h"
#include "tape/ocr/tesseract.h"

#define DRAWING_MS 30000

/* Leptonica, which reads for Tesseract, looks at this many bytes to tell the format. */
#define SIGNATURE_BYTES 12

const char *ocr_screen(struct arena *arena, const struct picture *picture, struct error *err)
{
    const uint8_t *pixels = (const uint8_t *)picture->pixels.data;
    struct buffer page = { 0 };

    if (picture->pixels.size <= PICTURE_CHANNELS ||
        memcmp(pixels, pixels + PICTURE_CHANNELS, picture->pixels.size - PICTURE_CHANNELS) == 0)
        return "";
    buffer_printf(&page, "P5\n%u %u\n255\n", picture->width * 2, picture->height * 2);
    for (size_t y = 0; y < (size_t)picture->height * 2; y++) {
        for (size_t x = 0; x < (size_t)picture->width * 2; x++) {
            const uint8_t *pixel = pixels + (y / 2 * picture->width + x / 2) * PICTURE_CHANNELS;

            buffer_add_char(&page, (char)((pixel[0] + 2 * pixel[1] + pixel[2]) / 4));
        }
    }

    const char *text = tesseract_read(arena, page.data, page.size, LAYOUT_BLOCK, err);
    buffer_release(&page);
    return text;
}

static bool is_image(const char *bytes, size_t size)
{
    static const char *const signatures[] = { "\x89PNG\r\n\x1A\n", "\xFF\xD8\xFF", "GIF87a",
                                              "GIF89a", "BM" };

    if (size < SIGNATURE_BYTES)
        return false;
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (memcmp(bytes, signatures[i], strlen(signatures[i])) == 0)
            return true;
    }
    return memcmp(bytes, "II*", 4) == 0 || memcmp(bytes, "MM\0*", 4) == 0;
}

const char *ocr_image(struct arena *arena, const void *bytes, size_t size, struct error *err)
{
    if (is_image(bytes, size))
        return tesseract_read(arena, bytes, size, LAYOUT_ANY, err);
    (void)bad_input(err, "that file is not an image; choose a PNG, JPEG, GIF, BMP or TIFF file");
    return NULL;
}

const char *ocr_drawn_text(struct arena *arena, const char *text, struct error *err)
{
    const char *driver = driver_path(arena, "print", "libfreetype-dev", err);
    const deadline_t deadline = deadline_in(DRAWING_MS);
    const char *read = NULL;
    struct child child;

    if (!driver || !child_start(&child, (struct texts){ &driver, 1 }, CHILD_CAPTURE_ERRORS, err))
        return NULL;
    if (child_send(&child, text, strlen(text), deadline, err) &&
        child_read_all(&child, deadline, err)) {
        if (child.status == 0)
            read =
                tesseract_read(arena, child.received.data, child.received.size, LAYOUT_BLOCK, err);
        else
            error_format(
                err, child.status == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_SURROUNDINGS, 0,
                "cannot draw the image: %s", text_trim(arena, buffer_text(&child.error_text)));
    }
    child_release(&child);
    return read;
}
