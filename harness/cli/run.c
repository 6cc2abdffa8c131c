#include "base/file.h"
#include "cli/choice.h"
#include "plan/reader.h"
#include "report/results.h"
#include "trace/file.h"

struct job {
    const struct args *args;
    struct catalog catalog;
    struct run_options options;
    const struct plan *plan; /* From --plan. */
    struct results results;
};

static bool read_plan(struct job *job, struct error *err)
{
    const char *path = args_value(job->args, "plan");
    struct plan *plan = ARENA_NEW(job->args->arena, struct plan);
    struct buffer text = { 0 };
    bool ok = !path || file_read_text(path, &text, err);

    if (path && ok) {
        job->plan = plan;
        ok = plan_read_text(job->args->arena, buffer_text(&text), text.size, plan, err);
        if (!ok)
            error_in_file(err, path);
    }
    buffer_release(&text);
    return ok;
}

static bool choose(struct job *job, struct error *err)
{
    const struct args *args = job->args;

    if (!choose_run_options(args, &job->options, err))
        return false;
    if (args_has(args, "plan"))
        return choose_scenarios_or_world(args, &job->catalog, err);
    if (!choose_scenarios(args, &job->catalog, err))
        return false;
    for (size_t i = 0; i < job->catalog.count; i++) {
        if (!job->catalog.items[i]->plan)
            return bad_input(err,
                             "%s: the scenario has no reference `plan`; add one, or use --plan",
                             job->catalog.items[i]->file);
    }
    return true;
}

static bool run_scenario(struct job *job, struct arena *arena, const struct scenario *scenario,
                         struct buffer *bytes, struct error *err)
{
    const struct plan *plan = job->plan ? job->plan : scenario->plan;
    const struct setup *setup = setup_for(arena, scenario, &job->options, err);
    const char *out = choose_out(job->args);
    struct run run;
    struct run_result result = { scenario, &run, plan->count, NULL };

    if (!setup)
        return false;
    if (job->results.dry_run) {
        run_dry(&run, arena, setup, plan);
    } else {
        result.trace_file = trace_path(arena, out, scenario->id);
        if (!run_plan(&run, arena, setup, plan, bytes, err) ||
            !trace_save(result.trace_file, bytes, err))
            return false;
    }
    results_add(&job->results, &result);
    return true;
}

static enum status run_scenarios(const struct args *args, struct error *err)
{
    struct job job = {
        .args = args,
        .results = { .arena = args->arena,
                     .as_json = args_has(args, "json"),
                     .dry_run = args_has(args, "dry-run") },
    };
    struct arena arena = { 0 };
    struct buffer bytes = { 0 };
    bool ok = choose(&job, err) && read_plan(&job, err);

    job.results.id_width = widest_id(&job.catalog);
    for (size_t i = 0; ok && i < job.catalog.count; i++) {
        ok = run_scenario(&job, &arena, job.catalog.items[i], &bytes, err);
        arena_reset(&arena);
    }
    ok = ok && results_finish(&job.results, args_value(args, "junit"), err);
    buffer_release(&job.results.junit.cases);
    buffer_release(&bytes);
    arena_release(&arena);
    if (!ok)
        return err->status;
    return job.results.passed == job.results.count ? STATUS_PASSED : STATUS_FAILED;
}

const struct command run_command = {
    .name = "run",
    .operands = "",
    .summary = "Run scenarios, judge them and record their traces",
    .example = "deskproof run --scenario vm/finance --plan plan.json",
    .options =
        (const struct option_spec[]){
            OPTION_SCENARIO,
            { "world", "W", "its scenarios; with --plan alone, the bare world: vm or office" },
            { "plan", "FILE", "run this plan instead of the reference plan; - is stdin" },
            OPTIONS_OF_RUNS,
            { "json", NULL, "print the results as JSON" },
            { "junit", "FILE", "also write the results as JUnit XML" },
            { "dry-run", NULL, "check routes, schemas and policy, and run nothing" },
            { 0 },
        },
    .run = run_scenarios,
};
