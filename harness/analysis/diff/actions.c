#include "analysis/diff/actions.h"

#include "input/key.h"
#include "trace/stroke.h"

struct hands {
    struct typist typist;
    size_t buttons;
};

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
static const struct json *chord_of(struct arena *arena, const struct stroke *stroke)
{
    const uint32_t c = key_character(stroke->keysym);
    unsigned held = keyset_modifiers(&stroke->modifiers);
    struct buffer letter = { 0 };

    if (c <= ' ')
        return chord(arena, held, stroke_key_name(arena, stroke));
    if (!char_is_letter(c))
        held &= ~(unsigned)MODIFIER_SHIFT;
    else if (char_fold(c) != c)
        held |= MODIFIER_SHIFT;
    utf8_add(&letter, char_fold(c));
    return chord(arena, held, buffer_finish(&letter, arena));
}

static void take_stroke(struct arena *arena, struct list *list, struct stroke stroke)
{
    const struct json *key = NULL;

    if (stroke.kind == STROKE_TEXT)
        utf8_add(&list->typed, stroke.character);
    if (stroke.kind == STROKE_CHORD)
        key = chord_of(arena, &stroke);
    /* Several together do nothing: that is how a driver frees those that were left down. */
    if (stroke.kind == STROKE_TAP && stroke.modifiers.count == 1)
        key = chord(arena, keyset_modifiers(&stroke.modifiers), NULL);
    if (key)
        add(arena, list, JSON_OBJECT(arena, { "key", key }));
}

static void take_pointer(struct arena *arena, struct list *list, struct hands *hands,
                         const struct wire_event *event)
{
    const size_t buttons = event->numbers[2];

    for (size_t i = 0; i < TRAFFIC_BUTTONS; i++) {
        if (!((buttons ^ hands->buttons) >> i & 1))
            continue;
        add(arena, list,
            JSON_OBJECT(arena,
                        { buttons >> i & 1 ? "press" : "release",
                          chord(arena, keyset_modifiers(&hands->typist.modifiers),
                                text_numbered(arena, "button", i + 1)) },
                        { "x", json_size(arena, event->numbers[0]) },
                        { "y", json_size(arena, event->numbers[1]) }));
    }
    hands->buttons = buttons;
}

static void take_event(struct arena *arena, struct list *list, struct hands *hands,
                       const struct wire_event *event, enum actions_by by)
{
    take_stroke(arena, list, typist_take(&hands->typist, event));
    if (event->kind == WIRE_POINTER)
        take_pointer(arena, list, hands, event);
    else if (event->kind == WIRE_CLIPBOARD && by == ACTIONS_BY_CONNECTION)
        add(arena, list, JSON_OBJECT(arena, { "clipboard", json_string(arena, event->text) }));
}

const struct json **actions_of(struct arena *arena, const struct trace *trace, enum actions_by by)
{
    const struct traffic *traffic = trace->traffic;
    const size_t count = by == ACTIONS_BY_STEP ? trace->step_count : traffic->count;
    const struct json **all = ARENA_ARRAY(arena, const struct json *, count);
    struct list *lists = ARENA_ARRAY(arena, struct list, count);
    struct hands *hands = ARENA_ARRAY(arena, struct hands, traffic->count);

    for (size_t i = 0; i < trace->line_count && !text_equal(trace->lines[i].type, "cleanup"); i++) {
        const struct trace_line *line = &trace->lines[i];
        struct wire_event event;

        if ((!text_equal(line->type, "input") && !text_equal(line->type, "wire")) ||
            event_from_json(line->type, line->fields, &event) != EVENT_READ)
            continue;

        const size_t place = traffic_place(traffic, json_get_count(line->fields, "conn"));
        const size_t index = by == ACTIONS_BY_STEP ? line->step : place;
        if (place < traffic->count && index < count)
            take_event(arena, &lists[index], &hands[place], &event, by);
    }
    for (size_t i = 0; i < count; i++) {
        end_typing(arena, &lists[i]);
        all[i] = json_built_array(arena, lists[i].actions);
    }
    return all;
}
