#include "score/regime.h"

#include <math.h>

double regime_log_gap_weight(const struct scoring *scoring, double lambda)
{
    return scoring->gap_extend ? M_LN2 - lambda * scoring->gap_open - log(-expm1(-lambda * scoring->gap_extend))
                               : INFINITY;
}

/* The constants below were fitted to simulations of protein and DNA scorings at 400 and 1,600 letters. At this weight
 * lambda has about halved and still drifts with the length; at a third more, scores grow linearly. */
static double most_gap_weight(double entropy)
{
    return 0.34 + 0.17 * fmin(entropy, 1.8);
}

static bool scores_every_standard_letter(const struct scoring *scoring)
{
    for (const char *letter = background_of(scoring->alphabet)->letters; *letter; letter++)
        if (!(scoring->letter_codes & LETTER_BIT(*letter)))
            return false;
    return true;
}

struct regime regime_of(const struct scoring *scoring)
{
    if (!scores_every_standard_letter(scoring))
        return (struct regime){ .fault = "the matrix lacks some of the twenty amino acids" };

    const struct ungapped ungapped = background_ungapped(scoring);

    if (scoring->best <= 0)
        return (struct regime){ .fault = "no pair of letters scores above zero" };
    if (ungapped.lambda == 0)
        return (struct regime){ .fault = "a random pair of letters must be able to score above zero, and must score "
                                         "below zero on average" };

    const double weight = exp(regime_log_gap_weight(scoring, ungapped.lambda)),
                 load = weight / most_gap_weight(ungapped.entropy);

    if (load > 1)
        return (struct regime){ .fault = "gaps cost so little that the scores of unrelated sequences grow faster than "
                                         "the logarithm of their length (a higher gap_open and gap_extend mend that)" };

    const double gap_letters = 2 * weight / (ungapped.lambda * scoring->gap_extend);
    const double span = (8 / ungapped.entropy + 8 + gap_letters) / (1 - 0.6 * load);

    if (span > MOST_SIMULATED_LENGTH / 2.0)
        return (struct regime){ .fault = "mismatches or long gaps cost so little that unrelated sequences align over "
                                         "many hundreds of letters" };
    if ((double)scoring->best * MOST_SIMULATED_LENGTH > SCORING_MOST)
        return (struct regime){ .fault = "the scores are too large to simulate in 32 bits; use smaller ones, or fewer "
                                         "decimals" };
    return (struct regime){ ungapped, NULL, ungapped.lambda * fmax(1 - 1.5 * weight, 0.3), span };
}
