/* The differences in a DNA alignment as VCF states them: trimmed, moved as far left as they go, and never overlapping.
 */
#pragma once

#include "report/row.h"

/* Counts from 0 and leaves out its end. */
struct letter_range {
    uint32_t begin, end;
};

/* Neither side is empty, so a gap comes with the base before it, or at a target's start with the one after. */
struct variant {
    struct letter_range target, query;
};

/* All ranges count from the start of the alignment. Starts as { 0 }, and is used for one row after another. */
struct variant_list {
    struct bytes target, query; /* The aligned letters as A, C, G, T or N; where the query's is N, the target's. */
    struct bytes variants;      /* struct variant, in order. */
    struct bytes unknown;       /* struct letter_range, in order: where the query says nothing of the target. */
    uint32_t first_called;      /* Nor does it before this. */
};

/* False without memory. The row must not pass the origin. */
MUST_USE bool variants_find(struct variant_list *list, struct row *row);
void variant_list_free(struct variant_list *list);
