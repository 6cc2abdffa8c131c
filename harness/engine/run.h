/* One run. Plans, replays and agents all step through here. */
#pragma once

#include "engine/setup.h"

struct run {
    struct arena *arena;
    const struct setup *setup;
    struct store store;
    struct trace trace;
    struct buffer *bytes;
    bool over_limit;
    struct verdict verdict; /* From run_finish on. */
};

/* Everything but the trace's bytes, which replace those in `bytes`, lives in `arena`.
 * `plan_error` is NULL, or the reason why there is no plan. */
void run_start(struct run *run, struct arena *arena, const struct setup *setup,
               struct buffer *bytes, const char *plan_error);

/* Whether another call may be made. */
bool run_goes_on(const struct run *run);

/* Makes a call, traces it, and returns its result. A refused call changes nothing. */
const struct json *run_call(struct run *run, struct trace_call call);

/* Judges the run and ends its trace. Fails only if the run went over a limit. */
bool run_finish(struct run *run, struct error *err);

/* Runs a plan from start to finish. */
bool run_plan(struct run *run, struct arena *arena, const struct setup *setup,
              const struct plan *plan, struct buffer *bytes, struct error *err);

/* Checks a plan's routes, schemas and policy, and runs no handler. The run then has a step for
 * each of the plan's, a failure for each that would be refused, and no bytes. */
void run_dry(struct run *run, struct arena *arena, const struct setup *setup,
             const struct plan *plan);
