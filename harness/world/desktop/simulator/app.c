#include "world/desktop/simulator/app.h"

#include "input/keysym.h"
#include "world/desktop/simulator/shell.h"

static bool is_terminal(const char *name)
{
    static const char *const globs[] = { "*term",   "*terminal", "x-terminal-emulator",
                                         "konsole", "*rxvt",     "sh",
                                         "bash" };

    for (size_t i = 0; i < COUNT_OF(globs); i++) {
        if (text_matches_glob(name, globs[i]))
            return true;
    }
    return false;
}

static void prompt(struct app *app)
{
    app->input_count = 0;
    pane_write(&app->pane, APP_PROMPT);
}

void app_start(struct arena *arena, struct app *app, const char *command)
{
    const char *start = text_skip_spaces(command);
    const char *program = arena_strndup(arena, start, strcspn(start, " \t\r\n"));
    const char *slash = strrchr(program, '/');

    *app = (struct app){ .name = text_fold_fixed(arena, slash && slash[1] ? slash + 1 : program) };
    app->terminal = is_terminal(app->name);
    if (app->terminal)
        prompt(app);
}

static const char *input_text(struct arena *arena, const struct app *app)
{
    struct buffer text = { 0 };

    for (size_t i = 0; i < app->input_count; i++)
        utf8_add(&text, app->input[i]);
    return buffer_finish(&text, arena);
}

static void insert(struct app *app, uint32_t c)
{
    if (app->input_count == APP_INPUT_CHARACTERS)
        return;
    if (app->terminal)
        app->input[app->input_count++] = c;
    pane_put(&app->pane, c);
}

static void erase(struct app *app)
{
    if (app->terminal && app->input_count == 0)
        return;
    if (app->terminal)
        app->input_count--;
    pane_erase(&app->pane);
}

static void enter(struct arena *arena, struct app *app)
{
    pane_put(&app->pane, '\n');
    if (app->terminal) {
        shell_run(arena, input_text(arena, app), &app->pane);
        prompt(app);
    }
}

static void control_terminal(struct arena *arena, struct app *app, uint32_t letter)
{
    if (letter == 'c') {
        pane_write(&app->pane, "^C\n");
        prompt(app);
    } else if (letter == 'l') {
        app->pane = (struct pane){ 0 };
        pane_write(&app->pane, APP_PROMPT);
        pane_write(&app->pane, input_text(arena, app));
    } else if (letter == 'u') {
        while (app->input_count > 0)
            erase(app);
    }
}

void app_press(struct arena *arena, struct app *app, uint32_t keysym, bool with_control)
{
    const uint32_t c = keysym == KEYSYM_TAB ? ' ' : keysym_typed(keysym);

    if (with_control) {
        if (app->terminal)
            control_terminal(arena, app, char_fold_fixed(c));
    } else if (keysym == KEYSYM_RETURN || keysym == KEYSYM_KEYPAD_ENTER) {
        enter(arena, app);
    } else if (keysym == KEYSYM_BACKSPACE) {
        erase(app);
    } else if (c) {
        insert(app, c);
    }
}

void app_from_json(struct app *app, const struct json *window)
{
    app->name = json_get_text(window, "app");
    app->terminal = json_is_true(json_get(window, "terminal"));
    app->input_count = 0;
    pane_from_json(&app->pane, json_get(window, "lines"));
    for (const char *at = app->terminal ? json_get_text(window, "input") : "";
         *at && app->input_count < APP_INPUT_CHARACTERS;)
        app->input[app->input_count++] = utf8_next(&at);
}

const struct json *app_to_json(struct arena *arena, const struct app *app)
{
    return JSON_OBJECT(arena, { "app", json_string(arena, app->name) },
                       { "input", json_string(arena, input_text(arena, app)) },
                       { "lines", pane_to_json(arena, &app->pane) },
                       { "terminal", json_bool(app->terminal) });
}
