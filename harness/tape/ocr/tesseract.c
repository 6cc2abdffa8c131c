#include "tape/ocr/tesseract.h"

#include "tape/child.h"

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

static bool check_exit(struct child *child, struct error *err)
{
    if (child->status == NOT_INSTALLED || strstr(buffer_text(&child->error_text), "traineddata"))
        return bad_surroundings(err, "reading text needs Tesseract; install tesseract-ocr and "
                                     "tesseract-ocr-eng");
    if (child->status < 0)
        return bad_surroundings(err, "tesseract died of signal %d", -child->status);
    return child->status == 0 || bad_input(err, "that image is damaged; choose another");
}

const char *tesseract_read(struct arena *arena, const void *bytes, size_t size,
                           enum page_layout layout, struct error *err)
{
    /* Its threads make it many times slower on a busy machine. */
    const char *words[] = { "env",
                            "OMP_THREAD_LIMIT=1",
                            "tesseract",
                            "stdin",
                            "stdout",
                            "--psm",
                            layout == LAYOUT_BLOCK ? "6" : "3",
                            "-c",
                            "page_separator=" };
    const deadline_t deadline = deadline_in(READING_MS);
    const char *text = NULL;
    struct child child;

    if (!child_start(&child, (struct texts){ words, COUNT_OF(words) }, CHILD_CAPTURE_ERRORS, err))
        return NULL;
    child.name = "tesseract";
    if (!child_send(&child, bytes, size, deadline, err)) {
        if (child.status > 0) {
            child.status = NOT_INSTALLED;
            check_exit(&child, err);
        }
    } else if (child_read_all(&child, deadline, err) && check_exit(&child, err)) {
        text = tidy_lines(arena, buffer_text(&child.received));
    }
    child_release(&child);
    return text;
}
