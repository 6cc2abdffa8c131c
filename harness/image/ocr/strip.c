#include "image/ocr/strip.h"

#define FULL 255
#define HALF 128

static uint8_t *ink_at(const struct strip *strip, int x, int y)
{
    return &strip->ink[y * strip->width + x];
}

bool strip_is_inked(const struct strip *strip, int x, int y)
{
    return x >= 0 && y >= 0 && x < strip->width && y < strip->height &&
           *ink_at(strip, x, y) >= HALF;
}

static int difference(const struct marks *marks, const struct mark *mark, size_t index)
{
    return marks->grey[mark->pixels[index]] - mark->shade;
}

/* 1 for light on dark, -1 for dark on light. What goes the other way is a shadow or an outline. */
static int polarity_of(const struct marks *marks, const struct line *line)
{
    int64_t sum = 0;

    for (size_t m = 0; m < line->count; m++) {
        for (size_t i = 0; i < line->marks[m].count; i++) {
            const int64_t step = difference(marks, &line->marks[m], i);

            sum += step * step * step;
        }
    }
    return sum > 0 ? 1 : -1;
}

static void add_mark(struct strip *strip, const struct marks *marks, const struct mark *mark,
                     struct extent line, int polarity)
{
    const int left = line.left - STRIP_BORDER;
    const int top = line.top - STRIP_BORDER;

    for (size_t i = 0; i < mark->count; i++) {
        const int ink = polarity * difference(marks, mark, i) * FULL / mark->contrast;

        *ink_at(strip, (int)mark->pixels[i] % marks->width - left,
                (int)mark->pixels[i] / marks->width - top) = (uint8_t)(ink > 0 ? ink : 0);
    }
}

static bool is_row_blank(const struct strip *strip, int y, int end)
{
    for (int x = 0; x < end; x++) {
        if (strip_is_inked(strip, x, y))
            return false;
    }
    return true;
}

static bool is_column_full(const struct strip *strip, int x)
{
    for (int y = STRIP_BORDER; y < strip->height - STRIP_BORDER; y++) {
        if (!strip_is_inked(strip, x, y))
            return false;
    }
    return true;
}

/* A caret at the end is a bar that stands out above and below the letters, as an l does not. */
static void erase_caret(struct strip *strip)
{
    const int end = strip->width - STRIP_BORDER;
    int start = end;

    while (start > end - 2 && is_column_full(strip, start - 1))
        start--;
    if (start == STRIP_BORDER || !is_row_blank(strip, STRIP_BORDER, start) ||
        !is_row_blank(strip, strip->height - STRIP_BORDER - 1, start))
        return;
    for (int y = 0; y < strip->height; y++)
        memset(ink_at(strip, start, y), 0, (size_t)(end - start));
}

struct strip strip_of(struct arena *arena, const struct marks *marks, const struct line *line)
{
    struct strip strip = { extent_width(line->extent) + 2 * STRIP_BORDER,
                           extent_height(line->extent) + 2 * STRIP_BORDER, line->tallest, NULL };
    const int polarity = polarity_of(marks, line);

    strip.ink = arena_alloc(arena, (size_t)strip.width * (size_t)strip.height);
    for (size_t i = 0; i < line->count; i++)
        add_mark(&strip, marks, &line->marks[i], line->extent, polarity);
    return strip;
}

static int column_ink(const struct strip *strip, int x)
{
    int count = 0;

    for (int y = 0; y < strip->height; y++)
        count += strip_is_inked(strip, x, y);
    return count;
}

/* How many columns from `x` on have from `least` to `most` inked pixels. */
static int run_of(const struct strip *strip, int x, int least, int most)
{
    int end = x;

    while (end < strip->width && column_ink(strip, end) >= least && column_ink(strip, end) <= most)
        end++;
    return end - x;
}

static void remove_columns(struct strip *strip, int x, int count)
{
    for (int y = 0; y < strip->height; y++) {
        memmove(ink_at(strip, x, y), ink_at(strip, x + count, y),
                (size_t)(strip->width - x - count));
        memset(ink_at(strip, strip->width - count, y), 0, (size_t)count);
    }
}

/* A monospaced font leaves so much room around a dot that Tesseract would end the word there.
 * Before a real space, the room after the dot is far wider than that before it. */
static void close_up_dots(struct strip *strip)
{
    const int largest = strip->tallest / 3;
    const int snug = strip->tallest / 6 + 1;

    for (int x = 0; x < strip->width; x += run_of(strip, x, 1, strip->height)) {
        const int before = run_of(strip, x, 0, 0);
        const int dot = run_of(strip, x + before, 1, largest);
        const int after = run_of(strip, x + before + dot, 0, 0);
        const int less = before < after ? before : after;
        const int more = before + after - less;
        const bool loose = dot > 0 && dot <= largest && less >= snug && more <= 2 * less &&
                           more * 3 <= strip->tallest * 2;

        if (loose) {
            remove_columns(strip, x + before + dot + 1, after - snug);
            remove_columns(strip, x + 1, before - snug);
        }
        x += loose ? snug : before;
    }
}

void strip_tidy(struct strip *strip)
{
    erase_caret(strip);
    close_up_dots(strip);
}

double strip_sample(const struct strip *strip, double x, double y)
{
    if (x < 0 || y < 0 || x >= strip->width - 1 || y >= strip->height - 1)
        return 0;

    const uint8_t *upper = ink_at(strip, (int)x, (int)y);
    const uint8_t *lower = upper + strip->width;
    const double across = x - (int)x;
    const double down = y - (int)y;
    return (upper[0] * (1 - across) + upper[1] * across) * (1 - down) +
           (lower[0] * (1 - across) + lower[1] * across) * down;
}
