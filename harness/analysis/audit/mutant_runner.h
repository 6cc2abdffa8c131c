/* Runs broken plans, and keeps the score. */
#pragma once

#include "analysis/audit/audit.h"
#include "analysis/audit/script.h"
#include "engine/run.h"

/* The reference plan with `added` in place of the `removed` steps from `at` on. */
struct mutant {
    const char *kind;
    size_t step;
    const char *about;
    size_t at;
    size_t removed;
    struct moves added;
    const struct tool *without; /* Every call of this is dropped too; may be NULL. */
};

/* A text in a step's payload, in place of which not just any will do. */
struct checked_text {
    size_t step;
    struct pointer place;
    const char *text;
};

struct mutant_runner {
    struct arena *arena;
    struct audit *audit;
    const struct setup *setup; /* One that goes on after a refusal. */
    struct script script;
    struct arena scratch; /* Holds one trial. */
    struct buffer bytes;
    size_t steps_run;
    struct checked_text *texts;
    size_t text_count;
};

/* Judges the mutant, notes the outcome in the audit, and returns whether it passed. */
bool mutant_try(struct mutant_runner *runner, const struct mutant *mutant);

/* Whether the mutant makes that check of the audit fail. Nothing is noted. */
bool mutant_fails(struct mutant_runner *runner, const struct mutant *mutant, size_t check);

/* Whether the mutant passes. Nothing is noted. */
bool mutant_passes(struct mutant_runner *runner, const struct mutant *mutant);
