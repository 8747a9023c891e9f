/* What a search is asked for, beyond its sequences and its scoring. */
#pragma once

#include "seq/alignment.h"
#include "seq/translation.h"

/* What is significant when a request does not say. */
#define SIGNIFICANT_EVALUE 0.05
#define NO_LIMIT UINT64_MAX

/* Plain data. Zero it whole before filling it in, since searches are compared byte by byte. */
struct search_parameters {
    enum alignment_mode mode;
    struct translation translation;
    bool has_circles, is_all_circular; /* Of the targets. Unless all are, the set says which. */
    bool both_strands;
    bool wants_positions;
    bool has_evalues, corrects_bias;

    uint32_t iterations; /* At least 1. */
    double inclusion_evalue;

    /* Thresholds. */
    bool has_min_score;
    bool keeps_copies; /* A copy of the whole query passes, whatever its E-value. */
    int32_t min_score; /* Scaled; with profiles, in their finer units. */
    double max_evalue; /* Infinite for none. */

    /* Filters; 0 for none. */
    double min_identity, min_query_coverage, min_target_coverage; /* Per cent. */
    uint64_t cull;

    /* Limits. */
    uint64_t top, max_targets;
    uint64_t hits_per_target; /* 0: every significant one. */

    /* See skipping.h. */
    bool skips_spans;
    bool may_leave_open; /* Whether a full list is truncated, where only a whole scan could tell. */
};

static inline bool has_filters(const struct search_parameters *parameters)
{
    return parameters->min_identity > 0 || parameters->min_query_coverage > 0 || parameters->min_target_coverage > 0 ||
           parameters->cull;
}
