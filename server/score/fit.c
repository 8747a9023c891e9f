#include "score/fit.h"

#include <math.h>

#define EULER_GAMMA 0.5772156649

static double span_of(const struct alignment *alignment)
{
    return (alignment->query_end - alignment->query_begin + alignment->target_end - alignment->target_begin) / 2.0;
}

struct statistics fit_statistics(const struct scoring *scoring, const struct alignment_list *sample, uint32_t length)
{
    const size_t count = alignment_list_count(sample);
    double score = 0, span = 0, score_squares = 0, span_squares = 0, products = 0;

    for (size_t i = 0; i < count; i++) {
        score += alignment_list_at(sample, i)->score / (double)count;
        span += span_of(alignment_list_at(sample, i)) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        const double x = alignment_list_at(sample, i)->score - score, y = span_of(alignment_list_at(sample, i)) - span;

        score_squares += x * x / (double)count;
        span_squares += y * y / (double)count;
        products += x * y / (double)count;
    }

    const double slope = products / score_squares, spread = (span_squares - slope * products) / span;
    const double lambda = M_PI / sqrt(6 * score_squares) - 2 * slope / (length - span);
    struct statistics statistics = { .lambda = lambda,
                                     .k = exp(lambda * (score + 0.5) - EULER_GAMMA) / pow(length - span, 2),
                                     .span = { slope, span - slope * score } };

    if (scoring->alphabet == SEQUENCE_PROTEIN)
        statistics.variance = statistics.covariance =
            (struct score_line){ spread * slope, spread * statistics.span.intercept };
    return statistics;
}
