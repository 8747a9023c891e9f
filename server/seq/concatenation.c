#include "seq/concatenation.h"

#include <pthread.h>
#include <stdlib.h>

/* A memo of the first part, for one list of others. It holds no reference to them. */
struct slot {
    pthread_mutex_t lock;
    struct sequence_set *whole;
};

static void *create_slot(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    struct slot *slot = allocate(1, sizeof *slot, err);

    (void)set, (void)variant;
    if (slot)
        pthread_mutex_init(&slot->lock, NULL);
    return slot;
}

static void destroy_slot(void *value)
{
    struct slot *slot = value;

    sequence_set_release(slot->whole);
    pthread_mutex_destroy(&slot->lock);
    free(slot);
}

struct arrays {
    uint64_t *starts, *name_starts;
    uint8_t *letters, *topology;
    char *names;
};

static void append_part(const struct sequence_set *part, uint64_t first, struct arrays to)
{
    memcpy(to.letters + to.starts[first], part->letters, part->letter_count);
    memcpy(to.names + to.name_starts[first], part->names, part->name_starts[part->count]);
    if (part->topology)
        memcpy(to.topology + first, part->topology, part->count);
    for (uint64_t i = 1; i <= part->count; i++) {
        to.starts[first + i] = to.starts[first] + part->starts[i];
        to.name_starts[first + i] = to.name_starts[first] + part->name_starts[i];
    }
}

static struct sequence_set *concatenate(const struct sequence_set *const *parts, size_t count, struct error *err)
{
    struct sequence_set view = { .type = parts[0]->type, .is_dataset = true, .memory_budget = parts[0]->memory_budget };
    uint64_t name_bytes = 0;
    bool has_circles = false;

    for (size_t i = 0; i < count; i++) {
        view.count += parts[i]->count;
        view.letter_count += parts[i]->letter_count;
        view.longest = MAX(view.longest, parts[i]->longest);
        name_bytes += parts[i]->name_starts[parts[i]->count];
        has_circles |= parts[i]->topology != NULL;
        for (size_t byte = 0; byte < COUNT_OF(view.histogram); byte++)
            view.histogram[byte] += parts[i]->histogram[byte];
    }
    if (view.count > UINT32_MAX) {
        error_fill(err, ERROR_LIMIT, "", "together they have more than %u sequences", UINT32_MAX);
        return NULL;
    }

    const uint64_t letter_bytes = view.letter_count + SEQUENCE_SET_SLACK;
    const uint64_t size = 2 * (view.count + 1) * sizeof(uint64_t) + letter_bytes + view.count + name_bytes;
    if (!sequence_set_reserve(parts[0], size, err))
        return NULL;
    struct arrays to = { .starts = allocate(1, size, err) };
    if (!to.starts) {
        sequence_set_unreserve(parts[0], size);
        return NULL;
    }
    view.starts = to.starts;
    view.name_starts = to.name_starts = to.starts + view.count + 1;
    view.letters = to.letters = (uint8_t *)(to.name_starts + view.count + 1);
    to.topology = to.letters + letter_bytes;
    view.topology = has_circles ? to.topology : NULL;
    view.names = to.names = (char *)to.topology + view.count;
    for (uint64_t i = 0, first = 0; i < count; first += parts[i++]->count)
        append_part(parts[i], first, to);
    return sequence_set_create(&view, free, to.starts, err);
}

const struct sequence_set *concatenation_of(const struct sequence_set *const *parts, size_t count, struct error *err)
{
    static const struct set_memo memo = { create_slot, destroy_slot };
    uint64_t variant = 0;

    for (size_t i = 1; i < count; i++) {
        variant = (variant + sequence_set_serial(parts[i])) * 0x9e3779b97f4a7c15U;
        variant ^= variant >> 29;
    }
    struct slot *slot = sequence_set_memo(parts[0], &memo, variant, err);
    if (!slot)
        return NULL;
    pthread_mutex_lock(&slot->lock);
    if (!slot->whole)
        slot->whole = concatenate(parts, count, err);
    const struct sequence_set *whole = slot->whole;
    pthread_mutex_unlock(&slot->lock);
    return whole;
}
