/* The screen after each step, from the best source that the trace has. */
#pragma once

#include "report/viewer/timeline.h"

struct screens {
    /* web/data.js's `ScreenShown`; NULL where nothing new is known. */
    const struct json **by_row;
    const struct json *pictures; /* The lists that those index. */
    const struct json *texts;
};

struct screens screens_of(const struct timeline *timeline);
