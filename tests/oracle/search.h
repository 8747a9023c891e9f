/* The plain reference for search: each target whole, one hit after another, by the pairwise oracle. */
#pragma once

#include "seq/sequence_set.h"
#include "tests/oracle/alignment.h"

struct oracle_search {
    const struct scoring *scoring;
    enum alignment_mode modes[2]; /* For each strand. */
    size_t strands, top, hits_per_target;
    int64_t least_scores[2];
};

/* Appends the hits of one query to the empty `hits`, in the result's order. */
void oracle_search(const struct oracle_search *search, const char *query, const struct sequence_set *targets,
                   struct alignment_list *hits);
