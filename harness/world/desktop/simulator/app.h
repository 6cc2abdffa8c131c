/* What runs in a window: a terminal, or else a plain text window. */
#pragma once

#include "world/desktop/simulator/pane.h"

#define APP_PROMPT "$ "

/* As in a Linux terminal, what is typed into a longer line is lost. */
#define APP_INPUT_CHARACTERS 4095

struct app {
    const char *name;
    bool terminal;
    struct pane pane;
    uint32_t input[APP_INPUT_CHARACTERS]; /* A terminal's line that has not been entered yet. */
    size_t input_count;
};

/* `command` is not blank. Its first word names the app. */
void app_start(struct arena *arena, struct app *app, const char *command);

void app_press(struct arena *arena, struct app *app, uint32_t keysym, bool with_control);

/* `window` is an item of the state's `windows`. */
void app_from_json(struct app *app, const struct json *window);
const struct json *app_to_json(struct arena *arena, const struct app *app);
