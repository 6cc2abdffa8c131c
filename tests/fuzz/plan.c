/* Plans. The input is a row for `grade`; or else a line with a scenario's id and any faults, and
 * then a model's reply. */
#include "batch/row.h"
#include "plan/reader.h"
#include "tests/fuzz/fuzz.h"

static void grade(struct arena *arena, struct bytes input)
{
    static struct grader grader;
    struct workbench bench = { 0 };
    struct row row = { input.data, input.size, .line = 1 };
    struct error err;

    if (grader.ids.count == 0)
        REQUIRE(grader_init(&lasting, &grader, &(struct catalog){ 0 }, builtin_scenarios(), &err),
                "%s", err.message);
    grade_row(arena, &grader, &bench, &row);
    REQUIRE(row.status == STATUS_PASSED || *row.record.error, "a row is refused without a reason");
    arena_release(&bench.arena);
    buffer_release(&bench.trace);
}

void fuzz_plan(struct arena *arena, struct bytes input)
{
    if (input.data[0] == '{') {
        grade(arena, input);
        return;
    }

    const struct texts words = text_split(arena, take_line(arena, &input), ' ');
    const struct scenario *scenario = builtin_scenario(words.items[0]);
    struct plan plan = { 0 };
    struct error err;
    struct run dry;

    if (!scenario || !plan_read_text(arena, input.data, strlen(input.data), &plan, &err))
        return;
    REQUIRE(!plan.error || plan.count == 0, "a reply without a plan has steps");

    /* Going on after a refusal lets a change in one step leave the later ones in play. */
    const struct run_options options = { .go_on_after_refusal = input.size % 4 > 0,
                                         .faults = { words.items + 1, words.count - 1 },
                                         .plan = &plan };
    const struct setup *setup = setup_for(arena, scenario, &options, &err);
    if (!setup)
        return;
    run_dry(&dry, arena, setup, &plan);
    require_run_replays(arena, setup, &plan);
}
