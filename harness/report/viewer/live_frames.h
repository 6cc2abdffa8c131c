/* The screens of a live run, from its packets: each connection goes through its driver again. */
#pragma once

#include "report/viewer/image_cache.h"
#include "report/viewer/timeline.h"

/* What is known of the screen after a step, or a capture's row. Zeroed, nothing is. */
struct row_frame {
    const char *label;          /* Whose screen it is. */
    const struct json *picture; /* Its index in the image cache. */
    const char *missing;        /* Or why there is none. */
};

#define OVER_BUDGET "The page has no room for more pictures."

/* Whether the step may use the end of the image cache's budget. */
bool step_matters(const struct timeline *timeline, size_t step);

/* Fills in `frames`, which has one for each step, at the steps that used a connection. */
void live_frames(const struct timeline *timeline, struct image_cache *images,
                 struct row_frame *frames);
