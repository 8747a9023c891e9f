/* The sum over alignments: against the oracle, and the same to the last bit on every rig and at every pause. */
#include <math.h>

#include "engines/forward/forward.h"
#include "search/sum_gain.h"
#include "tests/oracle/forward.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

#define MOST_PAIRS 160

struct trial {
    struct profile_model model;
    size_t count;
    struct pair pairs[MOST_PAIRS];
};

static struct trial *trial_create(void)
{
    const struct scoring_terms terms = default_terms(SEQUENCE_PROTEIN, 0);
    struct trial *trial = calloc(1, sizeof *trial);
    struct scoring scoring;

    assert_non_null(trial);
    scoring_build(&scoring, SEQUENCE_PROTEIN, &terms);
    assert_true(profile_model_init(&trial->model, &scoring) && trial->model.has_context);
    return trial;
}

/* Takes both strings. The profile has the matrix's scores, and any gap chances. */
static void add_pair(struct trial *trial, struct random *random, char *query, char *target)
{
    const size_t length = strlen(query);
    int8_t *scores = calloc(length, SCORING_ROW);

    assert_non_null(scores);
    for (size_t row = 0; row < length; row++)
        for (size_t code = 1; code <= PROFILE_LONGER_DELETION; code++)
            scores[row * SCORING_ROW + code] =
                (int8_t)(code < LETTER_CODES ? trial->model.scoring.substitution[letter_code((uint8_t)query[row])][code]
                                             : random_between(random, PROFILE_LEAST_GAP_LEVEL, 0));
    trial->pairs[trial->count++] = (struct pair){
        (const uint8_t *)query, (const uint8_t *)target, (uint32_t)length, (uint32_t)strlen(target), MODE_LOCAL,
        .scores = scores
    };
}

static void trial_destroy(struct trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        free((void *)trial->pairs[i].query);
        free((void *)trial->pairs[i].target);
        free((void *)trial->pairs[i].scores);
    }
    free(trial);
}

static struct pair_run *run_trial(const struct trial *trial, struct rig *rig, double deadline)
{
    struct error err;
    struct pair_run *run = pair_run_create(&trial->model.scoring, PAIR_CIGAR, trial->pairs, trial->count, &err);
    enum step step = STEP_PAUSED;

    EXPECT_OK(run, err);
    for (size_t done = 0; step == STEP_PAUSED; worker_rewind(rig->worker, 0))
        step = forward_step(&trial->model, trial->pairs, run, &done, rig->worker, deadline, &err);
    EXPECT_OK(step == STEP_DONE, err);
    return run;
}

/* Returns how many were summed. */
static size_t check_trial(const struct trial *trial)
{
    struct pair_run *first = run_trial(trial, rigs_all(), INFINITY);
    size_t summed = 0;

    for (size_t i = 0; i < trial->count; i++) {
        const struct alignment *found = alignment_list_at(pair_run_results(first), i);
        const uint32_t rows = found->query_end - found->query_begin, columns = found->target_end - found->target_begin;
        const double alone = found->score * trial->model.lambda;
        const bool is_summed = alone > 0 && alone <= FORWARD_MOST_NATS && MAX(rows, columns) <= FORWARD_MOST_LETTERS;
        const double wanted =
            is_summed ? oracle_forward(&trial->model, trial->pairs[i].scores + (size_t)found->query_begin * SCORING_ROW,
                                       rows, trial->pairs[i].target + found->target_begin, columns)
                      : alone;

        EXPECT(fabs(found->forward_nats - fmin(wanted, is_summed ? 208 * M_LN2 : INFINITY)) < 1e-3,
               "pair %zu, %u by %u: %g, not %g", i, rows, columns, found->forward_nats, wanted);
        summed += is_summed;
    }
    FOR_EACH_RIG (rig) {
        struct pair_run *run = run_trial(trial, rig, 0);

        for (size_t i = 0; i < trial->count; i++)
            EXPECT(alignment_list_at(pair_run_results(run), i)->forward_nats ==
                       alignment_list_at(pair_run_results(first), i)->forward_nats,
                   "%s, pair %zu", rig->name, i);
        pair_run_destroy(run);
    }
    pair_run_destroy(first);
    return summed;
}

