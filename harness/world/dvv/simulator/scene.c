#include "world/dvv/simulator/scene.h"

/* Edges are nearly as light as what they surround, or OCR takes a button for a picture. */
enum {
    COLOUR_DESKTOP = 0x3a6ea5,
    COLOUR_FRONT = 0xc9def5,
    COLOUR_BEHIND = 0xd9d9d9,
    COLOUR_WINDOW = 0xf4f4f4,
    COLOUR_PAPER = 0xffffff,
    COLOUR_BUTTON = 0xe2e2e2,
    COLOUR_EDGE = 0xc4c4c4,
    COLOUR_FOCUS = 0x96c8ff,
    COLOUR_POINTER = 0xffa070,
    COLOUR_INK = 0x101010,
    /* In turn, so that a second pop-up changes as much as the first. */
    COLOUR_POPUP = 0xfff3c4,
    COLOUR_NEXT_POPUP = 0xffe0d6,
};

enum {
    EDGE = 3,
    POINTER_SIZE = 12,
};

struct painter {
    struct arena *arena;
    struct scene scene;
};

static void add(struct painter *painter, struct box box, uint32_t colour, uint32_t character)
{
    *ARENA_PUSH(painter->arena, painter->scene.marks, painter->scene.count) =
        (struct mark){ box, colour, character };
}

/* As many characters as fit the bar `box`. */
static void add_text(struct painter *painter, struct box box, const char *text)
{
    for (unsigned x = 0; *text && x + FONT_WIDTH <= box.width; x += FONT_WIDTH)
        add(painter, (struct box){ box.x + x, box.y + EDGE, FONT_WIDTH, FONT_HEIGHT }, COLOUR_INK,
            utf8_next(&text));
}

static struct box padded(struct box box)
{
    return (struct box){ box.x + PADDING, box.y, box.width - 2 * PADDING, BAR_HEIGHT };
}

static void add_panel(struct painter *painter, struct box box, uint32_t edge, uint32_t colour)
{
    add(painter, box, edge, 0);
    add(painter,
        (struct box){ box.x + EDGE, box.y + EDGE, box.width - 2 * EDGE, box.height - 2 * EDGE },
        colour, 0);
}

static void add_frame(struct painter *painter, struct box box, const char *title, bool in_front,
                      uint32_t colour)
{
    add_panel(painter, box, COLOUR_EDGE, colour);
    box.height = BAR_HEIGHT;
    add(painter, box, in_front ? COLOUR_FRONT : COLOUR_BEHIND, 0);
    add_text(painter, padded(box), title);
}

/* A field shows the end of its value, where the typing goes. */
static const char *tail_of(const char *value, unsigned width)
{
    const char *tail = value + strlen(value);

    for (unsigned i = 0; i < width / FONT_WIDTH && tail > value; i++)
        utf8_previous(value, &tail);
    return tail;
}

static void add_control(struct painter *painter, const struct json *window,
                        const struct control *control, bool in_front)
{
    const bool focused = in_front && text_equal(json_get_text(window, "focus"), control->name);
    const bool selected = focused && json_is_true(json_get(window, "selected"));
    const uint32_t paper = selected ? COLOUR_FRONT : COLOUR_PAPER;
    const struct box text = padded(control->box);

    add_panel(painter, control->box, focused ? COLOUR_FOCUS : COLOUR_EDGE,
              control->is_field ? paper : COLOUR_BUTTON);
    add_text(painter, text,
             control->is_field ? tail_of(json_get_text(control->entry, "value"), text.width)
                               : json_get_text(control->entry, "text"));
}

static void add_window(struct painter *painter, const struct json *window, bool in_front)
{
    const struct box box = window_box(window);
    const struct controls controls = controls_of(painter->arena, window);

    add_frame(painter, box, json_get_text(window, "title"), in_front, COLOUR_WINDOW);
    JSON_EACH (it, json_get(window, "labels")) {
        struct box line = label_box(window, it.value);

        line.width = box.x + box.width - line.x;
        add_text(painter, line, json_get_text(it.value, "text"));
    }
    for (size_t i = 0; i < controls.count; i++)
        add_control(painter, window, &controls.items[i], in_front);
}

static void add_popup(struct painter *painter, const struct json *host, unsigned number)
{
    const struct box button = popup_button_box(host);
    struct box box = popup_box(host);

    add_frame(painter, box, "Notice", true, number % 2 ? COLOUR_POPUP : COLOUR_NEXT_POPUP);
    box.y += 2 * BAR_HEIGHT;
    add_text(painter, padded(box), "Updates were installed.");
    box.y += BAR_HEIGHT;
    add_text(painter, padded(box), "Click OK or press Escape.");
    add_panel(painter, button, COLOUR_FOCUS, COLOUR_BUTTON);
    add_text(painter, padded(button), "OK");
}

struct scene scene_of(struct arena *arena, const struct json *host)
{
    struct painter painter = { arena, { .screen = screen_box(host) } };
    const struct json *screen = json_get(host, "screen");
    const struct json *stack = json_get(host, "stack");
    const struct json *pointer = json_get(screen, "pointer");

    add(&painter, painter.scene.screen, COLOUR_DESKTOP, 0);
    JSON_EACH (it, stack)
        add_window(&painter, json_get(json_get(host, "windows"), json_text(it.value)),
                   it.index + 1 == json_count(stack));
    if (pixels_in(screen, "popups") > 0)
        add_popup(&painter, host, pixels_in(screen, "popups"));
    painter.scene.pointer = painter.scene.count;
    for (unsigned i = 0; json_is_set(pointer) && i < POINTER_SIZE; i += 2)
        add(&painter,
            (struct box){ pixels_in(pointer, "x"), pixels_in(pointer, "y") + i, POINTER_SIZE - i,
                          2 },
            COLOUR_POINTER, 0);
    return painter.scene;
}

static bool overlap(struct box a, struct box b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static bool is_visible(const struct scene *scene, size_t index)
{
    const struct box box = scene->marks[index].box;

    for (size_t i = index + 1; i < scene->pointer; i++) {
        if (!scene->marks[i].character && overlap(box, scene->marks[i].box))
            return false;
    }
    return box_holds(scene->screen, box.x + box.width - 1, box.y + box.height - 1);
}

const char *scene_text(struct arena *arena, const struct scene *scene)
{
    struct buffer text = { 0 };
    struct box last = { 0 };

    for (size_t i = 0; i < scene->pointer; i++) {
        const struct mark *mark = &scene->marks[i];

        if (!mark->character || !is_visible(scene, i))
            continue;
        if (text.size > 0 && (mark->box.y != last.y || mark->box.x != last.x + last.width))
            buffer_add_char(&text, '\n');
        utf8_add(&text, mark->character);
        last = mark->box;
    }
    return buffer_finish(&text, arena);
}
