/* The pair kernels against the oracle: scores, ends and every operation, however the work is cut. */
#include "tests/support/pair_samples.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

static const struct scheme schemes[] = {
    { DNA_LETTERS, NULL, 2000, -3000, 7000, 2000 },
    { IUPAC_LETTERS, NULL, 1000, -1000, 2000, 1000 },
    { "ACGTACGTACGTACGTACGTACGTACGTACGTACGTacguN", "EDNAFULL", 0, 0, 10000, 500 },
    { ALL_PROTEIN_LETTERS, "BLOSUM62", 0, 0, 12000, 1000 },
    /* Few letters and cheap gaps make ties of every kind. */
    { "AC", NULL, 1000, -1000, 1000, 1000 },
    { "AC", NULL, 1000, -9000, 2000, 1000 },
    { "ACG", NULL, 3000, -20000, 1000, 0 },
    { "AC", NULL, 1000, 0, 0, 0 },
    { PROTEIN_LETTERS, NULL, 5000, -4000, 3000, 2000 },
    /* Just inside 16 bits, and beyond them. */
    { DNA_LETTERS, NULL, 53, -61, 97, 23 },
    { PROTEIN_LETTERS, "PAM30", 0, 0, 9001, 1001 },
    { DNA_LETTERS, NULL, 1000001, -2000000, 3000000, 900000 },
};

/* Unrelated, alike, or alike inside unrelated flanks. */
static char *random_partner(struct random *random, const char *letters, const char *query, uint32_t longest)
{
    struct bytes text = { 0 };
    const int64_t kinship = random_between(random, 0, 3);

    for (int part = 0; part < 3; part++) {
        const bool is_copy = part == 1 && kinship;
        char *part_letters = is_copy ? random_mutant(random, letters, query, random_between(random, 0, 25))
                                     : random_letters(random, letters, random_between(random, 1, longest / 3 + 1));

        if (part == 1 || kinship != 1)
            bytes_append_text(&text, part_letters);
        free(part_letters);
    }
    bytes_text(&text);
    return (char *)text.data;
}

#define ANY_MODE 99
#define ANY_BUT_LOCAL 98

static void sample_add_random(struct sample *sample, struct random *random, const char *letters, uint32_t longest,
                              unsigned mode)
{
    const bool is_reverse = sample->scoring.alphabet == SEQUENCE_DNA && random_between(random, 0, 2) == 0;
    char *query =
        random_letters(random, letters, random_between(random, 1, random_between(random, 0, 7) ? longest : 3));
    char *target = random_partner(random, letters, query, longest);

    if (mode == ANY_MODE && random_between(random, 0, 2) == 0)
        mode = MODE_LOCAL;
    else if (mode >= ANY_BUT_LOCAL)
        mode = random_between(random, 0, MODE_OVERLAP);
    if (random_between(random, 0, 1)) {
        char *swapped = query;

        query = target;
        target = swapped;
    }
    sample_add(sample, is_reverse ? reverse_complement(query) : query, target, mode, is_reverse);
}

static unsigned check_schemes(size_t scheme_count, unsigned count, uint32_t longest, unsigned mode,
                              struct pair_sizes sizes)
{
    struct random random = { sample_seed() + count * longest + mode };
    unsigned pauses = 0;

    for (const struct scheme *scheme = schemes; scheme < schemes + scheme_count; scheme++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        for (unsigned i = 0; i < count; i++)
            sample_add_random(&sample, &random, scheme->letters, longest, mode);
        pauses += check_sample(&sample, sizes).fewest_pauses;
    }
    return pauses;
}

#define ALL COUNT_OF(schemes)
#define NO_LANES .fewest_for_lanes = UINT32_MAX

