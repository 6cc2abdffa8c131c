/* Which file each row without an `id` or a `trial` came from. Equal rows of two files are two
 * trials, and only this tells a second file from the same one again. */
#pragma once

#include "base/hash.h"
#include "results/store.h"

/* Start with `{ .arena = ..., .db = ... }`. Its statements are closed with the store. */
struct origins {
    struct arena *arena;
    struct store *db;

    const char *path;   /* Of the file that was asked about last. */
    sqlite3_int64 file; /* Its number, or 0 for a pipe. */
    sqlite3_stmt *find, *claim;
};

/* Changes `*copy`, which is at first how many earlier files of the command have the row, to the
 * number that this file's copy has in the store. Call it inside a transaction. */
bool origins_number(struct origins *origins, const char *path, struct hash row, size_t *copy,
                    struct error *err);
