/* `strand=auto` in align, and the scoring of ambiguity codes where a request names none. */
#include <math.h>

#include "score/scoring.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

static char *reverse_complement(char *letters)
{
    const size_t length = strlen(letters);

    for (size_t i = 0; i < (length + 1) / 2; i++) {
        const char first = letters[i];

        letters[i] = (char)letter_complement((uint8_t)letters[length - 1 - i]);
        letters[length - 1 - i] = (char)letter_complement((uint8_t)first);
    }
    return letters;
}

static json_t *align_on(struct rig *rig, json_t *fields, const char *strand, struct cut cut)
{
    if (strand)
        json_object_set_new(fields, "strand", json_string(strand));
    else
        json_object_del(fields, "strand");
    return rig_results(rig, kind_find("align"), fields, cut);
}

/* What lies between the flanks of a target. */
enum relation { UNRELATED, FORWARD_COPY, REVERSE_COPY, BETTER_REVERSE_COPY, ALIKE_COPIES, ONLY_TAILS, RELATIONS };

static void add_pair(struct random *random, enum relation relation, json_t *queries, json_t *targets)
{
    char *gene = random_letters(random, DNA_LETTERS, random_between(random, 90, 130));
    char *left = random_letters(random, DNA_LETTERS, 20), *right = random_letters(random, DNA_LETTERS, 20);
    char *close = random_mutant(random, DNA_LETTERS, gene, 3), *other = random_letters(random, DNA_LETTERS, 100);
    char *worn = strdup(gene), *reversed = reverse_complement(strdup(gene));
    const char *tail = relation == ONLY_TAILS ? "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA" : "";

    for (size_t i = 3; i < strlen(worn); i += 7)
        worn[i] = (char)letter_complement((uint8_t)worn[i]);
    json_array_append_new(queries, json_sprintf("%s%s", gene, tail));
    json_array_append_new(
        targets, relation == UNRELATED             ? json_sprintf("%s%s", left, other)
                 : relation == FORWARD_COPY        ? json_sprintf("%s%s%s", left, close, right)
                 : relation == REVERSE_COPY        ? json_sprintf("%s%s%s", left, reverse_complement(close), right)
                 : relation == BETTER_REVERSE_COPY ? json_sprintf("%s%s%s", worn, left, reversed)
                 : relation == ALIKE_COPIES ? json_sprintf("%.*s%s%s", (int)strlen(gene) - 5, gene, left, reversed)
                                            : json_sprintf("%sTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT", other));
    free(gene);
    free(left);
    free(right);
    free(close);
    free(other);
    free(worn);
    free(reversed);
}

/* Each row is the one that `both` gives where the reverse strand is the right one, and otherwise that of `forward`. */
static void test_only_a_clearly_better_reverse_strand_is_taken(void **state)
{
    static const char *const settings[] = {
        "'detail':'cigar'",
        "'detail':'score'",
        "'mode':'semiglobal','detail':'full'",
        "'preset':'emboss','mode':'overlap'",
        "'preset':'ssearch','detail':'score'",
        "'mode':'global','free_ends':['query_end','target_start','target_end']",
    };
    json_t *queries = json_array(), *targets = json_array();
    struct random random = { 1 };

    (void)state;
    for (unsigned i = 0; i < 8 * RELATIONS; i++)
        add_pair(&random, i % RELATIONS, queries, targets);
    for (size_t setting = 0; setting < COUNT_OF(settings); setting++) {
        json_t *fields = json_of("{'pairing':'zip',%s}", settings[setting]);

        json_object_set(fields, "query", queries);
        json_object_set(fields, "target", targets);
        json_t *forward = align_on(rigs_all(), fields, "forward", UNCUT);
        json_t *both = align_on(rigs_all(), fields, "both", UNCUT);

        FOR_EACH_RIG (rig) {
            json_t *rows = align_on(rig, fields, setting % 2 ? "auto" : NULL, (struct cut){ 5 + 9 * setting, 0 });

            for (size_t i = 0; i < json_array_size(queries); i++) {
                const bool is_reverse = i % RELATIONS == REVERSE_COPY || i % RELATIONS == BETTER_REVERSE_COPY;

                assert_true(!is_reverse || !json_equal(json_array_get(both, i), json_array_get(forward, i)));
                EXPECT(json_equal(json_array_get(rows, i), json_array_get(is_reverse ? both : forward, i)),
                       "%s, %s: row %zu is on the wrong strand", rig->name, settings[setting], i);
            }
            json_decref(rows);
        }
        json_decref(forward);
        json_decref(both);
        json_decref(fields);
    }
    json_decref(queries);
    json_decref(targets);
}

