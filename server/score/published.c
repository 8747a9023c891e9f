#include "score/published.h"

#include "score/background.h"
#include "score/matrix.h"

/* BLAST's "existence" is gap_open - gap_extend. Each list of costs ends in zeros. */
struct protein_costs {
    double gap_open, gap_extend, lambda, k, a, alpha, sigma;
};

struct dna_costs {
    double gap_open, gap_extend, lambda, k, alpha, beta;
};

/* What blastp 2.12 reports, under its names. Its BLOSUM80 is another matrix than ours. For PAM70 at 13/2 and 15/3 it
 * repeats alpha in place of a, which is lambda / H here as in every other row. */
/* clang-format off */
static const struct protein_entry {
    const char *matrix;
    double ungapped_a, ungapped_alpha;
    struct protein_costs costs[16];
} protein_entries[] = {
    { "BLOSUM45", 0.911, 9.61, {
        { 17, 1, 0.176, 0.016, 2.8, 170, 173 }, { 18, 1, 0.189, 0.024, 2.4, 103, 105 },
        { 19, 1, 0.198, 0.032, 2, 72.3, 73.4 }, { 20, 1, 0.205, 0.04, 1.9, 53.1, 53.8 },
        { 14, 2, 0.171, 0.016, 2.8, 128, 129 }, { 15, 2, 0.185, 0.024, 2.2, 85.1, 85.7 },
        { 16, 2, 0.195, 0.032, 1.9, 60.7, 61.1 }, { 17, 2, 0.203, 0.041, 1.7, 44.8, 45.1 },
        { 18, 2, 0.21, 0.051, 1.5, 36.3, 36.5 }, { 13, 3, 0.179, 0.023, 2.4, 88.3, 88.6 },
        { 14, 3, 0.19, 0.031, 2, 62.9, 63.1 }, { 15, 3, 0.199, 0.039, 1.8, 45.7, 45.9 },
        { 16, 3, 0.207, 0.049, 1.5, 35.9, 36 },
    } },
    { "BLOSUM50", 0.69, 5.39, {
        { 16, 1, 0.171, 0.015, 2.7, 140, 144 }, { 17, 1, 0.186, 0.025, 1.9, 76.5, 78.4 },
        { 18, 1, 0.198, 0.037, 1.6, 48.9, 50.1 }, { 19, 1, 0.207, 0.05, 1.4, 34.9, 35.7 },
        { 20, 1, 0.212, 0.057, 1.2, 26.3, 26.9 }, { 14, 2, 0.181, 0.025, 1.9, 63.7, 64.4 },
        { 15, 2, 0.193, 0.035, 1.6, 42.1, 42.5 }, { 16, 2, 0.202, 0.045, 1.4, 28.7, 29 },
        { 17, 2, 0.21, 0.058, 1.2, 21.9, 22.1 }, { 18, 2, 0.215, 0.066, 1.05, 18, 18.1 },
        { 12, 3, 0.172, 0.022, 2.1, 66.1, 66.5 }, { 13, 3, 0.186, 0.031, 1.7, 42.4, 42.7 },
        { 14, 3, 0.197, 0.042, 1.4, 29.9, 30 }, { 15, 3, 0.206, 0.055, 1.2, 22.7, 22.8 },
        { 16, 3, 0.212, 0.063, 1.1, 18.1, 18.2 },
    } },
    { "BLOSUM62", 0.792, 4.96, {
        { 10, 1, 0.206, 0.01, 4, 210, 215 }, { 11, 1, 0.243, 0.024, 2.5, 83.2, 85.1 },
        { 12, 1, 0.267, 0.041, 1.9, 42.6, 43.6 }, { 13, 1, 0.283, 0.059, 1.5, 27.9, 28.5 },
        { 14, 1, 0.292, 0.071, 1.2, 19.5, 19.9 }, { 8, 2, 0.201, 0.012, 3.3, 140, 142 },
        { 9, 2, 0.239, 0.027, 2.5, 61.2, 61.9 }, { 10, 2, 0.264, 0.045, 1.8, 35.5, 35.8 },
        { 11, 2, 0.279, 0.058, 1.5, 22.8, 22.9 }, { 12, 2, 0.291, 0.075, 1.3, 16.5, 16.6 },
        { 13, 2, 0.297, 0.082, 1.1, 12.7, 12.8 },
    } },
    { "BLOSUM90", 0.443, 1.38, {
        { 10, 1, 0.265, 0.044, 1.3, 21.4, 22.8 }, { 11, 1, 0.29, 0.075, 1.04, 11.5, 12.3 },
        { 12, 1, 0.302, 0.093, 0.78, 7.14, 7.62 }, { 8, 2, 0.259, 0.048, 1.2, 16, 16.5 },
        { 9, 2, 0.283, 0.072, 0.93, 9.04, 9.32 }, { 10, 2, 0.3, 0.099, 0.76, 5.8, 5.96 },
        { 11, 2, 0.31, 0.12, 0.67, 4.23, 4.33 },
    } },
    { "PAM30", 0.194, 0.162, {
        { 9, 1, 0.27, 0.072, 0.68, 5.37, 6.76 }, { 10, 1, 0.294, 0.11, 0.48, 2.46, 3.19 },
        { 11, 1, 0.309, 0.15, 0.35, 1.37, 1.79 }, { 15, 1, 0.333, 0.27, 0.23, 0.436, 0.362 },
        { 7, 2, 0.264, 0.079, 0.59, 3.38, 3.87 }, { 8, 2, 0.287, 0.11, 0.42, 1.69, 1.95 },
        { 9, 2, 0.305, 0.15, 0.35, 1.01, 1.16 }, { 16, 2, 0.337, 0.27, 0.21, 0.207, 0.199 },
        { 16, 3, 0.338, 0.27, 0.2, 0.179, 0.175 }, { 18, 3, 0.339, 0.28, 0.2, 0.157, 0.155 },
    } },
    { "PAM70", 0.325, 0.633, {
        { 10, 1, 0.27, 0.06, 0.97, 11.4, 12.6 }, { 11, 1, 0.291, 0.091, 0.71, 6, 6.72 },
        { 12, 1, 0.305, 0.12, 0.59, 3.68, 4.11 }, { 8, 2, 0.264, 0.064, 0.9, 7.94, 8.4 },
        { 9, 2, 0.286, 0.093, 0.67, 4.53, 4.79 }, { 10, 2, 0.301, 0.12, 0.56, 2.88, 3.03 },
        { 13, 2, 0.323, 0.186, 0.4, 1.32, 1.28 }, { 15, 3, 0.33, 0.219, 0.35, 0.819, 0.811 },
    } },
    { "PAM250", 0.98, 11.8, {
        { 18, 1, 0.171, 0.014, 3.3, 175, 177 }, { 19, 1, 0.183, 0.021, 2.6, 114, 115 },
        { 20, 1, 0.192, 0.029, 2.3, 84, 85 }, { 21, 1, 0.199, 0.037, 1.9, 60.8, 61.5 },
        { 22, 1, 0.205, 0.045, 1.8, 48.7, 49.2 }, { 15, 2, 0.171, 0.017, 2.9, 136, 136 },
        { 16, 2, 0.182, 0.024, 2.5, 96.3, 96.8 }, { 17, 2, 0.191, 0.031, 2.2, 67.3, 67.6 },
        { 18, 2, 0.198, 0.038, 1.8, 51.6, 51.8 }, { 19, 2, 0.204, 0.047, 1.7, 41.6, 41.7 },
        { 14, 3, 0.174, 0.02, 2.5, 98.7, 98.9 }, { 15, 3, 0.186, 0.029, 2.2, 69.6, 69.8 },
        { 16, 3, 0.194, 0.036, 1.9, 50.9, 51.1 }, { 17, 3, 0.2, 0.043, 1.7, 43.4, 43.4 },
        { 18, 3, 0.205, 0.049, 1.6, 34.6, 34.9 },
    } },
};

