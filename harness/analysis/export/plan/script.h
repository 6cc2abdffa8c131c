/* A plan as it is written: a JSON list with one step on each line. */
#pragma once

#include "analysis/export/export.h"

struct script {
    struct output *output;
    struct arena *arena; /* For one step's values; script_add does not reset it. */
    size_t count;
};

/* `id` and `payload` may be NULL. */
void script_add(struct script *script, const char *id, const char *uri, const struct json *payload);

/* Adds a list of a dialect's. */
void script_add_list(struct script *script, const struct json *steps);

/* The calls of a run; and the input of a capture, as calls of the world `name`, which may be NULL.
 */
bool script_calls(struct export_job *job, struct script *script, struct error *err);
bool script_input(struct export_job *job, const char *name, struct script *script,
                  struct error *err);
