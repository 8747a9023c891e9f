/* A column's weighted letters are mixed with pseudocounts, which the matrix gives for those letters. The more diverse
 * the rows around it, the less the pseudocounts weigh. A score is the logarithm of the mixture's odds. Under
 * BLOSUM62 the column's context then shifts the scores, and gives the chances of gaps. */
#include "score/profile.h"

#include <math.h>
#include <stdlib.h>

#include "score/background.h"

/* Rounding to so fine a unit costs next to nothing, and chance scores still fit 8 bits. */
#define MOST_NATS_IN_UNIT 0.2
#define LEAST_NATS (-2.5)
#define DIVERSITY_REACH 3 /* Columns on each side. */

/* Letters among gaps are often misaligned. So each gap makes a column so much more like the background. */
#define GAP_DOUBT 0.3

/* Taken whole, the network's scores draw in other families of like structure. Chosen on SCOP40's even folds. */
#define CONTEXT_SHARE 0.7
/* Added to its log odds of gaps: it learnt from best alignments, whose gaps are too few and too long. */
#define OPENING_NATS 0.2
#define STAYING_NATS (-0.3)

/* What the levels of gap chances stand for. */
#define MOST_OPENING_CHANCE 0.25
#define OPENING_LEVEL_NATS 0.35
#define MOST_STAYING_NATS 3
#define STAYING_LEVEL_NATS 0.25

/* Against a column's evidence. Those for protein were chosen on SCOP40's even folds. */
static const double pseudocounts[] = { [SEQUENCE_DNA] = 1, [SEQUENCE_PROTEIN] = 10 };

static double least_frequency(const struct background *background)
{
    double least = 1;

    for (unsigned i = 0; i < background->count; i++)
        least = fmin(least, background_frequency(background, i));
    return least;
}

static bool can_refine(const struct scoring *scoring, int32_t fineness)
{
    return 1000 % (scoring->scale * fineness) == 0 && (int64_t)scoring->best * fineness <= INT8_MAX &&
           (int64_t)scoring->worst * fineness >= INT8_MIN && (int64_t)scoring->gap_open * fineness <= SCORING_MOST / 4;
}

bool profile_model_init(struct profile_model *model, const struct scoring *scoring)
{
    const struct ungapped ungapped = background_ungapped(scoring);
    const struct scoring_terms blosum62 = default_terms(SEQUENCE_PROTEIN, 0);
    struct scoring *fine = &model->scoring;
    int32_t fineness = 1;

    if (scoring->best > INT8_MAX || scoring->worst < INT8_MIN)
        return false;
    for (int32_t finer = 2; ungapped.lambda / fineness > MOST_NATS_IN_UNIT && finer <= INT8_MAX; finer++)
        fineness = can_refine(scoring, finer) ? finer : fineness;
    *model =
        (struct profile_model){ *scoring, fineness, ungapped.lambda / fineness, ungapped.entropy,
                                scoring->alphabet == SEQUENCE_PROTEIN && background_scores_as(scoring, &blosum62) };

    int32_t *const values[] = { &fine->match, &fine->mismatch, &fine->gap_open, &fine->gap_extend,
                                &fine->scale, &fine->best,     &fine->worst };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *values[i] *= fineness;
    for (size_t query = 0; query < LETTER_CODES; query++)
        for (size_t target = 0; target < LETTER_CODES; target++)
            fine->substitution[query][target] *= fineness;

    const double most_nats = -log(least_frequency(background_of(scoring->alphabet)));
    fine->best = MAX(fine->best, (int32_t)fmin(round(most_nats / model->lambda), INT8_MAX));
    fine->worst = MIN(fine->worst, (int32_t)fmax(round(LEAST_NATS / model->lambda), INT8_MIN));
    return true;
}

/* The arrays are by the standard letters. */
struct column {
    float weights[BACKGROUND_MOST_LETTERS];
    float matrix_odds[BACKGROUND_MOST_LETTERS]; /* Each letter's against the column's letters, times their weights. */
    float total, gaps;                          /* The weight of its standard letters, and of the gaps inside rows. */
    float diversity;                            /* The effective number of its letters, less 1. */
    float share; /* Of the column's own letters, in their mixture with the pseudocounts. */
};

