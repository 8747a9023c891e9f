#include "score/fit.h"

#include <math.h>
#include <stdlib.h>

#include "score/regime.h"

#define MOST_BINS 256
/* The lowest scores lie furthest from the limit that the theory describes, so only their number counts. */
#define CENSORED_SHARE 0.1
#define SEARCH_STEPS 28

static double span_of(const struct alignment *alignment)
{
    return (alignment->query_end - alignment->query_begin + alignment->target_end - alignment->target_begin) / 2.0;
}

static double rounded(double value)
{
    return round_to_digits(value, 4);
}

/* Regresses the span on the score. An alignment is a sum of like parts, so the span's variance grows as its mean. */
static void fit_spans(const struct alignment_list *sample, struct ungapped ungapped, struct statistics *statistics)
{
    const double count = (double)alignment_list_count(sample);
    double mean_score = 0, mean_span = 0, score_squares = 0, span_squares = 0, products = 0;

    for (size_t i = 0; i < alignment_list_count(sample); i++) {
        mean_score += alignment_list_at(sample, i)->score;
        mean_span += span_of(alignment_list_at(sample, i));
    }
    mean_score /= count;
    mean_span /= count;
    for (size_t i = 0; i < alignment_list_count(sample); i++) {
        const double score = alignment_list_at(sample, i)->score - mean_score;
        const double span = span_of(alignment_list_at(sample, i)) - mean_span;

        score_squares += score * score;
        span_squares += span * span;
        products += score * span;
    }

    /* Gaps only lengthen alignments. */
    const double slope = fmax(products / fmax(score_squares, 1), ungapped.lambda / ungapped.entropy);
    const double intercept = mean_span - slope * mean_score;
    const double residual = (span_squares - 2 * slope * products + slope * slope * score_squares) / count;
    const double spread = fmax(residual / fmax(mean_span, 1), 0.1);

    statistics->span = (struct score_line){ rounded(slope), rounded(intercept) };
    statistics->variance = (struct score_line){ rounded(spread * slope), rounded(spread * intercept) };
    statistics->covariance = statistics->variance;
}

/* The sample's scores in bins that begin at scores which occur, so that it does not matter which others can. */
struct histogram {
    size_t count;
    struct bin {
        double least_score, alignments;
        double log_area; /* At that score. */
    } bins[MOST_BINS + 1];
    double middle_score, lambda; /* Those of the likelihood in hand. */
};

static int compare_scores(const void *first, const void *second)
{
    return COMPARE(((const struct alignment *)first)->score, ((const struct alignment *)second)->score);
}

/* Where short runs of matches make most alignments, multiples of a match are commoner than the scores between. That
 * would tilt the fit, so bins begin only at such multiples. */
static int32_t score_period(const struct scoring *scoring)
{
    const bool has_one_match = scoring->alphabet == SEQUENCE_DNA || !scoring->matrix_name;

    return has_one_match ? MAX(scoring->substitution[letter_code('A')][letter_code('A')], 1) : 1;
}

static void fill_histogram(struct histogram *histogram, const struct alignment_list *sorted, int32_t period,
                           const struct statistics *statistics, uint32_t length)
{
    const size_t count = alignment_list_count(sorted);
    const int32_t middle_score = alignment_list_at(sorted, count / 2)->score;
    size_t next_bin = (size_t)(CENSORED_SHARE * (double)count);

    *histogram = (struct histogram){ .count = 1, .middle_score = middle_score };
    for (size_t i = 0; i < count; i++) {
        const int32_t score = alignment_list_at(sorted, i)->score / period * period;

        if (i >= next_bin && score > alignment_list_at(sorted, i - 1)->score) {
            histogram->bins[histogram->count++] =
                (struct bin){ score, 0, log(statistics_pair_area(statistics, score, length, length)) };
            next_bin = i + divide_up(count, MOST_BINS);
        }
        histogram->bins[histogram->count - 1].alignments++;
    }
}

/* `log_rate` is ln K - lambda * the middle score, which depends little on lambda. A pair's best score lies below a
 * bin with chance exp(-K * area * exp(-lambda * its least score)). */
static double log_likelihood(struct histogram *histogram, double log_rate)
{
    double sum = 0, below = 0;

    for (size_t i = 0; i < histogram->count; i++) {
        const struct bin *next = &histogram->bins[i + 1];
        const double below_next = i + 1 == histogram->count
                                      ? 1
                                      : exp(-exp(log_rate + next->log_area -
                                                 histogram->lambda * (next->least_score - histogram->middle_score)));

        sum += histogram->bins[i].alignments * log(fmax(below_next - below, 1e-300));
        below = below_next;
    }
    return sum;
}

/* Where a function with one peak is highest, by golden sections. */
static double find_peak(double (*height)(struct histogram *, double), struct histogram *histogram, double low,
                        double high)
{
    const double ratio = (sqrt(5) - 1) / 2;
    double best = low + ratio * (high - low), best_height = height(histogram, best);

    for (int step = 0; step < SEARCH_STEPS; step++) {
        const double other = high - ratio * (high - low), other_height = height(histogram, other);

        /* `best` always lies nearer to `high`, which may be the smaller number. */
        if (other_height > best_height) {
            high = best;
            best = other;
            best_height = other_height;
        } else {
            low = high;
            high = other;
        }
    }
    return best;
}

/* A pair has about one alignment that reaches the middle score. */
static double best_log_rate(struct histogram *histogram, double lambda)
{
    const double log_area = histogram->bins[histogram->count / 2].log_area;

    histogram->lambda = lambda;
    return find_peak(log_likelihood, histogram, -log_area - 5, -log_area + 5);
}

static double best_log_likelihood(struct histogram *histogram, double lambda)
{
    return log_likelihood(histogram, best_log_rate(histogram, lambda));
}

struct statistics fit_statistics(const struct scoring *scoring, struct alignment_list *sample, uint32_t length)
{
    const struct regime regime = regime_of(scoring);
    struct statistics statistics = { .lambda = regime.ungapped.lambda };
    struct histogram histogram;

    fit_spans(sample, regime.ungapped, &statistics);
    qsort(sample->alignments.data, alignment_list_count(sample), sizeof(struct alignment), compare_scores);
    fill_histogram(&histogram, sample, score_period(scoring), &statistics, length);
    /* Two bins can tell K, but not lambda too. */
    if (histogram.count > 2)
        statistics.lambda = find_peak(best_log_likelihood, &histogram, regime.least_lambda, regime.ungapped.lambda);
    statistics.lambda = rounded(statistics.lambda);
    statistics.k =
        histogram.count > 1
            ? rounded(exp(best_log_rate(&histogram, statistics.lambda) + statistics.lambda * histogram.middle_score))
            : 1;
    if (scoring->alphabet == SEQUENCE_DNA)
        statistics.variance = statistics.covariance = (struct score_line){ 0 };
    return statistics;
}