static void test_oracle_follows_the_tie_rules(void **state)
{
    static const struct {
        size_t scheme;
        unsigned mode;
        const char *query, *target, *expected;
    } cases[] = {
        { 0, MODE_GLOBAL, "CAAAAG", "CAAAG", "score 3 on strand 0 to (6, 5) from (0, 0) by 1=1I4=" },
        { 0, MODE_GLOBAL, "CAAAG", "CAAAAG", "score 3 on strand 0 to (5, 6) from (0, 0) by 1=1D4=" },
        { 0, MODE_LOCAL, "ACG", "TACGTACG", "score 6 on strand 0 to (3, 4) from (0, 1) by 3=" },
        { 0, MODE_LOCAL, "ACGTACG", "ACG", "score 6 on strand 0 to (3, 3) from (0, 0) by 3=" },
        { 0, MODE_LOCAL, "AAA", "CCC", "score 0 on strand 0 to (0, 0) from (0, 0) by " },
        { 0, MODE_SEMIGLOBAL, "ACGT", "TTACGTTT", "score 8 on strand 0 to (4, 6) from (0, 2) by 4=" },
        { 0, MODE_OVERLAP, "GGGACT", "ACTCCC", "score 6 on strand 0 to (6, 3) from (3, 0) by 3=" },
        { 4, MODE_LOCAL, "GTAAA", "GCAAA", "score 3 on strand 0 to (5, 5) from (2, 2) by 3=" },
        { 5, MODE_GLOBAL, "AA", "CC", "score -6 on strand 0 to (2, 2) from (0, 0) by 2I2D" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample = { 0 };
        struct bytes text = { 0 };

        build_scoring(&sample.scoring, &schemes[cases[i].scheme]);
        sample_add(&sample, strdup(cases[i].query), strdup(cases[i].target), cases[i].mode, false);
        describe_alignment(&sample.expected, 0, PAIR_CIGAR, &text);
        assert_string_equal(bytes_text(&text), cases[i].expected);
        bytes_free(&text);
        check_sample(&sample, (struct pair_sizes){ 0 });
    }
}

static void test_pairs_of_one_tile(void **state)
{
    (void)state;
    check_schemes(ALL, 100, 12, ANY_MODE, (struct pair_sizes){ NO_LANES });
    check_schemes(ALL, 40, 100, ANY_MODE, (struct pair_sizes){ NO_LANES });
    check_schemes(ALL, 6, 400, ANY_MODE, (struct pair_sizes){ NO_LANES });
}

static void test_pairs_side_by_side(void **state)
{
    const struct pair_sizes sizes = { .fewest_for_lanes = 1 };

    (void)state;
    check_schemes(ALL, 70, 40, MODE_LOCAL, sizes);
    check_schemes(ALL, 70, 40, ANY_BUT_LOCAL, sizes);
    check_schemes(ALL, 33, 20, MODE_GLOBAL, sizes);
    check_schemes(ALL, 33, 20, MODE_SEMIGLOBAL, sizes);
    check_schemes(3, 40, 450, ANY_MODE, sizes);
}

/* Local scores start in 8 bits, and these pass 255 in a corner of every size. */
static void test_corners_beyond_8_bits(void **state)
{
    static const struct scheme widening[] = {
        { DNA_LETTERS, NULL, 1000, -1000, 1000, 1000 },
        { DNA_LETTERS, NULL, 2000, -3000, 7000, 2000 },
        { "AC", NULL, 5000, -30000, 4000, 1000 },
        { "AC", NULL, 15000, -15000, 15000, 0 },
        { IUPAC_LETTERS, NULL, 63000, -128000, 127000, 1000 },
    };
    struct random random = { 8 };

    (void)state;
    for (const struct scheme *scheme = widening; scheme < widening + COUNT_OF(widening); scheme++) {
        const size_t longest = 300000 / scheme->match + 12;
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        for (unsigned i = 0; i < 70; i++) {
            char *query = random_letters(&random, scheme->letters, longest - i % 8);

            sample_add(&sample, query, random_mutant(&random, scheme->letters, query, i % 16), MODE_LOCAL, false);
        }
        check_sample(&sample, (struct pair_sizes){ .fewest_for_lanes = 1 });
    }
}

/* Long local pairs start in 8 bits too. These score on both sides of 255, and some that pass it need a grid. */
static void test_long_targets_side_by_side(void **state)
{
    struct random random = { 9 };

    (void)state;
    for (size_t i = 0; i < 3; i++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, &schemes[i == 2 ? 6 : i]);
        for (size_t pair = 0; pair < 70 - 14 * i; pair++) {
            const size_t length = 255 / (size_t)sample.scoring.best - 2 + pair % 5;
            char *query = random_letters(&random, DNA_LETTERS, length);
            char *target = random_letters(&random, DNA_LETTERS, (size_t)random_between(&random, 513, 600));

            memcpy(target + random_between(&random, 0, 250), query, pair % 3 ? length : length / 2);
            sample_add(&sample, pair % 2 ? reverse_complement(query) : query, target, MODE_LOCAL, pair % 2);
        }
        check_sample(&sample, (struct pair_sizes){ .wide_columns = 560,
                                                   .narrow_columns = 280,
                                                   .fewest_for_lanes = 1,
                                                   .anchor_cells = UINT32_MAX });
    }
}