/* What blastn uses, megablast's linear gap costs among them. Alpha is lambda / H, also for +2/-7 at 4/2, where blastn
 * has twice that. */
static const struct dna_entry {
    int32_t match, mismatch;
    struct dna_costs costs[9];
} dna_entries[] = {
    { 1, -5, {
        { 6, 3, 1.39, 0.747, 1, 0 }, { 5.5, 5.5, 1.39, 0.747, 1, 0 },
    } },
    { 1, -4, {
        { 2, 1, 1.22, 0.35, 1.7, -3 }, { 3, 1, 1.35, 0.61, 1.2, -1 }, { 2, 2, 1.26, 0.43, 1.4, -1 },
        { 3, 2, 1.36, 0.67, 1.1, 0 }, { 4.5, 4.5, 1.383, 0.738, 1.02, 0 },
    } },
    { 2, -7, {
        { 4, 2, 0.61, 0.35, 0.85, -3 }, { 6, 2, 0.675, 0.62, 0.6, -1 }, { 4, 4, 0.63, 0.43, 0.7, -1 },
        { 6, 4, 0.68, 0.67, 0.55, 0 }, { 8, 8, 0.69, 0.73, 0.515, 0 },
    } },
    { 1, -3, {
        { 2, 1, 1.21, 0.34, 1.7, -2 }, { 3, 1, 1.34, 0.6, 1.2, -1 }, { 2, 2, 1.25, 0.42, 1.5, -2 },
        { 3, 2, 1.35, 0.64, 1.2, -1 }, { 4, 2, 1.37, 0.7, 1.1, 0 }, { 3.5, 3.5, 1.374, 0.711, 1.05, 0 },
    } },
    { 2, -5, {
        { 4, 2, 0.56, 0.32, 0.95, -4 }, { 6, 2, 0.67, 0.61, 0.65, -2 }, { 4, 4, 0.62, 0.39, 0.8, -2 },
        { 6, 4, 0.67, 0.59, 0.6, -1 }, { 6, 6, 0.675, 0.65, 0.6, -1 },
    } },
    { 1, -2, {
        { 2, 1, 1.14, 0.26, 2.2, -5 }, { 3, 1, 1.29, 0.49, 1.4, -1 }, { 4, 1, 1.32, 0.57, 1.3, -1 },
        { 2, 2, 1.19, 0.34, 1.8, -3 }, { 3, 2, 1.3, 0.52, 1.4, -2 }, { 4, 2, 1.33, 0.62, 1.2, 0 },
        { 2.5, 2.5, 1.28, 0.46, 1.5, -2 },
    } },
    { 2, -3, {
        { 4, 2, 0.515, 0.14, 1.55, -9 }, { 6, 2, 0.61, 0.35, 0.9, -3 }, { 7, 2, 0.625, 0.41, 0.8, -2 },
        { 8, 2, 0.63, 0.42, 0.75, -2 }, { 6, 3, 0.615, 0.37, 0.9, -3 }, { 4, 4, 0.55, 0.21, 1.2, -5 },
        { 6, 4, 0.615, 0.37, 0.85, -3 }, { 8, 4, 0.63, 0.42, 0.75, -2 },
    } },
    { 3, -4, {
        { 6, 2, 0.281, 0.046, 1.8, -23 }, { 7, 2, 0.33, 0.092, 1.2, -13 }, { 8, 2, 0.362, 0.16, 0.8, -4 },
        { 7, 3, 0.351, 0.14, 1, -9 }, { 8, 3, 0.375, 0.21, 0.8, -6 }, { 9, 3, 0.389, 0.25, 0.7, -5 },
    } },
    { 4, -5, {
        { 8, 5, 0.23, 0.065, 0.9, -11 }, { 9, 5, 0.25, 0.1, 0.8, -10 }, { 10, 5, 0.27, 0.17, 0.7, -9 },
        { 11, 5, 0.28, 0.21, 0.6, -7 }, { 7, 7, 0.22, 0.061, 1, -15 },
    } },
    { 1, -1, {
        { 3, 1, 0.99, 0.17, 3.3, -10 }, { 4, 1, 1.06, 0.25, 2.3, -4 }, { 5, 1, 1.08, 0.28, 2, -2 },
        { 2, 2, 0.8, 0.064, 4.8, -16 }, { 3, 2, 1.02, 0.21, 2.8, -6 }, { 4, 2, 1.07, 0.27, 2.2, -3 },
        { 5, 2, 1.09, 0.31, 2, -2 },
    } },
    { 3, -2, {
        { 10, 5, 0.208, 0.03, 2.9, -47 },
    } },
    { 5, -4, {
        { 14, 6, 0.146, 0.039, 1.3, -29 }, { 16, 6, 0.163, 0.068, 1, -19 },
    } },
};
/* clang-format on */

