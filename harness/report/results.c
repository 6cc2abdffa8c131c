#include "report/results.h"

#include "report/terminal.h"

static const char *detail_of(const struct run *run)
{
    return run->setup->world->summarise(run->arena, run->trace.state);
}

static const struct json *result_to_json(const struct results *results,
                                         const struct run_result *result)
{
    const struct run *run = result->run;
    const struct trace *trace = &run->trace;
    struct arena *arena = run->arena;
    const bool dry = results->dry_run;
    struct json_builder steps = { 0 };
    bool all_ok = !json_get(trace->header, "plan_error");

    for (size_t i = 0; i < trace->step_count; i++) {
        const struct trace_step *step = &trace->steps[i];

        all_ok &= result_is_ok(step->result);
        json_build(arena, &steps, NULL,
                   JSON_OBJECT(arena, { "ok", json_bool(result_is_ok(step->result)) },
                               { "result", step->result },
                               { "uri", json_string(arena, step->call.uri) }));
    }
    return JSON_OBJECT(arena, { "id", json_string(arena, result->scenario->id) },
                       { "world", json_string(arena, run->setup->world->name) },
                       { "nl", json_string(arena, result->scenario->request) },
                       { "steps", json_size(arena, result->planned) },
                       { "executed", json_size(arena, dry ? 0 : trace->step_count) },
                       { "all_ok", json_bool(all_ok) }, { "dry_run", dry ? &json_true : NULL },
                       { "verified", json_bool(!dry && run->verdict.count == 0) },
                       { "detail", json_string(arena, detail_of(run)) },
                       { "trace", json_built_array(arena, steps) },
                       { "failures", verdict_failures(arena, run->verdict, true) },
                       { "digest", json_string(arena, dry ? NULL : trace->digest.hex) },
                       { "trace_file", json_string(arena, result->trace_file) });
}

static void print_result(const struct results *results, const struct run_result *result)
{
    const struct run *run = result->run;
    const bool passed = run->verdict.count == 0;
    const char *steps = counted(run->arena, result->planned, "step");

    if (run->trace.step_count < result->planned)
        steps = arena_printf(run->arena, "%zu of %s", run->trace.step_count, steps);
    say_in(stdout, passed ? COLOUR_GOOD : COLOUR_BAD, passed ? "ok  " : "FAIL");
    say(stdout, "  %-*s  %8s  ", results->id_width, result->scenario->id, steps);
    if (results->dry_run)
        say(stdout, "%s\n", passed ? "accepted" : "refused");
    else
        say(stdout, "%s  %s\n", passed ? "verified" : "failed", detail_of(run));
    say_failures(stdout, run->verdict);
    if (!passed && result->trace_file)
        say(stdout, "      trace: %s\n", result->trace_file);
}

static void add_junit_case(struct junit *junit, const struct run_result *result)
{
    const struct verdict verdict = result->run->verdict;
    struct junit_case test = { .group = result->scenario->world->name,
                               .name = result->scenario->id };
    struct buffer details = { 0 };

    for (size_t i = 0; i < verdict.count; i++)
        buffer_printf(&details, "%s [%s]: %s\n", failure_kind_name(verdict.failures[i].kind),
                      verdict.failures[i].check, verdict.failures[i].message);
    if (verdict.count > 0) {
        test.result = JUNIT_FAILURE;
        test.type = failure_kind_name(verdict.failures[0].kind);
        test.message = verdict.failures[0].message;
        test.details = buffer_text(&details);
    }
    junit_add(junit, test);
    buffer_release(&details);
}

void results_add(struct results *results, const struct run_result *result)
{
    results->count++;
    results->passed += result->run->verdict.count == 0;
    add_junit_case(&results->junit, result);
    if (results->as_json)
        json_build(results->arena, &results->list, NULL,
                   json_copy(results->arena, result_to_json(results, result)));
    else
        print_result(results, result);
}

bool results_finish(struct results *results, const char *junit_path, struct error *err)
{
    struct arena *arena = results->arena;

    if (results->as_json)
        say_json(stdout, JSON_OBJECT(arena, { "ok", json_bool(results->passed == results->count) },
                                     { "results", json_built_array(arena, results->list) }));
    else
        say(stdout, "%zu/%zu %s\n", results->passed, results->count,
            results->dry_run ? "plans accepted; this was a dry run"
                             : "tasks completed and verified");
    return junit_finish(&results->junit, "deskproof run", junit_path, err);
}