/* Several pairs for each lane, of ragged sizes, so that lanes take new ones while their neighbours are at work. */
static void test_queue_of_ragged_pairs(void **state)
{
    static const struct scheme byte_schemes[] = {
        { "ACGTACGTACGTACGTACGTacgtuN", NULL, 2000, -3000, 7000, 2000 },
        { "ACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTNR", "EDNAFULL", 0, 0, 10000, 4000 },
        { IUPAC_LETTERS, NULL, 1000, -1000, 1000, 1000 },
        { "AC", NULL, 1000, -9000, 2000, 1000 },
        { "ACG", NULL, 3000, -20000, 1000, 0 },
    };
    struct random random = { sample_seed() + 10 };

    (void)state;
    for (const struct scheme *scheme = byte_schemes; scheme < byte_schemes + COUNT_OF(byte_schemes); scheme++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        for (size_t pair = 0; pair < 260; pair++) {
            const size_t length = (size_t)random_between(&random, 1, 24);
            char *shorter = random_letters(&random, scheme->letters, length);
            char *longer = random_letters(&random, pair % 2 ? scheme->letters : "AC", 513 + pair * 7 % 90);
            const bool is_tall = pair % 64 == 9;

            /* At either end, where padding follows and where the last pair's cells were. */
            if (pair % 4 == 0)
                memcpy(longer + (pair % 8 ? strlen(longer) - length : 0), shorter, length);
            sample_add(&sample, is_tall ? longer : shorter, is_tall ? shorter : longer, MODE_LOCAL, pair % 3 == 0);
        }
        check_sample(&sample, (struct pair_sizes){ .anchor_cells = UINT32_MAX });
    }
}

static void test_grids(void **state)
{
    (void)state;
    check_schemes(ALL, 30, 120, ANY_MODE, (struct pair_sizes){ 32, 7, 20, NO_LANES });
    check_schemes(4, 4, 1500, ANY_MODE, (struct pair_sizes){ 0 });
}

static void test_levels_of_checkpoints(void **state)
{
    (void)state;
    check_schemes(ALL, 3, 150, ANY_MODE, (struct pair_sizes){ 16, 9, 9, .checkpoint_bytes = 1 });
    check_schemes(4, 6, 300, ANY_MODE, (struct pair_sizes){ 16, 16, 30, .checkpoint_bytes = 12000 });
}

static void test_pausing_and_windows_of_the_target(void **state)
{
    const struct pair_sizes sizes = { 48, 3, 3, .launch_cells = 2000, .letter_bytes = 4, .checkpoint_bytes = 4000 };

    (void)state;
    assert_true(check_schemes(2, 8, 250, ANY_MODE, sizes) > 50);
}

/* A match as long as the sequences takes scores to the edge of each kernel's range, or past it. */
static void test_scores_never_saturate(void **state)
{
    static const struct scheme steep[] = {
        { DNA_LETTERS, NULL, 11000, -11000, 30000, 3000 },      { DNA_LETTERS, NULL, 62000, -128000, 9000, 9000 },
        { DNA_LETTERS, NULL, 127000, -3000, 70000, 1000 },      { DNA_LETTERS, NULL, 1000, -1000, 5000000, 20000 },
        { DNA_LETTERS, NULL, 600001, -500000, 700000, 300000 },
    };
    static const uint32_t lengths[] = { 152, 250, 512, 3100 };
    struct random random = { 16 };

    (void)state;
    for (const struct scheme *scheme = steep; scheme < steep + COUNT_OF(steep); scheme++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        for (size_t i = 0; i < COUNT_OF(lengths) - (scheme != steep && scheme != steep + 4); i++) {
            char *letters = random_letters(&random, DNA_LETTERS, lengths[i]);

            sample_add(&sample, letters, strdup(letters), MODE_LOCAL, false);
            sample_add(&sample, random_letters(&random, "A", lengths[i]), random_letters(&random, "C", lengths[i] / 4),
                       MODE_GLOBAL, false);
        }
        check_sample(&sample, (struct pair_sizes){ .fewest_for_lanes = 1 });
    }
}

