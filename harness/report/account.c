#include "report/account.h"

#include "base/file.h"
#include "base/json/edit.h"
#include "engine/screenshot.h"
#include "report/replies.h"
#include "report/timeline.h"
#include "trace/summary.h"
#include "world/uri.h"

struct findings {
    const char *trace_file;
    struct json_builder calls;
    struct json_builder screenshots;
    const struct json *agent;
    const struct json *last_reply;
    const struct json *typed;
    bool refused;
    bool captured;
};

/* The step's result, with the `path` of its screenshot if that file is there. */
static const struct json *result_of(struct arena *arena, const struct trace *trace, size_t step,
                                    const char *trace_file)
{
    const struct json *result = trace->steps[step].result;
    const char *path =
        json_get(result, "picture") ? screenshot_path(arena, trace, step, trace_file) : NULL;

    return path && file_exists(path) ? json_with(arena, result, "path", json_string(arena, path))
                                     : result;
}

static void add_step(struct arena *arena, struct findings *found, const struct trace *trace,
                     size_t index)
{
    const struct trace_step *step = &trace->steps[index];
    const char *uri = step->call.uri;
    const bool ok = result_is_ok(step->result);
    const struct json *result = result_of(arena, trace, index, found->trace_file);
    const struct json *path = json_get(result, "path");

    json_build(
        arena, &found->calls, NULL,
        JSON_OBJECT(
            arena, { "step", json_size(arena, index) }, { "uri", json_string(arena, uri) },
            { "tool", json_string(arena, strstr(uri, "://") ? uri_tool_name(arena, uri) : uri) },
            { "args", step->call.payload }, { "ok", json_bool(ok) }, { "result", result }));
    found->refused |= !ok;
    if (ok && strstr(uri, "screenshot")) {
        found->captured = true;
        if (json_is(path, JSON_STRING))
            json_build(arena, &found->screenshots, NULL, path);
    }
    if (ok && !found->typed && text_ends(uri, "type"))
        found->typed = json_get(step->call.payload, "text");
}

/* A call whose arguments could not be read never became a step, but the model did make it. */
static void add_unreadable_calls(struct arena *arena, struct findings *found,
                                 const struct json *reply)
{
    JSON_EACH (it, json_get(reply, "calls")) {
        const struct json *error = json_get(it.value, "error");

        if (!error)
            continue;
        found->refused = true;
        json_build(arena, &found->calls, NULL,
                   JSON_OBJECT(arena, { "step", &json_null }, { "uri", &json_null },
                               { "tool", json_get(it.value, "name") },
                               { "args", json_get(it.value, "arguments") }, { "ok", &json_false },
                               { "result",
                                 JSON_OBJECT(arena, { "ok", &json_false }, { "error", error }) }));
    }
}

static struct findings look_through(struct arena *arena, const struct trace *trace,
                                    const char *trace_file)
{
    struct findings found = { .trace_file = trace_file };

    for (size_t i = 0; i < trace->line_count; i++) {
        const struct trace_line *line = &trace->lines[i];

        if (text_equal(line->type, "agent")) {
            found.agent = line->fields;
        } else if (text_equal(line->type, "call")) {
            add_step(arena, &found, trace, line->step);
        } else if (text_equal(line->type, "reply")) {
            found.last_reply = line->fields;
            add_unreadable_calls(arena, &found, line->fields);
        }
    }
    return found;
}

static const struct json *field_or_null(const struct json *object, const char *key)
{
    return json_get(object, key) ? json_get(object, key) : &json_null;
}

const struct json *account_of(struct arena *arena, const struct trace *trace,
                              const char *trace_file, const struct verdict *verdict)
{
    const struct json *scenario = json_get(trace->header, "scenario");
    const struct findings found = look_through(arena, trace, trace_file);
    const struct usage usage = usage_of_trace(trace);
    const struct json *verified = json_bool(verdict_is_verified(verdict));
    const char *note = !verdict ? describe_incomplete(arena, trace)
                       : verdict->unread
                           ? arena_printf(arena, "not read: %s", verdict->unread)
                           : describe_ending(json_get_text(found.last_reply, "ended"));

    return JSON_OBJECT(
        arena, { "id", field_or_null(scenario, "id") },
        { "world", json_get(trace->header, "world") },
        { "goal", field_or_null(scenario, "request") },
        { "model", field_or_null(found.agent, "model") },
        { "mode", field_or_null(found.agent, "mode") },
        { "toolCalls", json_built_array(arena, found.calls) },
        { "screenshots", json_built_array(arena, found.screenshots) },
        { "typedText", found.typed ? found.typed : &json_null },
        { "finalMessage", field_or_null(found.last_reply, "text") },
        { "verdict",
          JSON_OBJECT(arena, { "allToolCallsOk", json_bool(found.calls.count && !found.refused) },
                      { "screenshotCaptured", json_bool(found.captured) },
                      { "intentionRealized", verified }) },
        { "verified", verified }, { "complete", json_bool(trace->complete) },
        { "failures", verdict ? verdict_failures(arena, *verdict, true) : &json_empty_array },
        { "connections", summaries_of(arena, trace) }, { "note", json_string(arena, note) },
        { "usage", usage.replies ? usage_to_json(arena, &usage) : &json_null },
        { "digest", json_string(arena, trace->complete ? trace->digest.hex : NULL) });
}
