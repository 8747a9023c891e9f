#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/datasets/file_cache.h"
#include "store/parts.h"

#define CATALOGUE_FILE "catalogue.sqlite"
#define RESERVE_FILE "reserve"
#define RESERVE_BYTES (2 << 20)

static bool open_directory(struct store *store, const char *directory, struct error *err)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/", directory);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(path, 0700) != 0 && errno != EEXIST && access(path, F_OK) != 0)
            return error_system(err, errno, "cannot create %s", path);
        *slash = '/';
    }
    store->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store->directory >= 0 || error_system(err, errno, "cannot open it");
}

/* The system drops the lock however the process ends, so there is never a stale one. */
static bool lock_directory(struct store *store, struct error *err)
{
    store->lock = openat(store->directory, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (store->lock < 0)
        return error_system(err, errno, "cannot write to it");
    if (flock(store->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, ERROR_CONFLICT,
                         "another alignd is using it; stop that one, or choose another --data-dir");
    return error_system(err, errno, "cannot lock it");
}

static bool read_id(void *context, struct sql_row *row, struct error *err)
{
    struct store *store = context;

    (void)err;
    row_copy_text(row, store->id, sizeof store->id);
    return true;
}

static bool open_catalogue(struct store *store, const char *directory, struct error *err)
{
    char path[PATH_MAX];
    struct stat status;

    /* The folder of sets is made after the catalogue. A new catalogue would have every file in it removed. */
    if ((fstatat(store->directory, CATALOGUE_FILE, &status, 0) != 0 || status.st_size == 0) &&
        faccessat(store->directory, SETS_FOLDER, F_OK, 0) == 0)
        return error_set(err, ERROR_DAMAGED,
                         CATALOGUE_FILE " is missing or empty; restore it, or move " SETS_FOLDER
                                        "/ away to start anew");
    /* SQLite would take a relative path that starts with "file:" for a URI. */
    snprintf(path, sizeof path, "%s%s/" CATALOGUE_FILE, directory[0] == '/' ? "" : "./", directory);
    store->database = database_open(path, &store_migrations, err);
    return store->database && database_query(store->database, "SELECT id FROM identity", NULL, read_id, store, err);
}

static bool is_recorded_document(void *context, const char *name)
{
    const struct store *store = context;
    struct error ignored;
    int64_t count = 1;

    return !database_integer(store->database, "SELECT count(*) FROM job_documents WHERE file = ?",
                             SQL_VALUES(sql_text(name)), &count, &ignored) ||
           count > 0;
}

static bool open_folders(struct store *store, struct error *err)
{
    return (store->drafts = folder_open(store->directory, "drafts", err)) >= 0 &&
           (store->documents = folder_open(store->directory, "documents", err)) >= 0 &&
           (store->file_cache = file_cache_open(store->directory, err)) &&
           (fsync(store->directory) == 0 || error_system(err, errno, "cannot sync it"));
}

static bool recover(struct store *store, struct error *err)
{
    return folder_sweep(store->drafts, NULL, NULL, err) && dataset_names_load(store, err) &&
           set_cache_load(store, err) && store_hold_keys(store, "SELECT key FROM job_inputs", err) &&
           file_cache_sweep(store->file_cache, err) && folder_sweep(store->documents, is_recorded_document, store, err);
}

struct store *store_open(const char *directory, struct error *err)
{
    struct store *store = allocate(1, sizeof *store, err);

    if (!store)
        return NULL;
    *store = (struct store){ .directory = -1, .lock = -1, .drafts = -1, .documents = -1 };
    pthread_mutex_init(&store->quota.lock, NULL);
    if (open_directory(store, directory, err) && lock_directory(store, err) && open_catalogue(store, directory, err) &&
        open_folders(store, err) && recover(store, err)) {
        store_restore_reserve(store);
        return store;
    }
    error_fill(err, err->code, "", "cannot use the data directory %s: %s", directory, err->message);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    dataset_names_destroy(store->names);
    file_cache_close(store->file_cache);
    database_close(store->database);
    const int descriptors[] = { store->documents, store->drafts, store->directory, store->lock };
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    pthread_mutex_destroy(&store->quota.lock);
    free(store);
}

void store_count_memory(struct store *store, struct scheduler *scheduler)
{
    file_cache_count_memory(store->file_cache, scheduler);
}

const char *store_id(const struct store *store)
{
    return store->id;
}

void store_restore_reserve(struct store *store)
{
    const int descriptor = openat(store->directory, RESERVE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    struct stat status;

    if (descriptor < 0)
        return;
    if (fstat(descriptor, &status) == 0 && status.st_size < RESERVE_BYTES &&
        posix_fallocate(descriptor, 0, RESERVE_BYTES) != 0)
        unlinkat(store->directory, RESERVE_FILE, 0);
    close(descriptor);
}

bool store_transact_urgently(struct store *store, transaction_body *body, void *context, struct error *err)
{
    if (database_transact_urgently(store->database, body, context, err))
        return true;
    return err->code == ERROR_DISK_FULL && unlinkat(store->directory, RESERVE_FILE, 0) == 0 &&
           database_transact_urgently(store->database, body, context, err);
}
