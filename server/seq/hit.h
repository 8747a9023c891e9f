/* Hits: alignments with their significance, as a search finds them and as every format reads them. */
#pragma once

#include "seq/alignment.h"

struct hit {
    /* Its score is the raw one. On a translated side its range counts the codons of that frame, and `is_reverse` is
     * false. On a circular target the range begins inside the target, and may go on past its end. */
    struct alignment alignment;
    double bits, evalue; /* With the bias taken off; NAN where the scoring or the mode has no statistics. */
    double bias;         /* In bits. */
    int8_t query_frame, target_frame; /* 0 on a side that is not translated. */
    uint8_t later_rounds;             /* How many rounds after the first it entered. */
};

/* Hits with their CIGARs. Starts as { 0 }. */
struct hit_list {
    struct bytes hits;       /* struct hit */
    struct bytes operations; /* uint32_t */
};

static inline size_t hit_list_count(const struct hit_list *list)
{
    return BYTES_COUNT(&list->hits, struct hit);
}

static inline struct hit *hit_list_at(const struct hit_list *list, size_t index)
{
    return BYTES_ITEMS(&list->hits, struct hit) + index;
}

/* NULL for a hit without operations. */
static inline const uint32_t *hit_operations(const struct hit_list *list, const struct hit *hit)
{
    const struct alignment *alignment = &hit->alignment;

    return alignment->operation_count ? BYTES_ITEMS(&list->operations, uint32_t) + alignment->first_operation : NULL;
}

/* Copies `hit` and its operations to the end of the list. */
void hit_list_add(struct hit_list *list, const struct hit *hit, const uint32_t *operations);
/* False, with `err` filled, if any addition failed. */
MUST_USE bool hit_list_check(const struct hit_list *list, struct error *err);
void hit_list_free(struct hit_list *list);

/* Where one query's hits stand in a list, best first. */
struct query_hits {
    size_t first, count;
    bool is_truncated;     /* A limit left out a significant hit. */
    bool may_be_truncated; /* The list is full, and weaker hits were not looked for. */
    uint8_t rounds;        /* That ran; 0 unless several were asked for. */
    bool has_converged;
};

/* What a search found. Starts as { 0 }. */
struct search_result {
    size_t query_count;
    struct query_hits *queries;
    struct hit_list hits;
};

void search_result_free(struct search_result *result);
