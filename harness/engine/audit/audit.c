#include "engine/audit/audit.h"

#include "engine/audit/game.h"
#include "engine/audit/harm.h"
#include "engine/audit/mutate.h"
#include "engine/audit/probe.h"

static void break_plan(struct bench *bench)
{
    struct audit *audit = bench->audit;
    const struct mutant nothing = {
        .kind = "nothing", .step = NO_STEP, .about = "do nothing", .removed = bench->script.count
    };

    audit->nothing_passes = bench_try(bench, &nothing);
    mutate_steps(bench);
    mutate_with_harm(bench);

    const size_t honest = audit->survivor_count;
    game_texts(bench);
    audit->gamed = audit->survivor_count - honest;
    for (size_t i = 0; i < audit->check_count; i++) {
        if (!audit->checks[i].witness)
            probe_check(bench, i);
    }
}

bool audit_scenario(struct audit *audit, struct arena *arena, const struct scenario *scenario,
                    struct error *err)
{
    const struct setup *strict = setup_for(arena, scenario, &(struct run_options){ 0 }, err);
    struct bench bench = { .arena = arena, .audit = audit };
    struct run run;

    *audit = (struct audit){ .scenario = scenario };
    if (strict)
        bench.setup =
            setup_for(arena, scenario, &(struct run_options){ .go_on_after_refusal = true }, err);

    const bool ok = bench.setup && run_plan(&run, arena, strict, scenario->plan, &bench.bytes, err);
    if (ok)
        audit->reference = run.verdict;
    if (ok && run.verdict.count == 0) {
        JSON_EACH (it, json_get(scenario->definition, "checks"))
            ARENA_PUSH(arena, audit->checks, audit->check_count)->name =
                json_get_text(it.value, "name");
        bench.script = script_of(arena, strict->toolbox, scenario->plan, &run.trace);
        break_plan(&bench);
    }
    buffer_release(&bench.bytes);
    arena_release(&bench.scratch);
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
