/* Checks and completes the hosts of a first state. */
#include "base/json/edit.h"
#include "base/json/keys.h"
#include "base/json/yaml.h"
#include "world/dvv/simulator/simulator.h"
#include "world/dvv/simulator/window_state.h"

enum {
    LEAST_SCREEN_PIXELS = 400,
    LEAST_WIDTH = 2 * PADDING + FONT_WIDTH,
    VNC_PORT = 5900,
};

static const char default_screen[] = "{width: 1920, height: 1080, pointer: null, popups: 0}";

/* The field lies under the published loop's click. All that input can change here is within 15x3
 * cells, which is no large repaint, even after a resize. */
static const char default_windows[] =
    "notes:\n"
    "  {title: Notes, x: 480, y: 300, width: 928, height: 212, closed: false, focus: note,\n"
    "   selected: false, submitted: [],\n"
    "   labels: {status: {x: 160, y: 140, text: ''}},\n"
    "   fields: {note: {x: 24, y: 76, width: 880, value: ''}},\n"
    "   buttons: {save: {x: 24, y: 140, text: Save, clicks: 0, submits: true,\n"
    "                    sets: {status: Saved}, opens: '', closes: ''}}}\n";

struct inspection {
    struct arena *arena;
    const struct json *host;
    const char *name; /* Of the window in hand. */
    const struct json *window;
    struct error *err;
};

static bool check_numbers(const struct json *entry, struct error *err)
{
    size_t number = 0;

    JSON_EACH (it, entry) {
        if (json_is(it.value, JSON_NUMBER) &&
            !(json_to_count(it.value, &number) && number <= MOST_SCREEN_PIXELS))
            return bad_value(err, it.value, "`%s` needs a whole number from 0 to %d", it.key,
                             MOST_SCREEN_PIXELS);
    }
    return true;
}

static bool lies_in(struct box box, struct box outer)
{
    return box.x + box.width <= outer.x + outer.width &&
           box.y + box.height <= outer.y + outer.height;
}

static bool check_place(const struct inspection *in, const char *name, const struct json *entry,
                        struct box box)
{
    const size_t uses = (size_t)(JSON_AT(in->window, "labels", name) != NULL) +
                        (JSON_AT(in->window, "fields", name) != NULL) +
                        (JSON_AT(in->window, "buttons", name) != NULL);

    if (!*name || uses > 1)
        return bad_value(in->err, entry,
                         "each label, field and button of window %s needs a name "
                         "of its own, and %s is not one",
                         text_quote(in->arena, in->name), text_quote(in->arena, name));
    return check_numbers(entry, in->err) &&
           ((lies_in(box, window_box(in->window)) && pixels_in(entry, "y") >= BAR_HEIGHT) ||
            bad_value(in->err, entry,
                      "%s, which is %ux%u, does not fit window %s; count x and y from the window's "
                      "corner, and keep y at %d or more, below the title",
                      text_quote(in->arena, name), box.width, box.height,
                      text_quote(in->arena, in->name), BAR_HEIGHT));
}

static bool check_button(const struct inspection *in, const struct json *button)
{
    static const char *const links[] = { "opens", "closes" };
    const struct json *windows = json_get(in->host, "windows");

    for (size_t i = 0; i < COUNT_OF(links); i++) {
        const char *name = json_get_text(button, links[i]);

        if (*name && !json_get(windows, name))
            return bad_value(in->err, button, "`%s` names no window; %s", links[i],
                             keys_hint(in->arena, name, json_keys(in->arena, windows)));
    }
    JSON_EACH (it, json_get(button, "sets")) {
        if (!JSON_AT(in->window, "labels", it.key) && !JSON_AT(in->window, "fields", it.key))
            return bad_value(in->err, button,
                             "`sets` names %s; name a label or a field of window %s",
                             text_quote(in->arena, it.key), text_quote(in->arena, in->name));
    }
    return true;
}

static bool check_controls(const struct inspection *in)
{
    const struct controls controls = controls_of(in->arena, in->window);
    const char *focus = json_get_text(in->window, "focus");
    bool found = !*focus;

    for (size_t i = 0; i < controls.count; i++) {
        const struct control *it = &controls.items[i];

        found |= text_equal(it->name, focus);
        if (!check_place(in, it->name, it->entry, it->box) || !check_button(in, it->entry))
            return false;
        if (it->box.width < LEAST_WIDTH)
            return bad_value(in->err, it->entry, "%s needs %s", text_quote(in->arena, it->name),
                             it->is_field ? "a `width` that a character fits in" : "a `text`");
    }
    return found ||
           bad_value(in->err, in->window, "`focus` is %s; name a field or a button of window %s",
                     text_quote(in->arena, focus), text_quote(in->arena, in->name));
}

