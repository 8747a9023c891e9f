/* Three causes of chance scores are taken off.
 *
 * Repeats: a column inside one earns only what it scores above the same letter shifted by whole periods. The alignment
 * is then worth its best stretch, so a repeat never drags down what lies beside it.
 * The composition of the surroundings: lambda is solved again for it, as in BLAST's composition-based statistics.
 * The composition of the ranges themselves: a second null model, as in HMMER.
 *
 * A profile's rows take the place of the matrix's throughout. Its own composition is in its fitted statistics, so the
 * second null model is for the target alone. So is the spread of composition among usual targets, and only what goes
 * beyond that is taken off. */
#include "score/bias.h"

#include <math.h>

#include "score/aligned_range.h"
#include "score/regime.h"

#define SHIFTS 4 /* Periods on each side of a column. */
#define MOST_NATS 50
#define RANGE_PSEUDOCOUNTS 10
/* What it costs to take the ranges' bias for certain. */
#define CERTAINTY_NATS 1
/* The letters beside an alignment count in full up to the first score, and not at all from the second. */
#define FLANKS_WHOLE_NATS 50
#define FLANKS_GONE_NATS 80
/* Short runs and a mild skew explain some per cent of any long alignment. Far beyond chance that decides nothing, and
 * would only shuffle close copies of a gene. So this share of an alignment's worth above these nats is forgiven. */
#define FORGIVEN_SHARE 0.125
#define FORGIVEN_FROM_NATS 50

/* Chosen so that chance hits match their E-values on SCOP40 and on random sequences of usual and skewed composition. */
static const struct prior {
    double pseudocounts; /* Letters of the usual composition that are added to the surroundings' own. */
    double log_odds;     /* Before looking, that the ranges are more biased than their surroundings. */
} priors[] = { [SEQUENCE_DNA] = { 30, -6 }, [SEQUENCE_PROTEIN] = { 150, -2 } };

/* For a profile, lambda is rescaled only below this share of the usual one. The second null model takes a share of what
 * it finds, or all but a few nats of it, whichever is more. */
#define PROFILE_USUAL_LAMBDA_SHARE 0.8
#define PROFILE_NULL_SHARE 0.3
#define PROFILE_USUAL_NULL_NATS 5

enum { QUERY, TARGET, SIDES };

static double odds_of(double lambda, int32_t score)
{
    return exp(fmax(fmin(lambda * score, MOST_NATS), -MOST_NATS));
}

void bias_model_init(struct bias_model *model, const struct scoring *scoring, const struct statistics *statistics)
{
    const double lambda = background_ungapped(scoring).lambda;

    model->scoring = scoring;
    model->lambda = statistics->lambda;
    model->ungapped_lambda = lambda;
    model->log_gap_weight = regime_log_gap_weight(scoring, lambda);
    model->level_count = 0;
    for (size_t a = 0; a < LETTER_CODES; a++)
        for (size_t b = 0; b < LETTER_CODES; b++) {
            const int32_t score = scoring->substitution[a][b];
            uint16_t level = 0;

            while (level < model->level_count && model->level_scores[level] != score)
                level++;
            model->levels[a][b] = level;
            if (level < model->level_count)
                continue;
            model->level_scores[model->level_count] = score;
            model->level_odds[model->level_count++] = odds_of(lambda, score);
        }
    for (int64_t score = scoring->worst;
         scoring->worst >= INT8_MIN && scoring->best <= INT8_MAX && score <= scoring->best; score++)
        model->byte_odds[score - scoring->worst] = odds_of(lambda, (int32_t)score);
}

/* One alignment. */
struct comparison {
    const struct bias_model *model;
    const int8_t *scores; /* The query's, if it is a profile. */
    double lambda;        /* With gaps. */
    struct aligned_range ranges[SIDES];
};

/* The distinct scores of a pair: the matrix's, or every one that a profile can have. */
static unsigned level_count_of(const struct comparison *comparison)
{
    const struct bias_model *model = comparison->model;

    return comparison->scores ? (unsigned)(model->scoring->best - model->scoring->worst + 1) : model->level_count;
}

static int32_t level_score(const struct comparison *comparison, unsigned level)
{
    return comparison->scores ? comparison->model->scoring->worst + (int32_t)level
                              : comparison->model->level_scores[level];
}