/* The largest penalties that a request may name, as people use them to forbid gaps. */
static void test_penalties_near_32_bits(void **state)
{
    static const struct scheme forbidding = { DNA_LETTERS, NULL, 1001, -1000000000, 1000000000, 1000000000 };
    struct random random = { 32 };
    struct sample sample = { 0 };

    (void)state;
    build_scoring(&sample.scoring, &forbidding);
    for (int i = 0; i < 10; i++)
        sample_add_random(&sample, &random, DNA_LETTERS, 60, MODE_LOCAL);
    check_sample(&sample, (struct pair_sizes){ 0 });
}

/* The matrix's rows, each score moved by up to `noise`, and anything at all for the codes that no letter has. */
static int8_t *random_rows(struct random *random, const struct scoring *scoring, const char *query, int noise)
{
    int8_t *scores = malloc(strlen(query) * SCORING_ROW);

    for (size_t i = 0; i < strlen(query) * SCORING_ROW; i++) {
        const int64_t score = scoring->substitution[letter_code(query[i / SCORING_ROW])][i % SCORING_ROW] +
                              random_between(random, -noise, noise);

        scores[i] =
            (int8_t)(scoring->letter_codes >> i % SCORING_ROW & 1 ? MIN(MAX(score, scoring->worst), scoring->best)
                                                                  : scoring->best);
    }
    return scores;
}

static void check_profiles(unsigned count, uint32_t longest, struct pair_sizes sizes)
{
    static const struct scheme in_bytes[] = {
        { ALL_PROTEIN_LETTERS, "BLOSUM62", 0, 0, 12000, 1000 },
        { "AC", NULL, 1000, -1000, 1000, 1000 },
        { IUPAC_LETTERS, NULL, 127000, -128000, 300000, 70000 },
    };
    struct random random = { sample_seed() + count * longest };

    for (const struct scheme *scheme = in_bytes; scheme < in_bytes + COUNT_OF(in_bytes); scheme++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        for (unsigned i = 0; i < count; i++) {
            char *query = random_letters(&random, scheme->letters, random_between(&random, 1, longest));

            sample_add_profile(&sample, query,
                               random_rows(&random, &sample.scoring, query, (int)(i % 3) * sample.scoring.best),
                               random_partner(&random, scheme->letters, query, longest));
        }
        check_sample(&sample, sizes);
    }
}

static void test_profiles(void **state)
{
    (void)state;
    check_profiles(40, 60, (struct pair_sizes){ .fewest_for_lanes = 1, .anchor_cells = 1, .shortest_anchored = 1 });
    check_profiles(5, 700, (struct pair_sizes){ 0 });
    check_profiles(10, 120, (struct pair_sizes){ 32, 7, 20, NO_LANES });
    check_profiles(3, 150, (struct pair_sizes){ 16, 9, 9, .letter_bytes = 4, .checkpoint_bytes = 1 });
}

static void test_tiny_cases_of_every_kernel(void **state)
{
    (void)state;
    check_schemes(1, 3, 6, MODE_LOCAL, (struct pair_sizes){ .fewest_for_lanes = 1 });
    check_schemes(1, 2, 24, ANY_MODE, (struct pair_sizes){ 16, 8, 8, .checkpoint_bytes = 1 });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_oracle_follows_the_tie_rules),
        cmocka_unit_test(test_pairs_of_one_tile),
        cmocka_unit_test(test_pairs_side_by_side),
        cmocka_unit_test(test_corners_beyond_8_bits),
        cmocka_unit_test(test_long_targets_side_by_side),
        cmocka_unit_test(test_queue_of_ragged_pairs),
        cmocka_unit_test(test_grids),
        cmocka_unit_test(test_levels_of_checkpoints),
        cmocka_unit_test(test_pausing_and_windows_of_the_target),
        cmocka_unit_test(test_scores_never_saturate),
        cmocka_unit_test(test_penalties_near_32_bits),
        cmocka_unit_test(test_profiles),
        cmocka_unit_test(test_tiny_cases_of_every_kernel),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
