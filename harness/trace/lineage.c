#include "trace/lineage.h"

#include "base/json/write.h"
#include "base/table.h"

#define DIGITS "0123456789"
#define LONGEST_ID 200

struct survey {
    struct arena *arena;
    const struct trace *trace;
    size_t step;
    struct lineage *lineage; /* Of that step. */

    struct table known;   /* Each text so far, and the last step that had it in hand, plus one. */
    struct table makers;  /* The routes and fields that have given out a new id. */
    struct table latest;  /* For each id, an index into `given`. */
    struct origin *given; /* The origins of all steps. */
    size_t given_count;
};

typedef void visitor(struct survey *survey, struct pointer path, const struct json *value);

bool names_an_id(const char *key)
{
    static const char *const endings[] = {
        "_id", "Id", "ID", "uuid", "session", "handle", "token"
    };

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (text_ends(key, endings[i]))
            return true;
    }
    return text_equal(key, "id") || text_equal(key, "pid") || text_equal(key, "fd");
}

size_t id_word_length(const char *text)
{
    return strspn(text, DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-");
}

/* NULL after the last. */
static const char *next_word(struct arena *arena, const char **at)
{
    while (**at && id_word_length(*at) == 0)
        ++*at;

    const char *start = *at;
    *at += id_word_length(start);
    return *start ? arena_strndup(arena, start, (size_t)(*at - start)) : NULL;
}

const struct json *origin_value(struct arena *arena, const struct origin *origin,
                                const struct json *result)
{
    const struct json *value = json_lookup(result, origin->path);
    const char *at = json_text(value);
    const char *word = NULL;

    if (origin->word == WHOLE_VALUE)
        return value;
    for (size_t i = 0; i <= origin->word; i++)
        word = next_word(arena, &at);
    return word ? json_string(arena, word) : NULL;
}

static void walk(struct survey *survey, struct pointer path, const struct json *value,
                 visitor *visit)
{
    JSON_EACH (it, value) {
        const char *key = it.key ? it.key : text_numbered(survey->arena, "", it.index);
        const struct pointer below = pointer_extend(survey->arena, path, key);

        visit(survey, below, it.value);
        walk(survey, below, it.value, visit);
    }
}

static const char *last_key(struct pointer path)
{
    return path.keys[path.depth - 1];
}

/* How the tables know a value, or NULL if it can be no id. A number alone says little, so it counts
 * only under the name of its field, as with `generation`. */
static const char *label_of(struct arena *arena, struct pointer path, const struct json *value)
{
    const char *key = last_key(path);
    size_t number = 0;

    if (json_to_count(value, &number))
        return arena_printf(arena, "%s %zu", names_an_id(key) ? "id" : key, number);
    if (!json_is(value, JSON_STRING) || value->count == 0 || value->count > LONGEST_ID ||
        strpbrk(value->text, " \n"))
        return NULL;
    return value->text;
}

static void note_known(struct survey *survey, struct pointer path, const struct json *value)
{
    const char *label = label_of(survey->arena, path, value);

    table_at(survey->arena, &survey->known, last_key(path));
    if (label)
        *table_at(survey->arena, &survey->known, label) = survey->step + 1;
}

/* A route that has made one id may give the same one out again, once it is free. */
static void offer(struct survey *survey, const char *label, struct origin origin)
{
    struct arena *arena = survey->arena;
    const size_t *known = table_find(&survey->known, label);

    if (known && *known == survey->step + 1)
        return;

    const char *maker = arena_printf(arena, "%s %s %zu", survey->trace->steps[origin.step].call.uri,
                                     pointer_text(arena, origin.path), origin.word);
    if (known && !table_find(&survey->makers, maker))
        return;
    if (!strpbrk(pointer_text(arena, origin.path), DIGITS)) /* A list shows old ids too. */
        table_at(arena, &survey->makers, maker);
    *table_at(arena, &survey->known, label) = survey->step + 1;
    *table_at(arena, &survey->latest, label) = survey->given_count;
    *ARENA_PUSH(arena, survey->given, survey->given_count) = origin;
    *ARENA_PUSH(arena, survey->lineage->origins, survey->lineage->origin_count) = origin;
}

static void offer_value(struct survey *survey, struct pointer path, const struct json *value)
{
    const char *label = label_of(survey->arena, path, value);

    if (label && (strpbrk(label, DIGITS) || names_an_id(last_key(path))))
        offer(survey, label, (struct origin){ survey->step, path, WHOLE_VALUE });
}

/* For a server that answers with a sentence: "Opened note n7." */
static void offer_words(struct survey *survey, struct pointer path, const struct json *value)
{
    const char *at = json_text(value);
    const char *word = NULL;

    if (!*at || value->count > LONGEST_ID)
        return;
    for (size_t i = 0; (word = next_word(survey->arena, &at)); i++) {
        if (strpbrk(word, DIGITS))
            offer(survey, word, (struct origin){ survey->step, path, i });
    }
}

static void add_use(struct survey *survey, struct use use)
{
    *ARENA_PUSH(survey->arena, survey->lineage->uses, survey->lineage->use_count) = use;
}

static void infer_use(struct survey *survey, struct pointer path, const struct json *value)
{
    const struct lineage *lineage = survey->lineage;
    const char *label = label_of(survey->arena, path, value);
    const size_t *index = label && survey->given ? table_find(&survey->latest, label) : NULL;

    for (size_t i = 0; index && i < lineage->use_count && lineage->uses[i].declared; i++) {
        if (pointer_within(path, lineage->uses[i].argument))
            return;
    }
    if (index)
        add_use(survey, (struct use){ path, survey->given[*index], false });
}

static void read_refs(struct survey *survey, const struct json *refs)
{
    JSON_EACH (it, refs) {
        struct use use = { .origin.word = WHOLE_VALUE, .declared = true };

        if (json_to_count(json_get(it.value, "step"), &use.origin.step) &&
            use.origin.step < survey->step &&
            pointer_parse(survey->arena, json_get_text(it.value, "path"), &use.origin.path) &&
            pointer_parse(survey->arena, json_get_text(it.value, "arg"), &use.argument))
            add_use(survey, use);
    }
}

const struct lineage *lineage_of(struct arena *arena, const struct trace *trace)
{
    struct lineage *all = ARENA_ARRAY(arena, struct lineage, trace->step_count);
    struct survey survey = { .arena = arena, .trace = trace, .step = NO_STEP };
    const struct pointer root = { 0 };

    walk(&survey, root, trace_first_state(trace), note_known);
    for (survey.step = 0; survey.step < trace->step_count; survey.step++) {
        const struct trace_step *step = &trace->steps[survey.step];

        survey.lineage = &all[survey.step];
        read_refs(&survey, step->call.refs);
        walk(&survey, root, step->call.payload, infer_use);
        if (!result_is_ok(step->result))
            continue;
        walk(&survey, root, step->call.payload, note_known);
        walk(&survey, root, step->result, offer_value);
        if (step->answer)
            walk(&survey, root, step->result, offer_words);
    }
    return all;
}
