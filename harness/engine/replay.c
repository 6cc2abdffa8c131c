#include "engine/replay.h"

#include "engine/reference.h"

bool replay_trace(struct replay *replay, struct arena *arena, const struct trace *recorded,
                  struct buffer *bytes, struct error *err)
{
    const struct setup *setup = setup_from_header(arena, recorded->header, err);
    struct run *run = &replay->run;

    if (!setup) {
        error_prefix(err, "line 1");
        return false;
    }
    run_start(run, arena, setup, bytes, NULL);
    for (size_t i = 0; i < recorded->step_count && run_goes_on(run); i++)
        run_call(run, resolve_again(arena, recorded->steps[i].call, &run->trace));
    if (!run_finish(run, err))
        return false;
    replay->divergence = trace_compare(arena, recorded, bytes);
    return true;
}
