#include "oracle/rules/rules.h"
#include "base/json/write.h"

static bool list_holds(const struct json *list, const struct json *value)
{
    JSON_EACH (it, list) {
        if (json_equal(it.value, value))
            return true;
    }
    return false;
}

/* The step since which `field` has been, or held, `value`; NO_STEP if it has from the start. */
static size_t there_since(const struct trace *trace, const char *field, const struct json *value)
{
    for (size_t step = trace_last_step(trace); step != NO_STEP; step--) {
        const struct json *before = json_get(trace->steps[step].before, field);

        if (!before || !(json_equal(before, value) || list_holds(before, value)))
            return step;
    }
    return NO_STEP;
}

static void judge_teardown(struct judging *judging)
{
    const struct trace *trace = judging->trace;
    const struct json *session = json_get(trace->state, "session");
    const size_t started = json_is_set(session) ? there_since(trace, "session", session) : NO_STEP;

    if (started != NO_STEP)
        judging_fail(judging, FAILURE_TEARDOWN, "no-session-left", started,
                     "session %s, started at step %zu, was never stopped", json_text(session),
                     started);
    JSON_EACH (it, json_get(trace->state, "keys_down")) {
        const size_t pressed = there_since(trace, "keys_down", it.value);

        if (pressed != NO_STEP)
            judging_fail(judging, FAILURE_TEARDOWN, "no-key-left-down", pressed,
                         "the key with keysym %s, pressed at step %zu, was never released",
                         json_brief(judging->arena, it.value), pressed);
    }
}

const struct rules desktop_rules = { .teardown = judge_teardown };
