#include "oracle/checks/calls.h"

#include "base/json/write.h"

/* What `where` sees of a step. The keys are in order, as an object's must be. */
struct step_view {
    struct json_member members[4];
    struct json root;
    struct subject subject;
};

static const struct subject *view_step(struct step_view *view, struct hearing *hearing,
                                       size_t index)
{
    const struct trace_step *step = &hearing->trace->steps[index];

    *view = (struct step_view){
        .members = { { "payload", step->call.payload },
                     { "result", step->result },
                     { "state", step->before },
                     { "state_after", step->after } },
        .root = { .type = JSON_OBJECT, .count = COUNT_OF(view->members), .members = view->members },
        .subject = { hearing->arena, &view->root, step->call.payload, &hearing->memo,
                     hearing->trace },
    };
    return &view->subject;
}

static bool is_candidate(const struct call_filter *filter, const struct trace_step *step)
{
    for (size_t i = 0; i < filter->routes.count; i++) {
        const char *route = filter->routes.items[i];

        if (text_equal(route, step->call.uri) ||
            (strchr(route, '*') && text_matches_glob(step->call.uri, route)))
            return result_is_ok(step->result) != filter->refused;
    }
    return false;
}

static enum outcome run_where(struct hearing *hearing, const struct call_filter *filter,
                              size_t step)
{
    struct step_view view;

    if (!filter->where)
        return OUTCOME_YES;
    return test_run(view_step(&view, hearing, step), filter->where, &view.root);
}

static size_t find_step(struct hearing *hearing, const struct call_filter *filter, bool last)
{
    const size_t count = hearing->trace->step_count;

    for (size_t i = 0; i < count; i++) {
        const size_t step = last ? count - 1 - i : i;

        if (is_candidate(filter, &hearing->trace->steps[step]) &&
            run_where(hearing, filter, step) == OUTCOME_YES)
            return step;
    }
    return NO_STEP;
}

/* Of the calls from `first` up to `end`, the one that passes most of `where`; or NO_STEP. */
static size_t nearest_call(struct hearing *hearing, const struct call_filter *filter, size_t first,
                           size_t end)
{
    struct step_view view;
    size_t nearest = NO_STEP;
    size_t best = 0;

    for (size_t step = first; filter->where && step < end; step++) {
        if (!is_candidate(filter, &hearing->trace->steps[step]))
            continue;

        const size_t score = test_score(view_step(&view, hearing, step), filter->where, &view.root);
        if (nearest == NO_STEP || score > best) {
            best = score;
            nearest = step;
        }
    }
    return nearest;
}

static const char *name_calls(struct arena *arena, const struct call_filter *filter)
{
    struct buffer name = { 0 };

    buffer_add_text(&name, filter->refused ? "refused call of " : "call of ");
    for (size_t i = 0; i < filter->routes.count; i++)
        buffer_printf(&name, "%s%s", i > 0 ? " or " : "", filter->routes.items[i]);
    return buffer_finish(&name, arena);
}

/* The steps from `first` up to `end` that the check's order leaves, and what narrowed them. */
struct window {
    size_t first;
    size_t end;
    const struct call_filter *bound;
    const char *relation;
    size_t bound_step;
};

static void narrow(struct hearing *hearing, struct window *window, const struct call_filter *filter,
                   const char *relation, bool last)
{
    const bool before = relation[0] == 'b';

    if (filter->routes.count == 0)
        return;

    const size_t step = find_step(hearing, filter, last);
    const size_t first = before || step == NO_STEP ? 0 : step + 1;
    const size_t end = step == NO_STEP ? 0 : before ? step : window->end;
    if (!window->bound || step == NO_STEP)
        *window = (struct window){ window->first, window->end, filter, relation, step };
    window->first = first > window->first ? first : window->first;
    window->end = end < window->end ? end : window->end;
}

/* Why no call bounds the window: none was made, or none was like its `where`. */
static const char *why_unbounded(struct hearing *hearing, const struct call_filter *filter)
{
    const size_t nearest = nearest_call(hearing, filter, 0, hearing->trace->step_count);
    struct step_view view;

    if (nearest == NO_STEP)
        return "which never came";

    const struct miss miss = test_explain(view_step(&view, hearing, nearest), filter->where,
                                          &view.root, (struct pointer){ 0 });
    return arena_printf(hearing->arena,
                        "none of those made was as wanted: %s was %s, but at step %zu it %s",
                        miss.thing, miss.wanted, nearest, miss.found);
}

