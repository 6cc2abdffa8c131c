/* Which step gave out each id, and which later arguments name it. A trace says so only for `refs`.
 * The rest is inferred from the values, so it is a guess that a caller must be able to survive. */
#pragma once

#include "trace/trace.h"

#define WHOLE_VALUE SIZE_MAX

/* A value that a step's result was the first to give. */
struct origin {
    size_t step;
    struct pointer path; /* In the result. */
    size_t word;         /* Which word of the text there, or WHOLE_VALUE. */
};

struct use {
    struct pointer argument;
    struct origin origin;
    bool declared; /* It is in the call's `refs`. */
};

struct lineage {
    struct origin *origins;
    size_t origin_count;
    struct use *uses;
    size_t use_count;
};

/* One for each step, in `arena`. They point into the trace. */
const struct lineage *lineage_of(struct arena *arena, const struct trace *trace);

/* What another run's `result` has in the origin's place; NULL if nothing. */
const struct json *origin_value(struct arena *arena, const struct origin *origin,
                                const struct json *result);

/* Whether a field's name is like `id`, `limbId` or `session`. */
bool names_an_id(const char *key);

/* The length of the word at the start of `text`, in the characters that ids are made of. */
size_t id_word_length(const char *text);
