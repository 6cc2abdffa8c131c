#include "report/shrunk.h"

#include "base/json/edit.h"
#include "report/terminal.h"

static struct texts notes_on(const struct shrink *shrink)
{
    struct arena *arena = shrink->arena;
    struct texts notes = { 0 };

    if (shrink_is_stand_in(shrink))
        texts_add(arena, &notes,
                  "the trace is of real desktops, but was shrunk in the simulator, where it fails "
                  "the same checks; --target, --fleet or --live shrinks it on real ones");
    for (size_t i = 0; i < shrink->given_up.count; i++)
        texts_add(arena, &notes,
                  arena_printf(arena, "%s is not kept, since the simulator has no packets",
                               shrink->given_up.items[i]));
    if (shrink->best->step_count == 0)
        texts_add(arena, &notes,
                  "these checks fail with no step at all, so the fault is in what the run left "
                  "undone; `deskproof diff` with a run that passes shows what");
    if (shrink->cut_short)
        texts_add(arena, &notes, "--max-tries ended the search, so fewer steps may do");
    return notes;
}

/* As --fault takes them. */
static struct texts faults_of(struct arena *arena, const struct trace *trace)
{
    struct texts faults = { 0 };

    for (size_t i = 0; i < trace->line_count; i++) {
        const struct trace_line *line = &trace->lines[i];

        if (text_equal(line->type, "fault"))
            texts_add(
                arena, &faults,
                arena_printf(arena, "%zu:%s", line->step, json_get_text(line->fields, "kind")));
    }
    return faults;
}

void print_shrunk(const struct shrink *shrink, struct verdict verdict, const char *trace_file,
                  const char *plan_file)
{
    struct arena *arena = shrink->arena;
    const struct trace *best = shrink->best;
    const struct texts faults = faults_of(arena, best);
    const struct texts notes = notes_on(shrink);

    say(stdout, "shrank %s to %zu in %s\n", counted(arena, shrink->original->step_count, "step"),
        best->step_count, counted(arena, shrink->tries, "run"));
    for (size_t i = 0; i < best->step_count; i++) {
        const struct trace_step *step = &best->steps[i];

        say(stdout, "%4zu  %s %s", i, text_clip(arena, step->call.uri, 200),
            json_brief(arena, step->call.payload));
        say_in(stdout, COLOUR_FAINT, arena_printf(arena, "  (was step %zu)\n", shrink->origins[i]));
    }
    for (size_t i = 0; i < faults.count; i++)
        say(stdout, "with --fault %s\n", faults.items[i]);
    say_in(stdout, COLOUR_BAD, "still fails\n");
    say_failures(stdout, verdict);
    for (size_t i = 0; i < notes.count; i++)
        say(stdout, "note: %s\n", notes.items[i]);
    say(stdout, "wrote %s%s%s\n", trace_file, plan_file ? " and " : "", plan_file ? plan_file : "");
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

/* `$ref:` cannot lead into a list. `x_from` can, but needs its source to be `named`. */
static const struct json *with_reference(const struct shrink *shrink, const struct json *payload,
                                         const struct use *use, bool *named)
{
    struct arena *arena = shrink->arena;
    const size_t source = use->origin.step;
    bool through_list = false;
    const char *path =
        dotted(arena, shrink->best->steps[source].result, use->origin.path, &through_list);

    if (!use->declared || !path || (through_list && use->argument.depth != 1))
        return payload;
    if (through_list) {
        const char *key = use->argument.keys[0];

        named[source] = true;
        return json_with(arena, json_without(arena, payload, key),
                         arena_printf(arena, "%s_from", key),
                         json_string(arena, arena_printf(arena, "step%zu%s", source, path)));
    }

    struct change change = { CHANGE_REPLACE, use->argument,
                             json_string(arena, arena_printf(arena, "$ref:%zu%s", source, path)),
                             NULL };
    const struct json *changed = change_apply(arena, payload, &change);
    return changed ? changed : payload;
}

static const struct json *plan_of(const struct shrink *shrink)
{
    struct arena *arena = shrink->arena;
    const struct trace *best = shrink->best;
    bool *named = ARENA_ARRAY(arena, bool, best->step_count);
    const struct json *plan = &json_empty_array;

    for (size_t i = best->step_count; i-- > 0;) {
        const struct json *payload = best->steps[i].call.payload;
        const char *id = text_numbered(arena, "step", i);

        for (size_t k = 0; k < shrink->lineage[i].use_count; k++)
            payload = with_reference(shrink, payload, &shrink->lineage[i].uses[k], named);
        plan = json_insert_at(arena, plan, 0,
                              JSON_OBJECT(arena, { "id", named[i] ? json_string(arena, id) : NULL },
                                          { "uri", json_string(arena, best->steps[i].call.uri) },
                                          { "payload", payload }));
    }
    return plan;
}

void write_shrunk_plan(struct buffer *out, const struct shrink *shrink)
{
    buffer_add_char(out, '[');
    JSON_EACH (it, plan_of(shrink)) {
        buffer_add_text(out, it.index ? ",\n  " : "\n  ");
        json_write(out, it.value);
    }
    buffer_add_text(out, "\n]\n");
}

const struct json *shrunk_to_json(const struct shrink *shrink, struct verdict verdict,
                                  const char *trace_file, const char *plan_file)
{
    struct arena *arena = shrink->arena;
    const struct trace *best = shrink->best;
    struct json_builder kept = { 0 };

    for (size_t i = 0; i < best->step_count; i++)
        json_build(arena, &kept, NULL, json_size(arena, shrink->origins[i]));
    return JSON_OBJECT(
        arena, { "ok", &json_true }, { "trace_file", json_string(arena, trace_file) },
        { "plan_file", json_string(arena, plan_file) },
        { "digest", json_string(arena, best->digest.hex) },
        { "original_steps", json_size(arena, shrink->original->step_count) },
        { "steps", json_size(arena, best->step_count) }, { "kept", json_built_array(arena, kept) },
        { "plan", plan_of(shrink) }, { "faults", json_strings(arena, faults_of(arena, best)) },
        { "failures", verdict_failures(arena, verdict, true) },
        { "tries", json_size(arena, shrink->tries) }, { "minimal", json_bool(!shrink->cut_short) },
        { "simulated", json_bool(!stage_is_real(&shrink->stage)) },
        { "notes", json_strings(arena, notes_on(shrink)) });
}
