#include "analysis/diff/actions.h"

#include "input/key.h"

struct list {
    struct json_builder actions;
    struct buffer typed; /* Not yet among them. */
};

/* With no `key`, the modifiers alone. */
static const struct json *chord(struct arena *arena, unsigned modifiers, const char *key)
{
    char *text = arena_printf(arena, "%s%s%s%s%s", modifiers & MODIFIER_CONTROL ? "ctrl+" : "",
                              modifiers & MODIFIER_ALT ? "alt+" : "",
                              modifiers & MODIFIER_SUPER ? "super+" : "",
                              modifiers & MODIFIER_SHIFT ? "shift+" : "", key ? key : "");

    if (!key)
        text[strlen(text) - 1] = '\0';
    return json_string(arena, text);
}

static void end_typing(struct arena *arena, struct list *list)
{
    if (list->typed.size == 0)
        return;

    const struct json *text = json_string(arena, buffer_finish(&list->typed, arena));
    json_build(arena, &list->actions, NULL, JSON_OBJECT(arena, { "typed", text }));
}

static void add(struct arena *arena, struct list *list, const struct json *action)
{
    end_typing(arena, list);
    json_build(arena, &list->actions, NULL, action);
}

/* Clients differ in whether they send Shift with a character that shows it. */
static const struct json *chord_of(struct arena *arena, const struct gesture *gesture)
{
    const uint32_t c = key_character(gesture->keysym);
    unsigned held = keyset_modifiers(&gesture->modifiers);
    struct buffer letter = { 0 };

    if (c <= ' ')
        return chord(arena, held, gesture_key_name(arena, gesture));
    if (!char_is_letter(c))
        held &= ~(unsigned)MODIFIER_SHIFT;
    else if (char_fold(c) != c)
        held |= MODIFIER_SHIFT;
    utf8_add(&letter, char_fold(c));
    return chord(arena, held, buffer_finish(&letter, arena));
}

static void take_gesture(struct arena *arena, struct list *list, const struct gesture *gesture)
{
    const unsigned held = keyset_modifiers(&gesture->modifiers);

    if (gesture->kind == GESTURE_TEXT)
        utf8_add(&list->typed, gesture->character);
    else if (gesture->kind == GESTURE_CHORD)
        add(arena, list, JSON_OBJECT(arena, { "key", chord_of(arena, gesture) }));
    /* Several together do nothing: that is how a driver frees those that were left down. */
    else if (gesture->kind == GESTURE_TAP && gesture->modifiers.count == 1)
        add(arena, list, JSON_OBJECT(arena, { "key", chord(arena, held, NULL) }));
    else if (gesture->kind >= GESTURE_PRESS)
        add(arena, list,
            JSON_OBJECT(arena,
                        { gesture->kind == GESTURE_PRESS ? "press" : "release",
                          chord(arena, held, text_numbered(arena, "button", gesture->button + 1)) },
                        { "x", json_size(arena, gesture->at.x) },
                        { "y", json_size(arena, gesture->at.y) }));
}

static void take_event(struct arena *arena, struct list *list, struct input_state *state,
                       const struct wire_event *event, enum actions_by by)
{
    struct gesture gestures[POINTER_BUTTONS];
    const size_t count = event_gestures(state, event, 0, gestures);

    for (size_t i = 0; i < count; i++)
        take_gesture(arena, list, &gestures[i]);
    if (event->kind == WIRE_CLIPBOARD && by == ACTIONS_BY_CONNECTION)
        add(arena, list, JSON_OBJECT(arena, { "clipboard", json_string(arena, event->text) }));
}

const struct json **actions_of(struct arena *arena, const struct trace *trace, enum actions_by by)
{
    const struct traffic *traffic = trace->traffic;
    const size_t count = by == ACTIONS_BY_STEP ? trace->step_count : traffic->count;
    const struct json **all = ARENA_ARRAY(arena, const struct json *, count);
    struct list *lists = ARENA_ARRAY(arena, struct list, count);
    struct input_state *states = ARENA_ARRAY(arena, struct input_state, traffic->count);

    for (size_t i = 0; i < trace->line_count && !text_equal(trace->lines[i].type, "cleanup"); i++) {
        const struct trace_line *line = &trace->lines[i];
        struct wire_event event;

        if ((!text_equal(line->type, "input") && !text_equal(line->type, "wire")) ||
            event_from_json(line->type, line->fields, &event) != EVENT_READ)
            continue;

        const size_t place = traffic_place(traffic, json_get_count(line->fields, "conn"));
        const size_t index = by == ACTIONS_BY_STEP ? line->step : place;
        if (place < traffic->count && index < count)
            take_event(arena, &lists[index], &states[place], &event, by);
    }
    for (size_t i = 0; i < count; i++) {
        end_typing(arena, &lists[i]);
        all[i] = json_built_array(arena, lists[i].actions);
    }
    return all;
}
