#include "image/ocr/tesseract.h"

#include "os/child.h"

#define READING_MS 120000
#define NOT_INSTALLED 127

static const char *tidy_lines(struct arena *arena, const char *text)
{
    const struct texts lines = text_split(arena, text, '\n');
    struct buffer tidy = { 0 };

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = text_trim(arena, lines.items[i]);

        if (*line)
            buffer_printf(&tidy, "%s%s", tidy.size ? "\n" : "", line);
    }
    return buffer_finish(&tidy, arena);
}

/* `heard` tells that it took the whole image. Only a Tesseract that cannot start exits before that.
 */
static bool check_exit(struct child *child, bool heard, struct error *err)
{
    if (child->status == NOT_INSTALLED || (!heard && child->status > 0) ||
        strstr(buffer_text(&child->error_text), "traineddata"))
        return bad_surroundings(err, "reading text needs Tesseract; install tesseract-ocr and "
                                     "tesseract-ocr-eng");
    if (!heard)
        return false;
    if (child->status < 0)
        return bad_surroundings(err, "tesseract died of signal %d", -child->status);
    return child->status == 0 || bad_input(err, "that image is damaged; choose another");
}

const char *tesseract_read(struct arena *arena, const void *bytes, size_t size,
                           enum page_layout layout, struct error *err)
{
    /* Its threads make it many times slower on a busy machine. */
    const struct texts words =
        TEXTS("env", "OMP_THREAD_LIMIT=1", "tesseract", "stdin", "stdout", "--psm",
              layout == LAYOUT_BLOCK ? "6" : "3", "-c", "page_separator=");
    const deadline_t deadline = deadline_in(READING_MS);
    const char *text = NULL;
    struct child child;

    if (!child_start(&child, words, CHILD_CAPTURE_ERRORS, err))
        return NULL;
    child.name = "tesseract";

    const bool heard =
        child_send(&child, bytes, size, deadline, err) && child_read_all(&child, deadline, err);
    if (check_exit(&child, heard, err))
        text = tidy_lines(arena, buffer_text(&child.received));
    child_release(&child);
    return text;
}
