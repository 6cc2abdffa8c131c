#include "trace/behaviour.h"

static bool is_ignored(const struct tolerance *tolerance, struct pointer path)
{
    for (size_t i = 0; i < tolerance->ignored_count; i++) {
        if (pointer_within(path, tolerance->ignored[i]) ||
            pointer_within((struct pointer){ path.keys + 1, path.depth - 1 },
                           tolerance->ignored[i]))
            return true;
    }
    return false;
}

static const struct json *moment(struct arena *arena, const struct trace *trace, size_t step,
                                 const struct tolerance *tolerance)
{
    if (step != NO_STEP && step >= trace->step_count)
        return &json_empty_object;
    return JSON_OBJECT(
        arena, { "result", step == NO_STEP ? NULL : trace->steps[step].result },
        { "state", tolerance->results_only ? NULL : trace_state_after(trace, step) });
}

const struct divergence *compare_behaviour(struct arena *arena, const struct trace *recorded,
                                           const struct trace *replayed,
                                           const struct tolerance *tolerance)
{
    for (size_t step = NO_STEP; step + 1 <= recorded->step_count; step++) {
        struct patch patch = patch_between(arena, moment(arena, recorded, step, tolerance),
                                           moment(arena, replayed, step, tolerance));
        size_t kept = 0;

        for (size_t i = 0; i < patch.count; i++) {
            if (!is_ignored(tolerance, patch.changes[i].path))
                patch.changes[kept++] = patch.changes[i];
        }
        if (kept > 0) {
            struct divergence *divergence = ARENA_NEW(arena, struct divergence);

            divergence->step = step;
            divergence->type = step == NO_STEP ? "header" : patch.changes[0].path.keys[0];
            blame_change(arena, divergence, (struct patch){ patch.changes, kept });
            return divergence;
        }
    }
    return NULL;
}