static void test_unrelated_pairs_stay_forward(void **state)
{
    json_t *fields = json_of("{'query':[],'target':[],'detail':'score'}");
    struct random random = { 2 };

    (void)state;
    for (unsigned i = 0; i < 200; i++) {
        char *letters = random_letters(&random, DNA_LETTERS, random_between(&random, 30, 300));

        json_array_append_new(json_object_get(fields, i % 2 ? "query" : "target"), json_string(letters));
        free(letters);
    }

    json_t *forward = align_on(rigs_all(), fields, "forward", UNCUT), *rows = align_on(rigs_all(), fields, NULL, UNCUT);

    assert_true(json_equal(rows, forward));
    json_decref(forward);
    json_decref(rows);
    json_decref(fields);
}

static void test_progress_never_falls(void **state)
{
    json_t *fields = json_of("{'query':[],'target':[],'pairing':'zip','mode':'semiglobal'}");
    struct random random = { 3 };

    (void)state;
    for (unsigned i = 0; i < 3 * RELATIONS; i++)
        add_pair(&random, i % RELATIONS, json_object_get(fields, "query"), json_object_get(fields, "target"));

    struct task *task = expect_task(kind_find("align"), fields);
    const struct phase phase = { .units = json_array_size(json_object_get(fields, "query")) };
    struct shard shard = { .phase = &phase, .range = { 0, phase.units } };
    double progress = 0;
    struct error err;
    enum step step;

    while ((step = shard_run_slice(task, &shard, rigs_all()->worker, 0, &err)) == STEP_PAUSED) {
        assert_true(shard.progress >= progress && shard.progress < 1);
        progress = shard.progress;
    }
    EXPECT_OK(step == STEP_DONE, err);
    assert_true(progress > 0.9);
    shard_clear(&shard);
    task_destroy(task);
    json_decref(fields);
}

static void expect_site(const char *query, const char *target_path, const char *strand, int start, int end)
{
    struct bytes target = read_file(target_path);
    json_t *fields = json_pack("{s:s,s:s}", "query", query, "target", bytes_text(&target));
    json_t *rows = align_on(rigs_all(), fields, NULL, UNCUT), *row = json_array_get(rows, 0);

    assert_string_equal(json_string_value(json_object_get(row, "strand")), strand);
    assert_int_equal(json_integer_value(json_object_get(row, "target_start")), start);
    assert_int_equal(json_integer_value(json_object_get(row, "target_end")), end);
    json_decref(rows);
    json_decref(fields);
    bytes_free(&target);
}

/* The sites are seqkit's. */
static void test_a_degenerate_primer_finds_its_site(void **state)
{
    (void)state;
    expect_site("GGNGAYTAYYTNGCNGARAA", "tests/data/cases/degenerate-t.fa", "+", 6020, 6039);
    expect_site("TTYTCNGCNARRTARTCNCC", "tests/data/cases/degenerate-t.fa", "-", 6020, 6039);
}

/* A code never loses for a base that it includes, and earns so little that chance hits score as they do without it. */
static void test_the_iupac_matrix_keeps_chance_scores(void **state)
{
    static const char *const codes[] = { "AA",  "CC",  "GG",   "TT",   "UT",   "RAG",  "YCT",   "SCG",   "WAT",
                                         "KGT", "MAC", "BCGT", "DAGT", "HACT", "VACG", "NACGT", "IACGT", "X" };
    const struct scoring_terms terms = default_terms(SEQUENCE_DNA, LETTER_BIT('N'));
    struct scoring scoring;

    (void)state;
    scoring_build(&scoring, SEQUENCE_DNA, &terms);
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        const int32_t *row = scoring.substitution[letter_code(codes[i][0])];
        double mean_odds = 0;

        for (const char *base = DNA_LETTERS; *base; base++) {
            assert_true(strchr(codes[i] + 1, *base) ? row[letter_code(*base)] >= 0 : row[letter_code(*base)] == -3);
            mean_odds += exp(0.634 * row[letter_code(*base)]) / 4;
        }
        assert_true(mean_odds < 1.02);
        assert_true(row[letter_code('N')] <= 0 && row[letter_code('X')] == -3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_clearly_better_reverse_strand_is_taken),
        cmocka_unit_test(test_unrelated_pairs_stay_forward),
        cmocka_unit_test(test_progress_never_falls),
        cmocka_unit_test(test_a_degenerate_primer_finds_its_site),
        cmocka_unit_test(test_the_iupac_matrix_keeps_chance_scores),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
