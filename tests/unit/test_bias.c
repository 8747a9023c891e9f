/* The bias correction, on alignments from the oracle. */
#include <math.h>

#include "score/bias.h"
#include "tests/oracle/alignment.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

struct assessor {
    struct scoring scoring;
    struct statistics statistics;
    struct bias_model model;
};

static struct assessor dna, protein;

static int set_up(void **state)
{
    struct assessor *const assessors[] = { [SEQUENCE_DNA] = &dna, [SEQUENCE_PROTEIN] = &protein };
    const char *reason;

    (void)state;
    for (enum sequence_type alphabet = 0; alphabet < COUNT_OF(assessors); alphabet++) {
        struct assessor *assessor = assessors[alphabet];
        const struct scoring_terms terms = preset_terms(0, alphabet);

        scoring_build(&assessor->scoring, alphabet, &terms);
        statistics_look_up(&assessor->scoring, &assessor->statistics, &reason);
        bias_model_init(&assessor->model, &assessor->scoring, &assessor->statistics);
    }
    return 0;
}

struct assessment {
    double raw_bits, bias;
    double raw_evalue, evalue; /* Of the pair alone. */
};

static struct assessment assess_traced(const struct assessor *assessor, const struct pair *pair,
                                       const struct alignment *alignment, const uint32_t *operations)
{
    const struct database_size database = { pair->target_length, 1, pair->target_length, pair->target_length };
    const struct search_space space = search_space_of(&assessor->statistics, pair->query_length, database);
    const double bias = bias_of(&assessor->model, pair->query, pair->query_length, pair->target, pair->target_length,
                                alignment, operations);

    assert_true(bias >= 0 && bias * M_LN2 <= assessor->statistics.lambda * alignment->score);
    return (struct assessment){ bit_score(&assessor->statistics, alignment->score, 0), bias,
                                evalue_of(&space, alignment->score, 0, pair->target_length),
                                evalue_of(&space, alignment->score, bias, pair->target_length) };
}

static struct assessment assess(const struct assessor *assessor, const char *query, const char *target, bool is_reverse)
{
    const struct pair pair = { .query = (const uint8_t *)query,
                               .target = (const uint8_t *)target,
                               .query_length = (uint32_t)strlen(query),
                               .target_length = (uint32_t)strlen(target),
                               .mode = MODE_LOCAL,
                               .is_reverse = is_reverse };
    struct alignment_list list = { 0 };
    const struct alignment *alignment = oracle_align(&assessor->scoring, &pair, &list);
    const struct assessment assessment =
        assess_traced(assessor, &pair, alignment, alignment_operations(&list, alignment));

    alignment_list_free(&list);
    return assessment;
}

static void append_random(struct bytes *text, struct random *random, const char *alphabet, size_t length)
{
    char *letters = random_letters(random, alphabet, length);

    bytes_append_text(text, letters);
    free(letters);
}

/* About `percent` of its letters are changed. */
static void append_repeat(struct bytes *text, struct random *random, const char *alphabet, const char *unit,
                          size_t length, unsigned percent)
{
    struct bytes repeat = { 0 };

    for (size_t i = 0; i < length; i++)
        bytes_append_byte(&repeat, (uint8_t)unit[i % strlen(unit)]);

    char *worn = random_mutant(random, alphabet, bytes_text(&repeat), percent);

    bytes_append_text(text, worn);
    free(worn);
    bytes_free(&repeat);
}

static const struct repeat {
    const struct assessor *assessor;
    const char *alphabet, *unit;
} repeats[] = {
    { &dna, DNA_LETTERS, "A" },
    { &dna, DNA_LETTERS, "CA" },
    { &dna, DNA_LETTERS, "CAG" },
    { &dna, DNA_LETTERS, "GATC" },
    { &dna, DNA_LETTERS, "TTAGGG" },
    { &protein, PROTEIN_LETTERS, "Q" },
    { &protein, PROTEIN_LETTERS, "SR" },
    { &protein, PROTEIN_LETTERS, "GPP" },
    { &protein, PROTEIN_LETTERS, "GAGAGS" },
    { &protein, PROTEIN_LETTERS, "QQQP" },
};

