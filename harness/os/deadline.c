#include "os/deadline.h"

#include <time.h>

#define MOMENT_MS 2000

static _Atomic deadline_t latest = INT64_MAX;

deadline_t deadline_in(size_t milliseconds)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000 + (deadline_t)milliseconds;
}

deadline_t deadline_left(deadline_t deadline)
{
    return (deadline_was_hurried(deadline) ? latest : deadline) - deadline_in(0);
}

void deadlines_hurry(void)
{
    latest = deadline_in(MOMENT_MS);
}

bool deadline_was_hurried(deadline_t deadline)
{
    return deadline > latest;
}
