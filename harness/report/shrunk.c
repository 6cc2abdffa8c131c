#include "report/shrunk.h"

#include "analysis/export/plan/calls.h"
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

void write_shrunk_plan(struct buffer *out, const struct shrink *shrink)
{
    buffer_add_char(out, '[');
    JSON_EACH (it, plan_of_calls(shrink->arena, shrink->best)) {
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
        { "plan", plan_of_calls(arena, best) },
        { "faults", json_strings(arena, faults_of(arena, best)) },
        { "failures", verdict_failures(arena, verdict, true) },
        { "tries", json_size(arena, shrink->tries) }, { "minimal", json_bool(!shrink->cut_short) },
        { "simulated", json_bool(!stage_is_real(&shrink->stage)) },
        { "notes", json_strings(arena, notes_on(shrink)) });
}
