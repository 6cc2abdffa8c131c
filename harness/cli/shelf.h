/* The traces that a command line names: files, folders and stores, or digests in that of --db. */
#pragma once

#include "batch/source.h"
#include "cli/command.h"
#include "db/records.h"

#define OPTION_FROM_DB                                                                             \
    {                                                                                              \
        "db", "FILE", "TRACE is a digest, or the start of one, in this store"                      \
    }

struct shelved {
    const char *name;  /* A path, or a digest. */
    const char *store; /* NULL for a file. */
};

struct shelf {
    struct arena *arena;
    struct shelved *traces;
    size_t count;
    struct db db; /* The store that was used last, if any was named. */
};

/* A store stands for all its traces, and one that is in several counts once. Close the shelf even
 * after a failure. */
bool shelf_open(const struct args *args, struct shelf *shelf, struct error *err);

/* Deals the traces out in the byte order of their names. Those kept stay in their order. */
void shelf_keep_share(struct shelf *shelf, struct shard shard);

void shelf_close(struct shelf *shelf);

/* On failure, these return NULL and fill `err`. */
const struct trace *shelf_load(struct arena *arena, struct shelf *shelf, size_t index,
                               struct error *err);
const struct trace *load_only_trace(const struct args *args, struct error *err);
