/* Three causes of chance scores are taken off in turn.
 *
 * Repeats: a column inside one earns only what it scores above the same letter shifted by whole periods. The alignment
 * is then worth its best stretch, so a repeat never drags down what lies beside it.
 * The composition of the surroundings: lambda is solved again for it, as by Schaffer et al. (2001).
 * The composition of the ranges themselves: a second null model, as in HMMER. */
#include "score/bias.h"

#include <math.h>

#include "score/regime.h"
#include "score/repeats.h"

/* Long ranges are read in blocks, each with enough letters around it to know a repeat that runs through. */
#define BLOCK 2048
#define MARGIN 128
#define SHIFTS 4 /* Periods on each side of a column. */
#define MOST_NATS 50
/* What it costs to take the ranges' bias for certain. */
#define CERTAINTY_NATS 1

/* Chosen so that chance hits match their E-values on SCOP40 and on random sequences of usual and skewed composition. */
static const struct prior {
    double pseudocounts; /* Letters of the usual composition that are added to the surroundings' own. */
    double log_odds;     /* Before looking, that the ranges are more biased than their surroundings. */
} priors[] = { [SEQUENCE_DNA] = { 30, -7 }, [SEQUENCE_PROTEIN] = { 150, -3 } };

enum { QUERY, TARGET };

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

/* One of the two sequences, on the aligned strand. */
struct side {
    enum sequence_type alphabet;
    const uint8_t *letters;
    uint32_t length, begin, end;
    bool is_reverse;

    /* The letters last read, from `first` on, after the padding that repeats_mark() wants. */
    uint32_t first, count;
    bool has_repeats;
    uint8_t padded_codes[LONGEST_PERIOD + BLOCK + 2 * MARGIN];
    struct repeat_mark marks[BLOCK + 2 * MARGIN];

    uint32_t at, block_end;
    /* How often each letter occurs outside repeats, in the range and in its surroundings, which include it. */
    double in_range[LETTER_CODES], around[LETTER_CODES];
};

static void read_letters(struct side *side, uint32_t begin, uint32_t end)
{
    uint8_t *codes = side->padded_codes + LONGEST_PERIOD;

    side->first = begin;
    side->count = end - begin;
    for (uint32_t i = 0; i < side->count; i++) {
        const uint8_t code =
            letter_code(side->is_reverse ? letter_complement(side->letters[side->length - 1 - begin - i])
                                         : side->letters[begin + i]);

        codes[i] = side->alphabet == SEQUENCE_DNA && code == letter_code('U') ? letter_code('T') : code;
    }
    side->has_repeats = repeats_mark(side->alphabet, codes, side->count, side->marks);
}

static void count_letters(const struct side *side, uint32_t begin, uint32_t end, double counts[LETTER_CODES])
{
    const uint8_t *codes = side->padded_codes + LONGEST_PERIOD;
    uint32_t sums[LETTER_CODES] = { 0 };

    for (uint32_t i = begin - side->first; i < end - side->first; i++)
        sums[codes[i]] += side->has_repeats && side->marks[i].strength == FULL_STRENGTH ? 0 : 1;
    for (size_t code = 0; code < LETTER_CODES; code++)
        counts[code] += sums[code];
}

static void start_side(struct side *side, enum sequence_type alphabet, const uint8_t *letters, uint32_t length,
                       uint32_t begin, uint32_t end, bool is_reverse)
{
    side->alphabet = alphabet;
    side->letters = letters;
    side->length = length;
    side->begin = side->at = side->block_end = begin;
    side->end = end;
    side->is_reverse = is_reverse;
    memset(side->padded_codes, LETTER_PAD, LONGEST_PERIOD);
    memset(side->in_range, 0, sizeof side->in_range);
    memset(side->around, 0, sizeof side->around);
}

/* Returns the next letter's index among those read. */
static uint32_t advance(struct side *side)
{
    if (side->at == side->block_end) {
        side->block_end += MIN(side->end - side->at, BLOCK);
        read_letters(side, side->at - MIN(side->at - side->begin, MARGIN),
                     side->block_end + MIN(side->end - side->block_end, MARGIN));
        count_letters(side, side->at, side->block_end, side->in_range);
    }
    return side->at++ - side->first;
}