static double level_odds_of(const struct comparison *comparison, unsigned level)
{
    return (comparison->scores ? comparison->model->byte_odds : comparison->model->level_odds)[level];
}

static unsigned row_level(const struct comparison *comparison, size_t row, uint8_t code)
{
    return (unsigned)(comparison->scores[row * SCORING_ROW + code] - comparison->model->scoring->worst);
}

/* `index` is that of a letter of the query which is in hand. */
static unsigned level_at(const struct comparison *comparison, uint32_t index, uint8_t code)
{
    const struct aligned_range *query = &comparison->ranges[QUERY];

    return comparison->scores ? row_level(comparison, (size_t)query->read_first + index, code)
                              : comparison->model->levels[aligned_range_code(query, index)][code];
}

/* The second null model: the nats that each letter of a side earns on average against the other side's range. */
struct range_null {
    double nats[SIDES][LETTER_CODES];
};

/* The aligned pairs, [query][target], whose letters the ranges' counts include. */
struct pair_counts {
    uint32_t of[LETTER_CODES][LETTER_CODES];
};

/* With `aligned`, a letter's own partner is left out of the other range, of which it may be a large part, and some
 * letters at even odds are added. Without, the model is the harshest that the ranges allow. */
static void fill_range_null(struct range_null *null, const struct bias_model *model,
                            const struct aligned_range ranges[SIDES], const double *level_odds,
                            const struct pair_counts *aligned)
{
    const struct aligned_range *query = &ranges[QUERY], *target = &ranges[TARGET];
    const double pseudocounts = aligned ? RANGE_PSEUDOCOUNTS : 0;
    double odds[SIDES][LETTER_CODES] = { { 0 } }, letters[SIDES][LETTER_CODES] = { { 0 } };

    for (uint32_t rows = query->codes; rows; rows &= rows - 1)
        for (uint32_t columns = target->codes; columns; columns &= columns - 1) {
            const int a = __builtin_ctz(rows), b = __builtin_ctz(columns);
            const double own = aligned ? aligned->of[a][b] : 0, pair_odds = level_odds[model->levels[a][b]];
            const double facing_query = target->counts[b] - (own > 0 ? own / query->counts[a] : 0);
            const double facing_target = query->counts[a] - (own > 0 ? own / target->counts[b] : 0);

            odds[QUERY][a] += facing_query * pair_odds;
            letters[QUERY][a] += facing_query;
            odds[TARGET][b] += facing_target * pair_odds;
            letters[TARGET][b] += facing_target;
        }
    for (size_t side = 0; side < SIDES; side++)
        for (size_t code = 0; code < LETTER_CODES; code++)
            null->nats[side][code] = letters[side][code] > 0
                                         ? log((odds[side][code] + pseudocounts) / (letters[side][code] + pseudocounts))
                                         : 0;
}

/* The sum of each target letter's odds against the profile's aligned rows. */
static void sum_row_odds(const struct comparison *comparison, double sums[LETTER_CODES])
{
    const struct aligned_range *ranges = comparison->ranges;

    for (size_t row = ranges[QUERY].begin; row < ranges[QUERY].end; row++)
        for (uint32_t codes = ranges[TARGET].codes; codes; codes &= codes - 1)
            sums[__builtin_ctz(codes)] +=
                level_odds_of(comparison, row_level(comparison, row, (uint8_t)__builtin_ctz(codes)));
}

/* The nats that a pair would earn anyway, since its letter on `side` lies in a repeat. `places` are its indexes. */
static double repeat_nats(const struct comparison *comparison, size_t side, const uint32_t places[SIDES])
{
    const struct aligned_range *range = &comparison->ranges[side];

    if (!range->has_repeats || !range->marks[places[side]].strength)
        return 0;

    const struct repeat_mark mark = range->marks[places[side]];
    uint32_t shifted[SIDES] = { places[QUERY], places[TARGET] };
    double sum = 0, count = 0;

    for (int shift = -SHIFTS; shift <= SHIFTS; shift++) {
        const int64_t other = (int64_t)places[side] + (int64_t)shift * mark.period;

        if (other < 0 || other >= range->read_count || !range->marks[other].period)
            continue;
        shifted[side] = (uint32_t)other;
        sum += level_odds_of(comparison, level_at(comparison, shifted[QUERY],
                                                  aligned_range_code(&comparison->ranges[TARGET], shifted[TARGET])));
        count++;
    }
    return sum > count ? log(sum / count) * mark.strength / FULL_STRENGTH : 0;
}

