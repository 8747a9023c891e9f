#include "store/datasets/sets.h"

#include <errno.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/datasets/file_cache.h"
#include "store/datasets/set_file.h"
#include "store/datasets/set_writer.h"
#include "store/parts.h"

/* A use of a cached set is written down no more often than this. */
#define CACHE_TOUCH_MILLISECONDS ((int64_t)3600 * 1000)

bool set_key_parse(const char *text, struct set_key *key)
{
    if (!hex_is_valid(text, DIGEST_TEXT_LENGTH))
        return false;
    memcpy(key->text, text, sizeof key->text);
    return true;
}

bool row_append_key(void *context, struct sql_row *row, struct error *err)
{
    struct set_key *key = bytes_extend(context, sizeof *key);

    if (key)
        row_copy_text(row, key->text, sizeof key->text);
    return bytes_check(context, err);
}

void store_let_go_of_keys(struct store *store, const struct bytes *keys)
{
    for (size_t i = 0; i < BYTES_COUNT(keys, struct set_key); i++)
        file_cache_let_go(store->file_cache, &BYTES_ITEMS(keys, struct set_key)[i]);
}

static bool hold_row(void *context, struct sql_row *row, struct error *err)
{
    struct set_key key;

    row_copy_text(row, key.text, sizeof key.text);
    return file_cache_hold(context, &key, err);
}

bool store_hold_keys(struct store *store, const char *sql, struct error *err)
{
    return database_query(store->database, sql, NULL, hold_row, store->file_cache, err);
}

bool store_set_key(struct store *store, const struct sequence_set *set, struct set_key *key, struct error *err)
{
    if (file_cache_find_key(store->file_cache, set, key))
        return true;
    struct set_writer *writer = set_writer_create(store->drafts, err);
    struct draft *draft =
        writer && set_writer_add_set(writer, set, err) ? set_writer_finish(writer, set, key, err) : NULL;
    bool ok = draft && file_cache_hold(store->file_cache, key, err);

    if (ok) {
        ok = file_cache_install(store->file_cache, key, draft, err) &&
             file_cache_hold_for(store->file_cache, key, set, err);
        file_cache_let_go(store->file_cache, key);
    }
    set_writer_destroy(writer);
    return ok;
}

struct sequence_set *store_set_open(struct store *store, const struct set_key *key, struct error *err)
{
    struct sequence_set *set = file_cache_get(store->file_cache, key, err);
    const int64_t now = wall_clock_milliseconds();
    struct error ignored; /* At worst the set is fetched once more. */

    if (set && set->is_dataset)
        (void)!database_run(
            store->database, "UPDATE cached_sets SET used = ? WHERE key = ? AND used < ?",
            SQL_VALUES(sql_integer(now), sql_text(key->text), sql_integer(now - CACHE_TOUCH_MILLISECONDS)), &ignored);
    return set;
}

int store_set_read(struct store *store, const struct set_key *key, uint64_t *size, struct error *err)
{
    const int descriptor = file_cache_open_file(store->file_cache, key, err);
    struct stat status;

    if (descriptor < 0)
        return -1;
    if (fstat(descriptor, &status) != 0) {
        error_fill_system(err, errno, "cannot read from the data directory");
        close(descriptor);
        return -1;
    }
    *size = (uint64_t)status.st_size;
    return descriptor;
}

/* The cache. */

struct eviction {
    struct store *store;
    const char *key; /* NULL for any. */
    int64_t used_before;
    struct bytes keys;
};

static bool delete_cached(void *context, struct error *err)
{
    struct eviction *eviction = context;

    eviction->keys.size = 0;
    return database_query(
        eviction->store->database, "DELETE FROM cached_sets WHERE key = coalesce(?, key) AND used < ? RETURNING key",
        SQL_VALUES(sql_text(eviction->key), sql_integer(eviction->used_before)), row_append_key, &eviction->keys, err);
}

