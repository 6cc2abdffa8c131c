#include "image/damage.h"

#include <stdlib.h>

#define CELL 64
#define MARGIN 64
#define LARGE_PERCENT 15
#define DENSE_ONE_IN 5
#define CROP_ONE_IN 4

static unsigned cells_in(unsigned pixels)
{
    return (pixels + CELL - 1) / CELL;
}

static struct box *cell_at(const struct repaint *repaint, unsigned column, unsigned row)
{
    return (struct box *)(void *)repaint->cells.data + (size_t)row * repaint->columns + column;
}

static struct box pixels_of(const struct repaint *repaint, struct box cells)
{
    return box_clip(
        (struct box){ cells.x * CELL, cells.y * CELL, cells.width * CELL, cells.height * CELL },
        repaint->width, repaint->height);
}

void repaint_begin(struct repaint *repaint, unsigned width, unsigned height)
{
    const size_t size = (size_t)cells_in(width) * cells_in(height) * sizeof(struct box);

    repaint->width = width;
    repaint->height = height;
    repaint->columns = cells_in(width);
    repaint->span = (struct box){ 0 };
    memset(buffer_room(&repaint->cells, size), 0, size);
}

/* `box` lies within one cell. */
static void mark_cell(struct repaint *repaint, struct box box)
{
    struct box *cell = cell_at(repaint, box.x / CELL, box.y / CELL);

    if (cell->width == 0)
        repaint->span = box_around(repaint->span, (struct box){ box.x / CELL, box.y / CELL, 1, 1 });
    *cell = box_around(*cell, box);
}

/* Where the cell that holds `at` ends, or `limit` if that comes first. */
static unsigned cell_end(unsigned at, unsigned limit)
{
    const unsigned end = (at / CELL + 1) * CELL;

    return end < limit ? end : limit;
}

void repaint_mark(struct repaint *repaint, struct box box)
{
    box = box_clip(box, repaint->width, repaint->height);

    const unsigned right = box.x + box.width;
    const unsigned bottom = box.y + box.height;
    for (unsigned y = box.y; y < bottom; y = cell_end(y, bottom)) {
        for (unsigned x = box.x; x < right; x = cell_end(x, right))
            mark_cell(repaint,
                      (struct box){ x, y, cell_end(x, right) - x, cell_end(y, bottom) - y });
    }
}

void repaint_add(struct repaint *repaint, const struct repaint *part)
{
    const struct box span = part->span;

    for (unsigned row = span.y; row < span.y + span.height; row++) {
        for (unsigned column = span.x; column < span.x + span.width; column++)
            repaint_mark(repaint, *cell_at(part, column, row));
    }
}

/* The pixels of a row that lie within one cell, some of which differ. */
static void mark_difference(struct repaint *repaint, unsigned x, unsigned y, const char *before,
                            const char *after, unsigned count)
{
    const struct box *cell = cell_at(repaint, x / CELL, y / CELL);
    unsigned first = 0;
    unsigned last = count * PICTURE_CHANNELS - 1;

    /* Once the cell's box is as wide as these pixels, only the row is news. */
    if (cell->x > x || cell->x + cell->width < x + count) {
        while (before[first] == after[first])
            first++;
        while (before[last] == after[last])
            last--;
    }
    first /= PICTURE_CHANNELS;
    last /= PICTURE_CHANNELS;
    mark_cell(repaint, (struct box){ x + first, y, last - first + 1, 1 });
}

bool repaint_compare_row(struct repaint *repaint, unsigned x, unsigned y, const char *before,
                         const char *after, unsigned count)
{
    const unsigned right = x + count;

    if (memcmp(before, after, (size_t)count * PICTURE_CHANNELS) == 0)
        return false;
    for (unsigned at = x; at < right; at = cell_end(at, right)) {
        const size_t offset = (size_t)(at - x) * PICTURE_CHANNELS;
        const unsigned part = cell_end(at, right) - at;

        if (memcmp(before + offset, after + offset, (size_t)part * PICTURE_CHANNELS) != 0)
            mark_difference(repaint, at, y, before + offset, after + offset, part);
    }
    return true;
}