/* The best stretch of a series of scores, in nats at the ungapped lambda. */
struct best_stretch {
    double running, best;
};

static void extend(struct best_stretch *stretch, double nats)
{
    stretch->running = MAX(stretch->running + nats, 0);
    stretch->best = MAX(stretch->best, stretch->running);
}

/* What a walk along the columns finds. */
struct walk {
    struct best_stretch without_repeats;
    struct best_stretch if_biased[SIDES]; /* Each letter of that side also pays what the second null model gives it. */
    struct pair_counts aligned;

    /* Of a profile: by the target's letter, the odds against all aligned rows, and against its own partners. */
    double row_odds[LETTER_CODES], partner_odds[LETTER_CODES];
    uint32_t aligned_levels[UINT8_MAX + 1];
};

static void walk_pair(struct walk *walk, struct comparison *comparison, const struct range_null *null)
{
    struct aligned_range *ranges = comparison->ranges;
    const uint32_t in_query = aligned_range_next(&ranges[QUERY]), in_target = aligned_range_next(&ranges[TARGET]);
    const uint8_t codes[SIDES] = { aligned_range_code(&ranges[QUERY], in_query),
                                   aligned_range_code(&ranges[TARGET], in_target) };
    const uint32_t places[SIDES] = { in_query, in_target };
    const unsigned level = level_at(comparison, in_query, codes[TARGET]);
    const double nats = comparison->model->ungapped_lambda * level_score(comparison, level);
    const double by_query = repeat_nats(comparison, QUERY, places), by_target = repeat_nats(comparison, TARGET, places);
    const double by_repeat = MAX(by_query, by_target);

    walk->aligned.of[codes[QUERY]][codes[TARGET]] +=
        aligned_range_counts(&ranges[QUERY], in_query) && aligned_range_counts(&ranges[TARGET], in_target);
    if (comparison->scores && aligned_range_counts(&ranges[TARGET], in_target)) {
        walk->partner_odds[codes[TARGET]] += level_odds_of(comparison, level);
        walk->aligned_levels[level]++;
    }
    extend(&walk->without_repeats, nats - by_repeat);
    for (size_t side = 0; side < SIDES; side++) {
        const double by_range = null->nats[side][codes[side]];

        extend(&walk->if_biased[side], nats - (by_repeat > 0 ? MAX(by_repeat, by_range) : by_range));
    }
}

static void walk_columns(struct walk *walk, struct comparison *comparison, const uint32_t *operations,
                         uint32_t operation_count)
{
    const struct bias_model *model = comparison->model;
    struct aligned_range *ranges = comparison->ranges;
    struct range_null null = { 0 };

    *walk = (struct walk){ 0 };
    if (comparison->scores)
        sum_row_odds(comparison, walk->row_odds);
    else
        fill_range_null(&null, model, ranges, model->level_odds, NULL);
    for (size_t code = 0; code < LETTER_CODES; code++)
        if (walk->row_odds[code] > 0)
            null.nats[TARGET][code] = log(walk->row_odds[code] / (ranges[QUERY].end - ranges[QUERY].begin));
    for (uint32_t i = 0; i < operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(operations[i]);
        const uint32_t length = OPERATION_LENGTH(operations[i]);

        if (kind == OPERATION_SAME || kind == OPERATION_DIFFERENT) {
            for (uint32_t column = 0; column < length; column++)
                walk_pair(walk, comparison, &null);
            continue;
        }

        const double cost = model->ungapped_lambda * (double)scoring_gap_cost(model->scoring, length);

        extend(&walk->without_repeats, -cost);
        extend(&walk->if_biased[QUERY], -cost);
        extend(&walk->if_biased[TARGET], -cost);
        for (uint32_t column = 0; column < length; column++)
            aligned_range_next(&ranges[kind == OPERATION_DELETION ? TARGET : QUERY]);
    }
}

