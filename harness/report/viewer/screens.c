#include "report/viewer/screens.h"

#include "base/json/write.h"
#include "engine/screenshot.h"
#include "report/viewer/capture_frames.h"

#define TEXT_ROWS 40
#define TEXT_COLUMNS 200
#define MOST_TEXT_BYTES ((size_t)2 * 1000 * 1000)

struct studio {
    struct arena *arena;
    const struct timeline *timeline;
    const struct world *world; /* NULL if it is unknown. */
    struct image_cache images;
    const char *subject; /* The session or limb that was last named. */

    const struct json *drawn_from; /* What the last drawing depended on, and its index. */
    const struct json *drawn;

    struct json_builder texts;
    struct table text_places; /* One more than the index. */
    size_t text_bytes;
};

static void follow_subject(struct studio *studio, const struct trace_step *step)
{
    static const char *const keys[] = { "session", "limbId" };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        studio->subject = json_text_or(json_get(step->call.payload, keys[i]), studio->subject);
        studio->subject = json_text_or(json_get(step->result, keys[i]), studio->subject);
    }
}

static const char *label_of(const struct studio *studio, const char *source)
{
    return *studio->subject ? arena_printf(studio->arena, "%s, %s",
                                           text_clip(studio->arena, studio->subject, 80), source)
                            : source;
}

/* `screen` is a dvv host's, which draws only what a result describes: here, all of it. */
static const struct json *draw_scene(struct studio *studio, const struct json *state,
                                     const struct json *screen)
{
    struct arena *arena = studio->arena;
    const struct json *width = json_get(screen, "width");
    const struct json *height = json_get(screen, "height");
    const struct json *region =
        JSON_OBJECT(arena, { "x", json_size(arena, 0) }, { "y", json_size(arena, 0) },
                    { "width", width }, { "height", height });
    const struct json *space = JSON_OBJECT(arena, { "region", region }, { "width", width },
                                           { "height", height }, { "scale", json_size(arena, 1) });
    struct picture picture = { 0 };

    studio->world->draw(state,
                        JSON_OBJECT(arena, { "limbId", json_string(arena, studio->subject) },
                                    { "imageSpace", space }),
                        &picture);

    const struct json *index =
        picture.width ? images_add(&studio->images, picture_to_json(arena, &picture), &picture)
                      : NULL;
    picture_release(&picture);
    return index;
}

static struct shot draw(struct studio *studio, size_t index)
{
    const struct json *state = studio->timeline->trace->steps[index].after;
    const struct json *host =
        JSON_AT(state, "hosts", json_text(JSON_AT(state, "limbs", studio->subject, "host")));
    const struct json *scene = json_is_set(json_get(state, "session")) ? state
                               : json_is_set(json_get(host, "screen")) ? host
                                                                       : NULL;

    if (!scene)
        return (struct shot){ 0 };
    if (scene != studio->drawn_from || !studio->drawn) {
        studio->drawn_from = scene;
        studio->drawn = NULL;
        if (images_has_room(&studio->images, step_matters(studio->timeline, index))) {
            studio->drawn = draw_scene(studio, state, json_get(host, "screen"));
        }
    }
    return (struct shot){ label_of(studio, "drawn from the state"), studio->drawn,
                          studio->drawn ? NULL : OVER_BUDGET };
}

/* The picture that the step returned, which may be a part of the screen. */
static struct shot take_screenshot(struct studio *studio, size_t index)
{
    const struct trace *trace = studio->timeline->trace;
    const struct json *traced = trace->steps[index].result;
    struct shot shot = { label_of(studio, "the step's screenshot"), NULL, OVER_BUDGET };

    if (!images_has_room(&studio->images, step_matters(studio->timeline, index)))
        return shot;

    /* Only base64 that was made just now is a picture; the trace's own field could be anything. */
    const struct json *result = screenshot_result(studio->arena, trace, index);
    if (result == traced)
        shot.missing = "No picture with the recorded hash can be drawn, or found beside the trace.";
    else if ((shot.picture = images_add_png(&studio->images, json_get(traced, "picture"),
                                            json_get_text(result, "pngBase64"))))
        shot.missing = NULL;
    return shot;
}

