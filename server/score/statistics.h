/* Bit scores and E-values of local alignments, from published Karlin-Altschul parameters. */
#pragma once

#include "score/scoring.h"

struct karlin_parameters {
    double lambda, k;
};

/* NULL when none are published for this scoring. */
const struct karlin_parameters *statistics_find(const struct scoring *scoring);

/* `score` is the user's value, not the scaled one. */
double statistics_bits(const struct karlin_parameters *parameters, double score);
/* The hits of `score` or more expected by chance; it falls as `score` grows. */
double statistics_evalue(const struct karlin_parameters *parameters, double score, uint64_t query_length,
                         uint64_t target_letters);
