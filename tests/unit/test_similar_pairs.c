/* Anchors and bands against the oracle's full matrix, on pairs that are built to mislead them. */
#include <stdio.h>

#include "tests/support/pair_samples.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

#define ANCHOR_ALL                                                                                                     \
    .anchor_cells = 1, .anchor_run_cells = 1, .sample_stride = 1, .unprobed_cells = 1, .shortest_anchored = 1

static const struct scheme schemes[] = {
    { DNA_LETTERS, NULL, 2000, -3000, 7000, 2000 },
    { "ACGTacgtu", "EDNAFULL", 0, 0, 10000, 500 },
    { PROTEIN_LETTERS, "BLOSUM62", 0, 0, 12000, 1000 },
    { DNA_LETTERS, NULL, 1000, -1000, 1000, 1000 },
    { DNA_LETTERS, NULL, 1000, -9000, 2000, 1000 },
    { DNA_LETTERS, NULL, 3000, -20000, 1000, 0 },
    { "ACG", NULL, 1000, 0, 2000, 1000 },
    { DNA_LETTERS, NULL, 1000, -4000, 30000, 0 },
    { PROTEIN_LETTERS, NULL, 5000, -4000, 3000, 2000 },
    { DNA_LETTERS, NULL, 53, -61, 97, 23 },
    { DNA_LETTERS, NULL, 1000001, -2000000, 3000000, 900000 },
};

static void append_and_free(struct bytes *text, char *letters)
{
    bytes_append_text(text, letters);
    free(letters);
}

static void append_tandem_repeat(struct random *random, const char *letters, size_t length, struct bytes *text)
{
    const size_t period = random_between(random, 1, 12);
    char *unit = random_letters(random, letters, period);

    for (size_t i = 0; i < length; i++)
        bytes_append_byte(text, unit[i % period]);
    free(unit);
}

/* Up to `length` letters from anywhere in `source`, with a few differences. */
static void append_copy(struct random *random, const char *letters, const char *source, size_t length,
                        struct bytes *text)
{
    char *copy = strndup(source + random_between(random, 0, (int64_t)strlen(source)), length);

    append_and_free(text, random_mutant(random, letters, copy, random_between(random, 0, 4)));
    free(copy);
}

/* Random letters with tandem repeats, dispersed repeats and runs of N among them. */
static char *repetitive_letters(struct random *random, const char *letters, size_t length)
{
    struct bytes text = { 0 };

    while (text.size < length) {
        const int64_t kind = random_between(random, 0, 11);
        const size_t size = random_between(random, 1, (int64_t)length / 4 + 1);

        if (kind == 0)
            append_tandem_repeat(random, letters, size, &text);
        else if (kind == 1)
            append_copy(random, letters, bytes_text(&text), size, &text);
        else
            append_and_free(&text, random_letters(random, kind == 2 ? "NNNNNR" : letters, kind == 2 ? size / 8 : size));
    }
    bytes_text(&text);
    return (char *)text.data;
}

/* A copy with small differences, and a few large ones: long gaps, duplications, clusters of differences and N. */
static char *relative_of(struct random *random, const char *letters, const char *original)
{
    const size_t length = strlen(original), percent = random_between(random, 0, 5);
    struct bytes text = { 0 };

    if (random_between(random, 0, 3) == 0)
        append_copy(random, letters, original, random_between(random, 0, (int64_t)length), &text);
    for (size_t at = random_between(random, 0, 3) ? 0 : random_between(random, 0, 20); at < length;) {
        const size_t size = random_between(random, 1, (int64_t)length / 2 + 1), event = random_between(random, 1, 25);
        const int64_t kind = random_between(random, 0, 11);
        char *stretch = strndup(original + at, kind == 0 ? event : size);

        append_and_free(&text, random_mutant(random, letters, stretch, kind == 0 ? 40 : percent));
        at += strlen(stretch);
        free(stretch);
        if (kind == 1)
            at += event;
        else if (kind == 2)
            at -= MIN(at, event / 2);
        else if (kind == 3 || kind == 4)
            append_and_free(&text, random_letters(random, kind == 3 ? letters : "N", event));
        else if (kind == 5)
            append_copy(random, letters, original, random_between(random, 0, (int64_t)length), &text);
    }
    append_and_free(&text, random_letters(random, letters, !text.size + random_between(random, 0, 1)));
    bytes_text(&text);
    return (char *)text.data;
}

