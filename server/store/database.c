#include "store/database.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "store/files.h"

#define NO_PAGE_LIMIT 1073741823 /* SQLite's own. */

struct database {
    sqlite3 *connection;
    pthread_mutex_t lock; /* Recursive, since a transaction holds it around its statements. */
    int64_t page_size, most_pages;
};

struct sql_row {
    sqlite3_stmt *statement;
    int column;
};

/* Call it straight after the failure: SQLite leaves the cause of some failed writes in errno alone. */
static bool refuse(struct database *database, struct error *err)
{
    const int number = errno, code = sqlite3_errcode(database->connection);
    const char *reason = sqlite3_errmsg(database->connection);

    if (code == SQLITE_FULL)
        file_fill_write_error(err, ENOSPC);
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) &&
             (number == ENOSPC || number == EDQUOT || number == EFBIG))
        file_fill_write_error(err, number);
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error_fill(err, ERROR_DAMAGED, "", "the catalogue is damaged: %s", reason);
    else
        error_fill(err, code == SQLITE_NOMEM ? ERROR_NO_MEMORY : ERROR_INTERNAL, "", "the catalogue failed: %s",
                   reason);
    return false;
}

static bool run_script(struct database *database, const char *sql, struct error *err)
{
    return sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK || refuse(database, err);
}

static int bind_values(sqlite3_stmt *statement, const struct sql_value *values)
{
    int status = SQLITE_OK;

    for (int i = 0; values && values[i].type != SQL_END && status == SQLITE_OK; i++) {
        const struct sql_value *value = &values[i];

        if (value->type == SQL_INTEGER)
            status = sqlite3_bind_int64(statement, i + 1, value->number);
        else if (value->type == SQL_TEXT)
            status = sqlite3_bind_text(statement, i + 1, value->data, -1, SQLITE_STATIC);
        else
            status = sqlite3_bind_blob64(statement, i + 1, value->data, (uint64_t)value->number, SQLITE_STATIC);
    }
    return status;
}

bool database_query(struct database *database, const char *sql, const struct sql_value *values, row_reader *read,
                    void *context, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    bool ok = true;

    pthread_mutex_lock(&database->lock);
    errno = 0;
    int status = sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    if (status == SQLITE_OK)
        status = bind_values(statement, values);
    if (status == SQLITE_OK)
        while (ok && (status = sqlite3_step(statement)) == SQLITE_ROW)
            ok = !read || read(context, &(struct sql_row){ statement, 0 }, err);
    if (ok && status != SQLITE_DONE)
        ok = refuse(database, err);
    sqlite3_finalize(statement);
    pthread_mutex_unlock(&database->lock);
    return ok;
}

int64_t row_integer(struct sql_row *row)
{
    return sqlite3_column_int64(row->statement, row->column++);
}

const char *row_text(struct sql_row *row)
{
    const char *text = (const char *)sqlite3_column_text(row->statement, row->column++);

    return text ? text : "";
}

void row_copy_text(struct sql_row *row, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s", row_text(row));
}

const void *row_blob(struct sql_row *row, size_t *size)
{
    const void *data = sqlite3_column_blob(row->statement, row->column);

    *size = (size_t)sqlite3_column_bytes(row->statement, row->column++);
    return data;
}

static bool read_integer(void *context, struct sql_row *row, struct error *err)
{
    (void)err;
    *(int64_t *)context = row_integer(row);
    return true;
}

bool database_integer(struct database *database, const char *sql, const struct sql_value *values, int64_t *value,
                      struct error *err)
{
    return database_query(database, sql, values, read_integer, value, err);
}

/* The log can only be emptied into a file that has room for it. So under a limit on the size of files the tables stop
 * short of that limit, and the last sixteenth is for urgent changes. */
static bool fit_file_limit(struct database *database, bool is_urgent, struct error *err)
{
    struct rlimit limit = { .rlim_cur = RLIM_INFINITY };
    char sql[64];

    getrlimit(RLIMIT_FSIZE, &limit);
    const rlim_t pages = limit.rlim_cur / (rlim_t)database->page_size;
    const int64_t most = (int64_t)MIN(is_urgent ? pages : pages - pages / 16, NO_PAGE_LIMIT);
    if (most == database->most_pages)
        return true;
    snprintf(sql, sizeof sql, "PRAGMA max_page_count = %d", (int)MAX(most, 1));
    database->most_pages = most;
    return run_script(database, sql, err);
}

static bool try_transaction(struct database *database, transaction_body *body, void *context, struct error *err)
{
    const bool ok = database_run(database, "BEGIN IMMEDIATE", NULL, err) && body(context, err) &&
                    database_run(database, "COMMIT", NULL, err);

    if (!sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return ok;
}

/* True if the log held something, and now starts again from its beginning. */
static bool empty_log(struct database *database)
{
    int frames = 0, copied = 0;

    return sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_RESTART, &frames, &copied) ==
               SQLITE_OK &&
           frames > 0;
}

static bool transact(struct database *database, bool is_urgent, transaction_body *body, void *context,
                     struct error *err)
{
    pthread_mutex_lock(&database->lock);
    const bool ok =
        fit_file_limit(database, is_urgent, err) &&
        (try_transaction(database, body, context, err) ||
         (err->code == ERROR_DISK_FULL && empty_log(database) && try_transaction(database, body, context, err)));
    pthread_mutex_unlock(&database->lock);
    return ok;
}

bool database_transact(struct database *database, transaction_body *body, void *context, struct error *err)
{
    return transact(database, false, body, context, err);
}

bool database_transact_urgently(struct database *database, transaction_body *body, void *context, struct error *err)
{
    return transact(database, true, body, context, err);
}

struct upgrade {
    struct database *database;
    const struct migrations *migrations;
    int64_t version;
};

static bool run_steps(void *context, struct error *err)
{
    const struct upgrade *upgrade = context;
    char sql[64];

    for (int64_t step = upgrade->version; step < upgrade->migrations->count; step++)
        if (!run_script(upgrade->database, upgrade->migrations->steps[step], err))
            return false;
    snprintf(sql, sizeof sql, "PRAGMA user_version = %d", upgrade->migrations->count);
    return run_script(upgrade->database, sql, err);
}

static bool prepare(struct database *database, const struct migrations *migrations, struct error *err)
{
    struct upgrade upgrade = { database, migrations, 0 };

    /* Exclusive locking does without a file of shared memory, which could not be made on a full disk. */
    if (!run_script(database, "PRAGMA locking_mode = EXCLUSIVE", err) ||
        !database_integer(database, "PRAGMA user_version", NULL, &upgrade.version, err) ||
        !database_integer(database, "PRAGMA page_size", NULL, &database->page_size, err))
        return false;
    if (upgrade.version < 0 || upgrade.version > migrations->count)
        return error_set(err, ERROR_CONFLICT,
                         "it has store version %d, from a newer alignd; this one reads up to version %d",
                         (int)upgrade.version, migrations->count);
    if (!run_script(database,
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                    "PRAGMA temp_store = MEMORY",
                    err))
        return false;
    return upgrade.version == migrations->count || database_transact(database, run_steps, &upgrade, err);
}

struct database *database_open(const char *path, const struct migrations *migrations, struct error *err)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    struct database *database = allocate(1, sizeof *database, err);

    if (!database)
        return NULL;
    database->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (sqlite3_open_v2(path, &database->connection, flags, NULL) != SQLITE_OK)
        refuse(database, err);
    else if (prepare(database, migrations, err))
        return database;
    database_close(database);
    return NULL;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    sqlite3_close(database->connection);
    pthread_mutex_destroy(&database->lock);
    free(database);
}
