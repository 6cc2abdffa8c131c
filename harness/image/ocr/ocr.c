#include "image/ocr/ocr.h"

#include "image/ocr/fixed_font.h"
#include "image/ocr/sheet.h"
#include "image/ocr/tesseract.h"
#include "os/child.h"
#include "os/driver.h"

#define DRAWING_MS 30000

/* Leptonica, which reads for Tesseract, looks at this many bytes to tell the format. */
#define SIGNATURE_BYTES 12

static void add_lines(struct buffer *text, const char *lines)
{
    if (text->size > 0 && *lines)
        buffer_add_char(text, '\n');
    buffer_add_text(text, lines);
}

static bool add_read_strips(struct arena *arena, const struct strip *strips, size_t count,
                            struct buffer *text, struct error *err)
{
    struct buffer sheet = { 0 };
    const char *lines = "";

    for (size_t done = 0; lines && done < count;) {
        done += sheet_compose(strips + done, count - done, &sheet);
        lines = tesseract_read(arena, sheet.data, sheet.size, LAYOUT_BLOCK, err);
        add_lines(text, lines ? lines : "");
    }
    buffer_release(&sheet);
    if (!lines)
        err->status = STATUS_SURROUNDINGS;
    return lines != NULL;
}

const char *ocr_screen(struct arena *arena, const struct picture *picture, struct error *err)
{
    struct arena scratch = { 0 };
    const struct marks marks = marks_find(&scratch, picture);
    const struct layout layout = layout_find(&scratch, marks);
    struct strip *unread = ARENA_ARRAY(&scratch, struct strip, layout.count);
    size_t count = 0;
    struct buffer text = { 0 };

    for (size_t i = 0; i < layout.count; i++) {
        unread[count] = strip_of(&scratch, &marks, &layout.lines[i]);

        const char *line = fixed_font_read(&scratch, &unread[count]);
        if (line)
            add_lines(&text, line);
        else
            strip_tidy(&unread[count++]);
    }

    const bool ok = add_read_strips(&scratch, unread, count, &text, err);
    const char *lines = buffer_finish(&text, arena);
    arena_release(&scratch);
    return ok ? lines : NULL;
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
