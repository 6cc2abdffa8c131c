/* What a graded row is known by in a store. */
#pragma once

#include "base/hash.h"

/* What stands for a built-in scenario in keys. That is the hash of its first release, so that a
 * row graded after its checks were corrected replaces its old verdict, and is not counted twice. */
const char *key_of_builtin(const char *id, const char *hash);

/* `repeat` is how many equal rows come before it in its file. */
struct hash key_of_row(struct hash text, size_t repeat, const char *scenario);

/* For a row that several files have. Copy 0 keeps the row's key. */
struct hash key_of_copy(struct hash row, size_t copy);
