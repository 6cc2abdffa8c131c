#include "analysis/audit/guess.h"

#include "base/json/edit.h"
#include "base/json/schema.h"

#define MOST_NAMED 48 /* Values for one field. */
#define MOST_TIMES 1000
#define LONGEST_ID 64
#define MOST_COORDINATE 1920

size_t guess_below(struct guesser *guesser, size_t limit)
{
    /* Knuth's MMIX generator, whose high bits are the good ones. */
    guesser->random = guesser->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(guesser->random >> 33) % limit;
}

static const struct json *pick(struct guesser *guesser, const struct json_builder *values)
{
    return values && values->count ? values->members[guess_below(guesser, values->count)].value
                                   : NULL;
}

static struct json_builder *values_named(struct guesser *guesser, const char *name)
{
    const size_t *index = table_find(&guesser->names, name);

    if (index)
        return &guesser->named[*index - 1];
    *table_at(guesser->arena, &guesser->names, arena_strdup(guesser->arena, name)) =
        guesser->named_count + 1;
    return ARENA_PUSH(guesser->arena, guesser->named, guesser->named_count);
}

static void remember(struct guesser *guesser, const char *name, const struct json *value)
{
    struct json_builder *values = values_named(guesser, name);

    if (values->count >= MOST_NAMED)
        return;
    for (size_t i = 0; i < values->count; i++) {
        if (json_equal(values->members[i].value, value))
            return;
    }
    value = json_copy(guesser->arena, value);
    json_build(guesser->arena, values, NULL, value);
    json_build(guesser->arena, &guesser->known, NULL, value);
}

/* A key can be a value too: machines may be kept under the names that calls give them. */
static void learn(struct guesser *guesser, const char *name, const struct json *value)
{
    if (json_is_set(value) && !json_is_container(value))
        remember(guesser, name, value);
    JSON_EACH (it, value) {
        if (it.key && text_ends(name, "s"))
            remember(guesser, arena_strndup(guesser->arena, name, strlen(name) - 1),
                     json_string(guesser->arena, it.key));
        learn(guesser, it.key ? it.key : name, it.value);
    }
}

void guesser_learn(struct guesser *guesser, const struct json *payload, const struct json *result)
{
    struct arena *arena = guesser->arena;

    learn(guesser, "", result);
    JSON_EACH (it, result) {
        if (json_is(it.value, JSON_STRING) && it.value->count <= LONGEST_ID &&
            !json_get(payload, it.key))
            guesser->made = json_with(arena, guesser->made, arena_strdup(arena, it.key),
                                      json_copy(arena, it.value));
    }
}

static void add_hint(struct guesser *guesser, const char *text, size_t size)
{
    json_build(guesser->arena, &guesser->hints, NULL,
               json_string(guesser->arena, arena_strndup(guesser->arena, text, size)));
}

/* A path holds values in its brackets, and SQL in its quotes. */
static void hint_at_enclosed(struct guesser *guesser, const char *text, char open, char close)
{
    for (const char *end; (text = strchr(text, open)) && (end = strchr(++text, close));
         text = end + 1) {
        const size_t quoted = end - text >= 2 && (*text == '"' || *text == '\'');

        add_hint(guesser, text + quoted, (size_t)(end - text) - 2 * quoted);
    }
}

static void hint_at_key(struct guesser *guesser, const char *key)
{
    struct pointer pointer = { 0 };

    hint_at_enclosed(guesser, key, '[', ']');
    if (strchr(key, '.') && !strchr(key, '[') && !text_starts(key, "result.") &&
        !text_starts(key, "payload."))
        add_hint(guesser, strrchr(key, '.') + 1, strlen(strrchr(key, '.') + 1));
    if (*key == '/' && pointer_parse(guesser->arena, key, &pointer))
        add_hint(guesser, pointer.keys[pointer.depth - 1], strlen(pointer.keys[pointer.depth - 1]));
}

static void hint_at_sql(struct guesser *guesser, const char *sql)
{
    hint_at_enclosed(guesser, sql, '\'', '\'');
    while ((sql = strpbrk(sql, "0123456789"))) {
        const size_t size = strspn(sql, "0123456789");
        size_t count = 0;

        if (text_to_count(arena_strndup(guesser->arena, sql, size), &count))
            json_build(guesser->arena, &guesser->hints, NULL, json_size(guesser->arena, count));
        sql += size;
    }
}

static void hint_at(struct guesser *guesser, const struct json *value)
{
    if (!json_is_container(value))
        json_build(guesser->arena, &guesser->hints, NULL, value);
    JSON_EACH (it, value) {
        if (it.key)
            hint_at_key(guesser, it.key);
        hint_at(guesser, it.value);
    }
}

/* Moves the hints that name routes to the suspects. */
static void find_suspects(struct guesser *guesser)
{
    const struct json_builder all = guesser->hints;

    guesser->hints = (struct json_builder){ 0 };
    for (size_t i = 0; i < all.count; i++) {
        const char *text = json_text(all.members[i].value);
        const size_t before = guesser->suspect_count;

        for (size_t k = 0; k < guesser->toolbox->count; k++) {
            const struct tool *tool = &guesser->toolbox->tools[k];

            if (text_matches_glob(tool->uri, text))
                *ARENA_PUSH(guesser->arena, guesser->suspects, guesser->suspect_count) = tool;
        }
        if (guesser->suspect_count == before || !strstr(text, "://"))
            json_build(guesser->arena, &guesser->hints, NULL, all.members[i].value);
    }
}