bool repaint_is_large(const struct repaint *repaint)
{
    const struct box span = repaint->span;
    uint64_t marked = 0;
    uint64_t area = 0;

    for (unsigned row = span.y; row < span.y + span.height; row++) {
        for (unsigned column = span.x; column < span.x + span.width; column++) {
            if (cell_at(repaint, column, row)->width > 0) {
                marked++;
                area += box_area(pixels_of(repaint, (struct box){ column, row, 1, 1 }));
            }
        }
    }
    if (marked * DENSE_ONE_IN >= box_area(span))
        area = box_area(pixels_of(repaint, span));
    return marked > 0 && area * 100 >= (uint64_t)repaint->width * repaint->height * LARGE_PERCENT;
}

void repaint_release(struct repaint *repaint)
{
    buffer_release(&repaint->cells);
}

static bool touch(struct box a, struct box b)
{
    return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height &&
           b.y <= a.y + a.height;
}

/* The rectangle that `box` has to join, or `damage->count` if it can stand alone. */
static size_t partner_of(const struct damage *damage, struct box box)
{
    size_t best = 0;
    uint64_t least = UINT64_MAX;

    for (size_t i = 0; i < damage->count; i++) {
        const struct box other = damage->boxes[i];
        const uint64_t growth = box_area(box_around(other, box)) - box_area(other);

        if (touch(other, box))
            return i;
        if (growth < least) {
            least = growth;
            best = i;
        }
    }
    return damage->count < DAMAGE_BOXES ? damage->count : best;
}

void damage_add(struct damage *damage, struct box box)
{
    if (box_area(box) == 0)
        return;
    for (size_t i = partner_of(damage, box); i < damage->count; i = partner_of(damage, box)) {
        box = box_around(box, damage->boxes[i]);
        damage->boxes[i] = damage->boxes[--damage->count];
    }
    damage->boxes[damage->count++] = box;
}

/* Clears a marked cell and all that are joined to it. Returns the box of their changed pixels. */
static struct box take_group(struct repaint *repaint, unsigned column, unsigned row,
                             struct buffer *stack)
{
    struct box group = { 0 };
    struct box *first = cell_at(repaint, column, row);

    buffer_add(stack, first, sizeof *first);
    *first = (struct box){ 0 };
    while (stack->size > 0) {
        struct box box;

        stack->size -= sizeof box;
        memcpy(&box, stack->data + stack->size, sizeof box);
        group = box_around(group, box);

        const struct box near = box_pad((struct box){ box.x / CELL, box.y / CELL, 1, 1 }, 1,
                                        repaint->columns, cells_in(repaint->height));
        for (unsigned i = 0; i < near.width * near.height; i++) {
            struct box *cell = cell_at(repaint, near.x + i % near.width, near.y + i / near.width);

            if (cell->width > 0)
                buffer_add(stack, cell, sizeof *cell);
            *cell = (struct box){ 0 };
        }
    }
    return group;
}

void damage_take(struct damage *damage, struct repaint *repaint)
{
    const struct box span = repaint->span;
    struct buffer stack = { 0 };

    for (unsigned row = span.y; row < span.y + span.height; row++) {
        for (unsigned column = span.x; column < span.x + span.width; column++) {
            if (cell_at(repaint, column, row)->width > 0)
                damage_add(damage, take_group(repaint, column, row, &stack));
        }
    }
    repaint->span = (struct box){ 0 };
    buffer_release(&stack);
}

/* No two rectangles share a corner, so the order is the same under any qsort. */
static int largest_first(const void *left, const void *right)
{
    const struct box *a = left;
    const struct box *b = right;

    if (box_area(*a) != box_area(*b))
        return box_area(*a) > box_area(*b) ? -1 : 1;
    if (a->y != b->y)
        return a->y < b->y ? -1 : 1;
    return (a->x > b->x) - (a->x < b->x);
}

struct damage_crop damage_crop(struct damage *damage, unsigned width, unsigned height)
{
    const struct box screen = { 0, 0, width, height };
    struct damage_crop crop = { 0 };

    qsort(damage->boxes, damage->count, sizeof *damage->boxes, largest_first);
    for (size_t i = 0; i < damage->count && !crop.whole; i++) {
        const struct box box = box_clip(damage->boxes[i], width, height);
        const struct box wider = box_around(crop.box, box_pad(box, MARGIN, width, height));

        if (box_area(wider) * CROP_ONE_IN <= box_area(screen))
            crop.box = wider;
        else if (crop.box.width == 0)
            crop = (struct damage_crop){ .box = screen, .whole = true };
        else
            damage->boxes[crop.remaining++] = box;
    }
    damage->count = crop.remaining;
    return crop;
}
