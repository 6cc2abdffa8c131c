/* Times on the monotonic clock, in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t deadline_t;

deadline_t deadline_in(size_t milliseconds);

/* The milliseconds until then, which deadlines_hurry shortens. */
deadline_t deadline_left(deadline_t deadline);

/* From now on no deadline is further off than a moment. Safe in a signal handler. */
void deadlines_hurry(void);

/* Whether that has brought this one forward. */
bool deadline_was_hurried(deadline_t deadline);