static void count_surroundings(struct side *side)
{
    const struct background *background = background_of(side->alphabet);
    const uint32_t left = side->begin - MIN(side->begin, BIAS_FLANK);
    const uint32_t right = side->end + MIN(side->length - side->end, BIAS_FLANK);

    memcpy(side->around, side->in_range, sizeof side->around);
    read_letters(side, left, side->begin);
    count_letters(side, left, side->begin, side->around);
    read_letters(side, side->end, right);
    count_letters(side, side->end, right, side->around);
    for (unsigned i = 0; i < background->count; i++)
        side->around[letter_code(background->letters[i])] +=
            priors[side->alphabet].pseudocounts * background_frequency(background, i);
}

/* The nats that the other sequence's letter `facing` would earn anyway against this part of a repeat. */
static double repeat_nats(const struct bias_model *model, const struct side *side, bool is_target, uint32_t index,
                          uint8_t facing)
{
    if (!side->has_repeats || !side->marks[index].strength)
        return 0;

    const struct repeat_mark mark = side->marks[index];
    double sum = 0, count = 0;

    for (int shift = -SHIFTS; shift <= SHIFTS; shift++) {
        const int64_t other = (int64_t)index + shift * mark.period;

        if (other < 0 || other >= side->count || !side->marks[other].period)
            continue;

        const uint8_t code = side->padded_codes[LONGEST_PERIOD + other];

        sum += model->level_odds[is_target ? model->levels[facing][code] : model->levels[code][facing]];
        count++;
    }
    return sum > count ? log(sum / count) * mark.strength / FULL_STRENGTH : 0;
}

/* The score of the alignment's best stretch once repeats are discounted. Counts the aligned pairs of each level. */
static double score_without_repeats(const struct bias_model *model, struct side sides[2], const uint32_t *operations,
                                    uint32_t operation_count, double *aligned)
{
    double score = 0, best = 0;

    for (uint32_t i = 0; i < operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(operations[i]);
        const uint32_t length = OPERATION_LENGTH(operations[i]);

        if (kind == OPERATION_INSERTION || kind == OPERATION_DELETION) {
            score = fmax(score - (double)scoring_gap_cost(model->scoring, length), 0);
            for (uint32_t column = 0; column < length; column++)
                advance(&sides[kind == OPERATION_DELETION]);
            continue;
        }
        for (uint32_t column = 0; column < length; column++) {
            const uint32_t in_query = advance(&sides[QUERY]), in_target = advance(&sides[TARGET]);
            const uint8_t a = sides[QUERY].padded_codes[LONGEST_PERIOD + in_query];
            const uint8_t b = sides[TARGET].padded_codes[LONGEST_PERIOD + in_target];
            const double by_query = repeat_nats(model, &sides[QUERY], false, in_query, b);
            const double by_target = repeat_nats(model, &sides[TARGET], true, in_target, a);

            score += model->scoring->substitution[a][b];
            if (by_query > 0 || by_target > 0)
                score -= MAX(by_query, by_target) / model->ungapped_lambda;
            else
                aligned[model->levels[a][b]]++;
            score = MAX(score, 0);
            best = MAX(best, score);
        }
    }
    return best;
}

/* The ungapped lambda for the surroundings, but no more than the usual one; 0 if there is none. The aligned pairs are
 * left out, or a true homologue's own likeness would count as bias. */
static double surrounding_lambda(const struct bias_model *model, const struct side sides[2], const double *aligned)
{
    double pairs[LETTER_PAIRS], total = 0, sum_of_scores = 0, lambda = model->ungapped_lambda;

    for (unsigned level = 0; level < model->level_count; level++)
        pairs[level] = -aligned[level];
    for (size_t a = 1; a < LETTER_CODES; a++)
        for (size_t b = 1; sides[QUERY].around[a] > 0 && b < LETTER_CODES; b++)
            pairs[model->levels[a][b]] += sides[QUERY].around[a] * sides[TARGET].around[b];
    for (unsigned level = 0; level < model->level_count; level++) {
        pairs[level] = MAX(pairs[level], 0);
        total += pairs[level];
        sum_of_scores += pairs[level] * model->level_scores[level];
    }
    if (sum_of_scores >= 0)
        return 0;
    for (;;) { /* Newton's method, which falls to the root from above. */
        double odds = 0, slope = 0;

        for (unsigned level = 0; level < model->level_count; level++) {
            const double term = pairs[level] > 0 ? pairs[level] * odds_of(lambda, model->level_scores[level]) : 0;

            odds += term;
            slope += term * model->level_scores[level];
        }
        if (odds <= total)
            return lambda;

        const double step = log(odds / total) * odds / slope;

        lambda -= step;
        if (step < 1e-3 * model->ungapped_lambda)
            return fmax(lambda, 0);
    }
}

