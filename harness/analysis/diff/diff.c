#include "analysis/diff/diff.h"

#include "analysis/diff/actions.h"
#include "analysis/diff/connections.h"
#include "analysis/diff/pairing.h"
#include "base/json/edit.h"
#include "world/world.h"

#define CHANGES_AHEAD 8

/* What is known of each step of a trace, beside the step itself. */
struct annex {
    const struct lineage *lineage;
    const struct json **faults;
    const struct json **input; /* NULL unless both traces have packets. */
};

static const struct json **faults_of(struct arena *arena, const struct trace *trace)
{
    const struct json **faults = ARENA_ARRAY(arena, const struct json *, trace->step_count);

    for (size_t i = 0; i < trace->line_count; i++) {
        const struct trace_line *line = &trace->lines[i];

        if (text_equal(line->type, "fault") && line->step < trace->step_count)
            faults[line->step] = json_append(
                arena, faults[line->step], json_string(arena, json_get_text(line->fields, "kind")));
    }
    return faults;
}

static void compare_headers(struct differ *differ)
{
    static const char *const keys[] = { "world", "scenario", "plan_error", "state" };
    const struct json *a = differ->diff.traces[0]->header;
    const struct json *b = differ->diff.traces[1]->header;

    differ_enter(differ, SECTION_HEADER, NO_STEP, NO_STEP);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct json *first = json_get(a, keys[i]);
        const struct json *second = json_get(b, keys[i]);

        /* Of two other scenarios, the names say it all. */
        if (text_equal(keys[i], "scenario") &&
            !fields_alike(differ, POINTER("scenario", "id"), json_get(first, "id"),
                          json_get(second, "id")))
            differ_add(differ, POINTER("scenario", "id"), json_get(first, "id"),
                       json_get(second, "id"));
        else
            compare_fields(differ, POINTER(keys[i]), first, second);
    }
}

static struct pointer in_state(struct arena *arena, struct pointer path)
{
    const char **keys = ARENA_ARRAY(arena, const char *, path.depth + 1);

    keys[0] = "state";
    for (size_t i = 0; i < path.depth; i++)
        keys[i + 1] = path.keys[i];
    return (struct pointer){ keys, path.depth + 1 };
}

/* Once the runs have parted, the same item may go to another place in a list. */
static bool same_change(struct differ *differ, const struct change *a, const struct change *b)
{
    size_t index = 0;

    if (a->op != b->op || a->path.depth != b->path.depth)
        return false;
    for (size_t i = 0; i < a->path.depth; i++) {
        const char *key = counterpart(differ, 0, a->path.keys[i]);

        if (!(key && text_equal(key, b->path.keys[i])) &&
            !(differ->diff.total > 0 && text_to_count(a->path.keys[i], &index) &&
              text_to_count(b->path.keys[i], &index)))
            return false;
    }
    return fields_alike(differ, in_state(differ->arena, a->path), a->value, b->value);
}

/* Compares the two states at a place that the step of trace `side` changed. */
static void compare_at(struct differ *differ, const struct trace_step *const steps[2], size_t side,
                       struct pointer path, struct table *seen)
{
    struct arena *arena = differ->arena;
    const char **keys = ARENA_ARRAY(arena, const char *, path.depth);
    const struct json *values[2];

    values[side] = json_lookup(steps[side]->after, path);
    values[!side] = steps[!side]->after;
    for (size_t i = 0; i < path.depth; i++) {
        const char *key = json_is(values[!side], JSON_ARRAY)
                              ? path.keys[i]
                              : counterpart(differ, side, path.keys[i]);

        values[!side] = key ? json_child(values[!side], key) : NULL;
        keys[i] = key && side == 1 ? key : path.keys[i];
    }
    path = in_state(arena, (struct pointer){ keys, path.depth });
    if (++*table_at(arena, seen, pointer_text(arena, path)) == 1)
        compare_fields(differ, path, values[0], values[1]);
}