struct building {
    const struct profile_model *model;
    const struct background *background;
    int8_t places[LETTER_CODES]; /* Among the standard letters, or -1. */
    uint32_t standard_codes;
    double odds[BACKGROUND_MOST_LETTERS][BACKGROUND_MOST_LETTERS]; /* The matrix's. */
    struct column *columns;
    uint32_t length;
    double mean_diversity;
};

static void begin_building(struct building *building)
{
    const struct background *background = building->background;
    const struct profile_model *model = building->model;

    memset(building->places, -1, sizeof building->places);
    for (unsigned a = 0; a < background->count; a++) {
        building->places[letter_code(background->letters[a])] = (int8_t)a;
        for (unsigned b = 0; b < background->count; b++)
            building->odds[a][b] = exp(
                model->lambda *
                model->scoring.substitution[letter_code(background->letters[a])][letter_code(background->letters[b])]);
    }
    if (model->scoring.alphabet == SEQUENCE_DNA)
        building->places[letter_code('U')] = building->places[letter_code('T')];
    for (uint8_t code = 0; code < LETTER_CODES; code++)
        building->standard_codes |= building->places[code] >= 0 ? CODE_BIT(code) : 0;
}

static void count_letters(struct building *building, const struct msa *msa, const double *weights)
{
    for (size_t i = 0; i < msa_row_count(msa); i++) {
        const struct msa_row *row = msa_row_at(msa, i);

        const struct msa_row inside = msa_trim_row(msa, row);

        for (uint32_t column = inside.begin; column < inside.end; column++) {
            const uint8_t code = msa_code(msa, row, column);

            if (code == MSA_GAP)
                building->columns[column].gaps += (float)weights[i];
            else if (building->places[code] >= 0)
                building->columns[column].weights[building->places[code]] += (float)weights[i];
        }
    }
}

static void measure_diversity(const struct building *building, struct column *column)
{
    double entropy = 0;

    for (unsigned a = 0; a < building->background->count; a++)
        column->total += column->weights[a];
    for (unsigned a = 0; a < building->background->count; a++) {
        const double frequency = column->weights[a] > 0 ? column->weights[a] / column->total : 1;

        entropy -= frequency * log(frequency);
    }
    column->diversity = (float)expm1(entropy);
}

/* How many independent letters the column is worth, beyond its first. */
static double evidence_at(const struct building *building, uint32_t index)
{
    const uint32_t begin = index - MIN(index, DIVERSITY_REACH),
                   end = index + MIN(building->length - index, DIVERSITY_REACH + 1);
    double sum = 0;

    for (uint32_t column = begin; column < end; column++)
        sum += building->columns[column].diversity;
    return sum / (end - begin);
}

static int8_t bounded(const struct scoring *scoring, double score)
{
    return (int8_t)fmin(fmax(round(score), scoring->worst), scoring->best);
}

static void add_pseudocounts(struct building *building, uint32_t index)
{
    struct column *column = &building->columns[index];
    const double evidence = evidence_at(building, index);

    column->share = (float)(evidence / (evidence + pseudocounts[building->model->scoring.alphabet]));
    for (unsigned a = 0; a < building->background->count; a++)
        for (unsigned b = 0; column->weights[a] > 0 && b < building->background->count; b++)
            column->matrix_odds[b] += column->weights[a] * (float)building->odds[a][b];
}

/* Of the standard letter `b`, once so much of its weight is taken out of the column. */
static double odds_in(const struct building *building, const struct column *column, unsigned b, double taken)
{
    const double odds = ((1 - column->share) * (column->matrix_odds[b] - taken * building->odds[b][b]) +
                         column->share * (column->weights[b] - taken) / background_frequency(building->background, b)) /
                        (column->total - taken);

    return odds + (1 - odds) * GAP_DOUBT * column->gaps / (column->gaps + column->total);
}

static double mean_score(const struct building *building, const struct column *column, uint8_t code)
{
    const struct background *background = building->background;
    double sum = 0;

    for (unsigned a = 0; a < background->count; a++)
        sum += (double)column->weights[a] *
               building->model->scoring.substitution[letter_code(background->letters[a])][code];
    return sum / column->total;
}

static void score_column(const struct building *building, const struct column *column, uint8_t query_code,
                         int8_t *scores)
{
    const struct scoring *scoring = &building->model->scoring;

    memset(scores, 0, SCORING_ROW);
    for (uint8_t code = 1; code < LETTER_CODES; code++)
        scores[code] = bounded(scoring, column->total == 0 ? scoring->substitution[query_code][code]
                                        : building->places[code] < 0
                                            ? mean_score(building, column, code)
                                            : log(odds_in(building, column, (unsigned)building->places[code], 0)) /
                                                  building->model->lambda);
}

