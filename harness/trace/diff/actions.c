#include "trace/diff/actions.h"

#include "trace/key.h"

enum modifier {
    CONTROL = 1,
    ALT = 2,
    SUPER = 4,
    SHIFT = 8,
    LEVEL = 16, /* AltGr and the locks, which a keysym shows the effect of. */
};

struct hands {
    unsigned sides[2]; /* The modifiers that are down on the right, and on the left. */
    unsigned idle;     /* One that went down alone, with nothing pressed since. */
    size_t buttons;
};

struct list {
    struct json_builder actions;
    struct buffer typed; /* Not yet among them. */
};

static unsigned held_by(const struct hands *hands)
{
    return hands->sides[0] | hands->sides[1];
}

static unsigned modifier_of(size_t keysym)
{
    static const unsigned from_shift[] = { SHIFT, SHIFT, CONTROL, CONTROL, LEVEL, LEVEL,
                                           ALT,   ALT,   ALT,     ALT,     SUPER, SUPER };

    if (keysym >= KEYSYM_SHIFT && keysym - KEYSYM_SHIFT < COUNT_OF(from_shift))
        return from_shift[keysym - KEYSYM_SHIFT];
    return keysym == KEYSYM_ALT_GR || keysym == KEYSYM_MODE_SWITCH || keysym == KEYSYM_NUM_LOCK
               ? LEVEL
               : 0;
}

static const struct json *chord(struct arena *arena, unsigned modifiers, const char *key)
{
    const char *text = arena_printf(
        arena, "%s%s%s%s%s", modifiers & CONTROL ? "ctrl+" : "", modifiers & ALT ? "alt+" : "",
        modifiers & SUPER ? "super+" : "", modifiers & SHIFT ? "shift+" : "", key);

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

static void press(struct arena *arena, struct list *list, unsigned held,
                  const struct wire_event *event)
{
    const uint32_t keysym = (uint32_t)event->numbers[0];
    const uint32_t c = key_character(keysym);
    const char *name = NULL;

    if (c && !(held & (CONTROL | ALT | SUPER)) && (c >= ' ' || !(held & SHIFT))) {
        utf8_add(&list->typed, c);
        return;
    }
    if (c > ' ') {
        struct buffer letter = { 0 };

        utf8_add(&letter, char_fold(c));
        name = buffer_finish(&letter, arena);
        held =
            char_is_letter(c) ? held | (char_fold(c) != c ? SHIFT : 0U) : held & ~(unsigned)SHIFT;
    } else {
        name = keysym ? key_name(arena, keysym)
                      : arena_printf(arena, "scancode 0x%zx", event->numbers[1]);
    }
    add(arena, list, JSON_OBJECT(arena, { "key", chord(arena, held, name) }));
}

static void take_key(struct arena *arena, struct list *list, struct hands *hands,
                     const struct wire_event *event)
{
    const unsigned modifier = modifier_of(event->numbers[0]);
    unsigned *side = &hands->sides[event->numbers[0] & 1];

    if (event->down) {
        /* Several together do nothing: that is how a driver frees those that were left down. */
        hands->idle = held_by(hands) ? hands->idle & *side & modifier : modifier;
        *side |= modifier;
        if (!modifier)
            press(arena, list, held_by(hands), event);
        return;
    }
    *side &= ~modifier;
    if (hands->idle & modifier & (CONTROL | ALT | SUPER)) {
        const char *name = modifier == CONTROL ? "ctrl" : modifier == ALT ? "alt" : "super";

        add(arena, list, JSON_OBJECT(arena, { "key", json_string(arena, name) }));
    }
    hands->idle &= ~modifier;
}

static void take_pointer(struct arena *arena, struct list *list, struct hands *hands,
                         const struct wire_event *event)
{
    const size_t buttons = event->numbers[2];

    for (size_t i = 0; i < TRAFFIC_BUTTONS; i++) {
        if (!((buttons ^ hands->buttons) >> i & 1))
            continue;
        hands->idle = 0;
        add(arena, list,
            JSON_OBJECT(arena,
                        { buttons >> i & 1 ? "press" : "release",
                          chord(arena, held_by(hands), text_numbered(arena, "button", i + 1)) },
                        { "x", json_size(arena, event->numbers[0]) },
                        { "y", json_size(arena, event->numbers[1]) }));
    }
    hands->buttons = buttons;
}

static void take_event(struct arena *arena, struct list *list, struct hands *hands,
                       const struct wire_event *event, enum actions_by by)
{
    if (event->kind == WIRE_KEY)
        take_key(arena, list, hands, event);
    else if (event->kind == WIRE_POINTER)
        take_pointer(arena, list, hands, event);
    else if (event->kind == WIRE_KEYS_RELEASED)
        *hands = (struct hands){ .buttons = hands->buttons };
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
    struct table places = { 0 };

    for (size_t i = 0; i < traffic->count; i++)
        *table_at(arena, &places, text_numbered(arena, "", traffic->connections[i]->conn)) = i;
    for (size_t i = 0; i < trace->line_count && !text_equal(trace->lines[i].type, "cleanup"); i++) {
        const struct trace_line *line = &trace->lines[i];
        struct wire_event event;

        if ((!text_equal(line->type, "input") && !text_equal(line->type, "wire")) ||
            event_from_json(line->type, line->fields, &event) != EVENT_READ)
            continue;

        size_t conn = 0;
        json_to_count(json_get(line->fields, "conn"), &conn);

        const size_t *place = table_find(&places, text_numbered(arena, "", conn));
        if (place && (by == ACTIONS_BY_CONNECTION || line->step < count))
            take_event(arena, &lists[by == ACTIONS_BY_STEP ? line->step : *place], &hands[*place],
                       &event, by);
    }
    for (size_t i = 0; i < count; i++) {
        end_typing(arena, &lists[i]);
        all[i] = json_built_array(arena, lists[i].actions);
    }
    return all;
}
