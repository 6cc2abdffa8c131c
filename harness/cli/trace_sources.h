/* The traces that a command line names: files, folders and stores, or digests in that of --db. */
#pragma once

#include "cli/command.h"
#include "results/batch/source.h"
#include "results/records.h"

#define OPTION_FROM_DB                                                                             \
    {                                                                                              \
        "db", "FILE", "TRACE is a digest, or the start of one, in this store"                      \
    }

struct trace_source {
    const char *name;  /* A path, or a digest. */
    const char *store; /* NULL for a file. */
};

struct trace_sources {
    struct arena *arena;
    struct trace_source *traces;
    size_t count;
    struct store db; /* The store that was used last, if any was named. */
};

/* A store stands for all its traces, and one that is in several counts once. Close its `db` even
 * after a failure. */
bool sources_open(const struct args *args, struct trace_sources *sources, struct error *err);

/* Deals the traces out in the byte order of their names. Those kept stay in their order. */
void sources_keep_share(struct trace_sources *sources, struct shard shard);

/* On failure, these return NULL and fill `err`. */
const struct trace *sources_load(struct arena *arena, struct trace_sources *sources, size_t index,
                                 struct error *err);
const struct trace *load_only_trace(const struct args *args, struct error *err);
