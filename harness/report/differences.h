/* What `deskproof diff` says, for people and as JSON. */
#pragma once

#include "analysis/diff/diff.h"

/* `names` are those of the two traces. */
void print_diff(struct arena *arena, const struct diff *diff, const char *const names[2]);
const struct json *diff_to_json(struct arena *arena, const struct diff *diff,
                                const char *const names[2]);
