#include "tests/unit/unit.h"

#include "engine/replay.h"
#include "trace/file.h"

TEST(the_golden_traces_replay_byte_for_byte)
{
    struct texts paths = { 0 };
    struct error err;

    assert_true(trace_find(scratch, DESKPROOF_FIXTURES "/../traces", &paths, &err));
    for (size_t i = 0; i < paths.count; i++) {
        const struct trace *trace = trace_load(scratch, paths.items[i], &err);
        struct replay replay = { 0 };

        if (!trace || !replay_trace(&replay, scratch, trace, NULL, &err))
            fail_msg("%s", err.message);
        if (replay.divergence)
            fail_msg("%s differs at %s", paths.items[i], replay.divergence->path);
    }
}

TESTS(CASE(the_golden_traces_replay_byte_for_byte))
