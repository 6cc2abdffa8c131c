/* What `deskproof run` says of its runs: lines for people, JSON and JUnit. */
#pragma once

#include "engine/run.h"
#include "report/junit.h"

struct results {
    struct arena *arena;
    bool as_json;
    bool dry_run;
    int id_width;

    struct json_builder list;
    struct junit junit;
    size_t count;
    size_t passed;
};

struct run_result {
    const struct scenario *scenario;
    const struct run *run;
    size_t planned;         /* The steps of the plan, of which the run may have made fewer. */
    const char *trace_file; /* NULL if none was written. */
};

/* Prints the run's line at once, unless JSON is wanted. Nothing of `result` is kept. */
void results_add(struct results *results, const struct run_result *result);

/* Prints the total or the JSON, and writes JUnit to `junit_path` unless that is NULL. */
bool results_finish(struct results *results, const char *junit_path, struct error *err);
