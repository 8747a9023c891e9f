#include "score/background.h"

#include <math.h>

#include "score/matrix.h"

const struct background *background_of(enum sequence_type alphabet)
{
    static const struct background dna = { 4, "ACGT", { 25000, 25000, 25000, 25000 } };
    /* Robinson and Robinson (1991), on which BLAST's parameters rest too. */
    static const struct background protein = { 20, "ACDEFGHIKLMNPQRSTVWY", { 7805, 1925, 5364, 6295, 3856, 7377, 2199,
                                                                             5142, 5744, 9019, 2243, 4487, 5203, 4264,
                                                                             5129, 7120, 5841, 6441, 1330, 3216 } };

    return alphabet == SEQUENCE_DNA ? &dna : &protein;
}

bool background_scores_as(const struct scoring *scoring, const struct scoring_terms *terms)
{
    const char *letters = background_of(scoring->alphabet)->letters;

    for (const char *first = letters; *first; first++)
        for (const char *second = letters; *second; second++) {
            const uint8_t a = letter_code(*first), b = letter_code(*second);
            const int32_t thousandths = terms->matrix ? terms->matrix->thousandths[a][b]
                                        : a == b      ? terms->match
                                                      : terms->mismatch;

            if (scoring_thousandths(scoring, scoring->substitution[a][b]) != thousandths)
                return false;
        }
    return true;
}

/* The distinct scores of pairs of standard letters, and how likely each is. */
struct score_distribution {
    unsigned count;
    int32_t best;
    int32_t scores[BACKGROUND_MOST_LETTERS * BACKGROUND_MOST_LETTERS];
    double chances[BACKGROUND_MOST_LETTERS * BACKGROUND_MOST_LETTERS];
};

static void tally_scores(const struct scoring *scoring, struct score_distribution *distribution)
{
    const struct background *background = background_of(scoring->alphabet);

    *distribution = (struct score_distribution){ .best = INT32_MIN };
    for (unsigned i = 0; i < background->count; i++)
        for (unsigned j = 0; j < background->count; j++) {
            const int32_t score =
                scoring->substitution[letter_code(background->letters[i])][letter_code(background->letters[j])];
            unsigned at = 0;

            while (at < distribution->count && distribution->scores[at] != score)
                at++;
            distribution->count = MAX(distribution->count, at + 1);
            distribution->scores[at] = score;
            distribution->chances[at] += background_frequency(background, i) * background_frequency(background, j);
            distribution->best = MAX(distribution->best, score);
        }
}

/* The mean of exp(lambda * score), and its derivative in `slope`. */
static double mean_odds(const struct score_distribution *distribution, double lambda, double *slope)
{
    double mean = 0;

    *slope = 0;
    for (unsigned i = 0; i < distribution->count; i++) {
        const double term = distribution->chances[i] * exp(lambda * distribution->scores[i]);

        mean += term;
        *slope += term * distribution->scores[i];
    }
    return mean;
}

struct ungapped background_ungapped(const struct scoring *scoring)
{
    struct score_distribution distribution;
    struct ungapped ungapped = { 0 };
    double slope, step;

    tally_scores(scoring, &distribution);
    mean_odds(&distribution, 0, &ungapped.mean_score);
    if (distribution.best <= 0 || ungapped.mean_score > -1e-9 * distribution.best)
        return ungapped;
    /* No pair is rarer than exp(-9), so this lies above the root, from where Newton's method falls to it. */
    ungapped.lambda = 9.0 / distribution.best;
    do {
        const double mean = mean_odds(&distribution, ungapped.lambda, &slope);

        step = log(mean) * mean / slope;
        ungapped.lambda -= step;
    } while (step > 1e-9 * ungapped.lambda);
    ungapped.entropy = ungapped.lambda * slope;
    return ungapped;
}
