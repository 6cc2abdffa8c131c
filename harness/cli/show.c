#include "cli/shelf.h"
#include "oracle/oracle.h"
#include "report/terminal.h"
#include "report/timeline.h"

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
    struct verdict verdict = { 0 };

    if (args_has(args, "step"))
        return bad_input(err, "--step needs --state");
    /* The trace holds no sentences, so they come from judging it again. */
    if (trace->complete && !oracle_judge_alone(args->arena, trace, &verdict, err))
        return false;
    if (trace->complete && !json_equal(verdict_failures(args->arena, verdict, false),
                                       json_get(trace->verdict, "failures")))
        say(stderr, "deskproof: the recorded verdict is not the one that its checks give now; "
                    "`deskproof replay` shows the difference\n");
    if (args_has(args, "json"))
        say_json(stdout, timeline_to_json(args->arena, trace, trace->complete ? &verdict : NULL));
    else
        print_timeline(trace, trace->complete ? &verdict : NULL);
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
