/* Picks the scores that matter out of those that a pass left on the device. */
#pragma once

#include "base/bytes.h"
#include "device/worker.h"

struct score_table {
    struct buffer *scores; /* uint32_t, by query and then span. */
    size_t query_count, span_count;
    uint32_t highest; /* Higher ones have overflowed. They are all picked, and reported as this plus 1. */
    uint32_t bias;    /* Added to every score. */
};

struct picked_score {
    uint32_t query, span, score; /* As the table has them. */
};

/* Appends to `picked`, by query and then span, each score that reaches its query's `least` and is among the query's
 * best `keep` or ties with the last of them. It first raises `least` to the score of that last one. */
MUST_USE bool select_scores(const struct score_table *table, struct worker *worker, size_t keep, uint32_t *least,
                            struct bytes *picked, struct error *err);

/* `score` with the bias, brought into the range that `least` takes. */
static inline uint32_t score_table_least(const struct score_table *table, int64_t score)
{
    return (uint32_t)MIN(MAX(score + table->bias, 0), (int64_t)table->highest + 1);
}

/* Builds the kernels that a GPU picks with. */
MUST_USE bool select_warm_up(struct worker *worker, struct error *err);
