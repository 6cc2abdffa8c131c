#include "image/window_watch.h"

#include <sys/param.h>

#define CELL 16

/* A window has straight edges of at least these lengths, which changing text has not. */
#define SHORTEST_WIDTH 80
#define SHORTEST_HEIGHT 40
/* What changes more often than this, as the seconds of a clock do, is no new window. */
#define LASTING_MS 1200

/* LibreOffice loses keys for this long after its window has the focus. */
#define CALM_MS 600
#define IDLE_MS 300
/* A spinner changes more often than this, and a caret or a clock less often. */
#define FRAME_MS 350
#define MOST_CALM_CELLS 24
/* A window with contents that has not calmed down by now is one that never does. */
#define PATIENCE_MS 5000

/* The room that a title bar and the other sides of a frame may take. */
#define FRAME_TOP 40
#define FRAME_SIDE 12

#define POINTER_SIZE 32
/* An editor's caret is no wider than this, and shows that it takes input. */
#define CARET_WIDTH 3

struct cell {
    int64_t changed_at;
    int64_t animated_at;
};

static const char *pixel_at(const struct picture *picture, unsigned x, unsigned y)
{
    return picture->pixels.data + ((size_t)y * picture->width + x) * PICTURE_CHANNELS;
}

static bool is_same(const char *a, const char *b)
{
    return memcmp(a, b, PICTURE_CHANNELS) == 0;
}

static struct cell *cell_at(const struct window_watch *watch, unsigned x, unsigned y)
{
    return (struct cell *)(void *)watch->cells.data +
           (size_t)(y / CELL) * (watch->last.width / CELL + 1) + x / CELL;
}

static void copy(const struct picture *from, struct picture *to)
{
    picture_crop(from, (struct box){ 0, 0, from->width, from->height }, to);
}

static void start(struct window_watch *watch, const struct picture *picture)
{
    const size_t size =
        (size_t)(picture->width / CELL + 1) * (picture->height / CELL + 1) * sizeof(struct cell);

    copy(picture, &watch->first);
    copy(picture, &watch->last);
    memset(buffer_room(&watch->cells, size), 0, size);
}

static void note_changes(struct window_watch *watch, const struct picture *picture, int64_t now)
{
    for (unsigned y = 0; y < picture->height; y++) {
        for (unsigned x = 0; x < picture->width; x += CELL) {
            const size_t count = picture->width - x < CELL ? picture->width - x : CELL;
            struct cell *cell = cell_at(watch, x, y);

            if (cell->changed_at == now ||
                memcmp(pixel_at(picture, x, y), pixel_at(&watch->last, x, y),
                       count * PICTURE_CHANNELS) == 0)
                continue;
            if (now - cell->changed_at <= FRAME_MS)
                cell->animated_at = now;
            cell->changed_at = now;
        }
    }
    copy(picture, &watch->last);
}

static bool has_changed_for_good(const struct window_watch *watch, unsigned x, unsigned y,
                                 int64_t now)
{
    return !is_same(pixel_at(&watch->first, x, y), pixel_at(&watch->last, x, y)) &&
           now - cell_at(watch, x, y)->changed_at >= LASTING_MS;
}

/* Over a window of the same colour, only the new one's frame may have changed. */
static struct box find_window(const struct window_watch *watch, int64_t now)
{
    struct box upright = { 0 };
    struct box across = { 0 };

    for (unsigned x = 0; x < watch->last.width; x++) {
        for (unsigned y = 0, run = 0; y < watch->last.height; y++) {
            run = has_changed_for_good(watch, x, y, now) ? run + 1 : 0;
            if (run >= SHORTEST_HEIGHT)
                upright = box_around(upright, (struct box){ x, y + 1 - run, 1, run });
        }
    }
    for (unsigned y = upright.y; y < upright.y + upright.height; y++) {
        for (unsigned x = 0, run = 0; x < watch->last.width; x++) {
            run = has_changed_for_good(watch, x, y, now) ? run + 1 : 0;
            if (run >= SHORTEST_WIDTH)
                across = box_around(across, (struct box){ x + 1 - run, y, run, 1 });
        }
    }
    return across.width > 0 ? box_around(upright, across) : across;
}

static unsigned count_in_row(const struct picture *picture, struct box box, unsigned y,
                             const char *colour)
{
    unsigned count = 0;

    for (unsigned x = box.x; x < box.x + box.width; x++)
        count += is_same(pixel_at(picture, x, y), colour);
    return count;
}

/* The rectangle of one colour around the middle of a window. `framed` tells that an edge ends it
 * at the top, rather than something that is drawn on it, such as a terminal's cursor. */
static struct box find_plain_middle(const struct picture *picture, struct box window, bool *framed)
{
    struct box plain = { window.x + window.width / 2, window.y + window.height / 2, 1, 1 };
    const char *colour = pixel_at(picture, plain.x, plain.y);

