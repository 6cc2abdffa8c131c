#include "world/dvv/simulator/render.h"

#include "base/hash.h"

#define REMEMBERED_PICTURES 64

/* The part of `box` that lies within `area`, from the corner of `area`. */
static struct box within(struct box box, struct box area)
{
    const unsigned left = box.x > area.x ? box.x : area.x;
    const unsigned top = box.y > area.y ? box.y : area.y;

    if (box.x + box.width <= left || box.y + box.height <= top)
        return (struct box){ 0 };
    return box_clip((struct box){ left - area.x, top - area.y, box.x + box.width - left,
                                  box.y + box.height - top },
                    area.width, area.height);
}

static char *pixel_at(const struct picture *picture, unsigned x, unsigned y)
{
    return picture->pixels.data + ((size_t)y * picture->width + x) * PICTURE_CHANNELS;
}

static void copy_box(const struct picture *from, struct box source, struct picture *to,
                     struct box target)
{
    for (unsigned y = 0; y < source.height; y++)
        memcpy(pixel_at(to, target.x, target.y + y), pixel_at(from, source.x, source.y + y),
               (size_t)source.width * PICTURE_CHANNELS);
}

/* The font cannot start off a picture's edge, so a character is drawn on a `cell` of its own. */
static void draw_character(const struct mark *mark, struct box area, struct picture *picture,
                           struct picture *cell)
{
    const struct box in_picture = within(mark->box, area);
    const struct box in_cell = within(area, mark->box);

    picture_resize(cell, FONT_WIDTH, FONT_HEIGHT);
    copy_box(picture, in_picture, cell, in_cell);
    font_draw_character(cell, 0, 0, mark->character, mark->colour);
    copy_box(cell, in_cell, picture, in_picture);
}

static void draw_area(const struct scene *scene, struct box area, struct picture *picture)
{
    struct picture cell = { 0 };

    picture_resize(picture, area.width, area.height);
    for (const struct mark *mark = scene->marks; mark < scene->marks + scene->count; mark++) {
        const struct box part = within(mark->box, area);

        if (box_area(part) > 0 && mark->character)
            draw_character(mark, area, picture, &cell);
        else if (box_area(part) > 0)
            picture_fill(picture, part, mark->colour);
    }
    picture_release(&cell);
}

void scene_draw(const struct scene *scene, struct view view, struct picture *picture)
{
    struct picture full = { 0 };

    if (view.width == view.region.width && view.height == view.region.height) {
        draw_area(scene, view.region, picture);
        return;
    }
    draw_area(scene, view.region, &full);
    picture_scale(&full, view.width, view.height, picture);
    picture_release(&full);
}

/* A batch or an audit looks at the same few screens again and again, and a picture costs a thousand
 * times what another step does. */
static _Thread_local struct remembered {
    struct view view;
    struct hash scene;
    struct hash pixels;
} remembered[REMEMBERED_PICTURES];
static _Thread_local size_t drawn;

static const struct remembered *recall(const struct scene *scene, struct view view)
{
    const struct hash key = hash_bytes(scene->marks, scene->count * sizeof *scene->marks);
    struct picture picture = { 0 };

    for (const struct remembered *it = remembered; it < remembered + COUNT_OF(remembered); it++) {
        if (text_equal(it->scene.hex, key.hex) && memcmp(&it->view, &view, sizeof view) == 0)
            return it;
    }

    struct remembered *oldest = &remembered[drawn++ % COUNT_OF(remembered)];
    scene_draw(scene, view, &picture);
    *oldest =
        (struct remembered){ view, key, hash_bytes(picture.pixels.data, picture.pixels.size) };
    picture_release(&picture);
    return oldest;
}

const struct json *scene_picture(struct arena *arena, const struct scene *scene, struct view view)
{
    const char *hash = arena_strdup(arena, recall(scene, view)->pixels.hex);

    return JSON_OBJECT(arena, { "hash", json_string(arena, hash) },
                       { "height", json_size(arena, view.height) },
                       { "width", json_size(arena, view.width) });
}

static bool same_mark(const struct mark *a, const struct mark *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Pairs off equal marks, in order. A pixel that lies under none of the rest has the same marks over
 * it in both scenes, and so has not changed. */
static struct damage suspects_of(const struct scene *before, const struct scene *after)
{
    struct damage suspects = { 0 };
    size_t next = 0;

    for (size_t i = 0; i < before->count; i++) {
        size_t match = next;

        while (match < after->count && !same_mark(&before->marks[i], &after->marks[match]))
            match++;
        if (match == after->count) {
            damage_add(&suspects, before->marks[i].box);
            continue;
        }
        while (next < match)
            damage_add(&suspects, after->marks[next++].box);
        next++;
    }
    while (next < after->count)
        damage_add(&suspects, after->marks[next++].box);
    return suspects;
}

void scene_compare(const struct scene *before, const struct scene *after, struct repaint *repaint)
{
    const struct damage suspects = suspects_of(before, after);
    struct picture old = { 0 };
    struct picture new = { 0 };

    repaint_begin(repaint, after->screen.width, after->screen.height);
    for (size_t i = 0; i < suspects.count; i++) {
        const struct box area = within(suspects.boxes[i], after->screen);

        if (box_area(area) == 0)
            continue;
        draw_area(before, area, &old);
        draw_area(after, area, &new);
        for (unsigned y = 0; y < area.height; y++)
            repaint_compare_row(repaint, area.x, area.y + y, pixel_at(&old, 0, y),
                                pixel_at(&new, 0, y), area.width);
    }
    picture_release(&old);
    picture_release(&new);
}
