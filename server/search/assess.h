/* What a score is worth for one query: its bits and E-value, and whether it passes the thresholds and the filters. */
#pragma once

#include "score/bias.h"
#include "search/search.h"
#include "seq/hit.h"

/* Borrows the search. */
struct assessor {
    const struct search *search;
    uint32_t query;
    const struct profile_fit *fit; /* NULL where the matrix scores. */
    struct search_space space;
    int64_t copy_score;  /* From here up a hit is a copy of the whole query, where those are kept. */
    int32_t least_score; /* No lower score passes the thresholds, on any target. */
    /* No score below this range is significant, and within it that depends on the target's length. Where significance
     * is a matter of tying with other hits, it lies at INT32_MAX. */
    struct score_range in_doubt;
};

/* The last query's least significant score, which takes a search to find. Queries come in order of length, and those of
 * one length have the same. Starts as { 0 }. */
struct threshold_memo {
    struct search_space space;
    double max_evalue;
    int32_t score;
};

/* `statistics` are the matrix's. They are read only if the search has E-values, and the query none of its own. */
void assessor_init(struct assessor *assessor, const struct search *search, const struct statistics *statistics,
                   uint32_t query, struct threshold_memo *memo);

/* The lowest score that can pass in a profile's matrices. */
int32_t assessor_least_score(const struct assessor *assessor, const struct query_profile *profile);

/* Whether hits are significant by tying with others, for want of E-values and of `min_score`. */
static inline bool is_judged_by_ties(const struct search_parameters *parameters)
{
    return !parameters->has_evalues && !parameters->has_min_score;
}

struct verdict {
    double merit; /* What hits are ranked by: the bits, or without E-values the score. */
    double evalue;
    bool passes;         /* The thresholds. */
    bool is_significant; /* False where that goes by ties. */
};

/* No alignment of that score does better. `residues` is the target's length. The E-value only tells on which side of
 * the threshold it lies. */
struct verdict assess_prospect(const struct assessor *assessor, int32_t score, uint64_t residues);

/* An alignment that was found, and what the ranking needs to know of it. */
struct assessed_hit {
    struct hit hit;
    struct verdict verdict;
    uint32_t target_slot; /* The caller's. */
    uint8_t matrix;
    bool passes_filters; /* Those on identity and coverage. */
};

/* `alignment` has its indexes and strand, and ranges in the matrix's profile and record. `model` is NULL when the bias
 * is not corrected. */
struct assessed_hit assess_alignment(const struct assessor *assessor, const struct bias_model *model, unsigned matrix,
                                     const struct alignment *alignment, const uint32_t *operations);
