/* The parts of one query's matrices in which alignments are still to be found.
 *
 * A matrix's alignments are taken best first. Each later one must keep out of the way of every earlier one: it lies
 * beside that one's target range; or, in local mode, beside its query range and within a margin of its target range.
 * Regions are rectangles, which may overlap. Each holds only such alignments, and each such alignment that scores
 * enough lies whole in one of them. So the next one to take is some region's best, and taking it cuts regions into
 * smaller. */
#pragma once

#include "engines/pairs/pairs.h"
#include "search/assess.h"
#include "search/interval_index.h"

/* The margin is the earlier alignment's own length in the target, and at least this. Without a margin, many small
 * alignments in a large matrix would leave as many large regions. */
#define LEAST_MARGIN 512

#define NO_REGION UINT32_MAX

/* Rows of a profile and letters of a record; the ends are left out. */
struct box {
    int64_t query_begin, query_end, target_begin, target_end;
};

enum region_state {
    REGION_BOUNDED, /* Its score is an upper bound. */
    REGION_SCORED,
    REGION_TRACED,
    REGION_EMPTY, /* It holds nothing that scores enough. */
    REGION_CUT,
};

struct region {
    struct box box;
    /* The indexes, the strand and the score. Until it is traced, the ends are the earliest that they can be. */
    struct alignment best;
    uint8_t state, matrix;
    bool is_leading; /* The best candidate of its matrix. */

    /* The caller's. A region's parts start with zeros here, but for the slot. */
    uint32_t target_slot;
    uint32_t first_waiter, next_waiter;
    bool is_wanted;
};

/* Set `assessor`, which is borrowed, and the rest to zero. */
struct regions {
    const struct assessor *assessor;
    struct bytes items;      /* struct region */
    struct bytes operations; /* Of the traced ones. */
    struct interval_index index;
    uint32_t indexed_count;
    struct bytes parts;
};

static inline size_t regions_count(const struct regions *regions)
{
    return BYTES_COUNT(&regions->items, struct region);
}

static inline struct region *region_at(const struct regions *regions, size_t index)
{
    return BYTES_ITEMS(&regions->items, struct region) + index;
}

static inline bool region_is_live(const struct region *region)
{
    return region->state < REGION_EMPTY;
}

static inline const uint32_t *regions_operations(const struct regions *regions, const struct alignment *alignment)
{
    return alignment->operation_count ? BYTES_ITEMS(&regions->operations, uint32_t) + alignment->first_operation : NULL;
}

/* All rows against a range of a record. Give `model` its target's index and its score, state, matrix and slot. */
void regions_add_span(struct regions *regions, struct region model, uint32_t begin, uint32_t end);

struct pair region_pair(const struct regions *regions, const struct region *region);
/* Takes what the pairwise engine found for that pair: a score, or if `is_traced` an alignment too. */
MUST_USE bool region_set_result(struct regions *regions, struct region *region, const struct alignment *found,
                                const uint32_t *operations, bool is_traced, struct error *err);

/* A region that may hold an alignment which comes before the best of the traced region `index` and is in its way. With
 * NO_REGION, that best is the next one to take there. */
uint32_t regions_find_rival(struct regions *regions, uint32_t index);

/* Takes it. The indexes of the regions that it cuts are appended to `cut`, and their parts become the last regions. */
void regions_take(struct regions *regions, uint32_t index, struct bytes *cut);

MUST_USE bool regions_check(const struct regions *regions, struct error *err);
uint64_t regions_memory(const struct regions *regions);
void regions_free(struct regions *regions);
