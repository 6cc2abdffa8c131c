#include "world/desktop/simulator/simulator.h"

#include "base/json/keys.h"
#include "input/keysym.h"
#include "world/desktop/simulator/screen.h"

#define SESSION_COUNTER "last_session"
#define SESSION_PREFIX "desktop"

static struct simulator *simulator_of(struct desktop *desktop)
{
    return (struct simulator *)desktop;
}

static size_t window_count(const struct state_editor *editor)
{
    return json_count(json_get(editor->state, "windows"));
}

static const char *front_key(const struct state_editor *editor)
{
    return text_numbered(editor->arena, "", window_count(editor) - 1);
}

static void load_front(struct simulator *simulator)
{
    const struct state_editor *editor = simulator->editor;

    app_from_json(&simulator->front,
                  json_at(json_get(editor->state, "windows"), window_count(editor) - 1));
}

static void save_window(struct state_editor *editor, const char *key, const struct app *app)
{
    JSON_EACH (it, app_to_json(editor->arena, app))
        state_set(editor, POINTER("windows", key, it.key), it.value);
}

void simulator_save(struct simulator *simulator)
{
    struct state_editor *editor = simulator->editor;
    struct json_builder keys = { 0 };

    if (window_count(editor) > 0)
        save_window(editor, front_key(editor), &simulator->front);
    for (size_t i = 0; i < simulator->keys_down_count; i++)
        json_build(editor->arena, &keys, NULL, json_size(editor->arena, simulator->keys_down[i]));
    state_set(editor, POINTER("keys_down"), json_built_array(editor->arena, keys));
}

static bool connect_session(struct desktop *desktop, struct error *err)
{
    struct state_editor *editor = simulator_of(desktop)->editor;

    (void)err;
    state_set(editor, POINTER("session"),
              json_string(editor->arena, state_next_id(editor, SESSION_COUNTER, SESSION_PREFIX)));
    return true;
}

static bool launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                   struct error *err)
{
    struct simulator *simulator = simulator_of(desktop);
    struct state_editor *editor = simulator->editor;
    const double now = json_to_double(json_get(editor->state, "clock_ms"));

    if (window_count(editor) == SCREEN_WINDOWS)
        return bad_input(err, "the screen is full, with %d windows; close one with alt+F4",
                         SCREEN_WINDOWS);
    simulator_save(simulator);
    app_start(editor->arena, &simulator->front, command);
    state_append(editor, POINTER("windows"), app_to_json(editor->arena, &simulator->front));
    state_set(editor, POINTER("clock_ms"), json_number(editor->arena, now + (double)settle_ms));
    *focused = true;
    return true;
}

/* The count, if the key is not down. */
static size_t find_key(const struct simulator *simulator, uint32_t keysym)
{
    size_t i = 0;

    while (i < simulator->keys_down_count && simulator->keys_down[i] != keysym)
        i++;
    return i;
}

static bool holds(const struct simulator *simulator, uint32_t left_modifier)
{
    return find_key(simulator, left_modifier) < simulator->keys_down_count ||
           find_key(simulator, left_modifier + 1) < simulator->keys_down_count;
}

static void press(struct simulator *simulator, uint32_t keysym)
{
    struct state_editor *editor = simulator->editor;
    const bool alt = holds(simulator, KEYSYM_ALT) || holds(simulator, KEYSYM_META);

    if (window_count(editor) == 0)
        return;
    if (alt && keysym == KEYSYM_F4) {
        state_remove(editor, POINTER("windows", front_key(editor)));
        load_front(simulator);
    } else if (!alt && !holds(simulator, KEYSYM_SUPER)) {
        app_press(editor->arena, &simulator->front,
                  holds(simulator, KEYSYM_SHIFT) ? keysym_shifted(keysym) : keysym,
                  holds(simulator, KEYSYM_CONTROL));
    }
}

static bool key(struct simulator *simulator, uint32_t keysym, bool down, struct error *err)
{
    const size_t index = find_key(simulator, keysym);
    const bool was_down = index < simulator->keys_down_count;

    if (down && !was_down) {
        if (simulator->keys_down_count == SIMULATOR_KEYS_DOWN)
            return bad_input(err, "at most %d keys can be down at once; put spaces between chords",
                             SIMULATOR_KEYS_DOWN);
        simulator->keys_down[simulator->keys_down_count++] = keysym;
    } else if (!down && was_down) {
        simulator->keys_down[index] = simulator->keys_down[--simulator->keys_down_count];
    }
    if (down)
        press(simulator, keysym);
    return true;
}

/* No window here takes the pointer. */
static bool send_inputs(struct desktop *desktop, struct strokes strokes, size_t *sent,
                        struct error *err)
{
    *sent = stroke_count(strokes);
    for (size_t i = 0; i < strokes.inputs.count; i++) {
        const struct input *input = &strokes.inputs.items[i];

        if (input->keysym && !key(simulator_of(desktop), input->keysym, input->down, err))
            return false;
    }
    return true;
}

static bool capture_screen(struct desktop *desktop, struct capture *capture, struct error *err)
{
    struct simulator *simulator = simulator_of(desktop);
    struct picture pixels = { 0 };

    (void)err;
    simulator_save(simulator);
    screen_draw(simulator->editor->state, &pixels);
    capture->picture = picture_to_json(simulator->editor->arena, &pixels);
    picture_release(&pixels);
    return true;
}

/* Keys stay down, as they do on a real desktop for its next user. */
static bool close_session(struct desktop *desktop, struct error *err)
{
    struct state_editor *editor = simulator_of(desktop)->editor;

    (void)err;
    state_set(editor, POINTER("windows"), &json_empty_array);
    state_set(editor, POINTER("session"), &json_null);
    return true;
}

struct desktop *simulator_open(struct simulator *simulator, struct state_editor *editor)
{
    static const struct desktop_back_end back_end = { connect_session, send_inputs,
                                                      .capture = capture_screen, close_session,
                                                      launch };

    simulator->desktop = (struct desktop){ &back_end, false };
    simulator->editor = editor;
    simulator->keys_down_count = 0;
    JSON_EACH (it, json_get(editor->state, "keys_down"))
        simulator->keys_down[simulator->keys_down_count++] = (uint32_t)json_to_double(it.value);
    load_front(simulator);
    return &simulator->desktop;
}

static bool check_keys(const struct json *keys, struct error *err)
{
    bool ok = json_count(keys) <= SIMULATOR_KEYS_DOWN;
    size_t keysym = 0;

    JSON_EACH (it, keys)
        ok = ok && json_to_count(it.value, &keysym) && keysym <= UINT32_MAX;
    return ok ||
           bad_value(err, keys, "`keys_down` takes at most %d keysyms, such as 65507 for ctrl",
                     SIMULATOR_KEYS_DOWN);
}

bool simulator_prepare(struct state_editor *editor, struct error *err)
{
    const struct json *session = json_get(editor->state, "session");
    const struct json *windows = json_get(editor->state, "windows");
    struct app app;

    if (json_count(windows) > (json_is_set(session) ? SCREEN_WINDOWS : 0))
        return bad_value(err, windows, "`windows` need a `session`, and at most %d fit the screen",
                         SCREEN_WINDOWS);
    /* Wraps and scrolls the text, so that the state says no more than the screen shows. */
    JSON_EACH (it, windows) {
        app_from_json(&app, it.value);
        save_window(editor, text_numbered(editor->arena, "", it.index), &app);
    }
    state_reserve_id(editor, SESSION_COUNTER, SESSION_PREFIX, json_text(session));
    return check_keys(json_get(editor->state, "keys_down"), err);
}