static void count_surrounding_rows(const struct comparison *comparison, const struct walk *walk,
                                   const double letters[LETTER_CODES], double *pairs)
{
    const struct aligned_range *query = &comparison->ranges[QUERY];
    const size_t end = query->end + MIN(query->strand.length - query->end, RANGE_FLANK);

    for (size_t row = query->begin - MIN(query->begin, RANGE_FLANK); row < end; row++)
        for (uint8_t code = 1; code < LETTER_CODES; code++)
            pairs[row_level(comparison, row, code)] += letters[code];
    for (unsigned level = 0; level < level_count_of(comparison); level++)
        pairs[level] -= walk->aligned_levels[level];
}

/* How many pairs of letters of the two surroundings have each level. The aligned pairs are left out, or a true
 * homologue's own likeness would count as bias. */
static void count_surrounding_pairs(const struct comparison *comparison, const struct walk *walk, double *pairs)
{
    const struct bias_model *model = comparison->model;
    const struct aligned_range *ranges = comparison->ranges;
    const struct background *background = background_of(model->scoring->alphabet);
    double letters[SIDES][LETTER_CODES];

    for (size_t side = 0; side < SIDES; side++) {
        for (size_t code = 0; code < LETTER_CODES; code++)
            letters[side][code] = (double)ranges[side].counts[code] + ranges[side].flank_counts[code];
        for (unsigned i = 0; i < background->count; i++)
            letters[side][letter_code(background->letters[i])] +=
                priors[model->scoring->alphabet].pseudocounts * background_frequency(background, i);
    }
    memset(pairs, 0, level_count_of(comparison) * sizeof *pairs);
    if (comparison->scores) {
        count_surrounding_rows(comparison, walk, letters[TARGET], pairs);
        return;
    }
    for (size_t a = 0; a < LETTER_CODES; a++)
        for (size_t b = 0; letters[QUERY][a] > 0 && b < LETTER_CODES; b++)
            pairs[model->levels[a][b]] += letters[QUERY][a] * letters[TARGET][b] - walk->aligned.of[a][b];
}

/* The ungapped lambda for these numbers of pairs, but no more than the usual one; 0 if there is none. Newton's method
 * falls to it from above. */
static double lambda_for(const struct comparison *comparison, const double *pairs)
{
    const struct bias_model *model = comparison->model;
    double lambda = model->ungapped_lambda;

    while (lambda > 0) {
        double total = 0, odds = 0, slope = 0;

        for (unsigned level = 0; level < level_count_of(comparison); level++) {
            if (pairs[level] <= 0)
                continue;

            const double term = pairs[level] * odds_of(lambda, level_score(comparison, level));

            total += pairs[level];
            odds += term;
            slope += term * level_score(comparison, level);
        }
        if (odds <= total)
            return lambda;

        const double step = log(odds / total) * odds / slope;

        lambda -= step;
        if (!(step >= 1e-3 * model->ungapped_lambda))
            break;
    }
    return fmax(lambda, 0);
}

/* What the more biased of the two ranges earns under the second null model. */
static double letters_null_nats(const struct bias_model *model, const struct aligned_range ranges[SIDES],
                                const struct pair_counts *aligned, double lambda)
{
    double level_odds[LETTER_PAIRS], sums[SIDES] = { 0 };
    struct range_null null;

    for (unsigned level = 0; level < model->level_count; level++)
        level_odds[level] = odds_of(lambda, model->level_scores[level]);
    fill_range_null(&null, model, ranges, level_odds, aligned);
    for (size_t side = 0; side < SIDES; side++)
        for (size_t code = 0; code < LETTER_CODES; code++)
            sums[side] += ranges[side].counts[code] * null.nats[side][code];
    return fmax(sums[QUERY], sums[TARGET]);
}

static double profile_null_nats(const struct comparison *comparison, const struct walk *walk)
{
    const struct aligned_range *ranges = comparison->ranges;
    const double rows = ranges[QUERY].end - ranges[QUERY].begin - 1;
    double sum = 0;

    for (size_t code = 0; code < LETTER_CODES; code++) {
        const double count = ranges[TARGET].counts[code];

        if (count > 0)
            sum += count * log((walk->row_odds[code] - walk->partner_odds[code] / count + RANGE_PSEUDOCOUNTS) /
                               (rows + RANGE_PSEUDOCOUNTS));
    }
    return fmax(PROFILE_NULL_SHARE * sum, sum - PROFILE_USUAL_NULL_NATS);
}

/* The nats that the second null model takes off, given that the ranges may be no more biased than their surroundings.
 */
