/* The share of a local alignment's score that short repeats and biased composition explain. */
#pragma once

#include "score/statistics.h"
#include "seq/alignment.h"

#define LETTER_PAIRS (LETTER_CODES * LETTER_CODES)

/* What bias_of() needs of a scoring: plain data of 12 kB that takes some microseconds to make. */
struct bias_model {
    const struct scoring *scoring;
    double lambda, ungapped_lambda;
    double log_gap_weight; /* See regime.h. */
    /* The distinct substitution scores, and which of them each pair of letters has, [query][target]. */
    unsigned level_count;
    int32_t level_scores[LETTER_PAIRS];
    uint16_t levels[LETTER_CODES][LETTER_CODES];
    double level_odds[LETTER_PAIRS]; /* exp(ungapped lambda * score). */
};

/* Borrows `scoring`. */
void bias_model_init(struct bias_model *model, const struct scoring *scoring, const struct statistics *statistics);

/* The bits to take off: a multiple of 0.1, from 0 to what the whole score is worth. `query` and `target` are the whole
 * sequences as uploaded, or whole translated frames; `alignment` gives the ranges and the strand. It reads those ranges
 * and up to 256 letters on each side. */
double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations);
