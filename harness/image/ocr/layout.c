#include "image/ocr/layout.h"

#include <stdlib.h>

#define SMALLEST_LETTER 5
#define WIDEST_GAP 5 /* In a line, as a multiple of its marks' mean height. */

static int by_place(const struct mark *a, const struct mark *b)
{
    return (a->pixels[0] > b->pixels[0]) - (a->pixels[0] < b->pixels[0]);
}

/* A mark's first pixel is in its top row, so marks of one ground come from the top down. */
static int by_ground_and_top(const void *first, const void *second)
{
    const struct mark *a = first;
    const struct mark *b = second;

    return a->ground == b->ground ? by_place(a, b) : a->ground < b->ground ? -1 : 1;
}

static int by_left(const void *first, const void *second)
{
    const struct mark *a = first;
    const struct mark *b = second;

    return a->extent.left == b->extent.left ? by_place(a, b) : a->extent.left - b->extent.left;
}

static void extend(struct line *line, size_t count)
{
    for (; count > 0; count--) {
        const struct extent next = line->marks[line->count].extent;

        line->extent = line->count++ ? extent_join(line->extent, next) : next;
        line->tallest = extent_height(next) > line->tallest ? extent_height(next) : line->tallest;
    }
}

/* The first marks, up to a row of pixels or a change of ground that parts them from the rest. */
static struct line take_band(struct mark *marks, size_t count)
{
    struct line band = { .marks = marks };

    do
        extend(&band, 1);
    while (band.count < count && marks[band.count].ground == marks->ground &&
           marks[band.count].extent.top < band.extent.bottom);
    return band;
}

/* Dots and accents may float above a line, and underscores below it. */
static bool belong_together(const struct line *upper, const struct line *lower)
{
    const int less = upper->tallest < lower->tallest ? upper->tallest : lower->tallest;
    const int more = upper->tallest + lower->tallest - less;

    return upper->marks->ground == lower->marks->ground && less * 5 <= more * 2 &&
           (lower->extent.top - upper->extent.bottom) * 3 <= more;
}

static struct line take_row(struct mark *marks, size_t count)
{
    struct line row = take_band(marks, count);

    while (row.count < count) {
        const struct line next = take_band(marks + row.count, count - row.count);

        if (!belong_together(&row, &next))
            break;
        extend(&row, next.count);
    }
    return row;
}

static struct line take_column(struct mark *marks, size_t count, int gap)
{
    struct line column = { .marks = marks };

    do
        extend(&column, 1);
    while (column.count < count && marks[column.count].extent.left - column.extent.right <= gap);
    return column;
}

/* Dots and dashes are left out. */
static int mean_height(const struct line *line)
{
    size_t sum = 0;
    size_t count = 0;

    for (size_t i = 0; i < line->count; i++) {
        const int height = extent_height(line->marks[i].extent);

        sum += height >= SMALLEST_LETTER ? (size_t)height : 0;
        count += height >= SMALLEST_LETTER;
    }
    return count > 0 ? (int)(sum / count) : SMALLEST_LETTER;
}

static void cut_rows(struct arena *arena, struct mark *marks, size_t count, struct layout *layout);

/* A row that is much higher than its letters holds columns whose lines are not level. */
static void cut_columns(struct arena *arena, struct line row, struct layout *layout)
{
    const bool stacked = extent_height(row.extent) > 2 * row.tallest;
    const int gap = stacked ? row.tallest : WIDEST_GAP * mean_height(&row);

    qsort(row.marks, row.count, sizeof *row.marks, by_left);
    for (size_t done = 0; done < row.count;) {
        const struct line column = take_column(row.marks + done, row.count - done, gap);

        if (column.count < row.count)
            cut_rows(arena, column.marks, column.count, layout);
        else if (row.tallest >= SMALLEST_LETTER)
            *ARENA_PUSH(arena, layout->lines, layout->count) = row;
        done += column.count;
    }
}

static void cut_rows(struct arena *arena, struct mark *marks, size_t count, struct layout *layout)
{
    qsort(marks, count, sizeof *marks, by_ground_and_top);
    for (size_t done = 0; done < count;) {
        const struct line row = take_row(marks + done, count - done);

        cut_columns(arena, row, layout);
        done += row.count;
    }
}

struct layout layout_find(struct arena *arena, struct marks marks)
{
    struct layout layout = { 0 };

    if (marks.count > 0)
        cut_rows(arena, marks.items, marks.count, &layout);
    return layout;
}