static double range_nats(const struct comparison *comparison, const struct walk *walk, double lambda)
{
    const struct bias_model *model = comparison->model;
    const double log_odds = priors[model->scoring->alphabet].log_odds +
                            (comparison->scores ? profile_null_nats(comparison, walk)
                                                : letters_null_nats(model, comparison->ranges, &walk->aligned, lambda));

    return fmax(log_odds, 0) + log1p(exp(-fabs(log_odds)));
}

/* What the alignment is worth in its surroundings, in nats at the usual ungapped lambda. */
static double rescaled_nats(const struct comparison *comparison, const struct walk *walk)
{
    const struct bias_model *model = comparison->model;
    double pairs[LETTER_PAIRS];

    count_surrounding_pairs(comparison, walk, pairs);

    const double solved = lambda_for(comparison, pairs);
    const double lambda =
        comparison->scores ? fmin(solved / PROFILE_USUAL_LAMBDA_SHARE, model->ungapped_lambda) : solved;

    if (lambda <= 0)
        return 0;

    /* Gaps take a share of lambda in proportion to their weight, which grows as lambda falls. */
    const double usual_share = fmax(1 - comparison->lambda / model->ungapped_lambda, 0);
    const double share =
        usual_share * exp(fmin(regime_log_gap_weight(model->scoring, lambda) - model->log_gap_weight, MOST_NATS));
    const double nats =
        walk->without_repeats.best * lambda / model->ungapped_lambda - range_nats(comparison, walk, lambda);

    return fmax(nats, 0) * fmax(1 - share, 0) / (1 - usual_share);
}

/* An alignment far beyond chance is judged by its own letters alone. Otherwise what happens to lie beside two copies of
 * a gene would outweigh their differences, and could put an exact copy behind an inexact one. */
static void fade_flanks(struct aligned_range ranges[SIDES], double nats)
{
    const double weight = fmin(fmax((FLANKS_GONE_NATS - nats) / (FLANKS_GONE_NATS - FLANKS_WHOLE_NATS), 0), 1);

    for (size_t side = 0; side < SIDES; side++)
        for (size_t code = 0; code < LETTER_CODES; code++)
            ranges[side].flank_counts[code] = (uint32_t)(weight * ranges[side].flank_counts[code] + 0.5);
}

double bias_of_profile(const struct bias_model *model, const struct scored_letters *profile, const uint8_t *target,
                       uint32_t target_length, const struct alignment *alignment, const uint32_t *operations)
{
    const enum sequence_type alphabet = model->scoring->alphabet;
    struct comparison comparison;
    struct aligned_range *ranges = comparison.ranges;
    struct walk walk;

    comparison.model = model;
    comparison.scores = profile->scores;
    comparison.lambda = profile->lambda;
    aligned_range_open(
        &ranges[QUERY],
        (struct strand){ alphabet, profile->letters, profile->length, alignment->is_reverse && !profile->scores },
        alignment->query_begin, alignment->query_end);
    aligned_range_open(&ranges[TARGET], (struct strand){ alphabet, target, target_length, false },
                       alignment->target_begin, alignment->target_end);
    walk_columns(&walk, &comparison, operations, alignment->operation_count);
    walk.without_repeats.best -= model->ungapped_lambda * profile->own_score;
    for (size_t side = 0; side < SIDES; side++)
        walk.if_biased[side].best -= model->ungapped_lambda * profile->own_score;
    fade_flanks(ranges, walk.without_repeats.best);

    /* Rescaling takes a share of any score, and all of it where the surroundings are very biased. Taking the ranges'
     * bias for certain is harsher on weak alignments, but leaves a close homologue its worth. Either is safe. */
    const double if_biased =
        fmin(fmin(walk.if_biased[QUERY].best, walk.if_biased[TARGET].best), walk.without_repeats.best) - CERTAINTY_NATS;
    const double worth = fmax(fmax(rescaled_nats(&comparison, &walk), if_biased), 0);
    const double kept = (worth + FORGIVEN_SHARE * fmax(worth - FORGIVEN_FROM_NATS, 0)) / model->ungapped_lambda;

    return floor(10 * fmax(alignment->score - kept, 0) * profile->lambda / M_LN2) / 10;
}

double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations)
{
    return bias_of_profile(model, &(struct scored_letters){ query, NULL, query_length, model->lambda, 0 }, target,
                           target_length, alignment, operations);
}
