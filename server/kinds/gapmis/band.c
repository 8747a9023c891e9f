#include "kinds/gapmis/band.h"

#include <stdlib.h>

struct length_count {
    uint32_t length, count;
};

/* How many sequences of a set have each length, shortest first. */
struct tally {
    size_t size;
    struct length_count items[];
};

static double triangle(double side)
{
    return side > 0 ? side * (side + 1) / 2 : 0;
}

/* The whole band, less the corners that lie before the target's start and past its end. */
double band_cells(uint64_t query_length, uint64_t target_length, uint64_t max_gap)
{
    const double rows = (double)query_length, below = (double)MIN(max_gap, query_length - 1);
    const double above = (double)MIN(max_gap, target_length - 1);

    return rows * (below + 1 + above) - triangle(below) - triangle(rows + above - (double)target_length);
}

static int compare_lengths(const void *a, const void *b)
{
    return COMPARE(((const struct length_count *)a)->length, ((const struct length_count *)b)->length);
}

static void tally_add(struct tally *tally, struct length_count item)
{
    if (tally->size && tally->items[tally->size - 1].length == item.length)
        tally->items[tally->size - 1].count += item.count;
    else
        tally->items[tally->size++] = item;
}

/* Neighbours of one length are joined before sorting too, which leaves little to sort in a file of reads. */
static void *tally_build(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    struct tally *tally = allocate(1, sizeof *tally + set->count * sizeof *tally->items, err);

    (void)variant;
    if (!tally)
        return NULL;
    for (uint64_t i = 0; i < set->count; i++)
        tally_add(tally, (struct length_count){ (uint32_t)sequence_length(set, i), 1 });

    const size_t runs = tally->size;
    qsort(tally->items, runs, sizeof *tally->items, compare_lengths);
    tally->size = 0;
    for (size_t i = 0; i < runs; i++)
        tally_add(tally, tally->items[i]);

    struct tally *shrunk = realloc(tally, sizeof *tally + tally->size * sizeof *tally->items);
    return shrunk ? shrunk : tally;
}

/* `fitting` targets have the lengths from `item` on. Those that outreach the band all have the same cells. */
static double cells_of_query(uint64_t length, const struct length_count *item, uint64_t fitting, uint64_t max_gap)
{
    double cells = 0;

    for (; fitting && item->length < length + max_gap; fitting -= item->count, item++)
        cells += item->count * band_cells(length, item->length, max_gap);
    return cells + (double)fitting * band_cells(length, length + max_gap, max_gap);
}

bool band_census_take(const struct sequence_set *queries, const struct sequence_set *targets, uint64_t max_gap,
                      double most_cells, struct band_census *census, struct error *err)
{
    static const struct set_memo memo = { tally_build, free };
    const struct tally *query_tally = sequence_set_memo(queries, &memo, 0, err);
    const struct tally *target_tally = query_tally ? sequence_set_memo(targets, &memo, 0, err) : NULL;
    uint64_t fitting = targets->count;

    if (!target_tally)
        return false;
    *census = (struct band_census){ 0 };

    const struct length_count *target = target_tally->items;
    for (size_t i = 0; i < query_tally->size && census->cells <= most_cells; i++) {
        const struct length_count query = query_tally->items[i];

        for (; fitting && target->length < query.length; target++)
            fitting -= target->count;
        census->cells += query.count * cells_of_query(query.length, target, fitting, max_gap);
        census->unfitting_pairs += query.count * (targets->count - fitting);
    }
    return true;
}
