#include "cli/trace_sources.h"
#include "report/step_list.h"
#include "report/terminal.h"

static bool show_state(const struct args *args, const struct trace *trace, struct error *err)
{
    size_t step = trace_last_step(trace);

    if (args_has(args, "step") && step == NO_STEP)
        return bad_input(err, "this trace has no steps; leave out --step");
    if (!args_count(args, "step", 0, step, &step, err))
        return false;
    if (!trace->complete)
        say(stderr, "deskproof: %s\n", describe_incomplete(args->arena, trace));
    say_json(stdout, trace_state_after(trace, step));
    return true;
}

static bool show_timeline(const struct args *args, const struct trace *trace, struct error *err)
{
    const struct verdict *verdict = NULL;

    if (args_has(args, "step"))
        return bad_input(err, "--step needs --state");
    if (!judge_recorded(args->arena, trace, &verdict, err))
        return false;
    if (args_has(args, "json"))
        say_json(stdout, timeline_to_json(args->arena, trace, verdict));
    else
        print_timeline(trace, verdict);
    return true;
}

static enum status show(const struct args *args, struct error *err)
{
    const char *path = args->operands.items[0];
    const struct trace *trace = load_only_trace(args, err);

    if (!trace)
        return err->status;
    if (args_has(args, "state") ? show_state(args, trace, err) : show_timeline(args, trace, err))
        return STATUS_PASSED;
    error_prefix(err, "%s", path);
    return err->status;
}

const struct command show_command = {
    .name = "show",
    .operands = "TRACE",
    .summary = "Print a trace as a timeline, or its state at any step",
    .example = "deskproof show deskproof-out/vm/finance.trace.jsonl --state --step 3",
    .options =
        (const struct option_spec[]){
            { "state", NULL, "print the last state as JSON" },
            { "step", "N", "with --state, the state after this step; steps count from 0" },
            { "json", NULL, "print the timeline as JSON" },
            OPTION_FROM_DB,
            { 0 },
        },
    .run = show,
};
