#include "score/statistics.h"

#include <math.h>

#define MOST_GAP_COSTS 15

struct gapped_parameters {
    int32_t gap_open, gap_extend; /* BLAST's "existence" is gap_open - gap_extend. */
    struct karlin_parameters parameters;
};

/* The gapped lambda and K that NCBI BLAST+ 2.12 reports. Its BLOSUM80 is another matrix than ours. */
/* clang-format off */
static const struct published {
    const char *matrix; /* NULL for DNA under match and mismatch. */
    int32_t match, mismatch;
    struct gapped_parameters costs[MOST_GAP_COSTS + 1];
} published[] = {
    { "BLOSUM45", 0, 0, {
        { 17, 1, { 0.176, 0.016 } }, { 18, 1, { 0.189, 0.024 } }, { 19, 1, { 0.198, 0.032 } },
        { 20, 1, { 0.205, 0.04 } }, { 14, 2, { 0.171, 0.016 } }, { 15, 2, { 0.185, 0.024 } },
        { 16, 2, { 0.195, 0.032 } }, { 17, 2, { 0.203, 0.041 } }, { 18, 2, { 0.21, 0.051 } },
        { 13, 3, { 0.179, 0.023 } }, { 14, 3, { 0.19, 0.031 } }, { 15, 3, { 0.199, 0.039 } },
        { 16, 3, { 0.207, 0.049 } },
    } },
    { "BLOSUM50", 0, 0, {
        { 16, 1, { 0.171, 0.015 } }, { 17, 1, { 0.186, 0.025 } }, { 18, 1, { 0.198, 0.037 } },
        { 19, 1, { 0.207, 0.05 } }, { 20, 1, { 0.212, 0.057 } }, { 14, 2, { 0.181, 0.025 } },
        { 15, 2, { 0.193, 0.035 } }, { 16, 2, { 0.202, 0.045 } }, { 17, 2, { 0.21, 0.058 } },
        { 18, 2, { 0.215, 0.066 } }, { 12, 3, { 0.172, 0.022 } }, { 13, 3, { 0.186, 0.031 } },
        { 14, 3, { 0.197, 0.042 } }, { 15, 3, { 0.206, 0.055 } }, { 16, 3, { 0.212, 0.063 } },
    } },
    { "BLOSUM62", 0, 0, {
        { 10, 1, { 0.206, 0.01 } }, { 11, 1, { 0.243, 0.024 } }, { 12, 1, { 0.267, 0.041 } },
        { 13, 1, { 0.283, 0.059 } }, { 14, 1, { 0.292, 0.071 } }, { 8, 2, { 0.201, 0.012 } },
        { 9, 2, { 0.239, 0.027 } }, { 10, 2, { 0.264, 0.045 } }, { 11, 2, { 0.279, 0.058 } },
        { 12, 2, { 0.291, 0.075 } }, { 13, 2, { 0.297, 0.082 } },
    } },
    { "BLOSUM90", 0, 0, {
        { 10, 1, { 0.265, 0.044 } }, { 11, 1, { 0.29, 0.075 } }, { 12, 1, { 0.302, 0.093 } },
        { 8, 2, { 0.259, 0.048 } }, { 9, 2, { 0.283, 0.072 } }, { 10, 2, { 0.3, 0.099 } },
        { 11, 2, { 0.31, 0.12 } },
    } },
    { "PAM30", 0, 0, {
        { 9, 1, { 0.27, 0.072 } }, { 10, 1, { 0.294, 0.11 } }, { 11, 1, { 0.309, 0.15 } },
        { 15, 1, { 0.333, 0.27 } }, { 7, 2, { 0.264, 0.079 } }, { 8, 2, { 0.287, 0.11 } },
        { 9, 2, { 0.305, 0.15 } }, { 16, 2, { 0.337, 0.27 } }, { 16, 3, { 0.338, 0.27 } },
        { 18, 3, { 0.339, 0.28 } },
    } },
    { "PAM70", 0, 0, {
        { 10, 1, { 0.27, 0.06 } }, { 11, 1, { 0.291, 0.091 } }, { 12, 1, { 0.305, 0.12 } },
        { 8, 2, { 0.264, 0.064 } }, { 9, 2, { 0.286, 0.093 } }, { 10, 2, { 0.301, 0.12 } },
        { 13, 2, { 0.323, 0.186 } }, { 15, 3, { 0.33, 0.219 } },
    } },
    { "PAM250", 0, 0, {
        { 18, 1, { 0.171, 0.014 } }, { 19, 1, { 0.183, 0.021 } }, { 20, 1, { 0.192, 0.029 } },
        { 21, 1, { 0.199, 0.037 } }, { 22, 1, { 0.205, 0.045 } }, { 15, 2, { 0.171, 0.017 } },
        { 16, 2, { 0.182, 0.024 } }, { 17, 2, { 0.191, 0.031 } }, { 18, 2, { 0.198, 0.038 } },
        { 19, 2, { 0.204, 0.047 } }, { 14, 3, { 0.174, 0.02 } }, { 15, 3, { 0.186, 0.029 } },
        { 16, 3, { 0.194, 0.036 } }, { 17, 3, { 0.2, 0.043 } }, { 18, 3, { 0.205, 0.049 } },
    } },
    { NULL, 1, -5, {
        { 6, 3, { 1.39, 0.747 } },
    } },
    { NULL, 1, -4, {
        { 2, 1, { 1.22, 0.35 } }, { 3, 1, { 1.35, 0.61 } }, { 2, 2, { 1.26, 0.43 } },
        { 3, 2, { 1.36, 0.67 } },
    } },
    { NULL, 2, -7, {
        { 4, 2, { 0.61, 0.35 } }, { 6, 2, { 0.675, 0.62 } }, { 4, 4, { 0.63, 0.43 } },
        { 6, 4, { 0.68, 0.67 } },
    } },
    { NULL, 1, -3, {
        { 2, 1, { 1.21, 0.34 } }, { 3, 1, { 1.34, 0.6 } }, { 2, 2, { 1.25, 0.42 } },
        { 3, 2, { 1.35, 0.64 } }, { 4, 2, { 1.37, 0.7 } },
    } },
    { NULL, 2, -5, {
        { 4, 2, { 0.56, 0.32 } }, { 6, 2, { 0.67, 0.61 } }, { 4, 4, { 0.62, 0.39 } },
        { 6, 4, { 0.67, 0.59 } },
    } },
    { NULL, 1, -2, {
        { 2, 1, { 1.14, 0.26 } }, { 3, 1, { 1.29, 0.49 } }, { 4, 1, { 1.32, 0.57 } },
        { 2, 2, { 1.19, 0.34 } }, { 3, 2, { 1.3, 0.52 } }, { 4, 2, { 1.33, 0.62 } },
    } },
    { NULL, 2, -3, {
        { 4, 2, { 0.515, 0.14 } }, { 6, 2, { 0.61, 0.35 } }, { 7, 2, { 0.625, 0.41 } },
        { 8, 2, { 0.63, 0.42 } }, { 6, 3, { 0.615, 0.37 } }, { 4, 4, { 0.55, 0.21 } },
        { 6, 4, { 0.615, 0.37 } }, { 8, 4, { 0.63, 0.42 } },
    } },
    { NULL, 3, -4, {
        { 6, 2, { 0.281, 0.046 } }, { 7, 2, { 0.33, 0.092 } }, { 8, 2, { 0.362, 0.16 } },
        { 7, 3, { 0.351, 0.14 } }, { 8, 3, { 0.375, 0.21 } }, { 9, 3, { 0.389, 0.25 } },
    } },
    { NULL, 4, -5, {
        { 8, 5, { 0.23, 0.065 } }, { 9, 5, { 0.25, 0.1 } }, { 10, 5, { 0.27, 0.17 } },
        { 11, 5, { 0.28, 0.21 } },
    } },
    { NULL, 1, -1, {
        { 3, 1, { 0.99, 0.17 } }, { 4, 1, { 1.06, 0.25 } }, { 5, 1, { 1.08, 0.28 } },
        { 2, 2, { 0.8, 0.064 } }, { 3, 2, { 1.02, 0.21 } }, { 4, 2, { 1.07, 0.27 } },
        { 5, 2, { 1.09, 0.31 } },
    } },
    { NULL, 3, -2, {
        { 10, 5, { 0.208, 0.03 } },
    } },
    { NULL, 5, -4, {
        { 14, 6, { 0.146, 0.039 } }, { 16, 6, { 0.163, 0.068 } },
    } },
};
/* clang-format on */

