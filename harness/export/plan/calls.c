/* A run's calls, with each resolved argument made a reference again. */
#include "base/json/edit.h"
#include "export/plan/script.h"

struct source {
    size_t step;
    struct pointer arg, path;
    bool in_list; /* "$ref:" cannot reach it, so it needs `ARG_from` and the step's id. */
};

static bool read_source(struct arena *arena, const struct trace *trace, const struct json *ref,
                        struct source *source)
{
    if (!json_to_count(json_get(ref, "step"), &source->step) || source->step >= trace->step_count ||
        !pointer_parse(arena, json_get_text(ref, "arg"), &source->arg) ||
        !pointer_parse(arena, json_get_text(ref, "path"), &source->path))
        return false;

    const struct json *value = trace->steps[source->step].result;
    for (size_t i = 0; i < source->path.depth; i++)
        value = json_get(value, source->path.keys[i]);
    source->in_list = !value;
    return value || source->arg.depth == 1;
}

static const char *id_of(struct arena *arena, size_t step)
{
    return text_numbered(arena, "step-", step);
}

static const struct json *refer(struct arena *arena, const struct json *payload,
                                const struct source *source)
{
    const char *text =
        source->in_list ? id_of(arena, source->step) : text_numbered(arena, "$ref:", source->step);

    for (size_t i = 0; i < source->path.depth; i++)
        text = arena_printf(arena, "%s.%s", text, source->path.keys[i]);
    if (source->in_list)
        return json_with(arena, json_without(arena, payload, source->arg.keys[0]),
                         arena_printf(arena, "%s_from", source->arg.keys[0]),
                         json_string(arena, text));

    struct change change = { CHANGE_REPLACE, source->arg, json_string(arena, text), NULL };
    const struct json *changed = change_apply(arena, payload, &change);
    return changed ? changed : payload;
}

static bool *find_named_steps(struct arena *arena, const struct trace *trace)
{
    bool *named = ARENA_ARRAY(arena, bool, trace->step_count + 1);
    struct source source;

    for (size_t i = 0; i < trace->line_count + trace->stray_count; i++) {
        JSON_EACH (it, json_get(trace->lines[i].fields, "refs")) {
            if (read_source(arena, trace, it.value, &source) && source.in_list)
                named[source.step] = true;
        }
    }
    return named;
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
    const struct trace *trace = job->trace;
    const bool *named = find_named_steps(job->arena, trace);
    struct source source;

    if (json_is_set(json_get(trace->header, "plan_error")))
        return bad_input(err, "it has no calls, because the run's plan could not be read");
    for (size_t i = 0; i < trace->line_count + trace->stray_count; i++) {
        const struct trace_line *line = &trace->lines[i];
        const struct json *payload = json_get(line->fields, "payload");

        if (!text_equal(line->type, "call"))
            continue;
        arena_reset(script->arena);
        JSON_EACH (it, json_get(line->fields, "refs")) {
            if (read_source(script->arena, trace, it.value, &source))
                payload = refer(script->arena, payload, &source);
        }
        script_add(script, named[script->count] ? id_of(script->arena, script->count) : NULL,
                   json_get_text(line->fields, "uri"), payload);
    }
    note_what_a_plan_lacks(job);
    return true;
}