/* The first of B's next few changes that is the same as `change`, or the patch's count. */
static size_t find_change(struct differ *differ, const struct change *change, struct patch patch,
                          size_t from)
{
    for (size_t i = from; i < patch.count && i < from + CHANGES_AHEAD; i++) {
        if (same_change(differ, change, &patch.changes[i]))
            return i;
    }
    return patch.count;
}

/* Only what the steps changed is looked at, so that an old difference is not told at every step. */
static void compare_changes(struct differ *differ, const struct trace_step *const steps[2])
{
    const struct patch a = step_changes(differ->arena, steps[0]);
    const struct patch b = step_changes(differ->arena, steps[1]);
    bool *shared = ARENA_ARRAY(differ->arena, bool, b.count);
    struct table seen = { 0 };

    for (size_t i = 0, next = 0; i < a.count; i++) {
        const size_t found = find_change(differ, &a.changes[i], b, next);

        if (found == b.count) {
            compare_at(differ, steps, 0, a.changes[i].path, &seen);
        } else {
            shared[found] = true;
            next = found + 1;
        }
    }
    for (size_t i = 0; i < b.count; i++) {
        if (!shared[i])
            compare_at(differ, steps, 1, b.changes[i].path, &seen);
    }
}

/* Ids that differ are a finding only if nothing before can have shifted them. */
static void compare_results(struct differ *differ, const struct lineage *lineage,
                            const struct json *a, const struct json *b)
{
    struct arena *arena = differ->arena;
    const bool parted = differ->diff.total > 0;

    if (parted)
        differ_match_ids(differ, lineage, a, b);
    /* When a call is newly refused, the other fields only follow from that. */
    if (result_is_ok(a) != result_is_ok(b)) {
        compare_fields(differ, POINTER("result", "ok"), json_get(a, "ok"), json_get(b, "ok"));
        compare_fields(differ, POINTER("result"), json_without(arena, a, "ok"),
                       json_without(arena, b, "ok"));
    } else {
        compare_fields(differ, POINTER("result"), a, b);
    }
    if (!parted)
        differ_match_ids(differ, lineage, a, b);
}

static void compare_step(struct differ *differ, const struct annex annexes[2], const size_t at[2])
{
    const struct trace_step *steps[2];
    const struct json *uris[2];

    for (size_t side = 0; side < 2; side++) {
        steps[side] = at[side] == UNPAIRED ? NULL : &differ->diff.traces[side]->steps[at[side]];
        uris[side] = steps[side] ? json_string(differ->arena, steps[side]->call.uri) : NULL;
    }
    differ_enter(differ, SECTION_STEP, at[0], at[1]);
    if (!steps[0] || !steps[1] || !json_equal(uris[0], uris[1])) {
        differ_add(differ, POINTER("uri"), uris[0], uris[1]);
        return;
    }
    compare_fields(differ, POINTER("faults"), annexes[0].faults[at[0]], annexes[1].faults[at[1]]);
    compare_fields(differ, POINTER("payload"), steps[0]->call.payload, steps[1]->call.payload);
    compare_results(differ, &annexes[0].lineage[at[0]], steps[0]->result, steps[1]->result);
    if (annexes[0].input && annexes[1].input)
        compare_fields(differ, POINTER("input"), annexes[0].input[at[0]], annexes[1].input[at[1]]);
    compare_changes(differ, steps);
}

static void enter_end(struct differ *differ, enum section section)
{
    differ_enter(differ, section, trace_last_step(differ->diff.traces[0]),
                 trace_last_step(differ->diff.traces[1]));
}

static void compare_runs(struct differ *differ)
{
    struct arena *arena = differ->arena;
    const struct trace *const *traces = differ->diff.traces;
    const bool wired = traces[0]->traffic && traces[1]->traffic;
    struct annex annexes[2];

    for (size_t side = 0; side < 2; side++)
        annexes[side] =
            (struct annex){ lineage_of(arena, traces[side]), faults_of(arena, traces[side]),
                            wired ? actions_of(arena, traces[side], ACTIONS_BY_STEP) : NULL };
    differ->diff.steps = pair_steps(
        arena, traces, (const struct lineage *const[]){ annexes[0].lineage, annexes[1].lineage });
    compare_headers(differ);
    for (struct aligned_row row = { 0 }; alignment_next(&differ->diff.steps, &row);)
        compare_step(differ, annexes, row.places);
    if (wired)
        compare_run_connections(differ);
    enter_end(differ, SECTION_LAST_STATE);
    compare_fields(differ, POINTER("state"), traces[0]->state, traces[1]->state);
}

