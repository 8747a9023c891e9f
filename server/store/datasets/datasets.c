/* The names are kept in memory as well as in the catalogue, so that looking one up never waits for a commit. */
#include "store/datasets/datasets.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "store/datasets/file_cache.h"
#include "store/datasets/set_file.h"
#include "store/parts.h"

struct named {
    struct dataset dataset;
    struct warnings warnings;
};

struct dataset_names {
    pthread_mutex_t change_lock; /* Held through a change, its commit included. Taken first. */
    pthread_mutex_t lock;        /* Either lock is enough to read `sorted`. */
    struct bytes sorted;         /* Of struct named, by name. Each holds its key. */
    struct dataset_peers peers;
};

#define COLUMNS                                                                                                        \
    "name, owner, sha256, key, type, sequences, letters, created, warnings, warning_count, readers, "                  \
    "readers_changed, bytes, circular_sequences"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-+"

bool dataset_check_name(const char *name, struct error *err)
{
    const size_t length = strspn(name, NAME_CHARACTERS);

    if (length && length <= DATASET_NAME_LENGTH && !name[length] && !strchr(".-+", name[0]))
        return true;
    return error_at(err, ERROR_INVALID, "/name",
                    "\"%.140s\" cannot name a dataset; a name has 1 to %d letters, digits and . _ - +, and does not "
                    "start with . - or +",
                    name, DATASET_NAME_LENGTH);
}

