/* How two traces differ in behaviour. In each pair of things here, A's comes first. */
#pragma once

#include "analysis/diff/align.h"
#include "trace/behaviour.h"

/* In the order in which they are compared. */
enum section {
    SECTION_HEADER,
    SECTION_STEP,
    SECTION_CONNECTION,
    SECTION_LAST_STATE,
    SECTION_VERDICT,
};

/* One field that differs. */
struct difference {
    enum section section;
    size_t steps[2]; /* NO_STEP in a trace that has no such step. */
    size_t conns[2]; /* 0 where it is about no connection. */
    const char *path;
    const struct json *values[2]; /* NULL where there is nothing. */
};

struct diff {
    const struct trace *traces[2];
    struct alignment steps;
    struct difference *differences; /* The first of each place and section. */
    size_t count;
    size_t total; /* With those that are not listed. */
};

/* The result lives in `arena`, and points into the traces, which must have been read from bytes. */
struct diff diff_traces(struct arena *arena, const struct trace *a, const struct trace *b,
                        struct tolerance tolerance);

/* Its step in A, or else in B; or 0 for what comes before any step. */
static inline size_t difference_step(const struct difference *difference)
{
    const size_t step = difference->steps[difference->steps[0] == NO_STEP];

    return step == NO_STEP ? 0 : step;
}

/* Whether it has packets and no calls, as an imported capture does. */
static inline bool trace_is_capture(const struct trace *trace)
{
    return trace->traffic && trace->step_count == 0;
}