/* Unrelated flanks leave a pair insignificant in a database of a hundred such targets, however long the repeat. */
static void test_a_repeat_alone_is_not_significant(void **state)
{
    struct random random = { 1 };

    (void)state;
    for (const struct repeat *repeat = repeats; repeat < repeats + COUNT_OF(repeats); repeat++) {
        unsigned significant = 0;

        for (unsigned round = 0; round < 20; round++) {
            struct bytes sides[2] = { 0 };

            for (int side = 0; side < 2; side++) {
                append_random(&sides[side], &random, repeat->alphabet, random_between(&random, 50, 100));
                append_repeat(&sides[side], &random, repeat->alphabet, repeat->unit, random_between(&random, 60, 150),
                              round % 2 * 3);
                append_random(&sides[side], &random, repeat->alphabet, random_between(&random, 0, 100));
            }

            const struct assessment found =
                assess(repeat->assessor, bytes_text(&sides[0]), bytes_text(&sides[1]), false);

            EXPECT(found.raw_evalue < 1e-8, "%s: the raw E-value is %g", repeat->unit, found.raw_evalue);
            significant += 100 * found.evalue <= 0.05;
            bytes_free(&sides[0]);
            bytes_free(&sides[1]);
        }
        EXPECT(significant == 0, "%s: %u are significant", repeat->unit, significant);
    }
}

static void test_a_repeat_hides_no_homologue(void **state)
{
    struct random random = { 2 };

    (void)state;
    for (const struct repeat *repeat = repeats; repeat < repeats + COUNT_OF(repeats); repeat++)
        for (unsigned round = 0; round < 6; round++) {
            char *gene = random_letters(&random, repeat->alphabet, 50);
            struct bytes sides[2] = { 0 };

            for (int side = 0; side < 2; side++) {
                bytes_append(&sides[side], gene, round % 3 * 25); /* The repeat comes before, inside or after it. */
                append_repeat(&sides[side], &random, repeat->alphabet, repeat->unit, 200 + 12 * side, round % 2 * 3);
                bytes_append_text(&sides[side], gene + round % 3 * 25);
            }

            const struct assessment alone = assess(repeat->assessor, gene, gene, false);
            const struct assessment found =
                assess(repeat->assessor, bytes_text(&sides[0]), bytes_text(&sides[1]), false);

            EXPECT(found.raw_bits - found.bias > (round % 3 == 1 ? 0.4 : 0.8) * alone.raw_bits,
                   "%s, round %u: %g bits are left of %g", repeat->unit, round, found.raw_bits - found.bias,
                   alone.raw_bits);
            bytes_free(&sides[0]);
            bytes_free(&sides[1]);
            free(gene);
        }
}

static struct assessment assess_with_itself(const char *letters)
{
    const uint32_t length = (uint32_t)strlen(letters), operation = OPERATION(OPERATION_SAME, length);
    const struct pair pair = { .query = (const uint8_t *)letters,
                               .target = (const uint8_t *)letters,
                               .query_length = length,
                               .target_length = length,
                               .mode = MODE_LOCAL };
    const struct alignment alignment = {
        .score = 2 * (int32_t)length, .query_end = length, .target_end = length, .operation_count = 1
    };

    return assess_traced(&dna, &pair, &alignment, &operation);
}

/* Long ranges are read in blocks, whose seams must neither count a repeat again nor cost anything. */
static void test_long_alignments(void **state)
{
    struct random random = { 3 };
    struct bytes repeat = { 0 }, unique = { 0 }, skewed = { 0 };

    (void)state;
    append_repeat(&repeat, &random, DNA_LETTERS, "TTAGGG", 180000, 0);
    append_random(&unique, &random, DNA_LETTERS, 180000);
    append_random(&skewed, &random, "AAAAAAAAATTTTTTTTTCG", 5000);

    const struct assessment of_repeat = assess_with_itself(bytes_text(&repeat));
    const struct assessment of_unique = assess_with_itself(bytes_text(&unique));
    const struct assessment of_skewed = assess_with_itself(bytes_text(&skewed));

    assert_true(of_repeat.raw_bits - of_repeat.bias < 13); /* Its first unit. */
    assert_true(of_unique.bias < 0.002 * of_unique.raw_bits);
    assert_true(of_skewed.bias > 0.2 * of_skewed.raw_bits && of_skewed.bias < 0.7 * of_skewed.raw_bits);
    bytes_free(&repeat);
    bytes_free(&unique);
    bytes_free(&skewed);
}