/* The index of the session's last rows among the texts; NULL if it has none, or they do not fit. */
static const struct json *keep_text(struct studio *studio, size_t index)
{
    struct arena *arena = studio->arena;
    const struct json *rows =
        JSON_AT(studio->timeline->trace->steps[index].after, "sessions", studio->subject, "screen");
    const size_t count = json_count(rows);
    struct buffer screen = { 0 };

    if (!rows)
        return NULL;
    for (size_t i = count > TEXT_ROWS ? count - TEXT_ROWS : 0; i < count; i++) {
        buffer_add_text(&screen, text_clip(arena, json_text(json_at(rows, i)), TEXT_COLUMNS));
        buffer_add_char(&screen, '\n');
    }

    const size_t *place = table_find(&studio->text_places, buffer_text(&screen));
    size_t number = place ? *place : 0;
    if (!place &&
        (studio->text_bytes < MOST_TEXT_BYTES ||
         (studio->text_bytes < 2 * MOST_TEXT_BYTES && step_matters(studio->timeline, index)))) {
        const char *text = arena_strdup(arena, buffer_text(&screen));

        studio->text_bytes += screen.size;
        json_build(arena, &studio->texts, NULL, json_string(arena, text));
        number = *table_at(arena, &studio->text_places, text) = studio->texts.count;
    }
    buffer_release(&screen);
    return number ? json_size(arena, number - 1) : NULL;
}

static const struct json *shot_to_json(struct arena *arena, struct shot shot,
                                       const struct json *text)
{
    return JSON_OBJECT(arena, { "label", json_string(arena, shot.label) },
                       { "picture", shot.picture }, { "text", text },
                       { "missing", shot.missing ? json_string(arena, shot.missing) : NULL });
}

/* `filmed` is what the packets gave. With `has_film`, a step that used no connection keeps the
 * picture before it. */
static const struct json *screen_after(struct studio *studio, size_t index, struct shot filmed,
                                       bool has_film)
{
    const struct trace *trace = studio->timeline->trace;
    struct shot shot = filmed;

    follow_subject(studio, &trace->steps[index]);
    if (!shot.picture && json_get(trace->steps[index].result, "picture"))
        shot = take_screenshot(studio, index);
    else if (!header_is_live(trace->header) && studio->world && studio->world->draw)
        shot = draw(studio, index);

    const struct json *text =
        shot.picture || (has_film && !shot.missing) ? NULL : keep_text(studio, index);
    if (text)
        shot.label = label_of(studio, "as text");
    return shot.label ? shot_to_json(studio->arena, shot, text) : NULL;
}

static void add_capture(struct studio *studio, const struct json **by_moment)
{
    const struct timeline *timeline = studio->timeline;
    struct shot *shots = ARENA_ARRAY(studio->arena, struct shot, timeline->count);

    film_capture(timeline, &studio->images, shots);
    for (size_t i = 0; i < timeline->count; i++)
        by_moment[i] = shots[i].label ? shot_to_json(studio->arena, shots[i], NULL) : NULL;
}

struct screens screens_of(const struct timeline *timeline)
{
    struct arena *arena = timeline->arena;
    const struct trace *trace = timeline->trace;
    const struct json **by_moment = ARENA_ARRAY(arena, const struct json *, timeline->count);
    struct shot *filmed = ARENA_ARRAY(arena, struct shot, trace->step_count);
    struct error unknown;
    struct studio studio = {
        .arena = arena,
        .timeline = timeline,
        .world = world_named(arena, json_get_text(trace->header, "world"), &unknown),
        .images = { .arena = arena },
        .subject = "",
    };

    if (header_is_redacted(trace->header))
        studio.world = NULL;
    else if (timeline->is_capture)
        add_capture(&studio, by_moment);
    if (header_is_live(trace->header))
        film_run(timeline, &studio.images, filmed);

    const bool has_film = studio.images.pictures.count > 0;
    for (size_t i = 0; i < trace->step_count; i++)
        by_moment[timeline_step(timeline, i)->index] =
            screen_after(&studio, i, filmed[i], has_film);
    return (struct screens){ by_moment, json_built_array(arena, studio.images.pictures),
                             json_built_array(arena, studio.texts) };
}
