#include "store/datasets/file_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/scheduler.h"
#include "store/datasets/set_file.h"

struct file_cache {
    int folder;
    pthread_mutex_t lock; /* Never held while a set is released, since that comes back for it. */
    void *entries;        /* A tree, by key. */
    size_t entry_count;
    uint64_t uses;
    struct memory_budget *budget;
    bool is_closed;
};

enum verdict { UNCHECKED, SOUND, DAMAGED };

struct file_cache_entry {
    struct set_key key;       /* First, so that a key can stand for its entry in the tree. */
    size_t holds, ties;       /* A tie keeps the file and this entry, but not the mapping. */
    struct sequence_set *set; /* A reference, only while there are holds. */
    uint64_t last_use;
    enum verdict verdict; /* On the file as `checked` describes it. */
    struct stat checked;
    pthread_mutex_t file_lock; /* Held, before the cache's, to check or replace the file. */
    struct error damage;       /* Under `file_lock`. */
};

/* What a living set keeps of the file cache. */
struct tie {
    struct file_cache *cache;
    struct file_cache_entry *entry;
    void *mapping; /* NULL for a set on the heap. */
    size_t size;
};

static int compare_keys(const void *first, const void *second)
{
    return strcmp(((const struct set_key *)first)->text, ((const struct set_key *)second)->text);
}

static struct file_cache_entry *find_entry(struct file_cache *cache, const struct set_key *key)
{
    struct file_cache_entry **node = tfind(key, &cache->entries, compare_keys);

    return node ? *node : NULL;
}

/* For a key that the caller holds. */
static struct file_cache_entry *held_entry(struct file_cache *cache, const struct set_key *key)
{
    pthread_mutex_lock(&cache->lock);
    struct file_cache_entry *entry = find_entry(cache, key);
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

struct file_cache *file_cache_open(int directory, struct error *err)
{
    struct file_cache *cache = allocate(1, sizeof *cache, err);

