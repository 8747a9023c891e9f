#include "score/bias.h"

#include <math.h>

#include "score/background.h"

/* The odds, before looking, that a range is biased. */
#define PRIOR_ODDS (1.0 / 256)

void bias_model_init(struct bias_model *model, const struct scoring *scoring, const struct statistics *statistics)
{
    *model = (struct bias_model){ .scoring = scoring,
                                  .lambda = statistics->lambda,
                                  .ungapped_lambda = background_ungapped(scoring).lambda };
    for (size_t a = 0; a < LETTER_CODES; a++)
        for (size_t b = 0; b < LETTER_CODES; b++)
            model->odds[a][b] = (float)exp(fmin(fmax(model->ungapped_lambda * scoring->substitution[a][b], -20), 20));
}

double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations)
{
    double in_query[LETTER_CODES] = { 0 }, in_target[LETTER_CODES] = { 0 }, nats[2] = { 0 };

    (void)target_length;
    (void)operations;
    if (alignment->score <= 0)
        return 0;
    for (uint32_t i = alignment->query_begin; i < alignment->query_end; i++)
        in_query[letter_code(alignment->is_reverse ? letter_complement(query[query_length - 1 - i]) : query[i])]++;
    for (uint32_t i = alignment->target_begin; i < alignment->target_end; i++)
        in_target[letter_code(target[i])]++;
    for (size_t b = 1; b < LETTER_CODES; b++) {
        double by_query = 0, by_target = 0;

        for (size_t a = 1; a < LETTER_CODES; a++) {
            by_query += in_query[a] * model->odds[a][b];
            by_target += in_target[a] * model->odds[b][a];
        }
        nats[0] += in_target[b] * log(by_query / (alignment->query_end - alignment->query_begin));
        nats[1] += in_query[b] * log(by_target / (alignment->target_end - alignment->target_begin));
    }

    const double log_odds = fmax(nats[0], nats[1]) + log(PRIOR_ODDS);
    const double score = (fmax(log_odds, 0) + log1p(exp(-fabs(log_odds)))) / model->ungapped_lambda;

    return floor(10 * fmin(score, alignment->score) * model->lambda / M_LN2) / 10;
}
