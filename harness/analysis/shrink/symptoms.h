/* What it means for a shorter run to fail as a longer one did. */
#pragma once

#include "oracle/verdict.h"

/* A zeroed struct is empty. */
struct symptoms {
    struct texts names;    /* Of the failed checks, each once, as "kind [check]". */
    struct table places;   /* For each name, whether its failures point at particular steps. */
    struct table culprits; /* Each name with each step at which it failed. */
};

/* `failures` are as in a verdict line. If `only` has the names of checks, the others are left out.
 */
struct symptoms symptoms_of(struct arena *arena, const struct trace *trace,
                            const struct json *failures, struct texts only);

/* The names of `a` that `b` lacks. */
struct texts symptoms_missing(struct arena *arena, const struct symptoms *a,
                              const struct symptoms *b);

/* Whether only a run with packets can fail that check. */
bool symptom_needs_packets(const char *name);

/* Whether each check is still blamed on a step that it was blamed on in `wanted`. `origins` gives,
 * for each step of the verdict's run, its number there. */
bool symptoms_keep_culprits(struct arena *arena, const struct symptoms *wanted,
                            struct verdict verdict, const size_t *origins);

/* Whether both results are successes, or both are refusals for one reason. */
bool same_outcome(const struct json *a, const struct json *b);
