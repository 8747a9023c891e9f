/* Whether chance scores under a scoring grow with the logarithm of the lengths, which E-values rest on. */
#pragma once

#include "score/background.h"

/* A simulation's sequences have no more letters. */
#define MOST_SIMULATED_LENGTH 1600

struct regime {
    struct ungapped ungapped;
    const char *fault;   /* NULL in the logarithmic regime; otherwise why the scoring is outside it, as a clause. */
    double least_lambda; /* The gapped lambda lies between this and the ungapped one. */
    double typical_span; /* Roughly the letters that the best chance alignment of two random sequences covers. */
};

struct regime regime_of(const struct scoring *scoring);

/* A gap's weight is the odds of all the gaps that may follow a pair, in either sequence, at an ungapped `lambda`. Gaps
 * lower lambda about in proportion to it. */
double regime_log_gap_weight(const struct scoring *scoring, double lambda);
