#include "base/json/write.h"
#include "oracle/checks/test.h"

static bool is(const struct test *test, const char *name)
{
    return text_equal(test->matcher->name, name);
}

size_t test_score(const struct subject *subject, const struct test *test, const struct json *value)
{
    size_t score = 0;

    if (!is(test, "all_of"))
        return test_run(subject, test, value) == OUTCOME_YES;
    for (size_t i = 0; i < test->part_count; i++)
        score += test_score(subject, &test->parts[i], value);
    return score;
}

static const char *wish(const struct subject *subject, const struct test *test)
{
    struct arena *arena = subject->arena;
    const struct matcher *matcher = test->matcher;
    const struct json *operand = test->operand;

    if (matcher->operand == OPERAND_BOOLEAN)
        return arena_printf(arena, "%sto %s", json_is_true(operand) ? "" : "not ", matcher->verb);
    if (matcher == &matcher_argument)
        return arena_printf(arena, "to be %s",
                            json_brief(arena, json_get(subject->payload, test->text)));

    const bool bare = matcher->operand == OPERAND_AMOUNT || matcher->operand == OPERAND_PATH ||
                      matcher->operand == OPERAND_TIME;
    const char *brief = json_brief(arena, operand);
    return arena_printf(arena, "to %s %s", matcher->verb,
                        bare ? json_text_or(operand, brief) : brief);
}

static struct miss miss_of(struct arena *arena, struct pointer place, const char *label,
                           const char *wanted, const struct json *value)
{
    const char *found = "does not exist";

    if (json_is_container(value) && value->count == 0)
        found = "is empty";
    else if (value)
        found = arena_printf(arena, "is %s", json_brief(arena, value));
    return (struct miss){ place, arena_printf(arena, "%s%s", label, place_name(arena, place)),
                          wanted, found };
}

static struct miss explain_item(const struct subject *subject, const struct test *test,
                                const struct json *items, size_t index, struct pointer place)
{
    const struct json_member *item = json_member_at(items, index);
    const char *key = item->key ? item->key : text_numbered(subject->arena, "", index);

    return test_explain(subject, test, item->value, pointer_extend(subject->arena, place, key));
}

/* Finds the record that came nearest to passing. False if none did, or if one passes. */
static bool nearest_record(const struct subject *subject, const struct test *test,
                           const struct json *items, size_t *index)
{
    size_t best = 0;

    JSON_EACH (it, items) {
        const size_t score = test_score(subject, test, it.value);

        if (test_run(subject, test, it.value) == OUTCOME_YES)
            return false;
        if (score >= best) {
            best = score;
            *index = it.index;
        }
    }
    return json_is(json_at(items, *index), JSON_OBJECT) && (best > 0 || items->count == 1);
}

/* Explains by one item or one part, where a single one is to blame. */
static bool explain_inside(const struct subject *subject, const struct test *test,
                           const struct json *value, struct pointer place, struct miss *miss)
{
    const bool by_part = is(test, "all_of") || is(test, "lines");
    const bool by_item = is(test, "some") || is(test, "includes") ||
                         (is(test, "exactly") && json_count(value) == test->part_count);

    for (size_t i = 0; i < test->part_count; i++) {
        const struct test *part = &test->parts[i];
        size_t index = 0;

        if (by_part && test_run(subject, part, value) != OUTCOME_YES) {
            *miss = test_explain(subject, part, value, place);
            return true;
        }
        if (by_item && nearest_record(subject, part, value, &index)) {
            *miss = explain_item(subject, part, value, index, place);
            return true;
        }
    }
    JSON_EACH (it, is(test, "every") ? value : NULL) {
        if (test_run(subject, test->parts, it.value) != OUTCOME_YES) {
            *miss = explain_item(subject, test->parts, value, it.index, place);
            return true;
        }
    }
    return false;
}

struct miss test_explain(const struct subject *subject, const struct test *test,
                         const struct json *value, struct pointer place)
{
    struct arena *arena = subject->arena;
    struct miss miss;
    bool any = false;

    if (test->matcher == &matcher_field)
        return test_explain(subject, test->parts,
                            path_follow(arena, test->path, value, subject->payload),
                            path_place(arena, place, test->path, subject->payload));
    if (explain_inside(subject, test, value, place, &miss))
        return miss;
    if (is(test, "size") && json_is_container(value)) {
        const struct json *size = json_size(arena, value->count);

        miss = test_explain(subject, test->parts, size, place);
        miss.thing = arena_printf(arena, "the size of %s", miss.thing);
        return miss;
    }
    if (is(test, "exactly") && json_is_container(value) && value->count != test->part_count)
        return miss_of(arena, place, "the size of ",
                       text_numbered(arena, "to be ", test->part_count),
                       json_size(arena, value->count));

    const struct json *line = test->matcher == &matcher_line
                                  ? test_failing_line(subject, test, json_text(value), &any)
                                  : NULL;
    if (line)
        return miss_of(arena, place,
                       arena_printf(arena, "the line %s of ", text_quote(arena, test->text)),
                       wish(subject, test->parts), line);
    return miss_of(arena, place, "", wish(subject, test), value);
}
