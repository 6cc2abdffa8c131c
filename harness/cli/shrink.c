#include "base/file.h"
#include "cli/choice.h"
#include "cli/trace_sources.h"
#include "report/progress.h"
#include "report/shrunk.h"
#include "report/terminal.h"
#include "trace/file.h"

/* Before the search, which may take long. */
static bool check_output(const struct args *args, const char *option, struct error *err)
{
    const char *path = args_value(args, option);

    if (path && (!*path || text_equal(path, "-") || file_is_folder(path)))
        return bad_input(err, "--%s needs the name of a file, and \"%s\" is none", option, path);
    return true;
}

static bool read_options(const struct args *args, struct shrink *shrink, struct error *err)
{
    struct stage *stage = &shrink->stage;

    if (!args_has(args, "out"))
        return bad_input(err, "shrink needs --out FILE, as in: %s", args->command->example);
    return args_count(args, "max-tries", 1, UINT32_MAX, &shrink->most_tries, err) &&
           choose_system(args, &stage->system, err) &&
           choose_fleet(args, &stage->system, true, &stage->fleet, err) &&
           (shrink->original = load_only_trace(args, err)) && check_output(args, "out", err) &&
           check_output(args, "plan", err);
}

static void show_try(const struct shrink *shrink, void *progress)
{
    const size_t total = shrink->original->step_count;
    const size_t left = shrink->best->step_count;
    char rest[64];

    snprintf(rest, sizeof rest, "steps left, run %zu\033[K", shrink->tries);
    progress_show(progress, total - left, total, left, rest);
}

static bool deliver(const struct args *args, const struct shrink *shrink, struct error *err)
{
    const char *out = args_value(args, "out");
    const char *plan = args_value(args, "plan");
    struct buffer *steps = buffer_new(args->arena);
    struct verdict verdict;

    if (plan)
        write_shrunk_plan(steps, shrink);
    if (!world_judge(args->arena, shrink->best, &verdict, err) ||
        !trace_save(out, &shrink->bytes, err) ||
        (plan && !file_replace(plan, steps->data, steps->size, err)))
        return false;
    if (args_has(args, "json"))
        say_json(stdout, shrunk_to_json(shrink, verdict, out, plan));
    else
        print_shrunk(shrink, verdict, out, plan);
    return true;
}

static enum status explain(const struct args *args, struct error *err)
{
    error_prefix(err, "%s", args->operands.items[0]);
    if (args_has(args, "json"))
        say_json(stdout, JSON_OBJECT(args->arena, { "ok", &json_false },
                                     { "error", json_string(args->arena, err->message) }));
    return report_error(err, err->status);
}

static enum status shrink_trace(const struct args *args, struct error *err)
{
    struct progress progress = { 0 };
    struct shrink shrink = { .arena = args->arena,
                             .only = args_values(args, "check"),
                             .most_tries = SIZE_MAX,
                             .on_try = show_try,
                             .context = &progress };

    if (!read_options(args, &shrink, err))
        return err->status;

    const bool found = shrink_run(&shrink, err);
    progress_clear(&progress);

    const enum status status = !found                        ? explain(args, err)
                               : deliver(args, &shrink, err) ? STATUS_PASSED
                                                             : err->status;
    shrink_release(&shrink);
    return status;
}

const struct command shrink_command = {
    .name = "shrink",
    .operands = "TRACE",
    .summary = "Cut a failed run down to the fewest steps that fail the same checks",
    .example = "deskproof shrink leak.trace.jsonl --out small.trace.jsonl --plan small.json",
    .options =
        (const struct option_spec[]){
            { "out", "FILE", "where the shorter trace goes" },
            { "plan", "FILE", "also write its steps as a plan" },
            { "check", "NAME", "keep only this check failing, whatever the others do; repeatable" },
            { "max-tries", "N", "stop after N runs, with the shortest so far" },
            { "json", NULL, "print the result as JSON" },
            OPTION_FROM_DB,
            OPTIONS_OF_SYSTEM,
            OPTIONS_OF_REMOTES,
            { 0 },
        },
    .takes_program = true,
    .run = shrink_trace,
};
