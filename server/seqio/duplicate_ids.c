#include "seqio/duplicate_ids.h"

#include <stdlib.h>

#include "base/clock.h"

#define RUN_LENGTH ((size_t)1 << 19)
#define PART_BITS 10
#define PARTS (1u << PART_BITS)

struct fingerprint {
    uint64_t hash; /* Never 0, which marks a free slot. */
    uint32_t check, index;
};

struct fingerprint_table {
    struct fingerprint *slots;
    uint64_t size, used;
};

static uint64_t fold_product(uint64_t a, uint64_t b)
{
    const unsigned __int128 product = (unsigned __int128)a * b;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static struct fingerprint fingerprint_of(const struct duplicate_ids *ids, const char *id, size_t size)
{
    const uint64_t golden = 0x9e3779b97f4a7c15, root_two = 0x6a09e667f3bcc909;
    uint64_t hash = ids->seed, check = ~ids->seed;

    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0; /* An id holds no NUL, so this padding keeps ids of different lengths apart. */

        memcpy(&word, id + at, MIN(size - at, sizeof word));
        hash = fold_product(hash ^ word, golden);
        check = fold_product(check + word, root_two);
    }
    return (struct fingerprint){ fold_product(hash, root_two) | 1, (uint32_t)fold_product(check, golden),
                                 (uint32_t)ids->count };
}

static size_t part_of(const struct fingerprint *print)
{
    return print->hash >> (64 - PART_BITS);
}

static bool write_run(struct duplicate_ids *ids, const struct set_sink *sink, struct error *err)
{
    const struct fingerprint *run = BYTES_ITEMS(&ids->run, struct fingerprint);
    const size_t length = BYTES_COUNT(&ids->run, struct fingerprint);
    struct fingerprint *grouped = allocate(length, sizeof *grouped, err);
    uint32_t starts[PARTS + 1] = { 0 };

    if (!grouped)
        return false;
    for (size_t i = 0; i < length; i++)
        starts[part_of(run + i) + 1]++;
    for (size_t part = 0; part < PARTS; part++)
        starts[part + 1] += starts[part];
    bytes_append(&ids->part_starts, starts, sizeof starts);
    for (size_t i = 0; i < length; i++)
        grouped[starts[part_of(run + i)]++] = run[i];
    const bool ok = bytes_check(&ids->part_starts, err) &&
                    sink->append(sink->context, SECTION_SCRATCH, grouped, ids->run.size, err);
    free(grouped);
    ids->run.size = 0;
    return ok;
}

bool duplicate_ids_add(struct duplicate_ids *ids, const char *id, size_t size, const struct set_sink *sink,
                       struct error *err)
{
    /* The seed cannot be foreseen, so no input can be made to crowd one part of a table. */
    if (!ids->count)
        ids->seed = fold_product((uint64_t)(clock_seconds() * 1e9), (uintptr_t)ids * 0x9e3779b97f4a7c15);
    if (sink && ids->run.size == RUN_LENGTH * sizeof(struct fingerprint) && !write_run(ids, sink, err))
        return false;

    const struct fingerprint print = fingerprint_of(ids, id, size);
    bytes_append(&ids->run, &print, sizeof print);
    ids->count++;
    return bytes_check(&ids->run, err);
}

/* Equal fingerprints must come in the order of their records. */
static void count_repeats(struct fingerprint_table *table, const struct fingerprint *prints, size_t length,
                          struct repeats *repeats)
{
    for (const struct fingerprint *print = prints; print < prints + length; print++) {
        uint64_t at = (uint64_t)(((unsigned __int128)(print->hash << PART_BITS) * table->size) >> 64);

        while (table->slots[at].hash &&
               (table->slots[at].hash != print->hash || table->slots[at].check != print->check))
            at = at + 1 == table->size ? 0 : at + 1;
        if (table->slots[at].hash) {
            repeats->first = repeats->count++ ? MIN(repeats->first, print->index) : print->index;
        } else if (table->used + 1 < table->size) {
            table->slots[at] = *print;
            table->used++;
        }
    }
}

static bool count_written_repeats(struct duplicate_ids *ids, const struct set_sink *sink,
                                  struct fingerprint_table *table, struct repeats *repeats, struct error *err)
{
    const size_t runs = BYTES_COUNT(&ids->part_starts, uint32_t) / (PARTS + 1);
    struct fingerprint *prints = BYTES_ITEMS(&ids->run, struct fingerprint); /* Has room for a whole run. */

    for (size_t part = 0; part < PARTS; part++) {
        memset(table->slots, 0, table->size * sizeof *table->slots);
        table->used = 0;
        for (size_t run = 0; run < runs; run++) {
            const uint32_t *starts = BYTES_ITEMS(&ids->part_starts, uint32_t) + run * (PARTS + 1) + part;
            const size_t length = starts[1] - starts[0];

            if (length && !sink->read(sink->context, SECTION_SCRATCH, (run * RUN_LENGTH + starts[0]) * sizeof *prints,
                                      prints, length * sizeof *prints, err))
                return false;
            count_repeats(table, prints, length, repeats);
        }
    }
    return true;
}

bool duplicate_ids_find(struct duplicate_ids *ids, const struct set_sink *sink, struct repeats *repeats,
                        struct error *err)
{
    const bool is_written = ids->part_starts.size;
    struct fingerprint_table table = { .size = (is_written ? ids->count / PARTS : ids->count) * 3 / 2 + 2 };
    bool ok = true;

    *repeats = (struct repeats){ 0 };
    if (ids->count < 2)
        return true;
    if (!(table.slots = allocate(table.size, sizeof *table.slots, err)))
        return false;
    if (is_written)
        ok = write_run(ids, sink, err) && count_written_repeats(ids, sink, &table, repeats, err);
    else
        count_repeats(&table, BYTES_ITEMS(&ids->run, struct fingerprint), ids->count, repeats);
    free(table.slots);
    return ok;
}

void duplicate_ids_free(struct duplicate_ids *ids)
{
    bytes_free(&ids->run);
    bytes_free(&ids->part_starts);
}