    if (cache && (cache->folder = folder_open(directory, SETS_FOLDER, err)) >= 0) {
        pthread_mutex_init(&cache->lock, NULL);
        return cache;
    }
    free(cache);
    return NULL;
}

static void unlock_or_free(struct file_cache *cache)
{
    const bool is_unused = cache->is_closed && cache->entry_count == 0;

    pthread_mutex_unlock(&cache->lock);
    if (!is_unused)
        return;
    close(cache->folder);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* Unlocks the file cache, and gives up what `entry` no longer needs. */
static void settle(struct file_cache *cache, struct file_cache_entry *entry)
{
    struct sequence_set *set = entry->holds ? NULL : entry->set;
    int doomed = -1;

    if (set)
        entry->set = NULL;
    if (!entry->holds && !entry->ties) {
        if (!cache->is_closed) {
            /* Freeing a large file's blocks is slow. The descriptor puts that off until the lock is released. */
            doomed = openat(cache->folder, entry->key.text, O_RDONLY | O_CLOEXEC);
            unlinkat(cache->folder, entry->key.text, 0);
        }
        tdelete(entry, &cache->entries, compare_keys);
        cache->entry_count--;
        pthread_mutex_destroy(&entry->file_lock);
        free(entry);
    }
    unlock_or_free(cache);
    sequence_set_release(set);
    if (doomed >= 0)
        close(doomed);
}

static void tie_up(const void *node, VISIT visit, void *context)
{
    struct file_cache_entry *entry = *(struct file_cache_entry *const *)node;

    if (visit != postorder && visit != leaf)
        return;
    entry->ties++;
    bytes_append(context, &entry, sizeof entry);
}

void file_cache_close(struct file_cache *cache)
{
    struct bytes entries = { 0 };

    if (!cache)
        return;
    pthread_mutex_lock(&cache->lock);
    cache->is_closed = true;
    twalk_r(cache->entries, tie_up, &entries);
    unlock_or_free(cache);
    for (size_t i = 0; i < BYTES_COUNT(&entries, struct file_cache_entry *); i++) {
        struct file_cache_entry *entry = BYTES_ITEMS(&entries, struct file_cache_entry *)[i];

        /* NOLINTBEGIN(clang-analyzer-unix.Malloc): the entries that are still tied keep the file cache. */
        pthread_mutex_lock(&cache->lock);
        entry->holds = 0;
        entry->ties--;
        settle(cache, entry);
        /* NOLINTEND(clang-analyzer-unix.Malloc) */
    }
    bytes_free(&entries);
}

static bool is_wanted(void *context, const char *name)
{
    struct set_key key;

    return !set_key_parse(name, &key) || held_entry(context, &key);
}

bool file_cache_sweep(struct file_cache *cache, struct error *err)
{
    return folder_sweep(cache->folder, is_wanted, cache, err);
}

static struct file_cache_entry *add_entry(struct file_cache *cache, const struct set_key *key)
{
    struct file_cache_entry *entry = calloc(1, sizeof *entry);

    if (!entry)
        return NULL;
    entry->key = *key;
    if (!tsearch(entry, &cache->entries, compare_keys)) {
        free(entry);
        return NULL;
    }
    pthread_mutex_init(&entry->file_lock, NULL);
    cache->entry_count++;
    return entry;
}

bool file_cache_hold(struct file_cache *cache, const struct set_key *key, struct error *err)
{
    pthread_mutex_lock(&cache->lock);
    struct file_cache_entry *entry = find_entry(cache, key);
    if (entry || (entry = add_entry(cache, key))) {
        entry->holds++;
        entry->last_use = ++cache->uses;
    }
    pthread_mutex_unlock(&cache->lock);
    return entry || error_no_memory(err);
}

void file_cache_let_go(struct file_cache *cache, const struct set_key *key)
{
    pthread_mutex_lock(&cache->lock);
    struct file_cache_entry *entry = find_entry(cache, key);
    entry->holds--;
    settle(cache, entry);
}

static struct tie *tie_create(struct file_cache *cache, struct file_cache_entry *entry, struct error *err)
{
    struct tie *tie = allocate(1, sizeof *tie, err);

    if (!tie)
        return NULL;
    *tie = (struct tie){ .cache = cache, .entry = entry };
    pthread_mutex_lock(&cache->lock);
    entry->ties++;
    pthread_mutex_unlock(&cache->lock);
    return tie;
}

static void tie_destroy(void *storage)
{
    struct tie *tie = storage;

    if (tie->mapping)
        munmap(tie->mapping, tie->size);
    pthread_mutex_lock(&tie->cache->lock);
    tie->entry->ties--;
    settle(tie->cache, tie->entry);
    free(tie);
}

/* Each set has room for a label, one for each file cache, that says which file it is. */
struct label {
    struct tie *tie; /* Under the cache's lock. */
};

static void *label_build(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    (void)set, (void)variant;
    return allocate(1, sizeof(struct label), err);
}

static void label_destroy(void *value)
{
    struct label *label = value;

    if (label->tie)
        tie_destroy(label->tie);
    free(label);
}

static struct label *label_of(struct file_cache *cache, const struct sequence_set *set, struct error *err)
{
    static const struct set_memo memo = { label_build, label_destroy };

    return sequence_set_memo(set, &memo, (uintptr_t)cache, err);
}

bool file_cache_hold_for(struct file_cache *cache, const struct set_key *key, const struct sequence_set *set,
                         struct error *err)
{
    struct label *label = label_of(cache, set, err);
    struct tie *tie = label ? tie_create(cache, held_entry(cache, key), err) : NULL;

    if (!tie)
        return false;
    pthread_mutex_lock(&cache->lock);
    const bool is_first = !label->tie;
    if (is_first)
        label->tie = tie;
    pthread_mutex_unlock(&cache->lock);
    if (!is_first)
        tie_destroy(tie);
    return true;
}

bool file_cache_find_key(struct file_cache *cache, const struct sequence_set *set, struct set_key *key)
{
    struct error ignored;
    const struct label *label = label_of(cache, set, &ignored);

    pthread_mutex_lock(&cache->lock);
    const struct tie *tie = label ? label->tie : NULL;
    if (tie)
        *key = tie->entry->key;
    pthread_mutex_unlock(&cache->lock);
    return tie != NULL;
}

static bool is_same_file(const struct stat *first, const struct stat *second)
{
    return first->st_ino == second->st_ino && first->st_size == second->st_size &&
           memcmp(&first->st_mtim, &second->st_mtim, sizeof first->st_mtim) == 0 &&
           memcmp(&first->st_ctim, &second->st_ctim, sizeof first->st_ctim) == 0;
}

/* The verdict, if it is on the file that `status` describes. Under either lock. */
static enum verdict verdict_on(const struct file_cache_entry *entry, const struct stat *status)
{
    return is_same_file(&entry->checked, status) ? entry->verdict : UNCHECKED;
}

/* Under `file_lock`. Takes over `set`, which may be NULL, in place of the entry's. */
static void record_verdict(struct file_cache *cache, struct file_cache_entry *entry, enum verdict verdict,
                           const struct stat *status, struct sequence_set *set)
{
    pthread_mutex_lock(&cache->lock);
    struct sequence_set *earlier = entry->set;
    entry->verdict = verdict;
    entry->checked = *status;
    entry->set = set;
    pthread_mutex_unlock(&cache->lock);
    sequence_set_release(earlier);
}

/* Under `file_lock`. */
static void record_failure(struct file_cache *cache, struct file_cache_entry *entry, const struct stat *status,
                           struct error *err)
{
    if (err->code != ERROR_DAMAGED)
        return;
    error_fill(err, ERROR_DAMAGED, "", "the file " SETS_FOLDER "/%s is damaged: %s", entry->key.text, err->message);
    entry->damage = *err;
    record_verdict(cache, entry, DAMAGED, status, NULL);
}

bool file_cache_install(struct file_cache *cache, const struct set_key *key, struct draft *draft, struct error *err)
{
    struct file_cache_entry *entry = held_entry(cache, key);
    struct stat status;
    bool ok = true;

    pthread_mutex_lock(&entry->file_lock);
    if (fstatat(cache->folder, key->text, &status, 0) != 0 || verdict_on(entry, &status) != SOUND) {
        ok = draft_publish(draft, cache->folder, key->text, err);
        if (ok && fstat(draft->descriptor, &status) == 0)
            record_verdict(cache, entry, SOUND, &status, NULL);
    }
    pthread_mutex_unlock(&entry->file_lock);
    return ok;
}

int file_cache_open_file(struct file_cache *cache, const struct set_key *key, struct error *err)
{
    const int descriptor = openat(cache->folder, key->text, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0 && errno == ENOENT)
        error_fill(err, ERROR_NOT_FOUND, "", "the file " SETS_FOLDER "/%s is missing", key->text);
    else if (descriptor < 0)
        error_fill_system(err, errno, "cannot open the file " SETS_FOLDER "/%s", key->text);
    return descriptor;
}

uint64_t file_cache_size(struct file_cache *cache, const struct set_key *key)
{
    struct stat status;

    return fstatat(cache->folder, key->text, &status, 0) == 0 ? (uint64_t)status.st_size : 0;
}

static bool check_header(const struct file_cache_entry *entry, int descriptor, struct stat *status,
                         struct set_file_header *header, struct error *err)
{
    if (fstat(descriptor, status) != 0)
        return error_system(err, errno, "cannot read from the data directory");
    return file_read(descriptor, 0, header, sizeof *header, err) &&
           set_file_check_header(header, &entry->key, (uint64_t)status->st_size, err);
}

bool file_cache_glance(struct file_cache *cache, const struct set_key *key, struct set_file_header *header,
                       struct error *err)
{
    struct file_cache_entry *entry = held_entry(cache, key);
    const int descriptor = file_cache_open_file(cache, key, err);
    struct stat status;

    if (descriptor < 0)
        return false;
    pthread_mutex_lock(&entry->file_lock);
    const bool ok = check_header(entry, descriptor, &status, header, err);
    if (!ok)
        record_failure(cache, entry, &status, err);
    pthread_mutex_unlock(&entry->file_lock);
    close(descriptor);
    return ok;
}

static struct sequence_set *map_file(struct file_cache *cache, struct file_cache_entry *entry, int descriptor,
                                     const struct stat *status, struct error *err)
{
    const size_t size = (size_t)status->st_size;
    struct tie *tie = tie_create(cache, entry, err);

    if (!tie)
        return NULL;
    void *file = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (file == MAP_FAILED) {
        error_fill_system(err, errno, "cannot map the file " SETS_FOLDER "/%s", entry->key.text);
        tie_destroy(tie);
        return NULL;
    }
    tie->mapping = file;
    tie->size = size;
    if (verdict_on(entry, status) != SOUND && !(set_file_check_sum(file, err) && set_file_check_structure(file, err))) {
        tie_destroy(tie);
        return NULL;
    }
    struct sequence_set *set = set_file_view(file, tie_destroy, tie, err);
    if (set)
        set->memory_budget = cache->budget;
    if (!set || file_cache_hold_for(cache, &entry->key, set, err))
        return set;
    sequence_set_release(set);
    return NULL;
}

/* Under `file_lock`. */
static struct sequence_set *load(struct file_cache *cache, struct file_cache_entry *entry, struct error *err)
{
    const int descriptor = file_cache_open_file(cache, &entry->key, err);
    struct sequence_set *set = NULL;
    struct set_file_header header;
    struct stat status;

    if (descriptor < 0)
        return NULL;
    if (fstat(descriptor, &status) == 0 && verdict_on(entry, &status) == DAMAGED)
        *err = entry->damage;
    else if (check_header(entry, descriptor, &status, &header, err) &&
             (set = map_file(cache, entry, descriptor, &status, err)))
        record_verdict(cache, entry, SOUND, &status, sequence_set_retain(set));
    else
        record_failure(cache, entry, &status, err); /* NOLINT(clang-analyzer-unix.Malloc): the caller holds it. */
    close(descriptor);
    return set;
}

static struct sequence_set *get_if_unchanged(struct file_cache *cache, const struct set_key *key)
{
    struct sequence_set *set = NULL;
    struct stat status;

    if (fstatat(cache->folder, key->text, &status, 0) != 0)
        return NULL;
    pthread_mutex_lock(&cache->lock);
    const struct file_cache_entry *entry = find_entry(cache, key);
    if (entry && entry->set && verdict_on(entry, &status) == SOUND)
        set = sequence_set_retain(entry->set);
    pthread_mutex_unlock(&cache->lock);
    return set;
}

struct sequence_set *file_cache_get(struct file_cache *cache, const struct set_key *key, struct error *err)
{
    if (!file_cache_hold(cache, key, err))
        return NULL;
    struct file_cache_entry *entry = held_entry(cache, key);
    pthread_mutex_lock(&entry->file_lock);
    struct sequence_set *set = get_if_unchanged(cache, key);
    if (!set)
        set = load(cache, entry, err);
    pthread_mutex_unlock(&entry->file_lock);
    file_cache_let_go(cache, key);
    return set;
}

static void find_oldest_idle(const void *node, VISIT visit, void *context)
{
    struct file_cache_entry *entry = *(struct file_cache_entry *const *)node, **oldest = context;

    if ((visit == postorder || visit == leaf) && entry->set && sequence_set_idle_memory(entry->set) &&
        (!*oldest || entry->last_use < (*oldest)->last_use))
        *oldest = entry;
}

/* The verdict on the file stays, so mapping it again costs no check. */
static bool unmap_oldest_idle(void *context)
{
    struct file_cache *cache = context;
    struct file_cache_entry *oldest = NULL;
    struct sequence_set *set = NULL;

    pthread_mutex_lock(&cache->lock);
    twalk_r(cache->entries, find_oldest_idle, &oldest);
    if (oldest) {
        set = oldest->set;
        oldest->set = NULL;
    }
    pthread_mutex_unlock(&cache->lock);
    sequence_set_release(set);
    return oldest != NULL;
}

void file_cache_count_memory(struct file_cache *cache, struct scheduler *scheduler)
{
    cache->budget = scheduler_cache_memory(scheduler, unmap_oldest_idle, cache);
}

bool file_cache_is_damaged(struct file_cache *cache, const struct set_key *key)
{
    pthread_mutex_lock(&cache->lock);
    const struct file_cache_entry *entry = find_entry(cache, key);
    const bool is_damaged = entry && entry->verdict == DAMAGED;
    pthread_mutex_unlock(&cache->lock);
    return is_damaged;
}
