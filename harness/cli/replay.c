#include "cli/shelf.h"
#include "report/replays.h"
#include "trace/file.h"

static bool replay_one(struct replays *replays, struct arena *arena, struct shelf *shelf,
                       size_t index, bool update, struct buffer *bytes, struct error *err)
{
    const struct trace *recorded = shelf_load(arena, shelf, index, err);
    const char *path = shelf->names.items[index];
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

static enum status replay_shelf(const struct args *args, struct shelf *shelf, struct error *err)
{
    struct replays replays = { .arena = args->arena, .as_json = args_has(args, "json") };
    enum status status = STATUS_PASSED;
    struct arena arena = { 0 };
    struct buffer bytes = { 0 };

    for (size_t i = 0; i < shelf->names.count; i++) {
        if (!replay_one(&replays, &arena, shelf, i, args_has(args, "update"), &bytes, err)) {
            replays_add_error(&replays, shelf->names.items[i], err);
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

static enum status replay_traces(const struct args *args, struct error *err)
{
    struct shelf shelf;
    const bool ready = shelf_open(args, &shelf, err) &&
                       (!shelf.db.sqlite || !args_has(args, "update") ||
                        bad_input(err, "--update rewrites files; to update a store, grade its rows "
                                       "into it again"));
    const enum status status = ready ? replay_shelf(args, &shelf, err) : err->status;

    shelf_close(&shelf);
    return status;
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
            OPTION_FROM_DB,
            { 0 },
        },
    .run = replay_traces,
};
