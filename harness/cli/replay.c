#include "cli/command.h"
#include "report/replays.h"
#include "trace/file.h"

static bool replay_file(struct replays *replays, struct arena *arena, const char *path, bool update,
                        struct buffer *bytes, struct error *err)
{
    const struct trace *recorded = trace_load(arena, path, err);
    struct replay replay;

    if (!recorded)
        return false;
    if (!replay_trace(&replay, arena, recorded, bytes, err)) {
        error_prefix(err, "%s", path);
        return false;
    }

    /* Rewriting an incomplete trace would turn a crash into a finished run. */
    const bool rewrite =
        update && replay.divergence && recorded->complete && !text_equal(path, "-");
    if (rewrite && !trace_save(path, bytes, err))
        return false;
    replays_add(replays, path, recorded, &replay, rewrite);
    return true;
}

static enum status replay_traces(const struct args *args, struct error *err)
{
    struct replays replays = { .arena = args->arena, .as_json = args_has(args, "json") };
    enum status status = STATUS_PASSED;
    struct texts paths = { 0 };
    struct arena arena = { 0 };
    struct buffer bytes = { 0 };

    for (size_t i = 0; i < args->operands.count; i++) {
        if (!trace_find(args->arena, args->operands.items[i], &paths, err))
            return err->status;
    }
    for (size_t i = 0; i < paths.count; i++) {
        if (!replay_file(&replays, &arena, paths.items[i], args_has(args, "update"), &bytes, err)) {
            replays_add_error(&replays, paths.items[i], err);
            status = report_error(err, status);
        }
        arena_reset(&arena);
    }
    buffer_release(&bytes);
    arena_release(&arena);
    if (!replays_finish(&replays, args_value(args, "junit"), err))
        return err->status;
    return status == STATUS_PASSED && !replays_ok(&replays) ? STATUS_FAILED : status;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "TRACE|DIR...",
    .summary = "Run recorded calls again, and assert the same bytes",
    .example = "deskproof replay deskproof-out --junit replay.xml",
    .options =
        (const struct option_spec[]){
            { "update", NULL, "rewrite the traces that differ, and name each changed verdict" },
            { "json", NULL, "print the results as JSON" },
            { "junit", "FILE", "also write the results as JUnit XML" },
            { 0 },
        },
    .run = replay_traces,
};