    for (; plain.x > window.x && is_same(pixel_at(picture, plain.x - 1, plain.y), colour);
         plain.x--)
        plain.width++;
    while (plain.x + plain.width < window.x + window.width &&
           is_same(pixel_at(picture, plain.x + plain.width, plain.y), colour))
        plain.width++;
    for (; plain.y > window.y && count_in_row(picture, plain, plain.y - 1, colour) == plain.width;
         plain.y--)
        plain.height++;
    while (plain.y + plain.height < window.y + window.height &&
           count_in_row(picture, plain, plain.y + plain.height, colour) == plain.width)
        plain.height++;
    *framed =
        plain.y == window.y || count_in_row(picture, plain, plain.y - 1, colour) < plain.width / 8;
    return plain;
}

static bool fills_frame(struct box plain, struct box window)
{
    return plain.width + 2 * FRAME_SIDE >= window.width && plain.y <= window.y + FRAME_TOP &&
           plain.y + plain.height + FRAME_SIDE >= window.y + window.height;
}

/* Whether it has no more than a block cursor at its top, and the pointer, which servers may draw.
 */
static bool is_bare(const struct picture *picture, struct box window)
{
    const unsigned height = MIN(window.height, FRAME_TOP);
    const struct box foot = { window.x, window.y + window.height - height, window.width, height };
    bool framed = false;
    struct box plain = find_plain_middle(picture, foot, &framed);
    const char *colour = pixel_at(picture, plain.x, plain.y);
    struct box cursor = { 0 };
    struct box pointer = { 0 };

    while (plain.y > window.y &&
           count_in_row(picture, plain, plain.y - 1, colour) > plain.width / 2) {
        plain.y--;
        plain.height++;

        struct box *mark = plain.y < window.y + 2 * FRAME_TOP ? &cursor : &pointer;
        for (unsigned x = plain.x; x < plain.x + plain.width; x++) {
            if (!is_same(pixel_at(picture, x, plain.y), colour))
                *mark = box_around(*mark, (struct box){ x, plain.y, 1, 1 });
        }
    }
    return fills_frame(plain, window) && MAX(pointer.width, pointer.height) <= POINTER_SIZE &&
           (box_area(cursor) == 0 ||
            (cursor.width > CARET_WIDTH && cursor.width < cursor.height &&
             count_in_row(picture, cursor, cursor.y + cursor.height - 1, colour) == 0));
}

static bool is_calm(const struct window_watch *watch, struct box window, int64_t now)
{
    size_t changed = 0;

    for (unsigned y = window.y / CELL * CELL; y < window.y + window.height; y += CELL) {
        for (unsigned x = window.x / CELL * CELL; x < window.x + window.width; x += CELL) {
            if (now - cell_at(watch, x, y)->animated_at < CALM_MS)
                return false;
            changed += now - cell_at(watch, x, y)->changed_at < CALM_MS;
        }
    }
    return changed <= MOST_CALM_CELLS && now - watch->busy_at >= IDLE_MS;
}

enum window_state window_watch_add(struct window_watch *watch, struct window_sample sample)
{
    const struct picture *picture = sample.picture;
    const int64_t now = sample.now_ms;

    if (picture->width != watch->last.width || picture->height != watch->last.height)
        start(watch, picture);
    note_changes(watch, picture, now);
    watch->busy_at = sample.busy ? now : watch->busy_at;

    const struct box window = sample.window
                                  ? box_clip(*sample.window, picture->width, picture->height)
                                  : find_window(watch, now);
    if (box_area(window) == 0) {
        watch->drawn_at = 0;
        return WINDOW_NONE;
    }

    bool framed = false;
    const struct box plain = find_plain_middle(picture, window, &framed);
    /* A machine that tells where the window is leaves its frame out. */
    if (sample.window ? box_area(plain) == box_area(window)
                      : framed && fills_frame(plain, window)) {
        watch->drawn_at = 0;
        return WINDOW_STARTING;
    }
    watch->drawn_at = watch->drawn_at ? watch->drawn_at : now;

    /* A browser that waits for its page has a toolbar and a spinner, and nothing under them. */
    const bool has_contents = box_area(plain) * 2 < box_area(window);
    const int64_t drawn_for = now - watch->drawn_at;
    if (is_calm(watch, window, now) && (!sample.window || drawn_for >= CALM_MS))
        return is_bare(picture, window) ? WINDOW_BARE : WINDOW_READY;
    return has_contents && drawn_for >= PATIENCE_MS ? WINDOW_READY : WINDOW_STARTING;
}

void window_watch_release(struct window_watch *watch)
{
    picture_release(&watch->first);
    picture_release(&watch->last);
    buffer_release(&watch->cells);
}
