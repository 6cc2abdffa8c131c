#include "engine/replay.h"

#include "engine/reference.h"

/* What was said around the calls, which nothing here could say again. */
static bool is_note(const char *type)
{
    return text_equal(type, "agent") || text_equal(type, "reply") || text_equal(type, "exchange");
}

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
    for (size_t i = 0; i < recorded->line_count; i++) {
        const struct trace_line *line = &recorded->lines[i];

        if (is_note(line->type))
            run_note(run, line->type, line->fields);
        else if (text_equal(line->type, "call") && run_goes_on(run))
            run_call(run, resolve_again(arena, recorded->steps[line->step].call, &run->trace));
    }
    if (!run_finish(run, err))
        return false;
    replay->divergence = trace_compare(arena, recorded, bytes);
    return true;
}