static size_t step_of(const struct json *failure)
{
    size_t step = NO_STEP;

    json_to_count(json_get(failure, "step"), &step);
    return step;
}

/* The same for one failure in both traces. A scenario's check of the end state is blamed on the
 * last step, whichever that is. */
static const char *failure_key(const struct differ *differ, size_t side, const struct json *failure,
                               bool by_step)
{
    const struct alignment *steps = &differ->diff.steps;
    size_t step = by_step ? step_of(failure) : NO_STEP;

    if (step + 1 == steps->counts[side] && text_equal(json_get_text(failure, "kind"), "goal"))
        step = NO_STEP;
    if (side == 1 && step < steps->counts[1])
        step = steps->partners[1][step];
    return arena_printf(differ->arena, "%s %s %zu", json_get_text(failure, "kind"),
                        json_get_text(failure, "check"), step);
}

/* Notes the failures of trace `side` that the other lacks. */
static void compare_failures_of(struct differ *differ, size_t side, bool by_step)
{
    const struct diff *diff = &differ->diff;
    struct arena *arena = differ->arena;
    struct table others = { 0 };

    JSON_EACH (it, json_get(diff->traces[!side]->verdict, "failures"))
        ++*table_at(arena, &others, failure_key(differ, !side, it.value, by_step));
    JSON_EACH (it, json_get(diff->traces[side]->verdict, "failures")) {
        size_t *left = table_at(arena, &others, failure_key(differ, side, it.value, by_step));
        const size_t step = step_of(it.value);

        if (*left > 0) {
            --*left;
            continue;
        }
        differ_enter(differ, SECTION_VERDICT, NO_STEP, NO_STEP);
        differ->place.steps[side] = step;
        if (step < diff->steps.counts[side])
            differ->place.steps[!side] = diff->steps.partners[side][step];
        differ_add(differ, POINTER("failures", text_numbered(arena, "", it.index)),
                   side == 0 ? it.value : NULL, side == 1 ? it.value : NULL);
    }
}

static void compare_verdicts(struct differ *differ, bool by_step)
{
    const struct trace *a = differ->diff.traces[0];
    const struct trace *b = differ->diff.traces[1];

    enter_end(differ, SECTION_VERDICT);
    if (a->complete != b->complete)
        differ_add(differ, POINTER("complete"), json_bool(a->complete), json_bool(b->complete));
    if (!a->complete || !b->complete)
        return;
    compare_failures_of(differ, 0, by_step);
    compare_failures_of(differ, 1, by_step);
    enter_end(differ, SECTION_VERDICT);
    compare_fields(differ, POINTER("verified"), json_get(a->verdict, "verified"),
                   json_get(b->verdict, "verified"));
}

struct diff diff_traces(struct arena *arena, const struct trace *a, const struct trace *b,
                        struct tolerance tolerance)
{
    const bool captured = a->traffic && b->traffic && (trace_is_capture(a) || trace_is_capture(b));
    struct differ differ = { .arena = arena,
                             .diff.traces = { a, b },
                             .tolerance = tolerance,
                             .live = header_is_live(a->header) || header_is_live(b->header) };

    for (size_t side = 0; differ.live && side < 2; side++) {
        const struct world *world = world_of_trace(differ.diff.traces[side]);

        tolerance_add(arena, &differ.machines_own, world ? world->varies_by_machine : NULL);
    }
    if (captured)
        compare_captured_connections(&differ);
    else
        compare_runs(&differ);
    compare_verdicts(&differ, !captured);
    return differ.diff;
}