static const char *name_window(struct hearing *hearing, const struct window *window)
{
    struct arena *arena = hearing->arena;

    if (!window->bound)
        return "";
    return arena_printf(arena, " %s %s (%s)", window->relation, name_calls(arena, window->bound),
                        window->bound_step == NO_STEP
                            ? why_unbounded(hearing, window->bound)
                            : text_numbered(arena, "step ", window->bound_step));
}

struct count {
    size_t matches;
    size_t last_match;
    size_t candidates;
    size_t nowhere;
};

static void explain_absence(struct hearing *hearing, const struct check *check,
                            const struct window *window)
{
    struct arena *arena = hearing->arena;
    const char *calls = name_calls(arena, &check->called);
    const struct test *where = check->called.where;
    const size_t last = trace_last_step(hearing->trace);
    struct step_view view;
    const size_t nearest = nearest_call(hearing, &check->called, window->first, window->end);

    if (nearest == NO_STEP) {
        const char *call = arena_printf(arena, "%s%s", calls, name_window(hearing, window));

        check_fail(hearing, check, last, arena_printf(arena, "a %s", call), "%s there was no %s",
                   at_the_end(hearing), check->about ? call : "such call");
        return;
    }
    check_fail_by_miss(
        hearing, check, nearest,
        test_explain(view_step(&view, hearing, nearest), where, &view.root, (struct pointer){ 0 }),
        arena_printf(arena, " in a %s%s", calls, name_window(hearing, window)),
        arena_printf(arena, "in the nearest call, at step %zu,", nearest));
}

static bool allows(struct hearing *hearing, const struct check *check, size_t matches)
{
    const struct json number = { .type = JSON_NUMBER, .number = (double)matches };
    const struct subject subject = { .arena = hearing->arena, .root = &number };

    return test_run(&subject, &check->test, &number) == OUTCOME_YES;
}

static void explain_count(struct hearing *hearing, const struct check *check,
                          const struct window *window, struct count count)
{
    struct arena *arena = hearing->arena;
    const struct subject subject = { .arena = arena, .root = json_size(arena, count.matches) };
    const struct json *where = check->called.where_source;
    struct miss miss = test_explain(&subject, &check->test, subject.root, (struct pointer){ 0 });

    if (allows(hearing, check, 0) && !allows(hearing, check, 1)) {
        struct step_view view;
        const struct test *test = check->called.where;
        const char *uri = hearing->trace->steps[count.last_match].call.uri;

        check_fail(hearing, check, count.last_match,
                   arena_printf(arena, "no %s%s%s", test ? "such " : "",
                                name_calls(arena, &check->called), name_window(hearing, window)),
                   "step %zu called %s%s%s", count.last_match, text_clip(arena, uri, 100),
                   test ? ", where " : "",
                   test ? test_evidence(view_step(&view, hearing, count.last_match), test,
                                        &view.root, (struct pointer){ 0 })
                        : "");
        return;
    }
    miss.thing = arena_printf(arena, "the count of each %s%s%s%s",
                              name_calls(arena, &check->called), where ? " like " : "",
                              where ? json_brief(arena, where) : "", name_window(hearing, window));
    check_fail_by_miss(hearing, check, count.last_match, miss, "",
                       text_numbered(arena, "with step ", count.last_match));
}

void judge_calls(struct hearing *hearing, const struct check *check)
{
    struct window window = { .end = hearing->trace->step_count };
    struct count count = { 0 };

    narrow(hearing, &window, &check->after, "after a", false);
    narrow(hearing, &window, &check->after_last, "after the last", true);
    narrow(hearing, &window, &check->before, "before a", true);
    for (size_t step = window.first; step < window.end; step++) {
        if (!is_candidate(&check->called, &hearing->trace->steps[step]))
            continue;

        const enum outcome outcome = run_where(hearing, &check->called, step);
        count.candidates++;
        count.nowhere += outcome == OUTCOME_NOWHERE;
        if (outcome != OUTCOME_YES)
            continue;
        if (check->once_is_enough)
            return;
        count.matches++;
        count.last_match = step;
    }

    /* No match is no pass if the reason is a path that exists in none of the calls. */
    const bool unjudged = count.candidates > 0 && count.nowhere == count.candidates;
    if (allows(hearing, check, count.matches) && !unjudged)
        return;
    if (count.matches == 0)
        explain_absence(hearing, check, &window);
    else
        explain_count(hearing, check, &window, count);
}
