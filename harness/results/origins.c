#include "results/origins.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"

/* The rows of a file that is gone are free to be claimed, so a file that was moved counts once. */
static const char tables[] =
    "CREATE TABLE IF NOT EXISTS files (\n"
    "  file INTEGER PRIMARY KEY,\n"
    "  path TEXT NOT NULL UNIQUE -- from the store's folder\n"
    ");"
    "CREATE TABLE IF NOT EXISTS origins (\n"
    "  row TEXT NOT NULL, -- the key of the first copy of a row\n"
    "  copy INTEGER NOT NULL,\n"
    "  file INTEGER NOT NULL REFERENCES files,\n"
    "  PRIMARY KEY (row, copy),\n"
    "  UNIQUE (row, file)\n"
    ") WITHOUT ROWID;"
    "DELETE FROM origins WHERE file IN (SELECT file FROM files WHERE is_gone(path));"
    "DELETE FROM files WHERE is_gone(path);";

/* Absolute, and with its last slash. */
static const char *folder_of_store(struct arena *arena, const struct store *db)
{
    const char *path = sqlite3_db_filename(db->sqlite, "main");

    return arena_strndup(arena, path, (size_t)(strrchr(path, '/') + 1 - path));
}

static void is_gone(sqlite3_context *context, int count, sqlite3_value **values)
{
    char path[2 * PATH_MAX];
    const char *name = count > 0 ? (const char *)sqlite3_value_text(values[0]) : NULL;

    sqlite3_snprintf(sizeof path, path, "%s%s", (const char *)sqlite3_user_data(context), name);
    sqlite3_result_int(context, !file_exists(path));
}

/* So that a folder of replies can be copied or moved with its store. */
static const char *relative_path(struct arena *arena, const char *folder, const char *path)
{
    struct buffer relative = { 0 };
    size_t shared = 0;

    for (size_t i = 0; folder[i] && folder[i] == path[i]; i++)
        shared = folder[i] == '/' ? i + 1 : shared;
    for (const char *at = folder + shared; (at = strchr(at, '/')); at++)
        buffer_add_text(&relative, "../");
    buffer_add_text(&relative, path + shared);
    return buffer_finish(&relative, arena);
}

static bool prepare(struct origins *origins, struct error *err)
{
    struct store *db = origins->db;

    sqlite3_create_function(db->sqlite, "is_gone", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            (void *)folder_of_store(origins->arena, db), is_gone, NULL, NULL);
    return store_execute(db, tables, err) &&
           (origins->find =
                store_prepare(db, "SELECT copy FROM origins WHERE row = ? AND file = ?", err)) &&
           (origins->claim = store_prepare(
                db, "INSERT OR IGNORE INTO origins (row, file, copy) VALUES (?,?,?)", err));
}

/* Leaves `*number` alone unless the statement gives one. */
static bool step(struct store *db, sqlite3_stmt *statement, sqlite3_int64 *number,
                 struct error *err)
{
    const int status = sqlite3_step(statement);

    if (status == SQLITE_ROW)
        *number = sqlite3_column_int64(statement, 0);

    const bool ok = status == SQLITE_ROW || status == SQLITE_DONE || store_failed(db, err);
    sqlite3_reset(statement);
    return ok;
}

static bool turn_to_file(struct origins *origins, const char *path, struct error *err)
{
    struct store *db = origins->db;
    char full[PATH_MAX];
    struct stat info;

    origins->path = path;
    origins->file = 0;
    if (text_equal(path, "-") || !realpath(path, full) || stat(full, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return true;
    if (!origins->claim && !prepare(origins, err))
        return false;

    sqlite3_stmt *add = store_prepare(db,
                                      "INSERT INTO files (path) VALUES (?) ON CONFLICT (path) DO "
                                      "UPDATE SET path = path RETURNING file",
                                      err);
    if (!add)
        return false;
    sqlite3_bind_text(add, 1,
                      relative_path(origins->arena, folder_of_store(origins->arena, db), full), -1,
                      SQLITE_STATIC);

    const bool ok = step(db, add, &origins->file, err);
    sqlite3_finalize(add);
    return ok;
}

static sqlite3_stmt *about(const struct origins *origins, sqlite3_stmt *statement, struct hash row)
{
    sqlite3_bind_text(statement, 1, row.hex, -1, SQLITE_TRANSIENT);
    sqlite3_bind_int64(statement, 2, origins->file);
    return statement;
}

bool origins_number(struct origins *origins, const char *path, struct hash row, size_t *copy,
                    struct error *err)
{
    struct store *db = origins->db;
    sqlite3_int64 found = -1;

    if (path != origins->path && !turn_to_file(origins, path, err))
        return false;
    if (!origins->file)
        return true;
    for (;; ++*copy) {
        sqlite3_bind_int64(origins->claim, 3, (sqlite3_int64)*copy);
        if (!step(db, about(origins, origins->claim, row), &found, err))
            return false;
        if (sqlite3_changes(db->sqlite) > 0)
            return true;
        if (!step(db, about(origins, origins->find, row), &found, err))
            return false;
        if (found >= 0) {
            *copy = (size_t)found;
            return true;
        }
        /* Each number before this one is another file's, so a sound store has that many rows. */
        if (*copy > (size_t)1 << 24)
            return bad_input(err,
                             "%s: the store is damaged (its table `origins`); grade into a new one",
                             db->path);
    }
}
