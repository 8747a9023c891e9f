/* The share of a local alignment's score that biased composition and short repeats explain. */
#pragma once

#include "score/statistics.h"
#include "seq/alignment.h"

/* What bias_of() needs of a scoring. Plain data of a few kilobytes, made once for a job or a shard. */
struct bias_model {
    const struct scoring *scoring;
    double lambda, ungapped_lambda;
    float odds[SCORING_ROW][SCORING_ROW]; /* exp(ungapped lambda * score), by letter_code(), [query][target]. */
};

/* Borrows `scoring`. */
void bias_model_init(struct bias_model *model, const struct scoring *scoring, const struct statistics *statistics);

/* The bits to take off: a multiple of 0.1, from 0 to what the whole score is worth. `query` and `target` are the whole
 * sequences as uploaded, or whole translated frames; `alignment` gives the ranges and the strand. Takes time in
 * proportion to the alignment's length. */
double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations);
