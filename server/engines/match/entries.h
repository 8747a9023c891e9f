/* What nibble tables and q-grams share: both see a needle through a window of its letters, and list it in a bucket. */
#pragma once

#include "engines/match/builders.h"

/* Entries in the order of their making, each with its bucket. Starts as zeros. */
struct entry_list {
    const struct needle_set *needles;
    double worths[256]; /* Of each letter in a window. */
    struct entry *entries;
    uint32_t *buckets;
    size_t count;
};

/* Makes room for the entries of the order's choice. Free the list whether or not this succeeds. */
MUST_USE bool entry_list_start(struct entry_list *list, const struct table_order *order, struct error *err);
void entry_list_add(struct entry_list *list, uint32_t needle, uint32_t offset, uint32_t bucket);
/* Makes the second and third tables, where each bucket starts and the entries by bucket, and sets the reach. */
MUST_USE bool entry_list_finish(const struct entry_list *list, size_t bucket_count, struct pass_tables *built,
                                struct error *err);
void entry_list_free(struct entry_list *list);

/* Where the best `width` letters of a needle between `first` and `end` start: those with the fewest spellings, which
 * keeps a window within MOST_SPELLINGS, and then the rarest. */
uint32_t best_window(const struct entry_list *list, uint32_t needle, uint32_t first, uint32_t end, uint32_t width);
