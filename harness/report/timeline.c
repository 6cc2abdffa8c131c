#include "report/timeline.h"

#include "base/json/edit.h"
#include "base/json/write.h"
#include "report/terminal.h"

const char *describe_incomplete(struct arena *arena, const struct trace *trace)
{
    if (trace->step_count == 0)
        return "the trace is incomplete: it stops before any whole step";
    return text_numbered(arena, "the trace is incomplete: its last whole step is step ",
                         trace_last_step(trace));
}

static void print_step(struct arena *arena, size_t index, const struct trace_step *step)
{
    const struct json *result = step->result;

    say(stdout, "%4zu  %s %s\n", index, text_clip(arena, step->call.uri, 200),
        json_brief(arena, step->call.payload));
    say(stdout, "      ");
    if (result_is_ok(result)) {
        say_in(stdout, COLOUR_GOOD, "ok");
        say(stdout, " %s\n", json_brief(arena, json_without(arena, result, "ok")));
    } else {
        say_in(stdout, COLOUR_BAD, json_text_or(json_get(result, "code"), "refused"));
        say(stdout, " %s\n", text_clip(arena, json_get_text(result, "error"), 400));
    }
    for (size_t i = 0; i < step->patch.count; i++) {
        const struct change *change = &step->patch.changes[i];

        say_in(stdout, COLOUR_FAINT,
               arena_printf(arena, "      %c %s%s%s\n", "+-~"[change->op],
                            text_clip(arena, pointer_text(arena, change->path), 200),
                            change -> value ? " = " : "",
                            change->value ? json_brief(arena, change->value) : ""));
    }
}

void print_timeline(const struct trace *trace, const struct verdict *verdict)
{
    const struct json *scenario = json_get(trace->header, "scenario");
    struct arena arena = { 0 };

    if (json_is_set(scenario))
        say(stdout, "%s: %s\n", json_get_text(scenario, "id"), json_get_text(scenario, "request"));
    else
        say(stdout, "The %s world, with no scenario\n", json_get_text(trace->header, "world"));
    for (size_t i = 0; i < trace->step_count; i++) {
        print_step(&arena, i, &trace->steps[i]);
        arena_reset(&arena);
    }
    if (!verdict) {
        say_in(stdout, COLOUR_WARNING, "not verified");
        say(stdout, ": %s\n", describe_incomplete(&arena, trace));
    } else {
        say_in(stdout, verdict->count ? COLOUR_BAD : COLOUR_GOOD,
               verdict->count ? "failed" : "verified");
        say(stdout, " after %s; digest %s\n", counted(&arena, trace->step_count, "step"),
            trace->digest.hex);
        say_failures(stdout, *verdict);
    }
    arena_release(&arena);
}

static const struct json *step_as_json(struct arena *arena, size_t index,
                                       const struct trace_step *step)
{
    struct json_builder patch = { 0 };

    for (size_t i = 0; i < step->patch.count; i++) {
        const struct change *change = &step->patch.changes[i];

        json_build(arena, &patch, NULL,
                   JSON_OBJECT(arena, { "op", json_string(arena, change_op_name(change->op)) },
                               { "path", json_string(arena, pointer_text(arena, change->path)) },
                               { "value", change->value }));
    }
    return JSON_OBJECT(arena, { "step", json_size(arena, index) },
                       { "uri", json_string(arena, step->call.uri) },
                       { "payload", step->call.payload }, { "result", step->result },
                       { "ok", json_bool(result_is_ok(step->result)) },
                       { "patch", json_built_array(arena, patch) });
}

const struct json *timeline_to_json(struct arena *arena, const struct trace *trace,
                                    const struct verdict *verdict)
{
    const struct json *scenario = json_get(trace->header, "scenario");
    struct json_builder steps = { 0 };

    for (size_t i = 0; i < trace->step_count; i++)
        json_build(arena, &steps, NULL, step_as_json(arena, i, &trace->steps[i]));
    return JSON_OBJECT(
        arena, { "id", json_get(scenario, "id") }, { "nl", json_get(scenario, "request") },
        { "world", json_get(trace->header, "world") }, { "steps", json_built_array(arena, steps) },
        { "complete", json_bool(trace->complete) },
        { "verified", json_bool(verdict && verdict->count == 0) },
        { "failures", verdict ? verdict_failures(arena, *verdict, true) : &json_empty_array },
        { "digest", json_string(arena, trace->complete ? trace->digest.hex : NULL) });
}
