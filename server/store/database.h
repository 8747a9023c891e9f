/* One SQLite connection, which threads take turns at. A commit is on disk when it returns. */
#pragma once

#include "base/error.h"

struct database;

/* Step N, counted from 0, takes the tables from version N to N + 1. A released step never changes. */
struct migrations {
    const char *const *steps;
    int count;
};

/* Runs the steps that the file has not had, all or none. Refuses, untouched, a file that has had more. */
struct database *database_open(const char *path, const struct migrations *migrations, struct error *err);
void database_close(struct database *database); /* Accepts NULL. */

struct sql_value {
    enum { SQL_END, SQL_INTEGER, SQL_TEXT, SQL_BLOB } type;
    int64_t number; /* Or the size of a blob. */
    const void *data;
};

/* A NULL pointer is SQL's NULL. */
#define sql_integer(value) ((struct sql_value){ SQL_INTEGER, (int64_t)(value), NULL })
#define sql_text(text) ((struct sql_value){ SQL_TEXT, 0, text })
#define sql_blob(data, size) ((struct sql_value){ SQL_BLOB, (int64_t)(size), data })
/* The values for a statement's question marks. NULL stands for none. */
#define SQL_VALUES(...) ((const struct sql_value[]){ __VA_ARGS__, { SQL_END, 0, NULL } })

/* A row's columns are taken one after another. What they point to lasts until the reader returns. */
struct sql_row;

int64_t row_integer(struct sql_row *row);
const char *row_text(struct sql_row *row); /* "" for NULL. */
void row_copy_text(struct sql_row *row, char *text, size_t capacity);
const void *row_blob(struct sql_row *row, size_t *size);

typedef bool row_reader(void *context, struct sql_row *row, struct error *err);

MUST_USE bool database_query(struct database *database, const char *sql, const struct sql_value *values,
                             row_reader *read, void *context, struct error *err);

static inline MUST_USE bool database_run(struct database *database, const char *sql, const struct sql_value *values,
                                         struct error *err)
{
    return database_query(database, sql, values, NULL, NULL, err);
}

/* The first column of the last row; `*value` stays as it is if there are no rows. */
MUST_USE bool database_integer(struct database *database, const char *sql, const struct sql_value *values,
                               int64_t *value, struct error *err);

typedef bool transaction_body(void *context, struct error *err);

/* Commits what `body` does if it returns true. Other threads wait meanwhile. `body` runs again if the log
 * was full.
 */
MUST_USE bool database_transact(struct database *database, transaction_body *body, void *context, struct error *err);
/* The same, with the use of the room that is kept back under a limit on the size of files. */
MUST_USE bool database_transact_urgently(struct database *database, transaction_body *body, void *context,
                                         struct error *err);
