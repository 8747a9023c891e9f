/* Over the few nats that the decoys' scores cover, the area changes about exponentially with the score. So they follow
 * a Gumbel distribution, whose slope is lambda and that rate together. It is fitted by maximum likelihood. */
#include "score/gumbel.h"

#include <math.h>

/* The lowest scores lie furthest from the limit that the theory describes, so only their number counts. */
#define CENSORED_SHARE 0.5
/* The expected lambda weighs as much as so many decoys. */
#define PRIOR_DECOYS 30
#define BISECTIONS 16

/* Scores count from the least that is not censored. A whole score stands for the middle of its step. */
struct tail {
    const uint32_t *counts;
    int32_t least, highest;
    double censored, observed, mean;
};

static struct tail tail_of(const uint32_t *counts, int32_t highest)
{
    struct tail tail = { .counts = counts };
    double total = 0;

    for (int32_t score = 0; score <= highest; score++) {
        total += counts[score];
        tail.highest = counts[score] ? score : tail.highest;
    }
    while (tail.censored + counts[tail.least] <= CENSORED_SHARE * total)
        tail.censored += counts[tail.least++];
    tail.observed = total - tail.censored;
    for (int32_t score = tail.least; score <= highest; score++)
        tail.mean += counts[score] * (score - tail.least + 0.5) / tail.observed;
    return tail;
}

/* The sum of exp(-slope * score), and in `*mean` the mean score under those weights. */
static double weigh(const struct tail *tail, double slope, double *mean)
{
    const double step = exp(-slope);
    double weight = sqrt(step), sum = tail->censored, moment = 0;

    for (int32_t score = tail->least; score <= tail->highest; score++) {
        sum += tail->counts[score] * weight;
        moment += tail->counts[score] * weight * (score - tail->least + 0.5);
        weight *= step;
    }
    *mean = moment / sum;
    return sum;
}

static double likeliest_slope(const struct tail *tail, double low, double high)
{
    for (int i = 0; i < BISECTIONS; i++) {
        const double slope = (low + high) / 2;
        double mean;

        weigh(tail, slope, &mean);
        *(1 / slope > tail->mean - mean ? &low : &high) = slope;
    }
    return (low + high) / 2;
}

static double log_area(const struct statistics *statistics, double score, double query_length, double target_length)
{
    const double span = fmax(statistics->span.slope * score + statistics->span.intercept, 0);

    return log(statistics->variance.slope > 0
                   ? fmax(statistics_pair_area(statistics, score, query_length, target_length), 1e-3)
                   : fmax(query_length - span, query_length / 4) * fmax(target_length - span, target_length / 4));
}

struct statistics gumbel_fit(const struct statistics *expected, const uint32_t *counts, int32_t highest,
                             uint32_t query_length, uint32_t decoy_length)
{
    const struct tail tail = tail_of(counts, highest);
    const double reach = 1 / expected->lambda, middle = tail.least + reach;
    const double shrinking = (log_area(expected, middle - reach, query_length, decoy_length) -
                              log_area(expected, middle + reach, query_length, decoy_length)) /
                             (2 * reach);
    const double fitted =
        likeliest_slope(&tail, expected->lambda * 0.5 + shrinking, expected->lambda * 1.3 + shrinking);
    const double slope =
        (tail.observed * fitted + PRIOR_DECOYS * (expected->lambda + shrinking)) / (tail.observed + PRIOR_DECOYS);
    struct statistics statistics = *expected;
    double mean;

    /* So many alignments of a pair reach the middle score. */
    const double log_rate = log(tail.observed / weigh(&tail, slope, &mean)) - slope * reach;

    statistics.lambda = round_to_digits(slope - shrinking, 4);
    statistics.k = round_to_digits(
        exp(log_rate + statistics.lambda * middle - log_area(expected, middle, query_length, decoy_length)), 4);
    return statistics;
}
