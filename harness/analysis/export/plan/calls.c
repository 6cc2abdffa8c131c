#include "analysis/export/plan/calls.h"

#include "analysis/export/plan/script.h"
#include "base/json/edit.h"
#include "engine/reference.h"

static const char *id_of(struct arena *arena, size_t step)
{
    return text_numbered(arena, "step", step);
}

/* The path as a plan spells it, or NULL if it cannot. */
static const char *dotted(struct arena *arena, const struct json *result, struct pointer path,
                          bool *through_list)
{
    const char *text = "";

    for (size_t i = 0; i < path.depth; i++) {
        if (strchr(path.keys[i], '.'))
            return NULL;
        *through_list |= json_is(result, JSON_ARRAY);
        result = json_child(result, path.keys[i]);
        text = arena_printf(arena, "%s.%s", text, path.keys[i]);
    }
    return text;
}

/* `$ref:` cannot lead into a list. `x_from` can, but needs its source to be `named`. A reference
 * that a plan cannot spell stays the value that it had. */
static const struct json *with_reference(struct arena *arena, const struct trace *trace,
                                         const struct json *payload, const struct json *ref,
                                         bool *named)
{
    struct pointer argument;
    struct pointer place;
    size_t source = 0;
    bool through_list = false;

    if (!json_to_count(json_get(ref, "step"), &source) || source >= trace->step_count ||
        !pointer_parse(arena, json_get_text(ref, "arg"), &argument) ||
        !pointer_parse(arena, json_get_text(ref, "path"), &place))
        return payload;

    const char *path = dotted(arena, trace->steps[source].result, place, &through_list);
    if (!path || (through_list && argument.depth != 1))
        return payload;
    if (through_list) {
        const char *key = argument.keys[0];

        named[source] = true;
        return json_with(
            arena, json_without(arena, payload, key), arena_printf(arena, "%s_from", key),
            json_string(arena, arena_printf(arena, "%s%s", id_of(arena, source), path)));
    }
    return payload_with(arena, payload, argument,
                        json_string(arena, arena_printf(arena, "$ref:%zu%s", source, path)));
}

const struct json *plan_of_calls(struct arena *arena, const struct trace *trace)
{
    bool *named = ARENA_ARRAY(arena, bool, trace->step_count);
    struct trace_call *calls = NULL;
    size_t count = 0;
    struct json_builder plan = { 0 };

    for (size_t i = 0; i < trace->line_count + trace->stray_count; i++) {
        const struct json *fields = trace->lines[i].fields;
        const struct json *payload = json_get(fields, "payload");

        if (!text_equal(trace->lines[i].type, "call"))
            continue;
        JSON_EACH (it, json_get(fields, "refs"))
            payload = with_reference(arena, trace, payload, it.value, named);
        *ARENA_PUSH(arena, calls, count) =
            (struct trace_call){ json_get_text(fields, "uri"), .payload = payload };
    }
    for (size_t i = 0; i < count; i++)
        json_build(arena, &plan, NULL,
                   JSON_OBJECT(arena,
                               { "id", i < trace->step_count && named[i]
                                           ? json_string(arena, id_of(arena, i))
                                           : NULL },
                               { "uri", json_string(arena, calls[i].uri) },
                               { "payload", calls[i].payload }));
    return json_built_array(arena, plan);
}

static void note_what_a_plan_lacks(struct export_job *job)
{
    const struct trace *trace = job->trace;
    const struct json *scenario = JSON_AT(trace->header, "scenario", "id");

    if (scenario)
        EXPORT_NOTE(job, "for the same first state and checks, run the plan with the scenario %s",
                    json_text(scenario));
    if (json_count(json_get(trace->header, "faults")) > 0 ||
        json_count(JSON_AT(trace->header, "policy", "allow")) > 0 ||
        json_count(JSON_AT(trace->header, "policy", "deny")) > 0)
        EXPORT_NOTE(job, "a plan holds no faults or policy; give the run's --fault, --seed, "
                         "--allow and --deny again");
    for (size_t i = 0; i + 1 < trace->step_count; i++) {
        if (step_failed(&trace->steps[i])) {
            EXPORT_NOTE(job, "the agent went on after step %zu was refused, but a plan stops there",
                        i);
            break;
        }
    }
}

bool script_calls(struct export_job *job, struct script *script, struct error *err)
{
    if (json_is_set(json_get(job->trace->header, "plan_error")))
        return bad_input(err, "it has no calls, because the run's plan could not be read");
    JSON_EACH (it, plan_of_calls(job->arena, job->trace))
        script_add(script, json_text_or(json_get(it.value, "id"), NULL),
                   json_get_text(it.value, "uri"), json_get(it.value, "payload"));
    note_what_a_plan_lacks(job);
    return true;
}
