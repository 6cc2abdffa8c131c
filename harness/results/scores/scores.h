/* The counts and estimates that every form of the report shows. All of it lives in one arena. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "results/scores/statistics.h"

#define SCORES_MOST_K 100
#define SCORES_EXAMPLES 3
#define UNNAMED_MODEL "(unnamed)"

struct score {
    struct trials graded;
    size_t errors;
    struct estimate rate; /* Only if there are graded runs. */
};

/* One version of a scenario. */
struct version {
    const char *scenario;
    const char *hash;
    size_t hash_shown; /* How much of the hash tells it from other versions; 0 if it is alone. */
    size_t index;      /* In `scores.versions`. */
};

struct cell {
    const struct version *version;
    struct score score;
};

struct example {
    const struct model_scores *model;
    const struct version *version;
    const char *id;
    const char *message;
    const char *digest;
};

/* The runs that had a failure of one kind, or of one check. */
struct mistake {
    const char *kind;
    const char *check; /* "" when the whole kind is counted. */
    size_t runs;
    size_t last_run; /* The number of the last run counted, so that none counts twice. */
    struct example *examples;
    size_t example_count;
};

/* The commonest first. */
struct faults {
    struct mistake **items;
    size_t count;
};

struct model_scores {
    const char *name;
    struct score score;
    struct cell **cells; /* In the order of `scores.versions`; only those that it has rows for. */
    size_t cell_count;
    size_t graded_scenarios;
    double *pass_hat_k; /* These start at k = 1. */
    double *pass_at_k;
    size_t most_k;
    struct faults kinds;
    struct faults checks;
};

struct comparison {
    const struct model_scores *a;
    const struct model_scores *b;
    size_t scenarios;           /* That both have graded runs of. */
    struct estimate difference; /* a less b; only if there are such scenarios. */
    bool distinguishable;
};

struct scores {
    struct model_scores **models; /* The best first. */
    size_t model_count;
    struct version **versions; /* By name, then hash. */
    size_t version_count;
    struct faults checks; /* Of all models; only these have examples. */
    struct comparison *comparisons;
    size_t comparison_count;
    size_t disputed; /* Runs that pass in one store and fail in another. */
};

static inline size_t score_total(const struct score *score)
{
    return score->graded.runs + score->errors;
}

/* Merges the stores into the zeroed `scores`, which then lacks only comparisons. */
bool scores_load(struct arena *arena, struct scores *scores, struct texts paths, struct error *err);

void scores_compare(struct arena *arena, struct scores *scores, const struct model_scores *a,
                    const struct model_scores *b);

/* Compares each model that has graded runs with the next. */
void scores_compare_neighbours(struct arena *arena, struct scores *scores);
