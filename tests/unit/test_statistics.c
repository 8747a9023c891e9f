/* E-values: their formula, which scorings have them, and the simulation that finds their parameters. */
#include <math.h>
#include <stdio.h>

#include "score/matrix.h"
#include "score/simulated.h"
#include "search/calibrate.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

/* A matrix's name, or "dna" or "protein" with a match and a mismatch. */
struct scheme {
    const char *name;
    double gap_open, gap_extend, match, mismatch;
};

static struct scoring scoring_of(struct scheme scheme)
{
    const struct matrix *matrix = matrix_find(scheme.name);
    const struct scoring_terms terms = { matrix, (int32_t)lround(1000 * scheme.match),
                                         (int32_t)lround(1000 * scheme.mismatch),
                                         (int32_t)lround(1000 * scheme.gap_open),
                                         (int32_t)lround(1000 * scheme.gap_extend) };
    struct scoring scoring;

    scoring_build(&scoring,
                  matrix                  ? matrix->alphabet
                  : scheme.name[0] == 'd' ? SEQUENCE_DNA
                                          : SEQUENCE_PROTEIN,
                  &terms);
    return scoring;
}

static struct statistics simulate(struct rig *rig, const struct scoring *scoring, double deadline)
{
    struct error err;
    struct calibration *calibration = calibration_create(scoring, &err);
    enum step step;

    EXPECT_OK(calibration, err);
    while ((step = calibration_step(calibration, rig->worker, deadline, &err)) == STEP_PAUSED)
        assert_true(calibration_progress(calibration) <= 1);
    EXPECT_OK(step == STEP_DONE, err);

    const struct statistics statistics = *calibration_result(calibration);

    calibration_destroy(calibration);
    return statistics;
}

static struct statistics statistics_of(struct scheme scheme)
{
    const struct scoring scoring = scoring_of(scheme);
    struct statistics statistics;
    const enum statistics_state state = calibration_look_up(&scoring, &statistics);

    EXPECT(state != STATISTICS_NONE, "%s at %g/%g has no statistics", scheme.name, scheme.gap_open, scheme.gap_extend);
    return state == STATISTICS_KNOWN ? statistics : simulate(rigs_all(), &scoring, INFINITY);
}

static bool are_same(const struct statistics *first, const struct statistics *second)
{
    return memcmp((const uint8_t *)first, (const uint8_t *)second, sizeof *first) == 0;
}

