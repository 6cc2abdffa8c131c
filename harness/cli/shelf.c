#include "cli/shelf.h"

#include "trace/file.h"

static bool add_digest(const struct args *args, struct shelf *shelf, const char *prefix,
                       struct error *err)
{
    const size_t before = shelf->names.count;

    if (!db_find_digests(args->arena, &shelf->db, prefix, &shelf->names, err))
        return false;
    if (shelf->names.count == before)
        return bad_input(err,
                         "%s: no trace has a digest that starts \"%s\"; the table `runs` lists "
                         "them",
                         shelf->db.path, prefix);
    return !*prefix || shelf->names.count == before + 1 ||
           bad_input(err, "%s: %zu digests start \"%s\"; give more of it", shelf->db.path,
                     shelf->names.count - before, prefix);
}

bool shelf_open(const struct args *args, struct shelf *shelf, struct error *err)
{
    const struct texts operands = args->operands;
    const char *store = args_value(args, "db");

    *shelf = (struct shelf){ 0 };
    if (!store && operands.count == 1 && is_db_file(operands.items[0]))
        return db_open(&shelf->db, operands.items[0], DB_READ, err) &&
               add_digest(args, shelf, "", err);
    if (store && !db_open(&shelf->db, store, DB_READ, err))
        return false;
    for (size_t i = 0; i < operands.count; i++) {
        if (store ? !add_digest(args, shelf, operands.items[i], err)
                  : !trace_find(args->arena, operands.items[i], &shelf->names, err))
            return false;
    }
    return true;
}

void shelf_close(struct shelf *shelf)
{
    db_close(&shelf->db);
}

const struct trace *shelf_load(struct arena *arena, struct shelf *shelf, size_t index,
                               struct error *err)
{
    const char *name = shelf->names.items[index];

    return shelf->db.sqlite ? db_load_trace(arena, &shelf->db, name, err)
                            : trace_load(arena, name, err);
}

const struct trace *load_only_trace(const struct args *args, struct error *err)
{
    struct shelf shelf;
    const bool found = shelf_open(args, &shelf, err) &&
                       (shelf.names.count == 1 ||
                        bad_input(err, "%s holds %zu traces; name one%s", args->operands.items[0],
                                  shelf.names.count,
                                  shelf.db.sqlite ? " by its digest, with the store as --db" : ""));
    const struct trace *trace = found ? shelf_load(args->arena, &shelf, 0, err) : NULL;

    shelf_close(&shelf);
    return trace;
}