static bool check_window(const struct inspection *in)
{
    const struct box box = window_box(in->window);
    const struct box screen = screen_box(in->host);

    if (!*in->name || text_equal(in->name, POPUP))
        return bad_value(in->err, in->window, "a window cannot be named %s; rename it",
                         text_quote(in->arena, in->name));
    if (!check_numbers(in->window, in->err))
        return false;
    if (box.width < LEAST_WIDTH || box.height < BAR_HEIGHT || !lies_in(box, screen))
        return bad_value(
            in->err, in->window,
            "window %s needs a `width` and `height` of at least %dx%d, and must lie on "
            "the %ux%u screen",
            text_quote(in->arena, in->name), LEAST_WIDTH, BAR_HEIGHT, screen.width, screen.height);
    JSON_EACH (it, json_get(in->window, "labels")) {
        if (!check_place(in, it.key, it.value, label_box(in->window, it.value)))
            return false;
    }
    return check_controls(in);
}

static bool check_screen(const struct json *screen, struct error *err)
{
    const struct box box = window_box(screen);

    return check_numbers(screen, err) && check_numbers(json_get(screen, "pointer"), err) &&
           ((box.width >= LEAST_SCREEN_PIXELS && box.height >= LEAST_SCREEN_PIXELS) ||
            bad_value(err, screen, "a screen needs a `width` and `height` of at least %d",
                      LEAST_SCREEN_PIXELS));
}

/* The open windows that `stack` leaves out go behind the others, in the order of their names. */
static bool stack_windows(struct limb *limb, struct error *err)
{
    struct arena *arena = limb->call->arena;
    const struct json *stack = HOST(limb, "stack");
    const struct json *left = HOST(limb, "windows");
    size_t behind = 0;

    JSON_EACH (it, stack) {
        const struct json *window = json_get(left, json_text(it.value));

        if (!window || json_is_true(json_get(window, "closed")))
            return bad_value(err, it.value, "`stack` has %s; list only open windows, once each",
                             json_brief(arena, it.value));
        left = json_without(arena, left, json_text(it.value));
    }
    JSON_EACH (it, left) {
        if (!json_is_true(json_get(it.value, "closed")))
            stack = json_insert_at(arena, stack, behind++, json_string(arena, it.key));
    }
    HOST_SET(limb, stack, "stack");
    return true;
}

static void fill_in(struct limb *limb, const char *key, const char *text)
{
    if (!*json_text(HOST(limb, key)))
        HOST_SET(limb, json_string(limb->call->arena, text), key);
}

/* Of a real host, nothing is known but its address. */
static bool is_simulated(const struct json *host)
{
    return json_is_set(json_get(host, "screen")) || json_count(json_get(host, "windows")) > 0 ||
           !*json_get_text(host, "address");
}

static bool prepare_host(struct limb *limb, const struct json *windows, struct error *err)
{
    struct arena *arena = limb->call->arena;

    fill_in(limb, "label", limb->host);
    fill_in(limb, "address", arena_printf(arena, "%s.invalid", limb->host));
    fill_in(limb, "protocol", "vnc");
    if (count_in(HOST(limb, "port")) == 0)
        HOST_SET(limb, json_size(arena, VNC_PORT), "port");
    if (!json_is_set(HOST(limb, "screen")))
        HOST_SET(limb, yaml_literal(arena, default_screen), "screen");
    if (json_count(HOST(limb, "windows")) == 0)
        HOST_SET(limb, windows, "windows");
    if (!check_screen(HOST(limb, "screen"), err))
        return false;

    const struct json *host = STATE(limb->call, "hosts", limb->host);
    JSON_EACH (it, json_get(host, "windows")) {
        if (!check_window(&(struct inspection){ arena, host, it.key, it.value, err }))
            return false;
    }
    return stack_windows(limb, err);
}

bool hosts_prepare(struct state_editor *editor, struct error *err)
{
    struct call call = { .arena = editor->arena, .editor = editor };
    const struct json *windows = yaml_literal(editor->arena, default_windows);

    if (json_count(STATE(&call, "limbs")) > 0 || json_to_double(STATE(&call, "clock_ms")) != 0)
        return bad_value(err, STATE(&call, "limbs"),
                         "a run starts with no `limbs` and no `clock_ms`; take them out");
    JSON_EACH (it, STATE(&call, "hosts")) {
        struct limb limb = limb_of(&call, it.key);

        if (is_simulated(it.value) && !prepare_host(&limb, windows, err)) {
            error_prefix(err, "%s", text_clip(editor->arena, it.key, 80));
            return false;
        }
    }
    return true;
}
