#include "oracle/checks/memo.h"

#include "base/json/write.h"

#define LEAST_ITEMS 16 /* Fewer are as quick to judge as to look up. */

bool memo_halve(const struct json *items, struct json halves[2])
{
    if (json_count(items) < LEAST_ITEMS)
        return false;
    if (items->split) {
        halves[0] = items->halves[0];
        halves[1] = items->halves[1];
        return true;
    }

    /* In the middle, as an edit would, so that the parts are known again after one. */
    halves[0] = halves[1] = *items;
    halves[0].count = items->count / 2;
    halves[1].count -= halves[0].count;
    halves[1].members += halves[0].count;
    return true;
}

static void add_argument(struct buffer *key, const struct subject *subject, const char *name)
{
    const struct json *argument = json_get(subject->payload, name);

    buffer_add_char(key, ' ');
    if (argument)
        json_write(key, argument);
}

/* Adds all else that the outcome depends on. False if that is the whole state. */
static bool add_context(struct buffer *key, const struct subject *subject, const struct test *test)
{
    if (test->matcher->operand == OPERAND_PATH)
        return false;
    if (test->matcher == &matcher_argument)
        add_argument(key, subject, test->text);
    for (size_t i = 0; test->matcher == &matcher_field && i < test->path.count; i++) {
        if (test->path.segments[i].kind == SEGMENT_ARGUMENT)
            add_argument(key, subject, test->path.segments[i].text);
    }
    for (size_t i = 0; i < test->part_count; i++) {
        if (!add_context(key, subject, &test->parts[i]))
            return false;
    }
    return true;
}

enum outcome memo_judge(const struct subject *subject, const struct test *test,
                        const struct json *items, judge_items *judge)
{
    if (!subject->memo || json_count(items) < LEAST_ITEMS)
        return judge(subject, test, items);

    struct buffer key = { 0 };
    buffer_add_count(&key, (uintptr_t)test);
    buffer_add_char(&key, ' ');
    buffer_add_count(&key, items->split ? (uintptr_t)items->halves : (uintptr_t)items->members);
    buffer_add_char(&key, ' ');
    buffer_add_count(&key, items->count);

    const bool keep = add_context(&key, subject, test);
    const size_t *known = keep ? table_find(subject->memo, buffer_text(&key)) : NULL;
    const enum outcome outcome = known ? (enum outcome)known[0] : judge(subject, test, items);
    if (keep && !known)
        *table_at(subject->arena, subject->memo, buffer_finish(&key, subject->arena)) = outcome;
    else
        buffer_release(&key);
    return outcome;
}
