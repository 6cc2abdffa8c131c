#include "drivers/remote/part.h"

static const struct json *take_damage(struct arena *arena, struct shown *shown)
{
    const struct picture *screen = &shown->picture;
    const struct damage_crop crop = damage_crop(&shown->damage, screen->width, screen->height);
    const bool has_picture = crop.box.width > 0 && !crop.whole;

    if (has_picture)
        picture_crop(screen, crop.box, &shown->part);
    return JSON_OBJECT(
        arena, { "picture", has_picture ? picture_to_json(arena, &shown->part) : NULL },
        { "region", box_to_json(arena, crop.box) },
        { "remaining", json_size(arena, crop.remaining) }, { "whole", json_bool(crop.whole) });
}

/* A region that was chosen on a screen of another size gets no picture. */
static const struct json *take_region(struct arena *arena, struct shown *shown,
                                      const struct json *request)
{
    const struct picture *screen = &shown->picture;
    const struct box region = box_from_json(json_get(request, "region"));
    const struct box size = box_from_json(request);
    struct error too_large;

    if (json_to_double(json_get(request, "resizes")) != (double)shown->counts.resizes ||
        box_area(region) == 0 ||
        box_area(box_clip(region, screen->width, screen->height)) != box_area(region) ||
        !host_screen_fits(size.width, size.height, &too_large))
        return &json_empty_object;
    if (size.width == region.width && size.height == region.height)
        picture_crop(screen, region, &shown->part);
    else if (region.width == screen->width && region.height == screen->height)
        picture_scale(screen, size.width, size.height, &shown->part);
    else
        return &json_empty_object;
    return JSON_OBJECT(arena, { "picture", picture_to_json(arena, &shown->part) });
}

const struct json *part_take(struct arena *arena, struct shown *shown, const struct json *request)
{
    if (!json_get(request, "damage"))
        return take_region(arena, shown, request);
    if (text_equal(json_get_text(request, "damage"), "crop"))
        return take_damage(arena, shown);
    shown->damage.count = 0;
    return &json_empty_object;
}
