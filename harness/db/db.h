/* A SQLite file of results. docs/store.md describes its tables. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

#define DB_VERSION 1

enum db_access {
    DB_READ,
    DB_WRITE, /* Makes the file and its tables if need be. */
};

struct db {
    sqlite3 *sqlite;
    const char *path;
};

/* The file may come from anywhere, so its views, triggers and virtual tables are turned off.
 * `path` is kept. Errors name it. After a failure there is nothing to close. */
bool db_open(struct db *db, const char *path, enum db_access access, struct error *err);

/* Accepts a zeroed struct. Finalises any statement that is left, and undoes what is uncommitted. */
void db_close(struct db *db);

/* Whether the file starts as a SQLite file does. */
bool is_db_file(const char *path);

/* Returns NULL on failure. */
sqlite3_stmt *db_prepare(struct db *db, const char *sql, struct error *err);
bool db_execute(struct db *db, const char *sql, struct error *err);

/* Describes SQLite's last error, and gives false: exit 3 for the disk, and 2 for the file. */
bool db_failed(const struct db *db, struct error *err);

/* A column as text, valid until the next step; "" for NULL. */
const char *db_text(sqlite3_stmt *statement, int column);