/* Lengths run from 1 to `longest`, and the longer relatives are the more remote. */
static size_t check_relatives(size_t count, size_t longest)
{
    struct random random = { count };
    struct trial *trial = trial_create();

    for (size_t i = 0; i < count; i++) {
        const size_t length = 1 + (longest - 1) * i * i / ((count - 1) * (count - 1));
        char *query = random_letters(&random, i % 4 ? PROTEIN_LETTERS : ALL_PROTEIN_LETTERS, length);
        char *target = random_mutant(&random, PROTEIN_LETTERS, query, 10);

        for (char *letter = target; *letter; letter++)
            if (random_between(&random, 0, (int64_t)length * 2 / 3 + 20) > 40 + (int64_t)length / 6)
                *letter = PROTEIN_LETTERS[random_next(&random) % 20];
        add_pair(trial, &random, query, target);
    }
    const size_t summed = check_trial(trial);

    trial_destroy(trial);
    return summed;
}

static void test_tiny_boxes(void **state)
{
    (void)state;
    assert_true(check_relatives(4, 40) >= 3);
}

static void test_boxes_of_every_shape(void **state)
{
    (void)state;
    assert_in_range(check_relatives(MOST_PAIRS, 500), MOST_PAIRS / 2, MOST_PAIRS - 1);
}

/* `unit`, so many times. */
static char *repeated(const char *unit, size_t count)
{
    struct bytes text = { 0 };

    while (count--)
        bytes_append_text(&text, unit);
    return (char *)bytes_text(&text);
}

/* Long alignments that only just keep above 0: more than one launch takes, and one past the limit on letters. */
static void test_long_weak_alignments(void **state)
{
    struct random random = { 1 };
    struct trial *trial = trial_create();

    (void)state;
    for (size_t length = 1500; length < 2200; length += 200) {
        char *query = repeated("A", length), *target = repeated("G", length);

        query[0] = target[0] = query[length - 1] = target[length - 1] = 'W';
        add_pair(trial, &random, query, target);
    }
    add_pair(trial, &random, repeated("W", 3), repeated("D", 3));
    assert_int_equal(check_trial(trial), 3);
    trial_destroy(trial);
}

/* What keeps a search exhaustive. */
static void test_a_score_bounds_its_gain(void **state)
{
    struct random random = { 2 };
    struct trial *trial = trial_create();

    (void)state;
    for (size_t i = 0; i < 2000; i++) {
        const struct profile_fit fit = { { (double)random_between(&random, 600, 1600) / 1e4, .k = 0.02 },
                                         (double)random_between(&random, 20, 120),
                                         (double)random_between(&random, -5, 15) };
        const struct alignment alignment = { .score = (int32_t)random_between(&random, 1, 200),
                                             .forward_nats = (float)random_between(&random, 0, 60) };
        const double gain = sum_gain(&trial->model, &fit, &alignment, (double)random_between(&random, 0, 3));
        const int32_t least = sum_gain_least_score(&fit, alignment.score);

        assert_true(fabs(gain) <= sum_gain_most(&fit, alignment.score));
        assert_true(sum_gain_most(&fit, alignment.score) <= sum_gain_most(&fit, alignment.score + 1));
        assert_true(bit_score(&fit.statistics, least - 1, -sum_gain_most(&fit, least - 1)) <=
                    bit_score(&fit.statistics, alignment.score - 1, 0));
    }
    trial_destroy(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_boxes),
        cmocka_unit_test(test_boxes_of_every_shape),
        cmocka_unit_test(test_long_weak_alignments),
        cmocka_unit_test(test_a_score_bounds_its_gain),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