/* The log-odds that one range's letters were drawn to suit the other range's composition, whichever is the higher. */
static double range_nats(const struct bias_model *model, const struct side sides[2], const double *level_odds)
{
    const double *query = sides[QUERY].in_range, *target = sides[TARGET].in_range;
    double against[2][LETTER_CODES] = { { 0 } }, totals[2] = { 0 }, nats[2] = { 0 };

    for (size_t a = 1; a < LETTER_CODES; a++) {
        totals[QUERY] += query[a];
        totals[TARGET] += target[a];
        for (size_t b = 1; query[a] > 0 && b < LETTER_CODES; b++) {
            against[QUERY][a] += target[b] * level_odds[model->levels[a][b]];
            against[TARGET][b] += query[a] * level_odds[model->levels[a][b]];
        }
    }
    for (size_t side = 0; side < 2 && totals[QUERY] > 0 && totals[TARGET] > 0; side++)
        for (size_t code = 1; code < LETTER_CODES; code++)
            if (sides[side].in_range[code] > 0)
                nats[side] += sides[side].in_range[code] * log(against[side][code] / totals[!side]);
    return fmax(nats[QUERY], nats[TARGET]);
}

/* What `score` is worth where the ungapped lambda is `lambda`, as a score under the usual composition. */
static double rescaled_score(const struct bias_model *model, const struct side sides[2], double score, double lambda)
{
    if (lambda <= 0)
        return 0;

    /* Gaps take a share of lambda in proportion to their weight, which grows as lambda falls. */
    const double usual_share = fmax(1 - model->lambda / model->ungapped_lambda, 0);
    const double share = usual_share * exp(regime_log_gap_weight(model->scoring, lambda) - model->log_gap_weight);
    double level_odds[LETTER_PAIRS];

    for (unsigned level = 0; level < model->level_count; level++)
        level_odds[level] = odds_of(lambda, model->level_scores[level]);

    const double log_odds = range_nats(model, sides, level_odds) + priors[model->scoring->alphabet].log_odds;
    const double nats = fmax(log_odds, 0) + log1p(exp(-fabs(log_odds)));

    return fmax(lambda * score - nats, 0) * fmax(1 - share, 0) / (model->ungapped_lambda * (1 - usual_share));
}

double bias_of(const struct bias_model *model, const uint8_t *query, uint32_t query_length, const uint8_t *target,
               uint32_t target_length, const struct alignment *alignment, const uint32_t *operations)
{
    const enum sequence_type alphabet = model->scoring->alphabet;
    double aligned[LETTER_PAIRS];
    struct side sides[2];

    memset(aligned, 0, model->level_count * sizeof *aligned);
    start_side(&sides[QUERY], alphabet, query, query_length, alignment->query_begin, alignment->query_end,
               alignment->is_reverse);
    start_side(&sides[TARGET], alphabet, target, target_length, alignment->target_begin, alignment->target_end, false);

    const double score = score_without_repeats(model, sides, operations, alignment->operation_count, aligned);

    count_surroundings(&sides[QUERY]);
    count_surroundings(&sides[TARGET]);

    /* Rescaling takes a share of any score, and all of it where the surroundings are very biased. Taking the ranges'
     * bias for certain is harsher on weak alignments, but leaves a close homologue its worth. Either is safe. */
    const double rescaled = rescaled_score(model, sides, score, surrounding_lambda(model, sides, aligned));
    const double if_biased =
        score - (fmax(range_nats(model, sides, model->level_odds), 0) + CERTAINTY_NATS) / model->ungapped_lambda;
    const double kept = fmin(fmax(fmax(rescaled, if_biased), 0), alignment->score);

    return floor(10 * (alignment->score - kept) * model->lambda / M_LN2) / 10;
}
