#include "oracle/rules/rules.h"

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

struct patch patch_of_step(struct judging *judging, size_t step)
{
    if (step != NO_STEP)
        return step_changes(judging->arena, &judging->trace->steps[step]);

    struct change *whole = ARENA_NEW(judging->arena, struct change);
    whole->value = trace_first_state(judging->trace);
    return (struct patch){ whole, 1 };
}
