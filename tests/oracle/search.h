/* The plain reference for search on linear targets: every matrix whole, one alignment after another, by the pairwise
 * oracle; and then the rules of docs/search.md, one after another. */
#pragma once

#include "score/statistics.h"
#include "search/parameters.h"
#include "seq/hit.h"
#include "seq/sequence_set.h"
#include "tests/oracle/alignment.h"

struct oracle_search {
    const struct scoring *scoring;
    const struct statistics *statistics; /* Read only if the parameters have E-values. */
    const struct search_parameters *parameters;
    const struct sequence_set *targets;
};

/* Appends the hits of one query to the empty `hits`, in the result's order. Returns whether the list is truncated. */
bool oracle_search(const struct oracle_search *search, const char *query, struct hit_list *hits);
