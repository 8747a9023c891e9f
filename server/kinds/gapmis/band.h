/* The size of a single-gap job. A pair's band cells are those of its matrix within max_gap of the main diagonal. */
#pragma once

#include "seq/sequence_set.h"

double band_cells(uint64_t query_length, uint64_t target_length, uint64_t max_gap);

struct band_census {
    double cells;             /* Of the pairs whose query fits in their target. */
    uint64_t unfitting_pairs; /* The others. */
};

/* Counts over every query with every target, without visiting each pair. Stops early once past `most_cells`. */
MUST_USE bool band_census_take(const struct sequence_set *queries, const struct sequence_set *targets, uint64_t max_gap,
                               double most_cells, struct band_census *census, struct error *err);