static unsigned random_mode(struct random *random)
{
    static const unsigned common[] = { MODE_GLOBAL, MODE_LOCAL, MODE_LOCAL, MODE_OVERLAP };

    return random_between(random, 0, 2) ? common[random_between(random, 0, 3)]
                                        : (unsigned)random_between(random, 0, MODE_OVERLAP);
}

static void add_relatives(struct sample *sample, struct random *random, const char *letters, unsigned count,
                          size_t longest)
{
    while (count--) {
        const bool is_reverse = sample->scoring.alphabet == SEQUENCE_DNA && random_between(random, 0, 2) == 0;
        const bool is_swapped = random_between(random, 0, 1);
        char *original = repetitive_letters(random, letters, random_between(random, 4, (int64_t)longest));
        char *relative = relative_of(random, letters, original), *query = is_swapped ? relative : original;

        sample_add(sample, is_reverse ? reverse_complement(query) : query, is_swapped ? original : relative,
                   random_mode(random), is_reverse);
    }
}

static void test_repeats_long_gaps_and_ties(void **state)
{
    struct random random = { sample_seed() + 1 };

    (void)state;
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        add_relatives(&sample, &random, scheme->letters, 150, 50);
        add_relatives(&sample, &random, scheme->letters, 30, 250);
        const double share = check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL }).computed_share;

        EXPECT(share < 1, "scheme %td finds no anchor", scheme - schemes);
    }
}

/* Each letter is the one `period` before it, but for one in every `spacing`. So a path that is shifted by the period
 * matches no seed, and loses no more than the bound says. */
static char *drifting_repeat(struct random *random, size_t length, size_t period, size_t spacing)
{
    char *letters = random_letters(random, DNA_LETTERS, length);

    for (size_t i = period, phase = random_next(random) % spacing; i < length; i++) {
        const int64_t change = i % spacing == phase ? random_between(random, 1, 3) : 0;

        letters[i] = DNA_LETTERS[(strchr(DNA_LETTERS, letters[i - period]) - DNA_LETTERS + change) % 4];
    }
    return letters;
}

/* The target takes each letter from the query on one diagonal or another, and now and then changes between them. */
static void add_mosaic(struct sample *sample, struct random *random)
{
    const size_t length = random_between(random, 10, 44), period = random_between(random, 1, 7);
    char *query = drifting_repeat(random, length + period, period, random_between(random, 3, 5));
    char *target = calloc(length + 1, 1);
    const int64_t stay = random_between(random, 3, 12);

    for (size_t i = 0, shift = random_between(random, 0, 1); i < length; i++) {
        shift ^= random_between(random, 0, stay) == 0;
        target[i] = random_between(random, 0, 20) ? query[i + shift * period] : 'A';
    }
    query[length + random_between(random, -2, (int64_t)period)] = 0;
    sample_add(sample, query, target, random_mode(random), false);
}

static void test_detours_that_meet_the_bound(void **state)
{
    static const struct scheme cheap_gaps[] = {
        { DNA_LETTERS, NULL, 1000, -1000, 2000, 1000 },
        { DNA_LETTERS, NULL, 1000, -2000, 3000, 0 },
        { DNA_LETTERS, NULL, 1000, 0, 1000, 0 },
        { DNA_LETTERS, NULL, 2000, -3000, 7000, 2000 },
    };
    struct random random = { sample_seed() + 6 };

    (void)state;
    for (const struct scheme *scheme = cheap_gaps; scheme < cheap_gaps + COUNT_OF(cheap_gaps); scheme++) {
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        for (int i = 0; i < 2500; i++)
            add_mosaic(&sample, &random);
        assert_true(check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL }).computed_share < 1);
    }
}

/* Lanes take the widest band of a batch, so here each part has a launch to itself. Its best path leaves the diagonal by
 * one gap and returns by another, and the guide often scores the same. */