struct guesser guesser_for(struct arena *arena, const struct script *script,
                           const struct json *check)
{
    struct guesser guesser = { .arena = arena, .toolbox = script->toolbox };

    JSON_EACH (it, check) {
        if (text_equal(it.key, "sql"))
            hint_at_sql(&guesser, json_text(it.value));
        else if (!TEXT_IS_ONE_OF(it.key, "name", "about", "kind"))
            hint_at(&guesser, it.value);
    }
    find_suspects(&guesser);
    for (size_t i = 0; i < script->count; i++)
        learn(&guesser, "", script->steps[i].payload);
    learn(&guesser, "", script->first_state);
    return guesser;
}

const struct tool *guess_tool(struct guesser *guesser, const struct tool *previous)
{
    const struct toolbox *toolbox = guesser->toolbox;
    const size_t way = guess_below(guesser, 8);

    if (way < 2 && guesser->suspect_count > 0)
        return guesser->suspects[guess_below(guesser, guesser->suspect_count)];

    /* Routes that need each other, such as compose, attach and send, are listed together. */
    if (way >= 4 && previous) {
        const size_t ahead = way == 7 ? 2 + guess_below(guesser, 3) : 1;

        return &toolbox->tools[((size_t)(previous - toolbox->tools) + ahead) % toolbox->count];
    }
    return &toolbox->tools[guess_below(guesser, toolbox->count)];
}

/* Makes a text that a glob matches, and a new one each time. */
static const char *fill_pattern(struct guesser *guesser, const char *pattern)
{
    struct buffer text = { 0 };

    for (; *pattern; pattern++) {
        if (*pattern == '*')
            buffer_add_count(&text, guess_below(guesser, 100000));
        else
            buffer_add_char(&text, *pattern);
    }
    return buffer_finish(&text, guesser->arena);
}

static const char *as_text(struct guesser *guesser, const struct json *value)
{
    return json_is(value, JSON_NUMBER) ? json_to_text(guesser->arena, value)
                                       : fill_pattern(guesser, json_text(value));
}

/* A description often quotes the only values that do something, as in "Clicking submit". */
static const char *word_of(struct guesser *guesser, const char *text)
{
    const struct texts words = text_split(guesser->arena, text, ' ');
    const char *word = words.items[guess_below(guesser, words.count)];

    word += strspn(word, "\"`(");

    size_t size = strlen(word);
    while (size > 0 && strchr("\"`),.;:", word[size - 1]))
        size--;
    return arena_strndup(guesser->arena, word, size);
}

static const struct json *guess_value(struct guesser *guesser, const struct tool *tool,
                                      const char *name, const struct json *schema, enum lean lean)
{
    struct arena *arena = guesser->arena;
    const struct json *choices = json_get(schema, "enum");
    const struct json *hint = pick(guesser, &guesser->hints);
    const struct json *named = pick(guesser, values_named(guesser, name));
    const size_t way = guess_below(guesser, 16);

    if (json_count(choices) > 0)
        return json_at(choices, guess_below(guesser, choices->count));
    /* No text says where on a screen something is. */
    if (text_equal(json_get_text(schema, "type"), "integer") && way < 12)
        return json_size(arena, guess_below(guesser, MOST_COORDINATE));
    if (json_get(guesser->made, name) && (lean != LEAN_ANY || way % 4 > 0))
        return json_get(guesser->made, name);
    if (named && (lean == LEAN_KNOWN || (lean == LEAN_ANY && way < 6)))
        return named;
    if (hint && (lean == LEAN_CHECK || way < 11))
        return text_equal(json_get_text(schema, "type"), "string")
                   ? json_string(arena, as_text(guesser, hint))
                   : hint;
    if (way == 11 && hint)
        return json_string(arena, arena_printf(arena, "%s %s", as_text(guesser, hint),
                                               as_text(guesser, pick(guesser, &guesser->hints))));
    if (way == 12)
        return json_string(arena, fill_pattern(guesser, guess_below(guesser, 2) ? "x*" : ""));
    if (way == 13)
        return pick(guesser, &guesser->known);
    return json_string(arena, word_of(guesser, guess_below(guesser, 2)
                                                   ? tool->description
                                                   : json_get_text(schema, "description")));
}

/* A route whose arguments have limits may refuse to take them all at once. */
static bool leaves_out(struct guesser *guesser, const struct tool *tool, const char *name)
{
    if (!tool->route || !tool->route->limits)
        return false;
    JSON_EACH (it, json_get(tool->schema, "required")) {
        if (text_equal(json_text(it.value), name))
            return false;
    }
    return guess_below(guesser, 4) > 0;
}

const struct json *guess_payload(struct guesser *guesser, const struct tool *tool, enum lean lean)
{
    const struct json *payload = &json_empty_object;

    JSON_EACH (it, json_get(tool->schema, "properties")) {
        if (leaves_out(guesser, tool, it.key))
            continue;
        for (int tries = 0; tries < 8 && !json_get(payload, it.key); tries++) {
            const struct json *value =
                guess_value(guesser, tool, it.key, it.value, tries == 0 ? lean : LEAN_ANY);

            if (value && !text_starts(json_text(value), "$ref:") &&
                !schema_violation(guesser->arena, it.value, value))
                payload = json_with(guesser->arena, payload, it.key, value);
        }
    }
    return payload;
}

size_t guess_times(struct guesser *guesser)
{
    size_t limit = 0;

    if (guess_below(guesser, 8) == 0 && json_to_count(pick(guesser, &guesser->hints), &limit) &&
        limit <= MOST_TIMES)
        return limit + 1;
    return 1;
}
