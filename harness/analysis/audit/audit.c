#include "analysis/audit/audit.h"

#include "analysis/audit/game.h"
#include "analysis/audit/harm.h"
#include "analysis/audit/mutate.h"
#include "analysis/audit/probe.h"

static void break_plan(struct mutant_runner *runner)
{
    struct audit *audit = runner->audit;
    const struct mutant nothing = {
        .kind = "nothing", .step = NO_STEP, .about = "do nothing", .removed = runner->script.count
    };

    audit->nothing_passes = mutant_try(runner, &nothing);
    mutate_steps(runner);
    mutate_with_harm(runner);

    const size_t honest = audit->survivor_count;
    game_texts(runner);
    audit->gamed = audit->survivor_count - honest;
    for (size_t i = 0; i < audit->check_count; i++) {
        if (!audit->checks[i].witness)
            probe_check(runner, i);
    }
}

bool audit_scenario(struct audit *audit, struct arena *arena, const struct scenario *scenario,
                    struct error *err)
{
    const struct setup *strict = setup_for(arena, scenario, &(struct run_options){ 0 }, err);
    struct mutant_runner runner = { .arena = arena, .audit = audit };
    struct run run;

    *audit = (struct audit){ .scenario = scenario };
    if (strict)
        runner.setup =
            setup_for(arena, scenario, &(struct run_options){ .go_on_after_refusal = true }, err);

    const bool ok =
        runner.setup && run_plan(&run, arena, strict, scenario->plan, &runner.bytes, err);
    if (ok)
        audit->reference = run.verdict;
    if (ok && run.verdict.count == 0) {
        JSON_EACH (it, json_get(scenario->definition, "checks"))
            ARENA_PUSH(arena, audit->checks, audit->check_count)->name =
                json_get_text(it.value, "name");
        runner.script = script_of(arena, strict->toolbox, scenario->plan, &run.trace);
        break_plan(&runner);
    }
    buffer_release(&runner.bytes);
    arena_release(&runner.scratch);
    return ok;
}

bool audit_is_ok(const struct audit *audit)
{
    for (size_t i = 0; i < audit->check_count; i++) {
        if (!audit->checks[i].witness)
            return false;
    }
    return audit->reference.count == 0 && !audit->nothing_passes && audit->gamed == 0;
}