static void test_paths_on_the_edge_of_a_band(void **state)
{
    const struct pair_sizes sizes = { .fewest_for_lanes = 1, .launch_cells = 1, ANCHOR_ALL };
    struct random random = { sample_seed() + 7 };
    struct sample sample = { 0 };

    (void)state;
    build_scoring(&sample.scoring, &(struct scheme){ DNA_LETTERS, NULL, 1000, -1000, 1000, 1000 });
    for (int i = 0; i < 120; i++) {
        char *query = random_letters(&random, DNA_LETTERS, 120), *target = strdup(query);
        const size_t gap = random_between(&random, 1, 3), shifted = random_between(&random, 2, 8);

        memmove(target + 55 + i % 2 * gap, query + 55 + (1 - i % 2) * gap, shifted);
        sample_add(&sample, query, target, MODE_GLOBAL, false);
    }
    assert_true(check_sample(&sample, sizes).computed_share < 0.9);
}

/* Short reads with too many differences for an anchor, in one text whose index they share. It has near copies of them,
 * and their gaps lead far from the longest run. */
static void test_reads_in_one_text(void **state)
{
    static const unsigned modes[] = { MODE_LOCAL, MODE_SEMIGLOBAL, MODE_LOCAL, MODE_OVERLAP };
    struct random random = { sample_seed() + 8 };

    (void)state;
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        char *text = repetitive_letters(&random, scheme->letters, 500);
        struct sample sample = { .shared_letters = text };

        build_scoring(&sample.scoring, scheme);
        for (size_t i = 0; i < 100; i++) {
            const size_t start = random_between(&random, 0, 390), gap = i % 3 ? 0 : random_between(&random, 1, 12);
            const bool is_reverse = sample.scoring.alphabet == SEQUENCE_DNA && i % 2, is_swapped = i >= 80;
            const int before_gap = (int)random_between(&random, 4, 86);
            char exact[100];

            snprintf(exact, sizeof exact, "%.*s%.*s", before_gap, text + start, 90 - before_gap,
                     text + start + before_gap + gap);
            char *read = random_mutant(&random, scheme->letters, exact, random_between(&random, 0, 8));

            if (is_swapped)
                sample_add(&sample, text, read, modes[i % COUNT_OF(modes)], false);
            else
                sample_add(&sample, is_reverse ? reverse_complement(read) : read, text, modes[i / 2 % COUNT_OF(modes)],
                           is_reverse);
        }
        const double share = check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL }).computed_share;

        EXPECT(scheme > schemes || share < 0.7, "%.2f of the cells are computed", share);
    }
}

/* The guide is an exact copy of a part of the read. Far from it lies a whole copy with a mismatch in each seed of 6. */
static void test_a_far_copy_that_matches_no_seed(void **state)
{
    struct random random = { sample_seed() + 9 };
    struct sample sample = { 0 };

    (void)state;
    build_scoring(&sample.scoring, &schemes[0]);
    for (size_t i = 0; i < 120; i++) {
        char *read = random_letters(&random, DNA_LETTERS, 90), *text = random_letters(&random, DNA_LETTERS, 900);

        memcpy(text + 20, read, 40 + i / 4);
        memcpy(text + 790, read, 90);
        for (size_t at = 790 + i % 6; at < 790 + 90; at += 6)
            text[at] = text[at] == 'A' ? 'C' : 'A';
        sample_add(&sample, read, text, MODE_LOCAL, false);
    }
    assert_true(check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL }).computed_share < 1);
}

/* Not symmetric, with letters that score best against others, and with mismatches as good as matches. */
static void test_odd_matrices(void **state)
{
    struct random random = { sample_seed() + 2 };
    double least_share = 1;

    (void)state;
    for (int round = 0; round < 12; round++) {
        const char *letters = round % 3 ? DNA_LETTERS : PROTEIN_LETTERS;
        const int32_t extend = (int32_t)random_between(&random, 0, 3), highest = round % 4 ? 1 : 4;
        struct sample sample = { 0 };
        struct scoring *scoring = &sample.scoring;

        build_scoring(scoring,
                      &(struct scheme){ letters, NULL, 8000, -8000, 1000 * (extend + 1 + round), 1000 * extend });
        for (uint8_t query = 1; query < LETTER_CODES; query++)
            for (uint8_t target = 1; target < LETTER_CODES; target++)
                if (scoring->substitution[query][target])
                    scoring->substitution[query][target] =
                        (int32_t)(query == target ? random_between(&random, 3, 8)
                                                  : random_between(&random, -8, highest));
        add_relatives(&sample, &random, letters, 60, 120);
        const double share = check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL }).computed_share;

        least_share = MIN(least_share, share);
    }
    assert_true(least_share < 1);
}