/* Where `name` is, or would go. */
static size_t place_of(const struct dataset_names *names, const char *name)
{
    size_t low = 0, high = BYTES_COUNT(&names->sorted, struct named);

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (strcmp(BYTES_ITEMS(&names->sorted, struct named)[middle].dataset.name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct named *find(const struct dataset_names *names, const char *name)
{
    const size_t place = place_of(names, name);
    struct named *all = BYTES_ITEMS(&names->sorted, struct named);

    if (place == BYTES_COUNT(&names->sorted, struct named) || strcmp(all[place].dataset.name, name) != 0)
        return NULL;
    return &all[place];
}

static bool may_change(const struct dataset *dataset, const char *client)
{
    return !client[0] || !dataset->owner[0] || strcmp(dataset->owner, client) == 0;
}

static bool may_read(const struct dataset *dataset, const char *client)
{
    return may_change(dataset, client) || readers_include(&dataset->readers, client);
}

static struct named *find_readable(const struct dataset_names *names, const char *name, const char *client)
{
    struct named *named = find(names, name);

    return named && may_read(&named->dataset, client) ? named : NULL;
}

static bool refuse_unknown(const char *name, struct error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "there is no dataset \"%.140s\"; GET /v1/datasets lists those there are",
                     name);
}

static void name_the_damage(const char *name, struct error *err)
{
    if (err->code == ERROR_DAMAGED || err->code == ERROR_NOT_FOUND)
        error_fill(err, ERROR_DAMAGED, "", "the dataset \"%s\" cannot be used: %s; upload it again", name,
                   err->message);
}

/* Version 1 of the set file took masked or degenerate DNA for protein; set_file_type() knows better. */
static void retype(struct named *named)
{
    struct warnings warnings = { 0 };

    warnings_add(&warnings,
                 "this dataset was stored as protein, but its letters are DNA and it is now read as such; "
                 "earlier results from it may be wrong. If it is protein, upload it again with type=protein");
    warnings_add_all(&warnings, NULL, &named->warnings);
    warnings_free(&named->warnings);
    named->warnings = warnings;
    named->dataset.type = SEQUENCE_DNA;
}

/* A row of store version 2 lacks the count. A file that does not open is reported when a job wants it. */
static void count_circles(struct store *store, struct dataset *dataset)
{
    struct error ignored;
    struct sequence_set *set = file_cache_get(store->file_cache, &dataset->key, &ignored);

    dataset->circular_sequences = set ? sequence_circular_count(set) : 0;
    sequence_set_release(set);
}

static bool load_row(void *context, struct sql_row *row, struct error *err)
{
    struct store *store = context;
    struct named *named = bytes_extend(&store->names->sorted, sizeof *named);
    struct error damage;
    size_t size;

    if (!named)
        return error_no_memory(err);
    *named = (struct named){ 0 };
    struct dataset *dataset = &named->dataset;
    row_copy_text(row, dataset->name, sizeof dataset->name);
    row_copy_text(row, dataset->owner, sizeof dataset->owner);
    row_copy_text(row, dataset->sha256, sizeof dataset->sha256);
    row_copy_text(row, dataset->key.text, sizeof dataset->key.text);
    const uint64_t type = (uint64_t)row_integer(row);
    dataset->type = (enum sequence_type)MIN(type, SEQUENCE_TEXT);
    dataset->sequences = (uint64_t)row_integer(row);
    dataset->letters = (uint64_t)row_integer(row);
    dataset->created = row_integer(row);
    const char *texts = row_blob(row, &size);
    if (size && !texts[size - 1])
        bytes_append(&named->warnings.texts, texts, size);
    named->warnings.count = (uint64_t)row_integer(row);
    row_copy_text(row, dataset->readers.text, sizeof dataset->readers.text);
    dataset->readers_changed = row_integer(row);
    const uint64_t recorded = (uint64_t)row_integer(row), here = file_cache_size(store->file_cache, &dataset->key);
    dataset->bytes = MAX(recorded, here);
    dataset->circular_sequences = (uint64_t)row_integer(row);

    if (!file_cache_hold(store->file_cache, &dataset->key, err))
        return false;
    struct set_file_header header;
    if (file_cache_glance(store->file_cache, &dataset->key, &header, &damage)) {
        if (set_file_type(&header) == SEQUENCE_DNA && dataset->type == SEQUENCE_PROTEIN)
            retype(named);
        if (header.flags & SET_FILE_HAS_TOPOLOGY && !dataset->circular_sequences)
            count_circles(store, dataset);
    } else if (damage.code != ERROR_NOT_FOUND) { /* A file that is missing may be another node's. */
        name_the_damage(dataset->name, &damage);
        log_error("%s", damage.message);
    }
    return true;
}

bool dataset_names_load(struct store *store, struct error *err)
{
    if (!(store->names = allocate(1, sizeof *store->names, err)))
        return false;
    pthread_mutex_init(&store->names->change_lock, NULL);
    pthread_mutex_init(&store->names->lock, NULL);
    return database_query(store->database, "SELECT " COLUMNS " FROM datasets ORDER BY name", NULL, load_row, store,
                          err);
}

void dataset_names_destroy(struct dataset_names *names)
{
    if (!names)
        return;
    for (size_t i = 0; i < BYTES_COUNT(&names->sorted, struct named); i++)
        warnings_free(&BYTES_ITEMS(&names->sorted, struct named)[i].warnings);
    bytes_free(&names->sorted);
    pthread_mutex_destroy(&names->lock);
    pthread_mutex_destroy(&names->change_lock);
    free(names);
}

void dataset_set_peers(struct store *store, const struct dataset_peers *peers)
{
    store->names->peers = *peers;
}

/* Reading. */

bool dataset_describe(struct store *store, const char *name, const char *client, struct dataset *dataset,
                      struct warnings *warnings, struct error *err)
{
    pthread_mutex_lock(&store->names->lock);
    const struct named *named = find_readable(store->names, name, client);
    if (named) {
        *dataset = named->dataset;
        dataset->is_damaged = file_cache_is_damaged(store->file_cache, &dataset->key);
        if (warnings)
            warnings_add_all(warnings, NULL, &named->warnings);
    }
    pthread_mutex_unlock(&store->names->lock);
    return named || refuse_unknown(name, err);
}

void dataset_list(struct store *store, const char *client, struct bytes *datasets)
{
    pthread_mutex_lock(&store->names->lock);
    for (size_t i = 0; i < BYTES_COUNT(&store->names->sorted, struct named); i++) {
        struct dataset dataset = BYTES_ITEMS(&store->names->sorted, struct named)[i].dataset;

        if (!may_read(&dataset, client))
            continue;
        dataset.is_damaged = file_cache_is_damaged(store->file_cache, &dataset.key);
        bytes_append(datasets, &dataset, sizeof dataset);
    }
    pthread_mutex_unlock(&store->names->lock);
}

/* The hold keeps the file, should the name be deleted or replaced before it is mapped. */
static bool hold_by_name(struct store *store, const char *name, const char *client, struct set_key *key,
                         struct error *err)
{
    pthread_mutex_lock(&store->names->lock);
    const struct named *named = find_readable(store->names, name, client);
    if (named)
        *key = named->dataset.key;
    const bool ok = named ? file_cache_hold(store->file_cache, key, err) : refuse_unknown(name, err);
    pthread_mutex_unlock(&store->names->lock);
    return ok;
}

struct sequence_set *dataset_open(struct store *store, const char *name, const char *client, struct error *err)
{
    const struct dataset_peers *peers = &store->names->peers;
    struct set_key key;

    if (!hold_by_name(store, name, client, &key, err))
        return NULL;
    struct sequence_set *set = file_cache_get(store->file_cache, &key, err);
    if (!set && (err->code == ERROR_NOT_FOUND || err->code == ERROR_DAMAGED) && peers->fetch) {
        struct error remote;

        set = peers->fetch(peers->context, &key, &remote);
        if (!set && err->code == ERROR_NOT_FOUND)
            *err = remote;
    }
    file_cache_let_go(store->file_cache, &key);
    if (!set)
        name_the_damage(name, err);
    return set;
}

/* Changing. */

struct change {
    struct store *store;
    const char *name;
    const char *client;                  /* NULL when the change mirrors another node's. */
    const struct upload_options *upload; /* Of a client's put. */
    struct named *fresh;                 /* NULL to delete. Taken over if the change is made. */
    int64_t created;                     /* Of the version that another node deleted. */
    bool is_made;
    struct named earlier; /* Its name is "" if there was none. */
};

/* To a client that may not read it, the dataset does not exist. */
static bool check_may_change(const struct named *present, const char *name, const char *client, struct error *err)
{
    if (!present || !may_read(&present->dataset, client))
        return refuse_unknown(name, err);
    return may_change(&present->dataset, client) ||
           error_set(err, ERROR_FORBIDDEN, "the dataset \"%s\" belongs to another API key, which alone may change it",
                     name);
}

static bool check_can_be_private(const struct dataset *dataset, struct error *err)
{
    return dataset->owner[0] || readers_are_all(&dataset->readers) ||
           error_at(err, ERROR_INVALID, "/readers",
                    "this server has no API keys (--api-keys-file), so readers can only be all");
}

/* Decides whether the upload may have the name, and fills in the owner and the readers of `dataset`. */
static bool settle_access(const struct named *present, const struct upload_options *upload, struct dataset *dataset,
                          struct error *err)
{
    if (present && upload->must_be_new)
        return error_set(err, ERROR_PRECONDITION, "the name \"%s\" is taken, and If-None-Match asks for a new one",
                         upload->name);
    if (present && !may_change(&present->dataset, upload->client))
        return error_set(err, ERROR_FORBIDDEN, "the name \"%s\" is taken by another API key; choose another",
                         upload->name);
    /* A spell without keys must not open what had an owner. */
    snprintf(dataset->owner, sizeof dataset->owner, "%s",
             present && !upload->client[0] ? present->dataset.owner : upload->client);
    if (upload->readers)
        dataset->readers = *upload->readers;
    else if (present)
        dataset->readers = present->dataset.readers;
    else
        dataset->readers = dataset->owner[0] ? (struct readers){ "" } : READERS_ALL;
    return check_can_be_private(dataset, err);
}

bool dataset_check_put(struct store *store, const struct upload_options *options, struct error *err)
{
    struct dataset unused;

    pthread_mutex_lock(&store->names->lock);
    const bool ok = settle_access(find(store->names, options->name), options, &unused, err);
    pthread_mutex_unlock(&store->names->lock);
    return ok;
}

static bool delete_row(void *context, struct error *err)
{
    const struct change *change = context;

    return database_run(change->store->database, "DELETE FROM datasets WHERE name = ?",
                        SQL_VALUES(sql_text(change->name)), err);
}

static bool write_row(void *context, struct error *err)
{
    const struct change *change = context;
    const struct dataset *dataset = &change->fresh->dataset;
    const struct warnings *warnings = &change->fresh->warnings;

    return database_run(
        change->store->database,
        "INSERT OR REPLACE INTO datasets (" COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SQL_VALUES(sql_text(dataset->name), sql_text(dataset->owner), sql_text(dataset->sha256),
                   sql_text(dataset->key.text), sql_integer(dataset->type), sql_integer(dataset->sequences),
                   sql_integer(dataset->letters), sql_integer(dataset->created),
                   sql_blob(warnings->texts.data, warnings->texts.size), sql_integer(warnings->count),
                   sql_text(dataset->readers.text), sql_integer(dataset->readers_changed), sql_integer(dataset->bytes),
                   sql_integer(dataset->circular_sequences)),
        err);
}

/* Beforehand, so that nothing can fail after the commit. */
static bool make_room(struct dataset_names *names, struct error *err)
{
    pthread_mutex_lock(&names->lock);
    const bool ok = bytes_extend(&names->sorted, sizeof(struct named)) != NULL;
    if (ok)
        names->sorted.size -= sizeof(struct named);
    names->sorted.failed = false;
    pthread_mutex_unlock(&names->lock);
    return ok || error_no_memory(err);
}

static void change_in_memory(struct dataset_names *names, struct change *change)
{
    pthread_mutex_lock(&names->lock);
    struct named *all = BYTES_ITEMS(&names->sorted, struct named);
    const size_t place = place_of(names, change->name);
    const size_t removed = find(names, change->name) != NULL, added = change->fresh != NULL;
    const size_t following = BYTES_COUNT(&names->sorted, struct named) - place - removed;

    if (removed)
        change->earlier = all[place];
    memmove(all + place + added, all + place + removed, following * sizeof *all);
    if (added)
        all[place] = *change->fresh;
    names->sorted.size = (place + added + following) * sizeof *all;
    pthread_mutex_unlock(&names->lock);
}

static int compare_versions(const struct dataset *first, const struct dataset *second)
{
    const int by_key = strcmp(first->key.text, second->key.text);

    if (first->created != second->created)
        return COMPARE(first->created, second->created);
    return by_key ? by_key : COMPARE(first->readers_changed, second->readers_changed);
}

static bool is_outdated(const struct change *change, const struct named *present)
{
    if (change->client || !present)
        return !change->client && !change->fresh;
    if (!change->fresh)
        return present->dataset.created > change->created;
    return compare_versions(&present->dataset, &change->fresh->dataset) >= 0;
}

static bool change_on_disk(struct change *change, const struct named *present, struct error *err)
{
    struct store *store = change->store;
    struct named *fresh = change->fresh;

    if (!fresh)
        return (!change->client || check_may_change(present, change->name, change->client, err)) &&
               store_transact_urgently(store, delete_row, change, err);
    if (!make_room(store->names, err))
        return false;
    present = find(store->names, change->name); /* Making room may have moved it. */
    if (change->upload) {
        /* Later than the version that it replaces, whatever the clocks say. */
        fresh->dataset.created = MAX(wall_clock_milliseconds(), present ? present->dataset.created + 1 : 0);
        return settle_access(present, change->upload, &fresh->dataset, err) &&
               database_transact(store->database, write_row, change, err);
    }
    /* Another node sends no warnings. What it changed may be who can read, which a full disk must not hold up. */
    if (present && strcmp(present->dataset.key.text, fresh->dataset.key.text) == 0)
        warnings_add_all(&fresh->warnings, NULL, &present->warnings);
    return store_transact_urgently(store, write_row, change, err);
}

static bool apply(struct change *change, struct error *err)
{
    struct store *store = change->store;
    struct dataset_names *names = store->names;

    pthread_mutex_lock(&names->change_lock);
    const struct named *present = find(names, change->name);
    const bool is_moot = is_outdated(change, present);
    change->is_made = !is_moot && change_on_disk(change, present, err);
    if (change->is_made)
        change_in_memory(names, change);
    pthread_mutex_unlock(&names->change_lock);

    if (change->earlier.dataset.name[0]) {
        store_set_uncache(store, &change->earlier.dataset.key);
        file_cache_let_go(store->file_cache, &change->earlier.dataset.key);
        warnings_free(&change->earlier.warnings);
    }
    if (change->is_made)
        store_restore_reserve(store);
    return change->is_made || is_moot;
}

/* `upload` is NULL for another node's version. */
static bool put(struct store *store, const struct upload_options *upload, struct dataset *dataset,
                const struct warnings *warnings, bool *has_replaced, struct error *err)
{
    struct named fresh = { .dataset = *dataset };
    struct change change = { .store = store,
                             .name = dataset->name,
                             .client = upload ? upload->client : NULL,
                             .upload = upload,
                             .fresh = &fresh };

    if (!file_cache_hold(store->file_cache, &dataset->key, err))
        return false;
    if (warnings)
        warnings_add_all(&fresh.warnings, NULL, warnings);
    const bool ok = apply(&change, err);
    *dataset = fresh.dataset;
    *has_replaced = change.earlier.dataset.name[0] != 0;
    if (!change.is_made) {
        warnings_free(&fresh.warnings);
        file_cache_let_go(store->file_cache, &dataset->key);
    }
    return ok;
}

static void tell_peers_of_put(const struct store *store, const struct dataset *dataset)
{
    const struct dataset_peers *peers = &store->names->peers;

    if (peers->was_put)
        peers->was_put(peers->context, dataset);
}

bool dataset_put(struct store *store, const struct upload_options *options, struct dataset *dataset,
                 const struct warnings *warnings, bool *has_replaced, struct error *err)
{
    snprintf(dataset->name, sizeof dataset->name, "%s", options->name);
    if (!put(store, options, dataset, warnings, has_replaced, err))
        return false;
    tell_peers_of_put(store, dataset);
    return true;
}

/* Under `change_lock`. Taking a reader away must succeed on a full disk too. */
static bool change_readers(struct change *change, const struct readers *readers, struct error *err)
{
    struct dataset_names *names = change->store->names;
    struct named *present = find(names, change->name);
    struct dataset *dataset = &change->fresh->dataset;

    if (!check_may_change(present, change->name, change->client, err))
        return false;
    *change->fresh = *present; /* The warnings are borrowed. */
    dataset->readers = *readers;
    dataset->readers_changed = MAX(wall_clock_milliseconds(), dataset->readers_changed + 1);
    if (!dataset->owner[0] && !readers_are_all(readers))
        snprintf(dataset->owner, sizeof dataset->owner, "%s", change->client);
    if (!check_can_be_private(dataset, err) || !store_transact_urgently(change->store, write_row, change, err))
        return false;
    pthread_mutex_lock(&names->lock);
    present->dataset = *dataset;
    pthread_mutex_unlock(&names->lock);
    return true;
}

bool dataset_set_readers(struct store *store, const char *name, const char *client, const struct readers *readers,
                         struct error *err)
{
    struct named changed;
    struct change change = { .store = store, .name = name, .client = client, .fresh = &changed };

    pthread_mutex_lock(&store->names->change_lock);
    const bool ok = change_readers(&change, readers, err);
    pthread_mutex_unlock(&store->names->change_lock);
    if (ok)
        tell_peers_of_put(store, &changed.dataset);
    return ok;
}

bool dataset_delete(struct store *store, const char *name, const char *client, struct error *err)
{
    const struct dataset_peers *peers = &store->names->peers;
    struct change change = { .store = store, .name = name, .client = client };

    if (!apply(&change, err))
        return false;
    if (peers->was_deleted)
        peers->was_deleted(peers->context, &change.earlier.dataset);
    return true;
}

bool dataset_mirror_put(struct store *store, const struct dataset *dataset, struct error *err)
{
    struct dataset copy = *dataset;
    bool has_replaced;

    return dataset_check_name(dataset->name, err) && put(store, NULL, &copy, NULL, &has_replaced, err);
}

bool dataset_mirror_delete(struct store *store, const char *name, int64_t created, struct error *err)
{
    return apply(&(struct change){ .store = store, .name = name, .created = created }, err);
}