static int32_t own_score_of(const struct building *building, const struct msa *msa, const struct msa_row *row,
                            double weight)
{
    double nats = 0;

    for (uint32_t index = row->begin; index < row->end; index++) {
        const struct column *column = &building->columns[index];
        const int8_t b = building->places[msa_code(msa, row, index)];

        if (b >= 0) {
            const double others = column->total > 1.001 * weight ? odds_in(building, column, (unsigned)b, weight) : 1;

            nats += log(odds_in(building, column, (unsigned)b, 0) / fmax(others, exp(LEAST_NATS)));
        }
    }
    return (int32_t)lround(fmax(nats, 0) / building->model->lambda);
}

static struct context_column context_of(const struct building *building, const struct column *column)
{
    struct context_column context = { .inputs = { [CONTEXT_DIVERSITY] = log1pf(column->diversity),
                                                  [CONTEXT_MEAN_DIVERSITY] = (float)log1p(building->mean_diversity),
                                                  [CONTEXT_ONE] = 1 } };

    if (column->total == 0)
        return context;
    for (unsigned a = 0; a < CONTEXT_LETTERS; a++)
        context.inputs[a] = sqrtf(column->weights[a] / column->total);
    context.inputs[CONTEXT_GAPS] = sqrtf(column->gaps / (column->gaps + column->total));
    return context;
}

double profile_opening_chance(int32_t level)
{
    return MOST_OPENING_CHANCE * exp(OPENING_LEVEL_NATS * level);
}

double profile_staying_chance(int32_t level)
{
    return 1 / (1 + exp(-MOST_STAYING_NATS - STAYING_LEVEL_NATS * level));
}

static int8_t gap_level(const struct scoring *scoring, double level)
{
    return bounded(scoring, fmin(fmax(level, PROFILE_LEAST_GAP_LEVEL), 0));
}

static void set_gap_chances(const struct scoring *scoring, const float *outputs, int8_t *scores)
{
    const double most = log(MOST_OPENING_CHANCE) - OPENING_NATS;

    scores[PROFILE_DELETION] = gap_level(scoring, (outputs[CONTEXT_DELETION] - most) / OPENING_LEVEL_NATS);
    scores[PROFILE_INSERTION] = gap_level(scoring, (outputs[CONTEXT_INSERTION] - most) / OPENING_LEVEL_NATS);
    scores[PROFILE_LONGER_DELETION] =
        gap_level(scoring, (outputs[CONTEXT_LONGER_DELETION] + STAYING_NATS - MOST_STAYING_NATS) / STAYING_LEVEL_NATS);
}

static void rescore_column(const struct building *building, const struct column *column, const float *outputs,
                           int8_t *scores)
{
    const struct background *background = building->background;
    double nats[CONTEXT_LETTERS], mean_odds = 0;

    for (unsigned b = 0; b < CONTEXT_LETTERS; b++) {
        nats[b] = log(odds_in(building, column, b, 0)) + CONTEXT_SHARE * outputs[b];
        mean_odds += background_frequency(background, b) * exp(nats[b]);
    }
    const double mean_nats = log(mean_odds);

    for (unsigned b = 0; b < CONTEXT_LETTERS; b++)
        scores[letter_code(background->letters[b])] =
            bounded(&building->model->scoring, (nats[b] - mean_nats) / building->model->lambda);
}

static bool add_context(const struct building *building, bool changes_scores, int8_t *scores, struct error *err)
{
    struct context_column *contexts = allocate(building->length, sizeof *contexts, err);

    for (uint32_t index = 0; contexts && index < building->length; index++)
        contexts[index] = context_of(building, &building->columns[index]);
    const bool ok = contexts && context_predict(contexts, building->length, err);

    for (uint32_t index = 0; ok && index < building->length; index++, scores += SCORING_ROW) {
        set_gap_chances(&building->model->scoring, contexts[index].outputs, scores);
        if (changes_scores && building->columns[index].total > 0)
            rescore_column(building, &building->columns[index], contexts[index].outputs, scores);
    }
    free(contexts);
    return ok;
}