static void evict(struct store *store, const char *key, int64_t used_before)
{
    struct eviction eviction = { .store = store, .key = key, .used_before = used_before };
    struct error ignored; /* What stays expires later. */

    if (store_transact_urgently(store, delete_cached, &eviction, &ignored))
        store_let_go_of_keys(store, &eviction.keys);
    bytes_free(&eviction.keys);
}

void store_set_uncache(struct store *store, const struct set_key *key)
{
    evict(store, key->text, INT64_MAX);
}

void set_cache_expire(struct store *store)
{
    evict(store, NULL, wall_clock_milliseconds() - (int64_t)SET_CACHE_SECONDS * 1000);
}

bool set_cache_load(struct store *store, struct error *err)
{
    return store_hold_keys(store, "SELECT key FROM cached_sets", err);
}

static bool add_to_cache(struct store *store, const struct set_key *key, struct error *err)
{
    int64_t is_new = 0;

    if (!file_cache_hold(store->file_cache, key, err))
        return false;
    const bool ok =
        database_integer(store->database, "INSERT OR IGNORE INTO cached_sets VALUES (?, ?) RETURNING 1",
                         SQL_VALUES(sql_text(key->text), sql_integer(wall_clock_milliseconds())), &is_new, err);
    if (!ok || !is_new)
        file_cache_let_go(store->file_cache, key);
    return ok;
}

/* Imports. */

struct set_import {
    struct store *store;
    struct set_key key;
    struct draft draft;
    struct set_file_header header;
    struct sha256_ctx body_sha256;
};

struct set_import *set_import_begin(struct store *store, const struct set_key *key, struct error *err)
{
    struct set_import *import = allocate(1, sizeof *import, err);

    if (!import || !file_cache_hold(store->file_cache, key, err)) {
        free(import);
        return NULL;
    }
    import->store = store;
    import->key = *key;
    import->draft = draft_begin(store->drafts);
    sha256_init(&import->body_sha256);
    return import;
}

static bool refuse_import(const struct set_import *import, struct error *err)
{
    return error_set(err, ERROR_DAMAGED, "the file sent for %s is damaged: %s", import->key.text, err->message);
}

bool set_import_write(struct set_import *import, const void *data, size_t size, struct error *err)
{
    const uint64_t before = import->draft.size, header_size = sizeof import->header;
    const size_t of_header = before < header_size ? MIN(size, header_size - before) : 0;

    if (of_header)
        memcpy((char *)&import->header + before, data, of_header);
    /* A header that passes says how much more may come, so that a wrong file cannot fill the disk. */
    if (before + size >= header_size) {
        const uint64_t expected = MAX(set_file_layout(&import->header).size, before + size);

        if ((of_header || expected == before + size) &&
            !set_file_check_header(&import->header, &import->key, expected, err))
            return refuse_import(import, err);
    }
    sha256_update(&import->body_sha256, size - of_header, (const uint8_t *)data + of_header);
    return draft_append(&import->draft, data, size, err);
}

struct sequence_set *set_import_finish(struct set_import *import, struct error *err)
{
    struct store *store = import->store;
    uint8_t digest[SHA256_DIGEST_SIZE];

    sha256_digest(&import->body_sha256, sizeof digest, digest);
    if (!set_file_check_header(&import->header, &import->key, import->draft.size, err) ||
        !(memcmp(digest, import->header.body_sha256, sizeof digest) == 0 ||
          error_set(err, ERROR_DAMAGED, "its content does not match its key"))) {
        refuse_import(import, err);
        return NULL;
    }
    if (!file_cache_install(store->file_cache, &import->key, &import->draft, err) ||
        (import->header.flags & SET_FILE_IS_DATASET && !add_to_cache(store, &import->key, err)))
        return NULL;
    return file_cache_get(store->file_cache, &import->key, err);
}

void set_import_destroy(struct set_import *import)
{
    if (!import)
        return;
    draft_end(&import->draft);
    file_cache_let_go(import->store->file_cache, &import->key);
    free(import);
}
