/* The traces that a command line names: files and folders, or digests in the store of --db. */
#pragma once

#include "cli/command.h"
#include "db/records.h"

#define OPTION_FROM_DB                                                                             \
    {                                                                                              \
        "db", "FILE", "TRACE is a digest, or the start of one, in this store"                      \
    }

struct shelf {
    struct texts names;
    struct db db;
};

/* A store given as the only operand stands for all its traces. Close it even after a failure. */
bool shelf_open(const struct args *args, struct shelf *shelf, struct error *err);
void shelf_close(struct shelf *shelf);

/* On failure, these return NULL and fill `err`. */
const struct trace *shelf_load(struct arena *arena, struct shelf *shelf, size_t index,
                               struct error *err);
const struct trace *load_only_trace(const struct args *args, struct error *err);
