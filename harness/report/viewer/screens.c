#include "report/viewer/screens.h"

#include "base/json/write.h"
#include "engine/screenshot.h"
#include "report/viewer/capture_frames.h"

#define TEXT_ROWS 40
#define TEXT_COLUMNS 200
#define MOST_TEXT_BYTES ((size_t)2 * 1000 * 1000)

struct screen_finder {
    struct arena *arena;
    const struct timeline *timeline;
    struct state_screen screen; /* The world's, or zeros. */
    struct image_cache images;
    const char *subject; /* Whose screen the calls last meant. */

    const struct json *drawn_from; /* What the last drawing depended on, and its index. */
    const struct json *drawn;

    struct json_builder texts;
    struct table text_places; /* One more than the index. */
    size_t text_bytes;
};

static void follow_subject(struct screen_finder *finder, const struct trace_step *step)
{
    const char *key = finder->screen.subject;

    if (key)
        finder->subject =
            json_text_or(json_get(step->result, key),
                         json_text_or(json_get(step->call.payload, key), finder->subject));
}

static const char *label_of(const struct screen_finder *finder, const char *source)
{
    return *finder->subject ? arena_printf(finder->arena, "%s, %s",
                                           text_clip(finder->arena, finder->subject, 80), source)
                            : source;
}

static const struct json *find_screen(const struct screen_finder *finder, size_t index)
{
    const struct json *state = finder->timeline->trace->steps[index].after;

    return finder->screen.find ? finder->screen.find(state, finder->subject) : NULL;
}

static const struct json *draw_scene(struct screen_finder *finder, const struct json *scene)
{
    struct arena *arena = finder->arena;
    struct picture picture = { 0 };

    finder->screen.draw(scene, &picture);

    const struct json *index =
        picture.width ? images_add(&finder->images, picture_to_json(arena, &picture), &picture)
                      : NULL;
    picture_release(&picture);
    return index;
}

static struct row_frame draw(struct screen_finder *finder, size_t index)
{
    const struct json *scene = find_screen(finder, index);

    if (!scene)
        return (struct row_frame){ 0 };
    if (scene != finder->drawn_from || !finder->drawn) {
        finder->drawn_from = scene;
        finder->drawn = NULL;
        if (images_has_room(&finder->images, step_matters(finder->timeline, index)))
            finder->drawn = draw_scene(finder, scene);
    }
    return (struct row_frame){ label_of(finder, "drawn from the state"), finder->drawn,
                               finder->drawn ? NULL : OVER_BUDGET };
}

/* The picture that the step returned, which may be a part of the screen. */
static struct row_frame take_screenshot(struct screen_finder *finder, size_t index)
{
    const struct trace *trace = finder->timeline->trace;
    const struct json *traced = trace->steps[index].result;
    struct row_frame frame = { label_of(finder, "the step's screenshot"), NULL, OVER_BUDGET };

    if (!images_has_room(&finder->images, step_matters(finder->timeline, index)))
        return frame;

    /* Only base64 that was made just now is a picture; the trace's own field could be anything. */
    const struct json *result = screenshot_result(finder->arena, trace, index);
    if (result == traced)
        frame.missing =
            "No picture with the recorded hash can be drawn, or found beside the trace.";
    else if ((frame.picture = images_add_png(&finder->images, json_get(traced, "picture"),
                                             json_get_text(result, "pngBase64"))))
        frame.missing = NULL;
    return frame;
}

/* The index of the screen's last lines among the texts; NULL if it has none, or they do not fit. */
static const struct json *keep_text(struct screen_finder *finder, size_t index)
{
    struct arena *arena = finder->arena;
    const struct json *rows = finder->screen.draw ? NULL : find_screen(finder, index);
    const size_t count = json_count(rows);
    struct buffer screen = { 0 };

    if (!rows)
        return NULL;
    for (size_t i = count > TEXT_ROWS ? count - TEXT_ROWS : 0; i < count; i++) {
        buffer_add_text(&screen, text_clip(arena, json_text(json_at(rows, i)), TEXT_COLUMNS));
        buffer_add_char(&screen, '\n');
    }

    const size_t *place = table_find(&finder->text_places, buffer_text(&screen));
    size_t number = place ? *place : 0;
    if (!place &&
        (finder->text_bytes < MOST_TEXT_BYTES ||
         (finder->text_bytes < 2 * MOST_TEXT_BYTES && step_matters(finder->timeline, index)))) {
        const char *text = arena_strdup(arena, buffer_text(&screen));

        finder->text_bytes += screen.size;
        json_build(arena, &finder->texts, NULL, json_string(arena, text));
        number = *table_at(arena, &finder->text_places, text) = finder->texts.count;
    }
    buffer_release(&screen);
    return number ? json_size(arena, number - 1) : NULL;
}

static const struct json *frame_to_json(struct arena *arena, struct row_frame frame,
                                        const struct json *text)
{
    return JSON_OBJECT(arena, { "label", json_string(arena, frame.label) },
                       { "picture", frame.picture }, { "text", text },
                       { "missing", frame.missing ? json_string(arena, frame.missing) : NULL });
}

/* `decoded` is what the packets gave. With `has_decoded`, a step that used no connection keeps the
 * picture before it. */
static const struct json *screen_after(struct screen_finder *finder, size_t index,
                                       struct row_frame decoded, bool has_decoded)
{
    const struct trace *trace = finder->timeline->trace;
    struct row_frame frame = decoded;

    follow_subject(finder, &trace->steps[index]);
    if (!frame.picture && json_get(trace->steps[index].result, "picture"))
        frame = take_screenshot(finder, index);
    else if (!header_is_live(trace->header) && finder->screen.draw)
        frame = draw(finder, index);

    const struct json *text =
        frame.picture || (has_decoded && !frame.missing) ? NULL : keep_text(finder, index);
    if (text)
        frame.label = label_of(finder, "as text");
    return frame.label ? frame_to_json(finder->arena, frame, text) : NULL;
}

static void add_capture(struct screen_finder *finder, const struct json **by_row)
{
    const struct timeline *timeline = finder->timeline;
    struct row_frame *frames = ARENA_ARRAY(finder->arena, struct row_frame, timeline->count);

    capture_frames(timeline, &finder->images, frames);
    for (size_t i = 0; i < timeline->count; i++)
        by_row[i] = frames[i].label ? frame_to_json(finder->arena, frames[i], NULL) : NULL;
}

struct screens screens_of(const struct timeline *timeline)
{
    struct arena *arena = timeline->arena;
    const struct trace *trace = timeline->trace;
    const struct json **by_row = ARENA_ARRAY(arena, const struct json *, timeline->count);
    struct row_frame *decoded = ARENA_ARRAY(arena, struct row_frame, trace->step_count);
    const struct world *world = world_of_trace(trace);
    struct screen_finder finder = {
        .arena = arena,
        .timeline = timeline,
        .images = { .arena = arena },
        .subject = "",
    };

    if (world && !header_is_redacted(trace->header))
        finder.screen = world->screen;
    if (timeline->is_capture && !header_is_redacted(trace->header))
        add_capture(&finder, by_row);
    if (header_is_live(trace->header))
        live_frames(timeline, &finder.images, decoded);

    const bool has_decoded = finder.images.pictures.count > 0;
    for (size_t i = 0; i < trace->step_count; i++)
        by_row[timeline_step(timeline, i)->index] =
            screen_after(&finder, i, decoded[i], has_decoded);
    return (struct screens){ by_row, json_built_array(arena, finder.images.pictures),
                             json_built_array(arena, finder.texts) };
}
