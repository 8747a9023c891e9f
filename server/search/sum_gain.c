#include "search/sum_gain.h"

#include <math.h>

/* Chosen on SCOP40's even folds. Each further nat of gain has a search trace e times as many chance hits. */
#define SUM_SHARE 0.8
#define MOST_NATS 2
/* Chance hits have two ways to stand out, their score and their sum, and so each pays this. */
#define TOLL_NATS 0.7
/* From here a hit is beyond doubt, and gains the most. Otherwise its sum would only shuffle close homologues, and a
 * short list would have to trace them all. */
#define SURE_NATS 50

/* Among scores that many decoys reach, it fades to nothing. */
double sum_gain_most(const struct profile_fit *fit, int32_t score)
{
    return fmin(fmax(fit->statistics.lambda * (score - fit->summed_from), 0), MOST_NATS) / M_LN2;
}

int32_t sum_gain_least_score(const struct profile_fit *fit, int32_t score)
{
    const double short_of = score - 1.0;

    return (int32_t)fmin(fmax(short_of - MOST_NATS / fit->statistics.lambda, (short_of + fit->summed_from) / 2), score);
}

double sum_excess(const struct profile_fit *fit, const struct alignment *alignment)
{
    return CONTEXT_TAIL_SHARE * alignment->forward_nats - fit->statistics.lambda * alignment->score;
}

double sum_gain(const struct profile_model *model, const struct profile_fit *fit, const struct alignment *alignment,
                double bias)
{
    const double lambda = fit->statistics.lambda, most = sum_gain_most(fit, alignment->score);
    /* The sum counts the biased part of the score at the matrix's lambda, and the bias takes it off at the profile's.
     */
    const double by_bias = fmax(model->lambda / lambda - 1, 0) * bias * M_LN2;
    const double nats = SUM_SHARE * (sum_excess(fit, alignment) - fit->usual_excess - by_bias) - TOLL_NATS;

    if (lambda * alignment->score - bias * M_LN2 >= SURE_NATS)
        return most;
    return fmax(fmin(round(10 * nats / M_LN2) / 10, most), -most);
}
