#include "cli/trace_sources.h"

#include <stdlib.h>

#include "base/table.h"
#include "trace/file.h"

static void add_trace(struct trace_sources *sources, const char *name, const char *store)
{
    *ARENA_PUSH(sources->arena, sources->traces, sources->count) =
        (struct trace_source){ name, store };
}

/* A sweep may leave more stores than a process can have open. */
static bool turn_to_store(struct trace_sources *sources, const char *store, struct error *err)
{
    if (sources->db.sqlite && sources->db.path == store)
        return true;
    store_close(&sources->db);
    return store_open(&sources->db, store, STORE_READ, err);
}

static bool add_digest(struct trace_sources *sources, const char *store, const char *prefix,
                       struct error *err)
{
    struct texts digests = { 0 };

    if (!turn_to_store(sources, store, err) ||
        !store_find_digests(sources->arena, &sources->db, prefix, &digests, err))
        return false;
    if (digests.count == 0)
        return bad_input(
            err, "%s: no trace has a digest that starts \"%s\"; the table `runs` lists them", store,
            prefix);
    if (*prefix && digests.count > 1)
        return bad_input(err, "%s: %zu digests start \"%s\"; give more of it", store, digests.count,
                         prefix);
    for (size_t i = 0; i < digests.count; i++)
        add_trace(sources, digests.items[i], store);
    return true;
}

static bool add_store(struct trace_sources *sources, const char *store, struct table *seen,
                      struct error *err)
{
    struct texts digests = { 0 };

    if (!turn_to_store(sources, store, err) ||
        !store_find_digests(sources->arena, &sources->db, "", &digests, err))
        return false;
    for (size_t i = 0; i < digests.count; i++) {
        if ((*table_at(sources->arena, seen, digests.items[i]))++ == 0)
            add_trace(sources, digests.items[i], store);
    }
    return true;
}

static bool add_files(struct trace_sources *sources, const char *path, struct error *err)
{
    struct texts paths = { 0 };

    if (!trace_find(sources->arena, path, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        add_trace(sources, paths.items[i], NULL);
    return true;
}

bool sources_open(const struct args *args, struct trace_sources *sources, struct error *err)
{
    const char *store = args_value(args, "db");
    struct table seen = { 0 };

    *sources = (struct trace_sources){ .arena = args->arena };
    for (size_t i = 0; i < args->operands.count; i++) {
        const char *operand = args->operands.items[i];

        if (!(store                    ? add_digest(sources, store, operand, err)
              : is_store_file(operand) ? add_store(sources, operand, &seen, err)
                                       : add_files(sources, operand, err)))
            return false;
    }
    /* One shard's store may be empty, but nothing at all must not pass for a replay. */
    return sources->count > 0 ||
           bad_input(err, "%s: no trace is in this store; `deskproof grade --db` adds some",
                     args->operands.items[0]);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct trace_source *const *)a)->name,
                  (*(const struct trace_source *const *)b)->name);
}

void sources_keep_share(struct trace_sources *sources, struct shard shard)
{
    struct trace_source **ranked =
        ARENA_ARRAY(sources->arena, struct trace_source *, sources->count);
    size_t kept = 0;

    /* A shell sorts `*.db` by its locale, which may differ from one machine to the next. */
    for (size_t i = 0; i < sources->count; i++)
        ranked[i] = &sources->traces[i];
    qsort(ranked, sources->count, sizeof(struct trace_source *), compare_names);
    for (size_t i = 0; i < sources->count; i++) {
        if (i % shard.count != shard.index)
            ranked[i]->name = NULL;
    }
    for (size_t i = 0; i < sources->count; i++) {
        if (sources->traces[i].name)
            sources->traces[kept++] = sources->traces[i];
    }
    sources->count = kept;
}

const struct trace *sources_load(struct arena *arena, struct trace_sources *sources, size_t index,
                                 struct error *err)
{
    const struct trace_source *source = &sources->traces[index];

    if (!source->store)
        return trace_load(arena, source->name, err);
    return turn_to_store(sources, source->store, err)
               ? store_load_trace(arena, &sources->db, source->name, err)
               : NULL;
}

const struct trace *load_only_trace(const struct args *args, struct error *err)
{
    struct trace_sources sources;
    const bool found =
        sources_open(args, &sources, err) &&
        (sources.count == 1 ||
         bad_input(err, "%s holds %zu traces; name one%s", args->operands.items[0], sources.count,
                   sources.db.sqlite ? " by its digest, with the store as --db" : ""));
    const struct trace *trace = found ? sources_load(args->arena, &sources, 0, err) : NULL;

    store_close(&sources.db);
    return trace;
}