static bool has_substitutions(const struct scoring *scoring, const struct published *entry)
{
    if (entry->matrix)
        return scoring->matrix_name && strcmp(scoring->matrix_name, entry->matrix) == 0;
    if (scoring->matrix_name && strcmp(scoring->matrix_name, "IUPAC") == 0)
        return entry->match == 2 && entry->mismatch == -3;
    if (scoring->matrix_name) /* Among the four bases, EDNAFULL is +5 and -4. */
        return entry->match == 5 && entry->mismatch == -4 && strcmp(scoring->matrix_name, "EDNAFULL") == 0;
    return scoring->alphabet == SEQUENCE_DNA && scoring->match == entry->match && scoring->mismatch == entry->mismatch;
}

const struct karlin_parameters *statistics_find(const struct scoring *scoring)
{
    for (const struct published *entry = published; scoring->scale == 1 && entry < published + COUNT_OF(published);
         entry++) {
        if (!has_substitutions(scoring, entry))
            continue;
        for (const struct gapped_parameters *costs = entry->costs; costs->gap_open; costs++)
            if (costs->gap_open == scoring->gap_open && costs->gap_extend == scoring->gap_extend)
                return &costs->parameters;
    }
    return NULL;
}

double statistics_bits(const struct karlin_parameters *parameters, double score)
{
    return (parameters->lambda * score - log(parameters->k)) / M_LN2;
}

double statistics_evalue(const struct karlin_parameters *parameters, double score, uint64_t query_length,
                         uint64_t target_letters)
{
    return parameters->k * (double)query_length * (double)target_letters * exp(-parameters->lambda * score);
}
