#include "report/order.h"

#include <stdlib.h>

#include "report/targets.h"

/* The numbers of the first hit with this one's id, of the first in its target, and of itself. */
struct rank {
    uint32_t of_id, of_target, own;
};

/* A hash table from keys to the first hit that has them. */
struct firsts {
    struct slot {
        uint64_t key;
        uint32_t hit_after; /* The number + 1; 0 in a free slot. */
    } * slots;
    unsigned bits;
};

static uint32_t first_with(struct firsts *firsts, uint64_t key, uint32_t hit)
{
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - firsts->bits);

    while (firsts->slots[at].hit_after && firsts->slots[at].key != key)
        at = (at + 1) & (((size_t)1 << firsts->bits) - 1);
    if (!firsts->slots[at].hit_after)
        firsts->slots[at] = (struct slot){ key, hit + 1 };
    return firsts->slots[at].hit_after - 1;
}

/* FNV-1a, above every target's index. Two ids with one hash would only stand together. */
static uint64_t key_of_id(const char *id)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    while (*id)
        hash = (hash ^ (uint8_t)*id++) * UINT64_C(0x100000001b3);
    return hash | UINT64_C(1) << 63;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;

    if (a->of_id != b->of_id)
        return COMPARE(a->of_id, b->of_id);
    return a->of_target != b->of_target ? COMPARE(a->of_target, b->of_target) : COMPARE(a->own, b->own);
}

bool order_by_target(const struct report *report, const struct hit_group *group, struct bytes *order)
{
    struct error err;
    struct firsts firsts = { .bits = 64 - (unsigned)__builtin_clzll(3 * group->count) };
    struct rank *ranks = allocate(group->count, sizeof *ranks, &err);
    uint32_t *numbers = bytes_extend(order, group->count * sizeof *numbers);
    bool is_sorted = true;

    firsts.slots = allocate((size_t)1 << firsts.bits, sizeof *firsts.slots, &err);
    const bool ok = ranks && numbers && firsts.slots;
    for (uint32_t i = 0; ok && i < group->count; i++) {
        const uint32_t target = group->hits[i].alignment.target_index;

        ranks[i] = (struct rank){ first_with(&firsts, key_of_id(report_target(report, target).id), i),
                                  first_with(&firsts, target, i), i };
        is_sorted &= ranks[i].of_id == i;
    }
    if (!is_sorted)
        qsort(ranks, group->count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; ok && i < group->count; i++)
        numbers[i] = ranks[i].own;
    free(firsts.slots);
    free(ranks);
    return ok;
}
