#include "world/dvv/simulator/window_state.h"

#include "base/json/edit.h"

/* Every edit and submission traces the whole value, so without a limit a long text with many line
 * breaks would cost the square of its length. */
#define MOST_FIELD_CHARACTERS 1000

const char *window_front(const struct limb *limb)
{
    const struct json *stack = HOST(limb, "stack");

    if (count_in(HOST(limb, "screen", "popups")) > 0)
        return POPUP;
    return json_text(json_at(stack, json_count(stack) - 1));
}

struct control window_focused(const struct limb *limb)
{
    const struct json *window = WINDOW(limb, window_front(limb));
    const char *name = json_get_text(window, "focus");
    const struct json *field = JSON_AT(window, "fields", name);

    return (struct control){ .name = name,
                             .entry = field ? field : JSON_AT(window, "buttons", name),
                             .is_field = field != NULL };
}

void window_log(struct limb *limb, const char *kind, const char *window, const char *control,
                const char *detail)
{
    struct arena *arena = limb->call->arena;

    state_append(limb->call->editor, POINTER("hosts", limb->host, "events"),
                 JSON_OBJECT(arena, { "control", json_string(arena, control) },
                             { "detail", json_string(arena, detail) },
                             { "kind", json_string(arena, kind) },
                             { "window", json_string(arena, window) }));
}

static void restack(struct limb *limb, const char *window, bool open)
{
    struct arena *arena = limb->call->arena;
    struct texts stack = { 0 };

    JSON_EACH (it, HOST(limb, "stack")) {
        if (!text_equal(json_text(it.value), window))
            texts_add(arena, &stack, json_text(it.value));
    }
    if (open)
        texts_add(arena, &stack, window);
    if (json_is_true(HOST(limb, "windows", window, "closed")) == open)
        window_log(limb, open ? "open" : "close", window, "", "");
    HOST_SET(limb, json_strings(arena, stack), "stack");
    HOST_SET(limb, json_bool(!open), "windows", window, "closed");
}

void window_raise(struct limb *limb, const char *window)
{
    restack(limb, window, true);
}

void window_dismiss_popup(struct limb *limb)
{
    const size_t popups = count_in(HOST(limb, "screen", "popups"));

    window_log(limb, "close", POPUP, "", "");
    HOST_SET(limb, json_size(limb->call->arena, popups - 1), "screen", "popups");
}

void window_select(struct limb *limb, bool selected)
{
    HOST_SET(limb, json_bool(selected), "windows", window_front(limb), "selected");
}

void window_focus(struct limb *limb, const char *control)
{
    HOST_SET(limb, json_string(limb->call->arena, control), "windows", window_front(limb), "focus");
    window_select(limb, false);
}

void window_set_value(struct limb *limb, const char *field, const char *value)
{
    struct arena *arena = limb->call->arena;
    const char *end = value;

    for (size_t i = 0; *end && i < MOST_FIELD_CHARACTERS; i++)
        utf8_next(&end);
    HOST_SET(limb, json_string(arena, arena_strndup(arena, value, (size_t)(end - value))),
             "windows", window_front(limb), "fields", field, "value");
    window_select(limb, false);
}

static void submit(struct limb *limb, const char *window)
{
    const struct json *values = &json_empty_object;

    JSON_EACH (it, json_get(WINDOW(limb, window), "fields"))
        values = json_with(limb->call->arena, values, it.key, json_get(it.value, "value"));
    state_append(limb->call->editor, POINTER("hosts", limb->host, "windows", window, "submitted"),
                 values);
}

void window_press(struct limb *limb, const char *button)
{
    const char *window = window_front(limb);
    const struct json *entry = JSON_AT(WINDOW(limb, window), "buttons", button);

    window_log(limb, "press", window, button, "");
    HOST_SET(limb, json_size(limb->call->arena, count_in(json_get(entry, "clicks")) + 1), "windows",
             window, "buttons", button, "clicks");
    if (json_is_true(json_get(entry, "submits")))
        submit(limb, window);
    JSON_EACH (it, json_get(entry, "sets")) {
        if (JSON_AT(WINDOW(limb, window), "fields", it.key))
            window_set_value(limb, it.key, json_text(it.value));
        else
            HOST_SET(limb, it.value, "windows", window, "labels", it.key, "text");
    }
    if (*json_get_text(entry, "closes"))
        restack(limb, json_get_text(entry, "closes"), false);
    if (*json_get_text(entry, "opens"))
        window_raise(limb, json_get_text(entry, "opens"));
}