static void test_strand_case_and_u_make_no_difference(void **state)
{
    struct random random = { 4 };

    (void)state;
    for (unsigned round = 0; round < 50; round++) {
        struct bytes query = { 0 }, reversed_rna = { 0 };

        append_random(&query, &random, "AAAACGT", random_between(&random, 1, 80));
        append_repeat(&query, &random, DNA_LETTERS, "CTG", random_between(&random, 1, 40), 5);
        for (size_t i = query.size; i--;)
            bytes_append_byte(&reversed_rna, query.data[i] == 'A' ? 'u' : letter_complement(query.data[i]) | 32);

        char *target = random_mutant(&random, DNA_LETTERS, bytes_text(&query), 10);

        assert_true(assess(&dna, bytes_text(&query), target, false).bias ==
                    assess(&dna, bytes_text(&reversed_rna), target, true).bias);
        free(target);
        bytes_free(&query);
        bytes_free(&reversed_rna);
    }
}

/* A pair's E-value is the chance of so good a hit, so a twentieth of random pairs should reach 0.05. */
static void test_skewed_sequences_get_honest_evalues(void **state)
{
    static const struct skew {
        const struct assessor *assessor;
        const char *alphabet;
    } skews[] = {
        { &dna, "AAAATTTTCG" },
        { &dna, "GGGCCCAT" },
        { &protein, "AAADDEEEEEFGGHIIIIIKKKKKKLLLMNNNNNPPQRRSSSTTVVY" },
    };
    struct random random = { 5 };

    (void)state;
    for (const struct skew *skew = skews; skew < skews + COUNT_OF(skews); skew++) {
        unsigned raw = 0, corrected = 0;

        for (unsigned round = 0; round < 600; round++) {
            char *query = random_letters(&random, skew->alphabet, 150);
            char *target = random_letters(&random, skew->alphabet, 250);
            const struct assessment found = assess(skew->assessor, query, target, false);

            raw += found.raw_evalue <= 0.05;
            corrected += found.evalue <= 0.05;
            free(query);
            free(target);
        }
        EXPECT(raw > 120 && corrected >= 12 && corrected <= 60, "%s: %u raw and %u corrected hits for 30 expected",
               skew->alphabet, raw, corrected);
    }
}

static void test_what_lies_beside_a_strong_hit_makes_no_difference(void **state)
{
    static const char *const flanks[] = { "ACGT", "AAAATTTTGC", "GGGGCCCCAT" };
    struct random random = { 7 };

    (void)state;
    for (unsigned round = 0; round < 20; round++) {
        char *gene = random_letters(&random, "AAACGTTT", random_between(&random, 100, 300));
        const double alone = assess(&dna, gene, gene, false).bias;

        for (size_t i = 0; i < COUNT_OF(flanks); i++) {
            struct bytes target = { 0 };

            append_random(&target, &random, flanks[i], 200);
            bytes_append_text(&target, gene);
            append_random(&target, &random, flanks[i], 200);
            EXPECT(assess(&dna, gene, bytes_text(&target), false).bias == alone, "round %u, %s", round, flanks[i]);
            bytes_free(&target);
        }
        free(gene);
    }
}

static void test_odd_letters_and_empty_alignments(void **state)
{
    struct random random = { 6 };

    (void)state;
    assert_true(assess(&dna, "AAAA", "CCCC", false).bias == 0);
    for (unsigned round = 0; round < 400; round++) {
        const char *alphabet = round % 2 ? IUPAC_LETTERS : round % 4 ? ALL_PROTEIN_LETTERS : "X**W";
        char *query = random_letters(&random, alphabet, random_between(&random, 1, 60));
        char *target = random_mutant(&random, alphabet, query, 20);

        assert_true(isfinite(assess(round % 2 ? &dna : &protein, query, target, round % 4 == 1).evalue));
        free(query);
        free(target);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_repeat_alone_is_not_significant),
        cmocka_unit_test(test_a_repeat_hides_no_homologue),
        cmocka_unit_test(test_long_alignments),
        cmocka_unit_test(test_strand_case_and_u_make_no_difference),
        cmocka_unit_test(test_skewed_sequences_get_honest_evalues),
        cmocka_unit_test(test_what_lies_beside_a_strong_hit_makes_no_difference),
        cmocka_unit_test(test_odd_letters_and_empty_alignments),
    };

    return cmocka_run_group_tests(tests, set_up, NULL);
}
