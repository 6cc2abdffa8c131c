#include "cli/shelf.h"

#include <stdlib.h>

#include "base/table.h"
#include "trace/file.h"

static void add_trace(struct shelf *shelf, const char *name, const char *store)
{
    *ARENA_PUSH(shelf->arena, shelf->traces, shelf->count) = (struct shelved){ name, store };
}

/* A sweep may leave more stores than a process can have open. */
static bool turn_to_store(struct shelf *shelf, const char *store, struct error *err)
{
    if (shelf->db.sqlite && shelf->db.path == store)
        return true;
    db_close(&shelf->db);
    return db_open(&shelf->db, store, DB_READ, err);
}

static bool add_digest(struct shelf *shelf, const char *store, const char *prefix,
                       struct error *err)
{
    struct texts digests = { 0 };

    if (!turn_to_store(shelf, store, err) ||
        !db_find_digests(shelf->arena, &shelf->db, prefix, &digests, err))
        return false;
    if (digests.count == 0)
        return bad_input(
            err, "%s: no trace has a digest that starts \"%s\"; the table `runs` lists them", store,
            prefix);
    if (*prefix && digests.count > 1)
        return bad_input(err, "%s: %zu digests start \"%s\"; give more of it", store, digests.count,
                         prefix);
    for (size_t i = 0; i < digests.count; i++)
        add_trace(shelf, digests.items[i], store);
    return true;
}

static bool add_store(struct shelf *shelf, const char *store, struct table *seen, struct error *err)
{
    struct texts digests = { 0 };

    if (!turn_to_store(shelf, store, err) ||
        !db_find_digests(shelf->arena, &shelf->db, "", &digests, err))
        return false;
    for (size_t i = 0; i < digests.count; i++) {
        if ((*table_at(shelf->arena, seen, digests.items[i]))++ == 0)
            add_trace(shelf, digests.items[i], store);
    }
    return true;
}

static bool add_files(struct shelf *shelf, const char *path, struct error *err)
{
    struct texts paths = { 0 };

    if (!trace_find(shelf->arena, path, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        add_trace(shelf, paths.items[i], NULL);
    return true;
}

bool shelf_open(const struct args *args, struct shelf *shelf, struct error *err)
{
    const char *store = args_value(args, "db");
    struct table seen = { 0 };

    *shelf = (struct shelf){ .arena = args->arena };
    for (size_t i = 0; i < args->operands.count; i++) {
        const char *operand = args->operands.items[i];

        if (!(store                 ? add_digest(shelf, store, operand, err)
              : is_db_file(operand) ? add_store(shelf, operand, &seen, err)
                                    : add_files(shelf, operand, err)))
            return false;
    }
    /* One shard's store may be empty, but nothing at all must not pass for a replay. */
    return shelf->count > 0 ||
           bad_input(err, "%s: no trace is in this store; `deskproof grade --db` adds some",
                     args->operands.items[0]);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct shelved *const *)a)->name,
                  (*(const struct shelved *const *)b)->name);
}

void shelf_keep_share(struct shelf *shelf, struct shard shard)
{
    struct shelved **ranked = ARENA_ARRAY(shelf->arena, struct shelved *, shelf->count);
    size_t kept = 0;

    /* A shell sorts `*.db` by its locale, which may differ from one machine to the next. */
    for (size_t i = 0; i < shelf->count; i++)
        ranked[i] = &shelf->traces[i];
    qsort(ranked, shelf->count, sizeof(struct shelved *), compare_names);
    for (size_t i = 0; i < shelf->count; i++) {
        if (i % shard.count != shard.index)
            ranked[i]->name = NULL;
    }
    for (size_t i = 0; i < shelf->count; i++) {
        if (shelf->traces[i].name)
            shelf->traces[kept++] = shelf->traces[i];
    }
    shelf->count = kept;
}

void shelf_close(struct shelf *shelf)
{
    db_close(&shelf->db);
}

const struct trace *shelf_load(struct arena *arena, struct shelf *shelf, size_t index,
                               struct error *err)
{
    const struct shelved *shelved = &shelf->traces[index];

    if (!shelved->store)
        return trace_load(arena, shelved->name, err);
    return turn_to_store(shelf, shelved->store, err)
               ? db_load_trace(arena, &shelf->db, shelved->name, err)
               : NULL;
}

const struct trace *load_only_trace(const struct args *args, struct error *err)
{
    struct shelf shelf;
    const bool found =
        shelf_open(args, &shelf, err) &&
        (shelf.count == 1 ||
         bad_input(err, "%s holds %zu traces; name one%s", args->operands.items[0], shelf.count,
                   shelf.db.sqlite ? " by its digest, with the store as --db" : ""));
    const struct trace *trace = found ? shelf_load(args->arena, &shelf, 0, err) : NULL;

    shelf_close(&shelf);
    return trace;
}
