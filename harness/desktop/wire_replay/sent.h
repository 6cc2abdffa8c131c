/* Compares what a client sent at a replay with what it sent when it was recorded. */
#pragma once

#include "desktop/wire_replay/recording.h"
#include "trace/compare.h"

enum sent_extent {
    SENT_BOTH_WHOLE,
    SENT_RECORDED_IS_CUT,
    SENT_EITHER_IS_CUT,
};

/* NULL if they are the same. Credentials are zeroed in both first. */
const struct divergence *compare_sent(struct arena *arena, struct recording *recording,
                                      struct buffer *replayed, enum sent_extent extent);