static void test_which_scorings_have_statistics(void **state)
{
    static const struct {
        struct scheme scheme;
        enum statistics_state expected;
        const char *reason;
    } cases[] = {
        { { "BLOSUM62", 12, 1, 0, 0 }, STATISTICS_KNOWN, NULL },
        { { "BLOSUM50", 12, 2, 0, 0 }, STATISTICS_KNOWN, NULL },
        { { "IUPAC", 7, 2, 0, 0 }, STATISTICS_KNOWN, NULL },
        { { "dna", 16, 4, 5, -4 }, STATISTICS_KNOWN, NULL },
        { { "dna", 2.5, 2.5, 1, -2 }, STATISTICS_KNOWN, NULL },
        { { "BLOSUM62", 12, 0.5, 0, 0 }, STATISTICS_TO_SIMULATE, NULL },
        { { "BLOSUM80", 20, 3, 0, 0 }, STATISTICS_TO_SIMULATE, NULL },
        { { "protein", 5, 1, 1, -1 }, STATISTICS_TO_SIMULATE, NULL },
        { { "BLOSUM62", 10, 0.5, 0, 0 }, STATISTICS_NONE, "gaps cost so little" },
        { { "EDNAFULL", 10, 0.5, 0, 0 }, STATISTICS_NONE, "gaps cost so little" },
        { { "BLOSUM80", 12, 1, 0, 0 }, STATISTICS_NONE, "gaps cost so little" },
        { { "dna", 1000, 0, 2, -3 }, STATISTICS_NONE, "gaps cost so little" },
        { { "dna", 7, 2, 3, -1 }, STATISTICS_NONE, "below zero on average" },
        { { "dna", 7, 2, 1, 0 }, STATISTICS_NONE, "below zero on average" },
        { { "dna", 7, 2, 0, -1 }, STATISTICS_NONE, "no pair of letters" },
        { { "dna", 1000, 1000, 1, -0.36 }, STATISTICS_NONE, "hundreds of letters" },
        { { "dna", 9000, 2000.001, 2000, -3000 }, STATISTICS_NONE, "too large" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct scoring scoring = scoring_of(cases[i].scheme);
        struct statistics statistics;
        const char *reason;

        EXPECT(statistics_look_up(&scoring, &statistics, &reason) == cases[i].expected, "case %zu", i);
        EXPECT(cases[i].reason ? strstr(reason, cases[i].reason) != NULL : !reason, "case %zu: %s", i, reason);
        assert_true((statistics.lambda > 0) == (cases[i].expected == STATISTICS_KNOWN));
    }
}

static void test_the_table_is_what_the_simulation_gives(void **state)
{
    unsigned wrong = 0;

    (void)state;
    for (size_t i = 0; simulated_at(i); i++) {
        const struct simulated *entry = simulated_at(i);
        const struct scoring scoring =
            scoring_of((struct scheme){ entry->matrix, entry->gap_open, entry->gap_extend, 0, 0 });
        const struct statistics found = simulate(rigs_all(), &scoring, INFINITY);

        if (are_same(&found, &entry->statistics))
            continue;
        wrong++;
        printf("    { \"%s\", %d, %d, { %g, %g, { %g, %g }, { %g, %g }, { %g, %g } } },\n", entry->matrix,
               entry->gap_open, entry->gap_extend, found.lambda, found.k, found.span.slope, found.span.intercept,
               found.variance.slope, found.variance.intercept, found.covariance.slope, found.covariance.intercept);
    }
    assert_int_equal(wrong, 0);
}

static void test_every_rig_simulates_the_same_however_it_pauses(void **state)
{
    const struct scoring scoring = scoring_of((struct scheme){ "dna", 9, 3, 2, -4 });
    const struct statistics expected = simulate(rigs_all(), &scoring, INFINITY);

    (void)state;
    FOR_EACH_RIG (rig) {
        const struct statistics found = simulate(rig, &scoring, 0);

        EXPECT(are_same(&found, &expected), "%s: lambda %g, not %g", rig->name, found.lambda, expected.lambda);
    }
}

static const struct database_size typical_database = { 100000000, 300000, 333, 333 };

/* NCBI's parameters come from far longer simulations by other methods. */
static void test_the_simulation_agrees_with_published_parameters(void **state)
{
    static const struct scheme schemes[] = {
        { "BLOSUM62", 12, 1, 0, 0 }, { "BLOSUM45", 17, 2, 0, 0 }, { "PAM30", 10, 1, 0, 0 },
        { "dna", 7, 2, 2, -3 },      { "dna", 2, 2, 1, -1 },      { "dna", 2.5, 2.5, 1, -2 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        const struct scoring scoring = scoring_of(schemes[i]);
        const struct statistics published = statistics_of(schemes[i]), ours = simulate(rigs_all(), &scoring, INFINITY);
        const struct search_space by_published = search_space_of(&published, 300, typical_database);
        const struct search_space by_ours = search_space_of(&ours, 300, typical_database);
        const int32_t score = evalue_least_score(&by_published, 0.01);
        const double ratio = evalue_of(&by_ours, score, 0, 333) / evalue_of(&by_published, score, 0, 333);

        printf("# %s at %g/%g: lambda %g for %g, and E-values %.2f times\n", schemes[i].name, schemes[i].gap_open,
               schemes[i].gap_extend, ours.lambda, published.lambda, ratio);
        assert_true(fabs(ours.lambda / published.lambda - 1) < 0.05 && ratio > 0.5 && ratio < 2);
    }
}

static void test_the_cache_keeps_the_latest_scorings(void **state)
{
    struct statistics statistics;

    (void)state;
    for (int i = 0; i < 1000; i++) {
        const struct scoring scoring = scoring_of((struct scheme){ "dna", 100 + i, 5, 2, -3 });

        assert_int_equal(calibration_look_up(&scoring, &statistics), STATISTICS_TO_SIMULATE);
        calibration_remember(&scoring, &(struct statistics){ .lambda = 1, .k = i });
        assert_int_equal(calibration_look_up(&scoring, &statistics), STATISTICS_KNOWN);
        assert_true(statistics.k == i);
    }

    const struct scoring first = scoring_of((struct scheme){ "dna", 100, 5, 2, -3 });

    assert_int_equal(calibration_look_up(&first, &statistics), STATISTICS_TO_SIMULATE);
}

static uint64_t random_length(struct random *random, int most_bits)
{
    return (uint64_t)random_between(random, 1, INT64_C(1) << random_between(random, 0, most_bits));
}

static void check_search_space(struct random *random, const struct statistics *statistics)
{
    const uint64_t shortest = random_length(random, 9), longest = shortest + random_length(random, 14) - 1;
    const uint64_t sequences = random_length(random, 24);
    const struct database_size database = { longest + (sequences - 1) * shortest, sequences, shortest, longest };
    const struct search_space space = search_space_of(statistics, random_length(random, 14), database);
    const double max_evalue = pow(10, (double)random_between(random, -(int64_t)random_length(random, 9), 3));
    const int32_t least = evalue_least_score(&space, max_evalue);
    const int32_t stride = (int32_t)ceil(0.1 / statistics->lambda);
    double lowest = INFINITY;

    for (uint64_t length = shortest; length <= longest; length += 1 + length / 16) {
        assert_true(least == 1 || evalue_of(&space, least - 1, 0, length) > max_evalue);
        lowest = fmin(lowest, evalue_of(&space, least + 10 * stride, 0, length));
    }
    assert_true(lowest <= max_evalue); /* The threshold is within a nat of the best. */

    const uint64_t length = (uint64_t)random_between(random, (int64_t)shortest, (int64_t)longest);
    double before = INFINITY;

    for (int32_t score = 0; before > 0; score += stride + score / 64) {
        const double evalue = evalue_of(&space, score, 0, length);
        char printed[32];

        EXPECT(evalue <= before, "lambda %g, %g by %d letters: the E-value rises to %g at %d", statistics->lambda,
               space.query_length, (int)length, evalue, score);
        assert_true(evalue_of(&space, score, 0.1, length) >= evalue);
        snprintf(printed, sizeof printed, "%.2e", evalue);
        assert_true(strtod(printed, NULL) == evalue);
        before = evalue;
    }
}

static void test_evalues_fall_and_the_threshold_loses_no_hit(void **state)
{
    static const struct scheme schemes[] = {
        { "BLOSUM62", 12, 1, 0, 0 },     { "BLOSUM62", 10, 1, 0, 0 },     { "BLOSUM45", 17, 1, 0, 0 },
        { "PAM250", 18, 1, 0, 0 },       { "PAM30", 18, 3, 0, 0 },        { "PAM30", 9, 1, 0, 0 },
        { "BLOSUM50", 12, 2, 0, 0 },     { "PAM250", 12, 2, 0, 0 },       { "BLOSUM80", 16, 1, 0, 0 },
        { "BLOSUM62", 20, 0.125, 0, 0 }, { "protein", 900, 900, 1, -90 }, { "dna", 7, 2, 2, -3 },
        { "dna", 10, 5, 3, -2 },         { "dna", 90, 9, 1.001, -90 },
    };
    struct random random = { 1 };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        const struct statistics statistics = statistics_of(schemes[i]);

        for (int round = 0; round < 100; round++)
            check_search_space(&random, &statistics);
    }
}

/* Only rare letters ever score, so a sample has hardly any distinct scores. K is near 1 in theory, and the fit gives
 * less, since such alignments come in clumps. */
static void test_degenerate_matrices_get_usable_statistics(void **state)
{
    struct random random = { 2 };

    (void)state;
    for (const char *const *letters = (const char *const[]){ "W", "WC", "L", NULL }; *letters; letters++) {
        struct matrix matrix = *matrix_find("BLOSUM62");
        struct scoring scoring;

        for (uint8_t a = 1; a < LETTER_CODES; a++)
            for (uint8_t b = 1; b < LETTER_CODES; b++)
                matrix.thousandths[a][b] = a == b && strchr(*letters, letter_of_code(a)) ? 1000 : -50000;
        scoring_build(&scoring, SEQUENCE_PROTEIN, &(struct scoring_terms){ &matrix, 0, 0, 50000, 10000 });

        const struct statistics statistics = simulate(rigs_all(), &scoring, INFINITY);

        EXPECT(statistics.k > 0.1 && statistics.k < 2, "%s: K is %g", *letters, statistics.k);
        for (int round = 0; round < 20; round++)
            check_search_space(&random, &statistics);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_which_scorings_have_statistics),
        cmocka_unit_test(test_the_table_is_what_the_simulation_gives),
        cmocka_unit_test(test_every_rig_simulates_the_same_however_it_pauses),
        cmocka_unit_test(test_the_simulation_agrees_with_published_parameters),
        cmocka_unit_test(test_the_cache_keeps_the_latest_scorings),
        cmocka_unit_test(test_evalues_fall_and_the_threshold_loses_no_hit),
        cmocka_unit_test(test_degenerate_matrices_get_usable_statistics),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