static bool has_gap_costs(const struct scoring *scoring, double gap_open, double gap_extend)
{
    return scoring->gap_open == gap_open * scoring->scale && scoring->gap_extend == gap_extend * scoring->scale;
}

static bool find_protein(const struct scoring *scoring, struct statistics *statistics)
{
    for (const struct protein_entry *entry = protein_entries; entry < protein_entries + COUNT_OF(protein_entries);
         entry++)
        for (const struct protein_costs *costs = entry->costs; costs->gap_open; costs++) {
            if (!has_gap_costs(scoring, costs->gap_open, costs->gap_extend) ||
                !background_scores_as(scoring, &(struct scoring_terms){ .matrix = matrix_find(entry->matrix) }))
                continue;
            /* An alignment that scores as little as two gaps cost has none, so there the lines meet the ungapped ones.
             */
            const double two_gaps = 2 * costs->gap_open;

            *statistics = (struct statistics){
                .lambda = costs->lambda,
                .k = costs->k,
                .span = { costs->a, two_gaps * (entry->ungapped_a - costs->a) },
                .variance = { costs->alpha, two_gaps * (entry->ungapped_alpha - costs->alpha) },
                .covariance = { costs->sigma, two_gaps * (entry->ungapped_alpha - costs->sigma) },
            };
            return true;
        }
    return false;
}

static bool find_dna(const struct scoring *scoring, struct statistics *statistics)
{
    for (const struct dna_entry *entry = dna_entries; entry < dna_entries + COUNT_OF(dna_entries); entry++) {
        const struct scoring_terms terms = { .match = 1000 * entry->match, .mismatch = 1000 * entry->mismatch };

        for (const struct dna_costs *costs = entry->costs; costs->gap_open; costs++) {
            if (!has_gap_costs(scoring, costs->gap_open, costs->gap_extend) || !background_scores_as(scoring, &terms))
                continue;
            *statistics = (struct statistics){ .lambda = costs->lambda / scoring->scale,
                                               .k = costs->k,
                                               .span = { costs->alpha / scoring->scale, costs->beta } };
            return true;
        }
    }
    return false;
}

bool published_find(const struct scoring *scoring, struct statistics *statistics)
{
    return scoring->alphabet == SEQUENCE_DNA ? find_dna(scoring, statistics)
                                             : scoring->scale == 1 && find_protein(scoring, statistics);
}
