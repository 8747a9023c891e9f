/* Three causes of chance scores are taken off.
 *
 * Repeats: a column inside one earns only what it scores above the same letter shifted by whole periods. The alignment
 * is then worth its best stretch, so a repeat never drags down what lies beside it.
 * The composition of the surroundings: lambda is solved again for it, as in BLAST's composition-based statistics.
 * The composition of the ranges themselves: a second null model, as in HMMER. */
#include "score/bias.h"

#include <math.h>

#include "score/aligned_range.h"
#include "score/regime.h"

#define SHIFTS 4 /* Periods on each side of a column. */
#define MOST_NATS 50
#define RANGE_PSEUDOCOUNTS 10
/* What it costs to take the ranges' bias for certain. */
#define CERTAINTY_NATS 1

/* Chosen so that chance hits match their E-values on SCOP40 and on random sequences of usual and skewed composition. */
static const struct prior {
    double pseudocounts; /* Letters of the usual composition that are added to the surroundings' own. */
    double log_odds;     /* Before looking, that the ranges are more biased than their surroundings. */
} priors[] = { [SEQUENCE_DNA] = { 30, -6 }, [SEQUENCE_PROTEIN] = { 150, -2 } };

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

/* The nats that the other side's letter `facing` would earn anyway against this place in a repeat. */
static double repeat_nats(const struct bias_model *model, const struct aligned_range *range, size_t side,
                          uint32_t index, uint8_t facing)
{
    if (!range->has_repeats || !range->marks[index].strength)
        return 0;

    const struct repeat_mark mark = range->marks[index];
    double sum = 0, count = 0;

    for (int shift = -SHIFTS; shift <= SHIFTS; shift++) {
        const int64_t other = (int64_t)index + (int64_t)shift * mark.period;

        if (other < 0 || other >= range->read_count || !range->marks[other].period)
            continue;

        const uint8_t code = aligned_range_code(range, (uint32_t)other);

        sum += model->level_odds[side == TARGET ? model->levels[facing][code] : model->levels[code][facing]];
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
};

static void walk_pair(struct walk *walk, const struct bias_model *model, const struct range_null *null,
                      struct aligned_range ranges[SIDES])
{
    const uint32_t in_query = aligned_range_next(&ranges[QUERY]), in_target = aligned_range_next(&ranges[TARGET]);
    const uint8_t codes[SIDES] = { aligned_range_code(&ranges[QUERY], in_query),
                                   aligned_range_code(&ranges[TARGET], in_target) };
    const uint16_t level = model->levels[codes[QUERY]][codes[TARGET]];
    const double nats = model->ungapped_lambda * model->level_scores[level];
    const double by_query = repeat_nats(model, &ranges[QUERY], QUERY, in_query, codes[TARGET]);
    const double by_target = repeat_nats(model, &ranges[TARGET], TARGET, in_target, codes[QUERY]);
    const double by_repeat = MAX(by_query, by_target);

    walk->aligned.of[codes[QUERY]][codes[TARGET]] +=
        aligned_range_counts(&ranges[QUERY], in_query) && aligned_range_counts(&ranges[TARGET], in_target);
    extend(&walk->without_repeats, nats - by_repeat);
    for (size_t side = 0; side < SIDES; side++) {
        const double by_range = null->nats[side][codes[side]];

        extend(&walk->if_biased[side], nats - (by_repeat > 0 ? MAX(by_repeat, by_range) : by_range));
    }
}

static void walk_columns(struct walk *walk, const struct bias_model *model, struct aligned_range ranges[SIDES],
                         const uint32_t *operations, uint32_t operation_count)
{
    struct range_null null;

    *walk = (struct walk){ 0 };
    fill_range_null(&null, model, ranges, model->level_odds, NULL);
    for (uint32_t i = 0; i < operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(operations[i]);
        const uint32_t length = OPERATION_LENGTH(operations[i]);

        if (kind == OPERATION_SAME || kind == OPERATION_DIFFERENT) {
            for (uint32_t column = 0; column < length; column++)
                walk_pair(walk, model, &null, ranges);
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

/* How many pairs of letters of the two surroundings have each level. The aligned pairs are left out, or a true
 * homologue's own likeness would count as bias. */
static void count_surrounding_pairs(const struct bias_model *model, const struct aligned_range ranges[SIDES],
                                    const struct pair_counts *aligned, double *pairs)
{
    const struct background *background = background_of(model->scoring->alphabet);
    double letters[SIDES][LETTER_CODES];

    for (size_t side = 0; side < SIDES; side++) {
        for (size_t code = 0; code < LETTER_CODES; code++)
            letters[side][code] = (double)ranges[side].counts[code] + ranges[side].flank_counts[code];
        for (unsigned i = 0; i < background->count; i++)
            letters[side][letter_code(background->letters[i])] +=
                priors[model->scoring->alphabet].pseudocounts * background_frequency(background, i);
    }
    memset(pairs, 0, model->level_count * sizeof *pairs);
    for (size_t a = 0; a < LETTER_CODES; a++)
        for (size_t b = 0; letters[QUERY][a] > 0 && b < LETTER_CODES; b++)
            pairs[model->levels[a][b]] += letters[QUERY][a] * letters[TARGET][b] - aligned->of[a][b];
}

/* The ungapped lambda for these numbers of pairs, but no more than the usual one; 0 if there is none. Newton's method
 * falls to it from above. */
static double lambda_for(const struct bias_model *model, const double *pairs)
{
    double lambda = model->ungapped_lambda;

    while (lambda > 0) {
        double total = 0, odds = 0, slope = 0;

        for (unsigned level = 0; level < model->level_count; level++) {
            if (pairs[level] <= 0)
                continue;

            const double term = pairs[level] * odds_of(lambda, model->level_scores[level]);

            total += pairs[level];
            odds += term;
            slope += term * model->level_scores[level];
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

/* The nats that the second null model takes off, given that the ranges may be no more biased than their surroundings.
 */
static double range_nats(const struct bias_model *model, const struct aligned_range ranges[SIDES],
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

    const double log_odds = fmax(sums[QUERY], sums[TARGET]) + priors[model->scoring->alphabet].log_odds;

    return fmax(log_odds, 0) + log1p(exp(-fabs(log_odds)));
}

/* What the alignment is worth in its surroundings, in nats at the usual ungapped lambda. */
static double rescaled_nats(const struct bias_model *model, const struct aligned_range ranges[SIDES],
                            const struct walk *walk)
{
    double pairs[LETTER_PAIRS];

    count_surrounding_pairs(model, ranges, &walk->aligned, pairs);

    const double lambda = lambda_for(model, pairs);

    if (lambda <= 0)
        return 0;

    /* Gaps take a share of lambda in proportion to their weight, which grows as lambda falls. */
    const double usual_share = fmax(1 - model->lambda / model->ungapped_lambda, 0);
    const double share =
        usual_share * exp(fmin(regime_log_gap_weight(model->scoring, lambda) - model->log_gap_weight, MOST_NATS));
    const double nats = walk->without_repeats.best * lambda / model->ungapped_lambda -
                        range_nats(model, ranges, &walk->aligned, lambda);

    return fmax(nats, 0) * fmax(1 - share, 0) / (1 - usual_share);
}

double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations)
{
    const enum sequence_type alphabet = model->scoring->alphabet;
    struct aligned_range ranges[SIDES];
    struct walk walk;

    aligned_range_open(&ranges[QUERY], (struct strand){ alphabet, query, query_length, alignment->is_reverse },
                       alignment->query_begin, alignment->query_end);
    aligned_range_open(&ranges[TARGET], (struct strand){ alphabet, target, target_length, false },
                       alignment->target_begin, alignment->target_end);
    walk_columns(&walk, model, ranges, operations, alignment->operation_count);

    /* Rescaling takes a share of any score, and all of it where the surroundings are very biased. Taking the ranges'
     * bias for certain is harsher on weak alignments, but leaves a close homologue its worth. Either is safe. */
    const double if_biased =
        fmin(fmin(walk.if_biased[QUERY].best, walk.if_biased[TARGET].best), walk.without_repeats.best) - CERTAINTY_NATS;
    const double kept = fmax(fmax(rescaled_nats(model, ranges, &walk), if_biased), 0) / model->ungapped_lambda;

    return floor(10 * fmax(alignment->score - kept, 0) * model->lambda / M_LN2) / 10;
}
