#include "plan/plan.h"

#include "base/json/keys.h"
#include "base/json/write.h"

static bool read_step(const struct json *source, struct plan_step *step)
{
    const struct json_member *only =
        json_is(source, JSON_OBJECT) && source->count == 1 ? json_member_at(source, 0) : NULL;

    if (only && strstr(only->key, "://"))
        *step = (struct plan_step){ only->key, only->value, 0 };
    else if (strstr(json_text(source), "://"))
        *step = (struct plan_step){ source->text, NULL, 0 };
    else
        *step = (struct plan_step){ json_text_or(json_get(source, "uri"), NULL),
                                    json_get(source, "payload"), 0 };
    step->line = json_line(source);
    if (!json_is_set(step->payload))
        step->payload = &json_empty_object;
    return step->uri != NULL;
}

bool plan_from_steps(struct arena *arena, const struct json *steps, struct plan *plan,
                     struct error *err)
{
    *plan = (struct plan){ .steps = ARENA_ARRAY(arena, struct plan_step, json_count(steps)) };
    if (!json_is(steps, JSON_ARRAY))
        return bad_value(err, steps, "a plan is a list of steps, not %s", json_type_name(steps));
    JSON_EACH (it, steps) {
        const char *id = json_get_text(it.value, "id");

        if (!read_step(it.value, &plan->steps[plan->count++]))
            return bad_value(err, it.value, "step %zu, %s, has no `uri`", it.index,
                             json_brief(arena, it.value));
        if (*id)
            *table_at(arena, &plan->ids, id) = it.index;
    }
    return true;
}
