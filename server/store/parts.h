/* What a store is made of, for the files of this folder alone. */
#pragma once

#include "store/database.h"
#include "store/datasets/datasets.h"
#include "store/quota.h"

struct store {
    int directory, lock;   /* Descriptors, like the next two. */
    int drafts, documents; /* Folders. */
    struct database *database;
    struct file_cache *file_cache;
    struct dataset_names *names;
    struct quota_ledger quota;
    char id[STORE_ID_LENGTH + 1];
};

#define REQUEST_DOCUMENT "request"

extern const struct migrations store_migrations;

/* database_transact() for a change that makes room or ends work, and so must succeed on a full disk too: it may use up
 * a file kept in reserve. `body` may run several times. */
MUST_USE bool store_transact_urgently(struct store *store, transaction_body *body, void *context, struct error *err);
/* Puts the reserve back if it was used and there is room. */
void store_restore_reserve(struct store *store);

/* Each of these reads its tables at the start, and holds the files that they refer to. */
MUST_USE bool dataset_names_load(struct store *store, struct error *err);
MUST_USE bool set_cache_load(struct store *store, struct error *err);
void dataset_names_destroy(struct dataset_names *names); /* Accepts NULL. */

/* Holds the key in the only column of each row that `sql` gives. */
MUST_USE bool store_hold_keys(struct store *store, const char *sql, struct error *err);
/* A row_reader that adds its column to `context`, a struct bytes of struct set_key. */
bool row_append_key(void *context, struct sql_row *row, struct error *err);
void store_let_go_of_keys(struct store *store, const struct bytes *keys);
/* Drops from the cache what has not been used for SET_CACHE_SECONDS. */
void set_cache_expire(struct store *store);

/* What dataset_put() would say now, so that an upload can be refused before it is read. */
MUST_USE bool dataset_check_put(struct store *store, const struct upload_options *options, struct error *err);
/* Gives the name to a set that is installed and held, for a client, and tells the peers. Fills in the name, the owner,
 * the readers and the times. */
MUST_USE bool dataset_put(struct store *store, const struct upload_options *options, struct dataset *dataset,
                          const struct warnings *warnings, bool *has_replaced, struct error *err);
