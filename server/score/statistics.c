#include "score/statistics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "score/published.h"
#include "score/regime.h"
#include "score/simulated.h"

#define LEAST_EVALUE 1e-300

enum statistics_state statistics_look_up(const struct scoring *scoring, struct statistics *statistics,
                                         const char **reason)
{
    *statistics = (struct statistics){ 0 };
    *reason = NULL;
    if (published_find(scoring, statistics) || simulated_find(scoring, statistics))
        return STATISTICS_KNOWN;
    *reason = regime_of(scoring).fault;
    return *reason ? STATISTICS_NONE : STATISTICS_TO_SIMULATE;
}

static double line_at(struct score_line line, double score)
{
    return line.slope * score + line.intercept;
}

static bool has_variance(const struct statistics *statistics)
{
    return statistics->variance.slope > 0;
}

/* The area that is left once the query and every target lose `edge` letters. */
static double area_within(const struct search_space *space, double edge)
{
    return fmax(space->query_length - edge, 0) *
           fmax((double)space->database.letters - (double)space->database.sequences * edge, 0);
}

/* Altschul and Gish (1996): every sequence loses the span of an alignment whose E-value is 1. As in blastn, the loss is
 * a whole number, and stops where the query or the database would have 1 / K letters left. */
static double shortened_area(const struct search_space *space)
{
    const struct statistics *statistics = &space->statistics;
    const double least_area = fmax(space->query_length, (double)space->database.letters) / statistics->k;
    uint32_t fits = 0, too_long = 1 << 16;

    while (too_long - fits > 1) {
        const uint32_t edge = (fits + too_long) / 2;
        const double area = area_within(space, edge);

        if (area >= least_area && edge <= line_at(statistics->span, log(statistics->k * area) / statistics->lambda))
            fits = edge;
        else
            too_long = edge;
    }
    return area_within(space, fits);
}

struct search_space search_space_of(const struct statistics *statistics, uint64_t query_length,
                                    struct database_size database)
{
    struct search_space space = { *statistics, database, (double)query_length, 0 };

    if (!has_variance(statistics))
        space.area = shortened_area(&space);
    return space;
}

/* What is left of a sequence beside an alignment whose span is normally distributed. */
struct room {
    double chance;  /* That the alignment fits. */
    double letters; /* The mean of those left over, counting 0 where it does not. */
};

static struct room room_in(double length, double span, double deviation)
{
    const double z = (length - span) / deviation, chance = erfc(-z / M_SQRT2) / 2;

    return (struct room){ chance, fmax(deviation * (z * chance + exp(-z * z / 2) / sqrt(2 * M_PI)), 0) };
}

/* The lines fail at low scores, where the variances stay at a floor. */
double statistics_pair_area(const struct statistics *statistics, double score, double query_length,
                            double target_length)
{
    const double floor_score = 2 / statistics->lambda, span = line_at(statistics->span, score);
    const double variance = fmax(line_at(statistics->variance, score), statistics->variance.slope * floor_score);
    const double covariance = fmax(line_at(statistics->covariance, score), statistics->covariance.slope * floor_score);
    const struct room query = room_in(query_length, span, sqrt(variance));
    const struct room target = room_in(target_length, span, sqrt(variance));

    return query.letters * target.letters + covariance * query.chance * target.chance;
}

/* At most the unrounded E-value in any target of `shortest` to `longest` letters, and equal to it if those are. */
static double evalue_bound(const struct search_space *space, double score, double shortest, double longest)
{
    const struct statistics *statistics = &space->statistics;
    const double area = has_variance(statistics)
                            ? statistics_pair_area(statistics, score, space->query_length, shortest) *
                                  ((double)space->database.letters / longest)
                            : space->area;

    return exp(log(statistics->k * area) - statistics->lambda * score);
}

static double corrected_score(const struct statistics *statistics, int32_t score, double bias)
{
    return score - bias * M_LN2 / statistics->lambda;
}

double bit_score(const struct statistics *statistics, int32_t score, double bias)
{
    return (statistics->lambda * score - log(statistics->k)) / M_LN2 - bias;
}

/* The very double that a copy of those digits will give. One operation on exact numbers rounds as strtod() does, but
 * powers of ten are exact only up to the 22nd. */
double round_to_digits(double value, int digits)
{
    const int exponent = value == 0 ? 0 : (int)floor(log10(fabs(value))) - digits + 1;
    const long kept = lround(value / pow(10, exponent));
    char text[32];

    if (abs(exponent) <= 22)
        return exponent < 0 ? (double)kept / pow(10, -exponent) : (double)kept * pow(10, exponent);
    snprintf(text, sizeof text, "%lde%d", kept, exponent);
    return strtod(text, NULL);
}

double evalue_of(const struct search_space *space, int32_t score, double bias, uint64_t target_length)
{
    const double evalue = evalue_bound(space, corrected_score(&space->statistics, score, bias), (double)target_length,
                                       (double)target_length);

    return evalue < LEAST_EVALUE ? 0 : round_to_digits(evalue, 3);
}

bool evalue_is_within(const struct search_space *space, int32_t score, double bias, uint64_t target_length,
                      double limit)
{
    const double unrounded = evalue_bound(space, corrected_score(&space->statistics, score, bias),
                                          (double)target_length, (double)target_length);

    if (limit > LEAST_EVALUE && fabs(unrounded - limit) > limit / 100)
        return unrounded < limit;
    return evalue_of(space, score, bias, target_length) <= limit;
}

/* The least score, up to `enough`, whose bound for these lengths is within `limit`. */
static int64_t least_score_within(const struct search_space *space, double limit, int64_t enough, double shortest,
                                  double longest)
{
    int64_t too_low = enough - 1;

    for (int64_t stride = 1; too_low > 0 && evalue_bound(space, (double)too_low, shortest, longest) <= limit;
         stride *= 4) {
        enough = too_low;
        too_low = MAX(enough - stride, 0);
    }
    while (enough - too_low > 1) {
        const int64_t middle = (too_low + enough) / 2;

        if (evalue_bound(space, (double)middle, shortest, longest) <= limit)
            enough = middle;
        else
            too_low = middle;
    }
    return enough;
}

int32_t evalue_least_score(const struct search_space *space, double max_evalue)
{
    const double limit = fmax(max_evalue * 1.006, LEAST_EVALUE); /* What may round to `max_evalue`. */
    const struct database_size *database = &space->database;
    int64_t least = INT32_MAX;

    for (uint64_t shortest = database->shortest, longest; shortest <= database->longest; shortest = longest + 1) {
        longest =
            has_variance(&space->statistics) ? MIN(shortest + shortest / 4, database->longest) : database->longest;
        least = least_score_within(space, limit, least, (double)shortest, (double)longest);
    }
    return (int32_t)least;
}
