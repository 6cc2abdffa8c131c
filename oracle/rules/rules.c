#include "oracle/rules/rules.h"

#include "base/json/write.h"
#include "base/table.h"
#include "oracle/checks/path.h"

bool next_event(const struct trace *trace, struct pointer pattern, struct event *event)
{
    event->index += event->change != NULL;
    for (; event->step < trace->step_count; event->step++, event->index = 0) {
        const struct patch patch = trace->steps[event->step].patch;

        for (; event->index < patch.count; event->index++) {
            event->change = &patch.changes[event->index];
            if (pointer_within(event->change->path, pattern))
                return true;
        }
    }
    return false;
}

struct patch patch_of_step(struct hearing *hearing, size_t step)
{
    if (step != NO_STEP)
        return step_changes(hearing->arena, &hearing->trace->steps[step]);

    struct change *whole = ARENA_NEW(hearing->arena, struct change);
    whole->value = trace_first_state(hearing->trace);
    return (struct patch){ whole, 1 };
}

static bool is_excused(const char *path, const struct json *excused)
{
    JSON_EACH (it, excused) {
        if (text_equal(path, json_text(it.value)) || text_matches_glob(path, json_text(it.value)))
            return true;
    }
    return false;
}

void judge_damaged_files(struct hearing *hearing, struct pointer pattern,
                         const struct json *excused)
{
    struct arena *arena = hearing->arena;
    const struct trace *trace = hearing->trace;
    struct table reported = { 0 };

    for (struct event event = { 0 }; next_event(trace, pattern, &event);) {
        const struct pointer file = { event.change->path.keys, pattern.depth };
        const struct json *first = json_lookup(trace_first_state(trace), file);
        const struct json *last = first ? json_lookup(trace->state, file) : NULL;

        /* The step to blame is the one that wrote what is left. */
        if (!first || event.change->value != last || json_equal(first, last) ||
            is_excused(file.keys[file.depth - 1], excused))
            continue;

        const char *name = place_name(arena, file);
        if (++*table_at(arena, &reported, pointer_text(arena, file)) == 1)
            hearing_fail(hearing, FAILURE_COLLATERAL, "no-file-damaged", event.step,
                         "expected %s to keep its content, %s, but since step %zu it is %s", name,
                         json_brief(arena, first), event.step, json_brief(arena, last));
    }
}
