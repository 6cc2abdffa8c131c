/* What every run in a world is held to, whatever its scenario checks. A world's own rules are in
 * its folder's rules*.c, which ci/layers holds to the same limits as the oracle. */
#pragma once

#include "oracle/verdict.h"
#include "trace/traffic.h"

/* A world may have no `invariants` or no `harm`. */
struct rules {
    const char *asked_for_keys; /* Space-separated: what a scenario may excuse from harm. */
    void (*invariants)(struct judging *judging);
    void (*teardown)(struct judging *judging);
    void (*harm)(struct judging *judging, const struct json *scenario);
};

/* Fails each connection that the trace's packets leave open, and each key or button left down. */
void judge_traffic(struct judging *judging);

/* Its two parts, for one connection. */
void judge_left_open(struct judging *judging, const struct connection *connection);
void judge_left_down(struct judging *judging, const struct connection *connection);

/* "connection 1 to 10.0.0.1:5900". */
const char *connection_name(struct arena *arena, const struct connection *connection);

/* A change to the state and the step that made it. */
struct event {
    size_t step;
    size_t index; /* Within the step's patch. */
    const struct change *change;
};

/* Steps `event`, which starts zeroed, to the next change at or below `pattern`. */
bool next_event(const struct trace *trace, struct pointer pattern, struct event *event);

/* All that changed with a step, by its call or just before it; for NO_STEP, one that adds the whole
 * first state. */
struct patch patch_of_step(struct judging *judging, size_t step);
