/* No route can break an invariant, so these traces are made by hand. */
#include "tests/unit/unit.h"

/* Judges a trace whose steps are `patches`, and gives "check@step" for each broken invariant. */
static const char *broken(const char *world, const char *patches)
{
    struct run *run = start_run(world);
    struct trace *trace = &run->trace;
    const char *found = "";

    JSON_EACH (patch, value_of(patches)) {
        struct trace_step *step = ARENA_PUSH(scratch, trace->steps, trace->step_count);

        step->before = trace->state;
        JSON_EACH (it, patch.value) {
            struct change *change = ARENA_PUSH(scratch, step->patch.changes, step->patch.count);

            assert_true(change_from_json(scratch, it.value, change));
            trace->state = change_apply(scratch, trace->state, change);
        }
        step->after = trace->state;
    }

    const struct verdict verdict = oracle_judge(scratch, run->setup->oracle, trace);
    for (size_t i = 0; i < verdict.count; i++) {
        const struct failure *failure = &verdict.failures[i];

        if (failure->kind == FAILURE_INVARIANT)
            found = arena_printf(scratch, "%s%s@%zu", found, failure->check, failure->step);
    }
    return found;
}

#define CONNECTED                                                                                  \
    "[[{op: replace, path: /vms/win-sales/power, value: on},"                                      \
    "  {op: add, path: /sessions/s1, value: {vm: win-sales}},"                                     \
    "  {op: add, path: /views/v1, value: {session: s1}}],"

TEST(a_view_without_a_session_is_caught_at_its_step_even_if_mended)
{
    assert_string_equal(broken("vm", CONNECTED "]"), "");
    assert_string_equal(broken("vm", CONNECTED "[{op: remove, path: /sessions/s1}],"
                                               "[{op: remove, path: /views/v1}]]"),
                        "view-has-session@1");
    assert_string_equal(broken("vm", CONNECTED "[{op: replace, path: /sessions, value: {}}]]"),
                        "view-has-session@1");
    assert_string_equal(
        broken("vm", CONNECTED "[{op: replace, path: /views/v1/session, value: s2}]]"),
        "view-has-session@1");
}

TEST(a_session_on_a_vm_that_is_off_is_caught)
{
    assert_string_equal(
        broken("vm", CONNECTED "[], [{op: replace, path: /vms/win-sales/power, value: off}]]"),
        "session-vm-is-on@2");
}

TEST(the_office_invariants_are_caught)
{
    assert_string_equal(broken("office", "[[{op: add, path: /windows/0, value: {focused: true}}],"
                                         " [{op: add, path: /windows/1, value: {focused: true}}]]"),
                        "one-focused-window@1");
    assert_string_equal(broken("office", "[[{op: replace, path: /browser/active, value: t1}]]"),
                        "active-tab-exists@0");
    assert_string_equal(broken("office", "[[{op: add, path: /calendar/-, value: {id: m1}}]]"),
                        "ids-are-unique@0");
}

TESTS(CASE(a_view_without_a_session_is_caught_at_its_step_even_if_mended),
      CASE(a_session_on_a_vm_that_is_off_is_caught), CASE(the_office_invariants_are_caught))