/* Fills the columns, and returns the rows' weights. The caller frees both, whether or not this succeeds. */
static double *mix_columns(struct building *building, const struct msa *msa, struct error *err)
{
    begin_building(building);
    double *weights = (building->columns = allocate(msa->columns, sizeof *building->columns, err))
                          ? msa_weights(msa, building->standard_codes, err)
                          : NULL;

    if (!weights)
        return NULL;
    count_letters(building, msa, weights);
    for (uint32_t index = 0; index < msa->columns; index++) {
        measure_diversity(building, &building->columns[index]);
        building->mean_diversity += (double)building->columns[index].diversity / msa->columns;
    }
    for (uint32_t index = 0; index < msa->columns; index++)
        add_pseudocounts(building, index);
    return weights;
}

bool profile_build(const struct profile_model *model, const struct msa *msa, const uint8_t *query, int8_t *scores,
                   int32_t *own_scores, struct error *err)
{
    struct building building = { model, background_of(model->scoring.alphabet), .length = msa->columns };
    double *weights = mix_columns(&building, msa, err);
    bool ok = weights != NULL;

    for (uint32_t index = 0; ok && index < msa->columns; index++)
        score_column(&building, &building.columns[index], letter_code(query[index]),
                     scores + (size_t)index * SCORING_ROW);
    for (size_t i = 0; ok && own_scores && i < msa_row_count(msa); i++)
        own_scores[i] = own_score_of(&building, msa, msa_row_at(msa, i), weights[i]);
    ok = ok &&
         (!model->has_context || add_context(&building, msa->has_seed || building.mean_diversity > 0, scores, err));
    free(building.columns);
    free(weights);
    return ok;
}

bool profile_describe(const struct profile_model *model, const struct msa *msa, struct context_column *contexts,
                      struct error *err)
{
    struct building building = { model, background_of(SEQUENCE_PROTEIN), .length = msa->columns };
    double *weights = mix_columns(&building, msa, err);
    const bool ok = weights != NULL;

    for (uint32_t index = 0; ok && index < msa->columns; index++) {
        const struct column *column = &building.columns[index];

        contexts[index] = context_of(&building, column);
        for (unsigned b = 0; column->total > 0 && b < CONTEXT_LETTERS; b++)
            contexts[index].outputs[b] = (float)log(odds_in(&building, column, b, 0));
    }
    free(building.columns);
    free(weights);
    return ok;
}

void profile_reverse_complement(const int8_t *scores, uint32_t length, int8_t *out)
{
    for (size_t row = 0; row < length; row++, out += SCORING_ROW) {
        const int8_t *facing = scores + (length - 1 - row) * SCORING_ROW;

        memcpy(out, facing, SCORING_ROW);
        for (uint8_t code = 1; code < LETTER_STOP; code++)
            out[code] = facing[letter_code(letter_complement((uint8_t)letter_of_code(code)))];
    }
}

/* The nats that a column tells of a true homologue's letter, on average. */
static double entropy_of(const struct profile_model *model, const int8_t *scores, uint32_t length)
{
    const struct background *background = background_of(model->scoring.alphabet);
    double chances[UINT8_MAX + 1] = { 0 }, odds = 0, nats = 0;

    for (size_t row = 0; row < length; row++)
        for (unsigned b = 0; b < background->count; b++)
            chances[scores[row * SCORING_ROW + letter_code(background->letters[b])] - INT8_MIN] +=
                background_frequency(background, b);
    for (int32_t score = model->scoring.worst; score <= model->scoring.best; score++) {
        const double term = chances[score - INT8_MIN] * exp(model->lambda * score);

        odds += term;
        nats += term * model->lambda * score;
    }
    return nats / odds;
}

static struct score_line stretched(struct score_line line, double factor, int32_t fineness)
{
    return (struct score_line){ round_to_digits(line.slope * factor / fineness, 4),
                                round_to_digits(line.intercept * factor, 4) };
}

struct statistics profile_expected_statistics(const struct profile_model *model, const struct statistics *plain,
                                              const int8_t *scores, uint32_t length)
{
    /* The less a column tells, the more of them a score takes. */
    const double factor = model->entropy / fmax(entropy_of(model, scores, length), model->entropy / 4);

    return (struct statistics){ plain->lambda / model->fineness, plain->k,
                                stretched(plain->span, factor, model->fineness),
                                stretched(plain->variance, factor * factor, model->fineness),
                                stretched(plain->covariance, factor * factor, model->fineness) };
}
