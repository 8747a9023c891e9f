#include "seq/sequence_set.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct memo_entry {
    struct memo_entry *next;
    const struct set_memo *memo;
    uint64_t variant;
    pthread_mutex_t build_lock;
    void *value;
};

struct shared_set {
    struct sequence_set set; /* First, so that a pointer to it is a pointer to the whole. */
    atomic_size_t references;
    void (*release)(void *storage);
    void *storage;
    pthread_mutex_t lock;
    struct memo_entry *memos;
    _Atomic uint64_t memo_bytes;
    uint64_t serial;
};

struct sequence_set *sequence_set_create(const struct sequence_set *view, void (*release)(void *storage), void *storage,
                                         struct error *err)
{
    static _Atomic uint64_t created;
    struct shared_set *shared = allocate(1, sizeof *shared, err);

    if (!shared) {
        struct warnings warnings = view->warnings;

        warnings_free(&warnings);
        release(storage);
        return NULL;
    }
    *shared = (struct shared_set){
        .set = *view, .references = 1, .release = release, .storage = storage, .serial = ++created
    };
    pthread_mutex_init(&shared->lock, NULL);
    return &shared->set;
}

struct sequence_set *sequence_set_retain(const struct sequence_set *set)
{
    struct shared_set *shared = (struct shared_set *)set;

    atomic_fetch_add(&shared->references, 1);
    return &shared->set;
}

void sequence_set_release(const struct sequence_set *set)
{
    struct shared_set *shared = (struct shared_set *)set;

    if (!shared || atomic_fetch_sub(&shared->references, 1) != 1)
        return;
    for (struct memo_entry *entry = shared->memos, *next; entry; entry = next) {
        next = entry->next;
        if (entry->value)
            entry->memo->destroy(entry->value);
        pthread_mutex_destroy(&entry->build_lock);
        free(entry);
    }
    sequence_set_unreserve(set, shared->memo_bytes);
    shared->release(shared->storage);
    warnings_free(&shared->set.warnings);
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

uint64_t sequence_set_serial(const struct sequence_set *set)
{
    return ((const struct shared_set *)set)->serial;
}

const char *sequence_description(const struct sequence_set *set, uint64_t index)
{
    const char *id = sequence_id(set, index);

    return id + strlen(id) + 1;
}

bool sequence_set_reserve(const struct sequence_set *set, uint64_t bytes, struct error *err)
{
    struct shared_set *shared = (struct shared_set *)set;

    if (!reservation_add(&(struct reservation){ set->memory_budget, shared->memo_bytes }, bytes, err))
        return false;
    shared->memo_bytes += bytes;
    return true;
}

void sequence_set_unreserve(const struct sequence_set *set, uint64_t bytes)
{
    ((struct shared_set *)set)->memo_bytes -= bytes;
    reservation_clear(&(struct reservation){ set->memory_budget, bytes });
}

uint64_t sequence_set_idle_memory(const struct sequence_set *set)
{
    const struct shared_set *shared = (const struct shared_set *)set;

    return shared->references == 1 ? shared->memo_bytes : 0;
}

void *sequence_set_memo(const struct sequence_set *set, const struct set_memo *memo, uint64_t variant,
                        struct error *err)
{
    struct shared_set *shared = (struct shared_set *)set;

    pthread_mutex_lock(&shared->lock);
    struct memo_entry *entry = shared->memos;
    while (entry && (entry->memo != memo || entry->variant != variant))
        entry = entry->next;
    if (!entry && (entry = allocate(1, sizeof *entry, err))) {
        *entry = (struct memo_entry){ .next = shared->memos, .memo = memo, .variant = variant };
        pthread_mutex_init(&entry->build_lock, NULL);
        shared->memos = entry;
    }
    pthread_mutex_unlock(&shared->lock);
    if (!entry)
        return NULL;

    pthread_mutex_lock(&entry->build_lock);
    if (!entry->value)
        entry->value = memo->build(set, variant, err);
    void *value = entry->value;
    pthread_mutex_unlock(&entry->build_lock);
    return value;
}
