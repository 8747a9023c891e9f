#include "device/resident.h"

#include <stdlib.h>

#include "device/opencl.h"

struct resident {
    struct resident *next_of_device, *next_of_owner;
    struct open_device *device;
    struct resident_owner *owner;
    enum residence residence;
    const void *data;
    size_t size;
    size_t users;
    uint64_t last_use;
    pthread_mutex_t load_lock; /* Guards `buffer` while there are users. */
    struct buffer *buffer;
};

struct resident_owner {
    struct resident *residents;
};

/* One lock for all devices, since every copy is in the lists of both a device and an owner. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t use_count;

static uint64_t budgeted_bytes(const struct resident *resident)
{
    return resident->device->device.shares_memory ? 0 : resident->size;
}

static void drop(struct resident *resident)
{
    struct resident **link = &resident->device->residents;

    while (*link != resident)
        link = &(*link)->next_of_device;
    *link = resident->next_of_device;
    for (link = &resident->owner->residents; *link != resident;)
        link = &(*link)->next_of_owner;
    *link = resident->next_of_owner;

    resident->device->resident_bytes[resident->residence] -= budgeted_bytes(resident);
    if (resident->buffer && (resident->device->device.shares_memory || resident->residence == IN_PINNED_MEMORY))
        buffer_destroy(resident->buffer);
    else
        buffer_release(resident->buffer);
    pthread_mutex_destroy(&resident->load_lock);
    free(resident);
}

/* Copies in use stay, so the budget can be passed by what running shards need. */
static void trim(struct open_device *device, enum residence residence)
{
    const uint64_t budget = residence == ON_DEVICE ? device->device.resident_budget : device->device.pinned_budget;

    while (device->resident_bytes[residence] > budget) {
        struct resident *oldest = NULL;

        /* NOLINTBEGIN(clang-analyzer-unix.Malloc): drop() unlinks what it frees. */
        for (struct resident *resident = device->residents; resident; resident = resident->next_of_device)
            if (resident->residence == residence && !resident->users &&
                (!oldest || resident->last_use < oldest->last_use))
                oldest = resident;
        /* NOLINTEND(clang-analyzer-unix.Malloc) */
        if (!oldest)
            return;
        drop(oldest);
    }
}

static void drop_all(struct resident *const *list)
{
    pthread_mutex_lock(&lists_lock);
    while (*list)
        drop(*list); /* NOLINT(clang-analyzer-unix.Malloc): drop() unlinks what it frees. */
    pthread_mutex_unlock(&lists_lock);
}

void residents_drop_device(struct open_device *device)
{
    drop_all(&device->residents);
}

struct resident_owner *resident_owner_create(struct error *err)
{
    return allocate(1, sizeof(struct resident_owner), err);
}

void resident_owner_destroy(struct resident_owner *owner)
{
    if (owner)
        drop_all(&owner->residents);
    free(owner);
}

static void *build_set_owner(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    (void)set;
    (void)variant;
    return resident_owner_create(err);
}

static void destroy_set_owner(void *owner)
{
    resident_owner_destroy(owner);
}

struct resident_owner *resident_owner_of(const struct sequence_set *set, struct error *err)
{
    static const struct set_memo owner_memo = { build_set_owner, destroy_set_owner };

    return sequence_set_memo(set, &owner_memo, 0, err);
}

static void end_use(void *object)
{
    struct resident *resident = object;

    pthread_mutex_lock(&lists_lock);
    resident->users--;
    trim(resident->device, resident->residence);
    pthread_mutex_unlock(&lists_lock);
}

/* The use lasts until the worker rewinds. */
static struct resident *begin_use(struct worker *worker, struct resident_owner *owner, enum residence residence,
                                  const void *data, size_t size, struct error *err)
{
    struct open_device *device = worker->device;

    pthread_mutex_lock(&lists_lock);
    struct resident *resident = owner->residents;
    while (resident && (resident->device != device || resident->residence != residence || resident->data != data ||
                        resident->size != size))
        resident = resident->next_of_owner;
    if (!resident && (resident = allocate(1, sizeof *resident, err))) {
        *resident = (struct resident){ .next_of_device = device->residents,
                                       .next_of_owner = owner->residents,
                                       .device = device,
                                       .owner = owner,
                                       .residence = residence,
                                       .data = data,
                                       .size = size };
        pthread_mutex_init(&resident->load_lock, NULL);
        device->residents = owner->residents = resident;
        device->resident_bytes[residence] += budgeted_bytes(resident);
    }
    if (resident) {
        resident->users++;
        resident->last_use = ++use_count;
        trim(device, residence);
    }
    pthread_mutex_unlock(&lists_lock);
    return resident && worker_hold(worker, end_use, resident, err) ? resident : NULL;
}

static struct buffer *load(struct worker *worker, const void *data, size_t size, struct error *err)
{
    if (worker->device->device.shares_memory)
        return buffer_wrap(worker->device, data, size, err);

    /* The write is waited for, because other workers' queues do not follow this one. */
    struct buffer *buffer = buffer_create(worker, size, err);
    if (!buffer || (buffer_send_from(worker, buffer, data, size, err) && worker_finish(worker, err)))
        return buffer;
    worker_rewind(worker, worker_mark(worker)); /* Waits, since the write may be under way. */
    buffer_destroy(buffer);
    return NULL;
}

struct buffer *resident_bytes(struct worker *worker, struct resident_owner *owner, const void *data, size_t size,
                              struct error *err)
{
    struct resident *resident = begin_use(worker, owner, ON_DEVICE, data, size, err);

    if (!resident)
        return NULL;
    pthread_mutex_lock(&resident->load_lock);
    if (!resident->buffer)
        resident->buffer = load(worker, data, size, err);
    struct buffer *buffer = resident->buffer;
    pthread_mutex_unlock(&resident->load_lock);
    return buffer;
}

const uint8_t *resident_pinned(struct worker *worker, struct resident_owner *owner, const void *source, size_t size,
                               void (*fill)(const void *source, uint8_t *copy), struct error *err)
{
    struct resident *resident = begin_use(worker, owner, IN_PINNED_MEMORY, source, size, err);

    if (!resident)
        return NULL;
    pthread_mutex_lock(&resident->load_lock);
    if (!resident->buffer && (resident->buffer = buffer_pin(worker->device, size, err)))
        fill(source, resident->buffer->host);
    const uint8_t *copy = resident->buffer ? resident->buffer->host : NULL;
    pthread_mutex_unlock(&resident->load_lock);
    return copy;
}

struct buffer *resident_letters(struct worker *worker, const struct sequence_set *set, uint64_t piece,
                                struct error *err)
{
    struct resident_owner *owner = resident_owner_of(set, err);
    const uint64_t first = piece * RESIDENT_PIECE_LETTERS;
    const uint64_t letters = MIN(set->letter_count - first, RESIDENT_PIECE_LETTERS + RESIDENT_PIECE_OVERLAP);

    return owner ? resident_bytes(worker, owner, set->letters + first, letters + SEQUENCE_SET_SLACK, err) : NULL;
}
