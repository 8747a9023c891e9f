/* Single-gap alignment on a device. docs/gapmis.md has the definition.
 *
 * Placing gives a pair's whole result, for any lengths and scores. Screening gives only each query's best target, and
 * only for queries of moderate length, but is many times as fast. Each call is one launch of bounded length; it says
 * how far it got, and leaves its scratch buffers for the caller to rewind. */
#pragma once

#include "device/worker.h"
#include "kernels/gapmis/layout.h"
#include "score/scoring.h"
#include "seq/sequence_set.h"

/* The caller has ruled out sums of substitutions beyond SCORING_MOST. */
struct gapmis_rules {
    const struct scoring *scoring;
    uint32_t max_gap;
};

struct gapmis_pair {
    const uint8_t *query, *target;        /* Letters as uploaded. */
    uint32_t query_length, target_length; /* 1 <= query_length <= target_length */
};

/* A pair too large for one launch, part of the way through. Starts as zeros. */
struct gapmis_unfinished {
    uint64_t diagonals_done;
    double share_done;
    struct gapmis_placement best;
};

/* Places the first `*finished` of `pairs`, which may be none, and keeps its work on the next in `unfinished`. The
 * following call must start with that pair. */
MUST_USE bool gapmis_place(struct worker *worker, const struct gapmis_rules *rules, const struct gapmis_pair *pairs,
                           size_t count, struct gapmis_unfinished *unfinished, struct gapmis_placement *placements,
                           size_t *finished, struct error *err);

#define GAPMIS_SCREEN_QUERIES 512

/* The longest query that can be screened; 0 if none can. */
uint32_t gapmis_screen_reach(const struct gapmis_rules *rules);

struct gapmis_screening {
    const struct sequence_set *queries, *targets;
    const uint32_t *query_indexes; /* In order of length; none is beyond the reach. */
    uint32_t query_count;          /* From 1 to GAPMIS_SCREEN_QUERIES. */
    uint32_t first_target, target_count;
};

struct gapmis_candidate {
    uint32_t query_index, target_index;
    int32_t score;
};

/* Screens the first `*targets_done` of the targets, one at least. Appends a struct gapmis_candidate to `candidates`
 * for each query that fits in one of them. */
MUST_USE bool gapmis_screen(struct worker *worker, const struct gapmis_rules *rules,
                            const struct gapmis_screening *screening, struct bytes *candidates, uint32_t *targets_done,
                            struct error *err);
