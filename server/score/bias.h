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
    double byte_odds[UINT8_MAX + 1]; /* The same for a profile's scores, from `worst` on. */
};

/* Borrows `scoring`. */
void bias_model_init(struct bias_model *model, const struct scoring *scoring, const struct statistics *statistics);

/* The bits to take off: a multiple of 0.1, from 0 to what the whole score is worth. `query` and `target` are the whole
 * sequences as uploaded, or whole translated frames; `alignment` gives the ranges and the strand. It reads those ranges
 * and up to 256 letters on each side. */
double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations);

/* A query. With scores, it is in the order in which it was aligned. */
struct scored_letters {
    const uint8_t *letters;
    const int8_t *scores; /* NULL, or SCORING_ROW for each letter, between the scoring's `worst` and `best`. */
    uint32_t length;
    double lambda;     /* Its own, with gaps. */
    int32_t own_score; /* What the alignment earns because the profile was made from it. That is bias too. */
};

/* The same for a query that may have scores and statistics of its own. */
double bias_of_profile(const struct bias_model *model, const struct scored_letters *profile, const uint8_t *target,
                       uint32_t target_length, const struct alignment *alignment, const uint32_t *operations);
