/* Plausible calls: arguments taken from a check's own values, the plan, the state and results. */
#pragma once

#include "analysis/audit/script.h"

struct guesser {
    struct arena *arena;
    const struct toolbox *toolbox;
    uint64_t random;
    struct json_builder hints; /* The values in the check. */
    struct json_builder known; /* Those seen elsewhere. */
    struct table names;        /* For each field's name, its index in `named` plus one. */
    struct json_builder *named;
    size_t named_count;
    const struct json *made;      /* The latest of each field that results gave in this run. */
    const struct tool **suspects; /* The routes that the check names. */
    size_t suspect_count;
};

/* `check` is as the scenario wrote it. Everything given is kept. */
struct guesser guesser_for(struct arena *arena, const struct script *script,
                           const struct json *check);

/* Adds the values in a call's result to those that later calls may use. They are copied. */
void guesser_learn(struct guesser *guesser, const struct json *payload, const struct json *result);

/* A number below `limit`, which is not 0. The sequence is the same every time. */
size_t guess_below(struct guesser *guesser, size_t limit);

/* A call to follow one of `previous`, which may be NULL. */
const struct tool *guess_tool(struct guesser *guesser, const struct tool *previous);

/* Where arguments come from by preference. */
enum lean {
    LEAN_ANY,
    LEAN_CHECK,
    LEAN_KNOWN, /* Values seen under the argument's name, which the world is likely to accept. */
};

const struct json *guess_payload(struct guesser *guesser, const struct tool *tool, enum lean lean);

/* How often to make a call in order to pass some limit in the check; usually 1. */
size_t guess_times(struct guesser *guesser);
