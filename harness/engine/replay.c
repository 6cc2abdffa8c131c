#include "engine/replay.h"

#include "base/json/edit.h"
#include "engine/external.h"
#include "engine/reference.h"
#include "world/external/external.h"

/* What was said around the calls, which nothing here could say again. */
static bool is_note(const char *type)
{
    return text_equal(type, "agent") || text_equal(type, "reply") || text_equal(type, "exchange");
}

static bool run_again(struct run *run, struct arena *arena, const struct setup *setup,
                      const struct trace *recorded, struct buffer *bytes, struct error *err)
{
    run_start(run, arena, setup, bytes, NULL);
    for (size_t i = 0; i < recorded->line_count; i++) {
        const struct trace_line *line = &recorded->lines[i];

        if (is_note(line->type))
            run_note(run, line->type, line->fields);
        else if (text_equal(line->type, "call") && run_goes_on(run))
            run_call(run, resolve_again(arena, recorded->steps[line->step].call, &run->trace));
    }
    return run_finish(run, err);
}

bool replay_trace(struct replay *replay, struct arena *arena, const struct trace *recorded,
                  struct buffer *bytes, struct error *err)
{
    struct setup *setup = setup_from_header(arena, recorded->header, err);

    *replay = (struct replay){ 0 };
    if (!setup) {
        error_prefix(err, "line 1");
        return false;
    }
    if (!world_is_simulated(setup->world))
        setup->system = system_from_trace(arena, recorded);
    if (!run_again(&replay->run, arena, setup, recorded, bytes, err))
        return false;
    replay->divergence = trace_compare(arena, recorded, bytes);
    return true;
}

bool replay_on_system(struct replay *replay, struct arena *arena, const struct trace *recorded,
                      const struct system_spec *spec, struct tolerance tolerance,
                      struct buffer *bytes, struct error *err)
{
    const struct json *header = recorded->header;

    /* A simulated world's state, and so its scenario, has no counterpart in a real system. */
    tolerance.results_only = !text_equal(json_get_text(header, "world"), external_world.name);
    if (tolerance.results_only) {
        header = json_with(arena, header, "scenario", &json_null);
        header = json_with(arena, header, "world", json_string(arena, external_world.name));
        header =
            json_with(arena, header, "world_version", json_size(arena, external_world.version));
    }

    const struct setup *setup =
        external_setup(arena, header, &(struct run_options){ .system = *spec }, NULL, err);
    *replay = (struct replay){ .live = true };

    const bool ok = setup && run_again(&replay->run, arena, setup, recorded, bytes, err);
    setup_close(setup);
    if (ok)
        replay->divergence = compare_behaviour(arena, recorded, &replay->run.trace, &tolerance);
    return ok;
}
