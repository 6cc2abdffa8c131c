#include "world/desktop/simulator/screen.h"

#include "world/desktop/simulator/font.h"
#include "world/desktop/simulator/pane.h"

enum {
    WIDTH = 1280,
    HEIGHT = 800,
    MARGIN = 24,
    PADDING = 12,
    BAR_HEIGHT = FONT_HEIGHT + 4,
    TEXT_WIDTH = PANE_COLUMNS * FONT_WIDTH,
    WINDOW_WIDTH = TEXT_WIDTH + 2 * PADDING,
    BODY_HEIGHT = PANE_ROWS * FONT_HEIGHT + PADDING,
    BUTTON_WIDTH = WIDTH / SCREEN_WINDOWS,
    /* Too little for any text to show from behind, so the screen reads as the last window. */
    CASCADE = 6,
};

enum {
    COLOUR_DESKTOP = 0x9db8cf,
    COLOUR_FRONT = 0xc9def5,
    COLOUR_BEHIND = 0xd9d9d9,
    COLOUR_EDGE = 0x55606b,
    COLOUR_PAPER = 0xffffff,
    COLOUR_TERMINAL = 0xf6f3e7,
    COLOUR_POPUP = 0xffe9a8,
    COLOUR_INK = 0x101010,
};

static void draw_window(struct picture *picture, const struct json *window, unsigned corner,
                        uint32_t title_colour)
{
    const struct box title = { corner, corner, WINDOW_WIDTH, BAR_HEIGHT };
    const struct box body = { corner, corner + BAR_HEIGHT, WINDOW_WIDTH, BODY_HEIGHT };
    const struct box edge = { corner - 1, corner - 1, WINDOW_WIDTH + 2,
                              BAR_HEIGHT + BODY_HEIGHT + 2 };
    struct box line = { corner + PADDING, corner, TEXT_WIDTH, FONT_HEIGHT };

    picture_fill(picture, edge, COLOUR_EDGE);
    picture_fill(picture, title, title_colour);
    picture_fill(picture, body,
                 json_get(window, "popup")                    ? COLOUR_POPUP
                 : json_is_true(json_get(window, "terminal")) ? COLOUR_TERMINAL
                                                              : COLOUR_PAPER);
    font_draw(picture, line, json_get_text(window, "app"), COLOUR_INK);
    for (unsigned row = 0; row < PANE_ROWS; row++) {
        line.y = body.y + PADDING / 2 + row * FONT_HEIGHT;
        font_draw(picture, line, json_text(json_at(json_get(window, "lines"), row)), COLOUR_INK);
    }
}

static void draw_button(struct picture *picture, const char *name, unsigned index, uint32_t colour)
{
    struct box box = { index * BUTTON_WIDTH, picture->height - BAR_HEIGHT, BUTTON_WIDTH - 2,
                       BAR_HEIGHT };

    picture_fill(picture, box, colour);
    box.x += PADDING / 2;
    box.width -= PADDING;
    font_draw(picture, box, name, COLOUR_INK);
}

void screen_draw(const struct json *state, struct picture *picture)
{
    const struct json *windows = json_get(state, "windows");
    const unsigned width = json_get(state, "screen") ? SCREEN_OTHER_WIDTH : WIDTH;
    const unsigned height = json_get(state, "screen") ? SCREEN_OTHER_HEIGHT : HEIGHT;

    picture_resize(picture, width, height);
    picture_fill(picture, (struct box){ 0, 0, width, height }, COLOUR_DESKTOP);
    picture_fill(picture, (struct box){ 0, height - BAR_HEIGHT, width, BAR_HEIGHT }, COLOUR_PAPER);
    for (unsigned i = 0; i < json_count(windows) && i < SCREEN_WINDOWS; i++) {
        const uint32_t colour = i + 1 == json_count(windows) ? COLOUR_FRONT : COLOUR_BEHIND;

        draw_window(picture, json_at(windows, i), MARGIN + i * CASCADE, colour);
        draw_button(picture, json_get_text(json_at(windows, i), "app"), i, colour);
    }
}
