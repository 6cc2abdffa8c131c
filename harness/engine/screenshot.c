#include "engine/screenshot.h"

#include <png.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/json/edit.h"

#define MOST_NAME_CHARACTERS 48

static void encode(const struct picture *picture, struct buffer *png)
{
    /* Flat colours pack well with no filter, which is several times as quick. */
    png_image image = { .version = PNG_IMAGE_VERSION,
                        .width = picture->width,
                        .height = picture->height,
                        .format = PNG_FORMAT_RGB,
                        .flags = PNG_IMAGE_FLAG_FAST };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);

    /* With room for the worst case, only a lack of memory can fail it. */
    if (!png_image_write_to_memory(&image, buffer_room(png, size), &size, 0, picture->pixels.data,
                                   0, NULL))
        out_of_memory();
    png->size = size;
}

/* Leaves `png` empty if the step has no picture to give. */
static const struct json *develop(struct arena *arena, const struct world *world,
                                  const struct trace_step *step, struct buffer *png)
{
    const struct json *traced = json_get(step->result, "picture");
    struct picture picture = { 0 };

    if (!traced || !world || !world->draw)
        return step->result;
    world->draw(step->after, &picture);
    if (json_equal(picture_to_json(arena, &picture), traced))
        encode(&picture, png);
    picture_release(&picture);
    if (png->size == 0)
        return step->result;
    return json_with(arena, json_with(arena, step->result, "bytes", json_size(arena, png->size)),
                     "pngBase64", json_string(arena, base64_encode(arena, png->data, png->size)));
}

const struct json *screenshot_result(struct arena *arena, const struct world *world,
                                     const struct trace_step *step)
{
    struct buffer png = { 0 };
    const struct json *result = develop(arena, world, step, &png);

    buffer_release(&png);
    return result;
}

const char *screenshot_path(struct arena *arena, const struct trace *trace, size_t step,
                            const char *trace_file)
{
    const char *name = json_get_text(trace->steps[step].result, "name");
    const char *slash = strrchr(trace_file, '/');
    const char *suffix = strstr(slash ? slash : trace_file, TRACE_SUFFIX);
    struct buffer path = { 0 };

    buffer_add(&path, trace_file, suffix ? (size_t)(suffix - trace_file) : strlen(trace_file));
    /* The step's number keeps two screenshots with one name apart. */
    buffer_printf(&path, ".%zu-", step);
    for (size_t i = 0; i < MOST_NAME_CHARACTERS && *name && !text_equal(name, ".png"); i++) {
        const uint32_t c = utf8_next(&name);

        utf8_add(&path, c < 0x80 && (char_is_word(c) || c == '-') ? c : '_');
    }
    buffer_add_text(&path, ".png");
    return buffer_finish(&path, arena);
}

const struct json *screenshot_save(struct arena *arena, const struct world *world,
                                   const struct trace *trace, size_t step, const char *trace_file,
                                   struct error *err)
{
    struct buffer png = { 0 };
    const struct json *result = develop(arena, world, &trace->steps[step], &png);

    if (png.size > 0) {
        const char *path = screenshot_path(arena, trace, step, trace_file);

        result = file_replace(path, png.data, png.size, err)
                     ? json_with(arena, result, "path", json_string(arena, path))
                     : NULL;
    }
    buffer_release(&png);
    return result;
}

const struct json *screenshot_take_image(struct arena *arena, const struct json **result)
{
    const struct json *data = json_get(*result, "pngBase64");

    if (!json_is(data, JSON_STRING) || !json_get(*result, "picture"))
        return NULL;
    *result = json_without(arena, *result, "pngBase64");
    return JSON_OBJECT(arena, { "data", data }, { "mimeType", json_string(arena, "image/png") },
                       { "type", json_string(arena, "image") });
}