/* A local pair may have these, but a global part of it would leave 32 bits. */
static void test_penalties_that_forbid_gaps(void **state)
{
    struct random random = { 8 };
    struct sample sample = { 0 };

    (void)state;
    build_scoring(&sample.scoring, &(struct scheme){ DNA_LETTERS, NULL, 1001, -1000, 600000000, 600000000 });
    for (int i = 0; i < 10; i++) {
        char *query = random_letters(&random, DNA_LETTERS, 200), *target = strdup(query);

        target[100] = target[101] = 'A';
        sample_add(&sample, query, target, MODE_LOCAL, false);
    }
    check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL });
}

static void test_parts_in_grids_and_pauses(void **state)
{
    const struct pair_sizes sizes = { 32, 7, 20, .launch_cells = 3000, ANCHOR_ALL, .anchor_letters = 900 };
    struct random random = { sample_seed() + 3 };
    struct sample sample = { 0 };

    (void)state;
    build_scoring(&sample.scoring, &schemes[0]);
    add_relatives(&sample, &random, DNA_LETTERS, 30, 300);
    assert_true(check_sample(&sample, sizes).fewest_pauses > 20);
}

/* A sample is searched apart from the rest, and both must be split. */
static void test_sample_loses_no_anchors(void **state)
{
    double shares[2];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        struct pair_sizes sizes = { ANCHOR_ALL };
        struct random random = { 9 };
        struct sample sample = { 0 };

        sizes.sample_stride = i ? 7 : 1;
        build_scoring(&sample.scoring, &schemes[0]);
        add_relatives(&sample, &random, DNA_LETTERS, 100, 150);
        shares[i] = check_sample(&sample, sizes).computed_share;
    }
    EXPECT(shares[0] < 1 && shares[1] == shares[0], "%f of the cells with a sample, %f without", shares[1], shares[0]);
}

/* On a CPU, these must also pass the probes. */
static void test_cells_follow_the_differences(void **state)
{
    static const unsigned modes[] = { MODE_GLOBAL, MODE_LOCAL, MODE_OVERLAP, MODE_SEMIGLOBAL };
    struct random random = { 4 };

    (void)state;
    for (size_t i = 0; i < 6; i++) {
        const struct scheme *scheme = &schemes[i % 3];
        char *query = random_letters(&random, scheme->letters, 1200);
        struct sample sample = { 0 };

        build_scoring(&sample.scoring, scheme);
        char *target = random_mutant(&random, scheme->letters, query, 1);
        const bool is_reverse = i % 3 == 1;

        sample_add(&sample, is_reverse ? reverse_complement(query) : query, target, modes[i % COUNT_OF(modes)],
                   is_reverse);
        const double share =
            check_sample(&sample, (struct pair_sizes){ .anchor_cells = 100, .anchor_run_cells = 1 }).computed_share;

        EXPECT(share < 0.25, "case %zu computes %.3f of its cells", i, share);
    }
}

static void test_tiny_case_of_anchors(void **state)
{
    struct random random = { 5 };
    struct sample sample = { 0 };
    char *query = random_letters(&random, DNA_LETTERS, 40);

    (void)state;
    build_scoring(&sample.scoring, &schemes[0]);
    sample_add(&sample, query, strdup(query), MODE_GLOBAL, false);
    add_relatives(&sample, &random, DNA_LETTERS, 2, 20);
    assert_true(check_sample(&sample, (struct pair_sizes){ ANCHOR_ALL }).computed_share < 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_repeats_long_gaps_and_ties),      cmocka_unit_test(test_detours_that_meet_the_bound),
        cmocka_unit_test(test_paths_on_the_edge_of_a_band),     cmocka_unit_test(test_odd_matrices),
        cmocka_unit_test(test_a_far_copy_that_matches_no_seed), cmocka_unit_test(test_reads_in_one_text),
        cmocka_unit_test(test_penalties_that_forbid_gaps),      cmocka_unit_test(test_parts_in_grids_and_pauses),
        cmocka_unit_test(test_cells_follow_the_differences),    cmocka_unit_test(test_tiny_case_of_anchors),
        cmocka_unit_test(test_sample_loses_no_anchors),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
