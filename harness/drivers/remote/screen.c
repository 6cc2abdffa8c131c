#include "drivers/remote/screen.h"

#include <endian.h>
#include <sys/param.h>

#include "drivers/remote/client.h"

#define SOURCE_CHANNELS 4
#define MOST_PIXELS ((size_t)8192 * 4320)

static void widen(struct rows *rows, struct rows more)
{
    rows->top = rows->bottom ? MIN(rows->top, more.top) : more.top;
    rows->bottom = MAX(rows->bottom, more.bottom);
}

bool host_screen_fits(unsigned width, unsigned height, struct error *err)
{
    const size_t pixels = (size_t)width * height;

    return (pixels > 0 && pixels <= MOST_PIXELS) ||
           bad_surroundings(err,
                            "the server's screen is %ux%u; it must have some pixels, and no more "
                            "than one of 8192x4320",
                            width, height);
}

void screen_use(struct screen *screen, const uint8_t *pixels, unsigned width, unsigned height,
                size_t stride)
{
    screen->source = pixels;
    screen->width = width;
    screen->height = height;
    screen->stride = stride;
    screen->new_source = true;
    screen->painted_count = 0;
    screen->missing = screen->shows_parts ? 0 : (size_t)width * height;
    if (screen->missing > 0)
        memset(buffer_room(&screen->arrived, screen->missing), false, screen->missing);
}

static void note_arrival(struct screen *screen, struct box box)
{
    for (unsigned y = box.y; y < box.y + box.height; y++) {
        char *row = screen->arrived.data + (size_t)y * screen->width + box.x;

        for (unsigned x = 0; x < box.width; x++)
            screen->missing -= !row[x];
        memset(row, true, box.width);
    }
    if (screen->missing == 0)
        buffer_release(&screen->arrived);
}

void screen_paint(struct screen *screen, struct box box)
{
    box = box_clip(box, screen->width, screen->height);
    if (box.width == 0)
        return;
    if (screen->missing > 0)
        note_arrival(screen, box);
    if (screen->painted_count == SCREEN_BOXES)
        box = box_around(box, screen->painted[--screen->painted_count]);
    screen->painted[screen->painted_count++] = box;
}

/* Four bytes at a time, so `out` needs one to spare. */
static void convert(char *out, const uint8_t *in, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t pixel;

        memcpy(&pixel, in + i * SOURCE_CHANNELS, sizeof pixel);
        pixel = htobe32(le32toh(pixel) << 8);
        memcpy(out + i * PICTURE_CHANNELS, &pixel, sizeof pixel);
    }
}

static void blacken(const struct json *mask, char *row, struct box box, unsigned y)
{
    JSON_EACH (it, mask) {
        const size_t top = json_get_count(it.value, "y");

        if (y < top || y - top >= json_get_count(it.value, "height"))
            continue;

        size_t left = json_get_count(it.value, "x");
        size_t right = left + json_get_count(it.value, "width");
        left = left > box.x ? left - box.x : 0;
        right = right > box.x ? right - box.x : 0;
        right = right < box.width ? right : box.width;
        if (left < right)
            memset(row + left * PICTURE_CHANNELS, 0, (right - left) * PICTURE_CHANNELS);
    }
}

/* Returns whether a pixel changed. With `fresh`, there is nothing to compare with. */
static bool take(struct screen *screen, struct box box, bool fresh)
{
    const size_t size = (size_t)box.width * PICTURE_CHANNELS;
    char *row = buffer_room(&screen->row, size + 1);
    bool changed = false;

    for (unsigned y = box.y; y < box.y + box.height; y++) {
        char *kept =
            screen->whole.pixels.data + ((size_t)y * screen->width + box.x) * PICTURE_CHANNELS;

        convert(row, screen->source + y * screen->stride + (size_t)box.x * SOURCE_CHANNELS,
                box.width);
        blacken(screen->mask, row, box, y);
        if (fresh || repaint_compare_row(&screen->repaint, box.x, y, kept, row, box.width)) {
            memcpy(kept, row, size);
            widen(&screen->unshown, (struct rows){ y, y + 1 });
            changed = true;
        }
    }
    return changed;
}

/* The first picture is no change to anything. */
static void judge_update(struct screen *screen, bool resized)
{
    struct damage damage = { 0 };

    if (resized && screen->changes > 0) {
        screen->resizes++;
        damage_add(&damage, (struct box){ 0, 0, screen->width, screen->height });
    }
    repaint_add(&screen->parts, &screen->repaint);
    if (resized || repaint_is_large(&screen->repaint) || repaint_is_large(&screen->parts)) {
        screen->repaints++;
        /* A picture may be taken now, and what is still to come is judged against that. */
        repaint_begin(&screen->parts, screen->width, screen->height);
    }
    screen->changes++;
    damage_take(&damage, &screen->repaint);
    buffer_add(&screen->unshown_damage, damage.boxes, damage.count * sizeof *damage.boxes);
}

void screen_end_update(struct screen *screen)
{
    const bool resized =
        screen->width != screen->whole.width || screen->height != screen->whole.height;
    bool changed = false;

    /* A new size is announced before its pixels come, and a blank screen was never there. */
    if (screen->painted_count == 0 || screen->missing > 0)
        return;
    if (resized) {
        picture_resize(&screen->whole, screen->width, screen->height);
        screen->unshown = (struct rows){ 0 };
    }
    if (screen->new_source) {
        screen->painted[0] = (struct box){ 0, 0, screen->width, screen->height };
        screen->painted_count = 1;
    }
    if (resized || !screen->goes_on)
        repaint_begin(&screen->parts, screen->width, screen->height);
    repaint_begin(&screen->repaint, screen->width, screen->height);
    for (size_t i = 0; i < screen->painted_count; i++)
        changed |= take(screen, screen->painted[i], resized);
    if (changed)
        judge_update(screen, resized);
    screen->painted_count = 0;
    screen->new_source = false;
    screen->goes_on = false;
}

void screen_show(struct screen *screen, struct picture *shown, struct rows *changed,
                 struct damage *damage)
{
    const struct picture *whole = &screen->whole;
    const size_t stride = (size_t)whole->width * PICTURE_CHANNELS;
    struct rows rows = screen->unshown;

    if (rows.bottom == 0)
        return;
    if (shown->width != whole->width || shown->height != whole->height) {
        picture_resize(shown, whole->width, whole->height);
        *changed = rows;
    }
    memcpy(shown->pixels.data + rows.top * stride, whole->pixels.data + rows.top * stride,
           (rows.bottom - rows.top) * stride);
    widen(changed, rows);
    for (size_t at = 0; at < screen->unshown_damage.size; at += sizeof(struct box)) {
        struct box box;

        memcpy(&box, screen->unshown_damage.data + at, sizeof box);
        damage_add(damage, box);
    }
    screen->unshown_damage.size = 0;
    screen->unshown = (struct rows){ 0 };
}

void screen_release(struct screen *screen)
{
    picture_release(&screen->whole);
    repaint_release(&screen->repaint);
    repaint_release(&screen->parts);
    buffer_release(&screen->unshown_damage);
    buffer_release(&screen->arrived);
    buffer_release(&screen->row);
}
