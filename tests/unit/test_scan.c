/* The scan kernels of every family and width against the oracle. */
#include <stdio.h>

#include "engines/scan/scan.h"
#include "kinds/alignment/inputs.h"
#include "tests/oracle/alignment.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

struct problem {
    struct alignment_inputs inputs;
    enum alignment_mode mode;
    size_t strands;
    const struct span_part *part;
    struct scan_query *queries;
    int32_t *expected; /* By query and then span. */
    bool screens_always;
    enum scan_way way;
};

static size_t query_count_of(const struct problem *problem)
{
    return problem->inputs.queries->count * problem->strands;
}

static void find_expected(struct problem *problem)
{
    const struct sequence_set *targets = problem->inputs.targets;
    int32_t *expected = problem->expected;

    for (const struct scan_query *query = problem->queries; query < problem->queries + query_count_of(problem); query++)
        for (size_t span = 0; span < problem->part->count; span++) {
            const uint32_t target = problem->part->targets[span];
            const struct pair pair = { query->letters,
                                       sequence_letters(targets, target),
                                       query->length,
                                       (uint32_t)sequence_length(targets, target),
                                       alignment_mode_on_strand(problem->mode, query->is_reverse),
                                       query->is_reverse,
                                       query->scores };

            *expected++ = oracle_find_end(&problem->inputs.scoring, &pair).score;
        }
}

/* Takes over `fields`, which holds the sequences and the scoring as a request would. */
static struct problem problem_create(json_t *fields, enum alignment_mode mode, bool both_strands)
{
    struct problem problem = { .mode = mode, .strands = both_strands ? 2 : 1 };
    struct task task = { 0 };
    struct error err;

    EXPECT_OK(alignment_inputs_parse(&problem.inputs, &(struct request){ .fields = fields }, &LIMITS_DEFAULT,
                                     &(struct input_rules){ .default_preset = "blast" }, &task, &err),
              err);
    warnings_free(&task.warnings);
    json_decref(fields);

    const struct sequence_set *queries = problem.inputs.queries, *targets = problem.inputs.targets;
    const struct span_layout *layout = spans_of_short_targets(targets, &err);
    EXPECT_OK(layout, err);
    const struct span_part *part = problem.part = layout->parts;
    assert_int_equal(part->count, targets->count);
    problem.queries = allocate(queries->count * problem.strands, sizeof *problem.queries, &err);
    problem.expected = allocate(queries->count * problem.strands * part->count, sizeof *problem.expected, &err);
    EXPECT_OK(problem.queries && problem.expected, err);
    for (size_t i = 0; i < queries->count * problem.strands; i++) {
        const size_t index = i / problem.strands;

        problem.queries[i] =
            (struct scan_query){ sequence_letters(queries, index), (uint32_t)sequence_length(queries, index),
                                 i % problem.strands, .least_score = -INT32_MAX, .in_doubt = { 15, i % 2 ? 40 : 15 } };
    }
    return problem;
}

/* Makes profiles of the queries, in units that are `factor` times as fine: the matrix's rows, each score moved by up to
 * `noise`. */
static struct problem with_profiles(struct problem problem, int factor, int noise, struct random *random)
{
    struct scoring *scoring = &problem.inputs.scoring;

    for (size_t i = 0; i < (size_t)SCORING_ROW * SCORING_ROW; i++)
        scoring->substitution[i / SCORING_ROW][i % SCORING_ROW] *= factor;
    scoring->gap_open *= factor;
    scoring->gap_extend *= factor;
    scoring->best = scoring->best * factor + noise;
    scoring->worst = scoring->worst * factor - noise;
    for (size_t i = 0; i < query_count_of(&problem); i++) {
        struct scan_query *query = &problem.queries[i];
        int8_t *scores = malloc((size_t)query->length * SCORING_ROW);

        for (size_t at = 0; at < (size_t)query->length * SCORING_ROW; at++)
            scores[at] =
                (int8_t)(scoring->substitution[letter_code(query->letters[at / SCORING_ROW])][at % SCORING_ROW] +
                         random_between(random, -noise, noise));
        query->scores = scores;
    }
    return problem;
}

static struct problem screened(struct problem problem)
{
    problem.screens_always = true;
    return problem;
}

/* Of the spans from `first`, exactly those that fewer than `keep` others beat must be there, and all with their score.
 */
static void check_query(const struct problem *problem, const struct scan_job *job, const struct scan_run *run,
                        size_t query, const char *label)
{
    const int32_t *expected = problem->expected + query * problem->part->count;
    size_t count;
    const struct scan_hit *hits = scan_run_hits(run, query, &count);

    for (size_t span = job->first_span; span < job->first_span + job->span_count; span++) {
        size_t better = 0, found = 0;

        for (size_t other = job->first_span; other < job->first_span + job->span_count && better < job->keep; other++)
            better += expected[other] > expected[span];
        for (size_t i = 0; i < count; i++) {
            found += hits[i].span == span;
            EXPECT(hits[i].span != span || hits[i].score == expected[span],
                   "%s: query %zu (%u letters), span %zu (%u letters) scores %d, not %d", label, query,
                   problem->queries[query].length, span, problem->part->spans[span].length, hits[i].score,
                   expected[span]);
        }
        EXPECT(found == 1 || (found == 0 && better >= job->keep && expected[span] <= scan_run_bound(run, query)),
               "%s: query %zu has span %zu %zu times", label, query, span, found);
    }
}

/* Runs every rig on the spans from `first_span`, pausing after each launch, and frees the problem. */
static void check_problem(struct problem problem, size_t first_span, size_t keep, const char *name)
{
    find_expected(&problem);
    FOR_EACH_RIG (rig) {
        struct scan_hints hints = { .screens_always = problem.screens_always,
                                    .stays_straight = problem.way == SCAN_STRAIGHT };
        const struct scan_job job = { &problem.inputs.scoring,
                                      problem.mode,
                                      problem.queries,
                                      query_count_of(&problem),
                                      problem.inputs.targets,
                                      problem.part,
                                      first_span,
                                      problem.part->count - first_span,
                                      keep,
                                      .hints = &hints };
        struct error err;
        struct scan_run *run = scan_run_create(&job, &err);
        enum step step = STEP_PAUSED;
        char label[128];

        snprintf(label, sizeof label, "%s, %s, mode %d", rig->name, name, problem.mode);
        EXPECT_OK(run, err);
        worker_set_hurried(rig->worker, true);
        while (step == STEP_PAUSED) {
            step = scan_run_step(run, rig->worker, 0, &err);
            worker_rewind(rig->worker, 0);
        }
        EXPECT(step == STEP_DONE, "%s: %s", label, err.message);
        EXPECT(scan_run_way(run) == problem.way, "%s goes way %d", label, scan_run_way(run));
        for (size_t query = 0; query < job.query_count; query++)
            check_query(&problem, &job, run, query, label);
        scan_run_destroy(run);
    }
    for (size_t query = 0; query < query_count_of(&problem); query++)
        free((void *)problem.queries[query].scores);
    alignment_inputs_clear(&problem.inputs);
    free(problem.queries);
    free(problem.expected);
}

static void append_owned(json_t *array, char *sequence)
{
    json_array_append_new(array, json_string(sequence));
    free(sequence);
}

/* Adds random queries, and targets of which a third are kin to a query. */
static json_t *with_sequences(const char *scoring, struct random *random, const char *alphabet, size_t query_count,
                              size_t longest_query, size_t target_count, size_t longest_target)
{
    json_t *fields = json_loads(scoring, 0, NULL), *queries = json_array(), *targets = json_array();

    for (size_t i = 0; i < query_count; i++)
        append_owned(queries,
                     random_letters(random, alphabet,
                                    i ? (size_t)random_between(random, 1, (int64_t)longest_query) : longest_query));
    for (size_t i = 0; i < target_count; i++) {
        const char *query = json_string_value(json_array_get(queries, random_next(random) % query_count));

        if (i % 3 == 1 && strlen(query) <= longest_target)
            append_owned(targets, random_mutant(random, alphabet, query, (unsigned)random_between(random, 0, 30)));
        else
            append_owned(targets, random_letters(random, alphabet,
                                                 i ? (size_t)random_between(random, 1, (int64_t)longest_target / 2)
                                                   : longest_target));
    }
    json_object_set_new(fields, "query", queries);
    json_object_set_new(fields, "target", targets);
    return fields;
}

static const struct scoring_case {
    const char *fields, *alphabet;
} scorings[] = {
    { "{\"alphabet\":\"protein\"}", ALL_PROTEIN_LETTERS },
    { "{\"alphabet\":\"protein\",\"preset\":\"emboss\"}", PROTEIN_LETTERS },
    { "{\"matrix\":\"PAM30\",\"gap_open\":3,\"gap_extend\":3}", ALL_PROTEIN_LETTERS },
    { "{\"matrix\":\"BLOSUM50\",\"gap_open\":9.001,\"gap_extend\":0.7}", PROTEIN_LETTERS },
    { "{\"matrix\":\"BLOSUM90\",\"gap_open\":200,\"gap_extend\":0}", PROTEIN_LETTERS },
    { "{\"alphabet\":\"dna\"}", DNA_LETTERS },
    { "{\"matrix\":\"EDNAFULL\",\"gap_open\":10,\"gap_extend\":0.5}", IUPAC_LETTERS },
    { "{\"alphabet\":\"dna\",\"match\":1,\"mismatch\":-100,\"gap_open\":0,\"gap_extend\":0}", DNA_LETTERS },
    { "{\"alphabet\":\"dna\",\"match\":30,\"mismatch\":-5,\"gap_open\":120,\"gap_extend\":119}", DNA_LETTERS },
    { "{\"alphabet\":\"dna\",\"match\":300,\"mismatch\":-200,\"gap_open\":401,\"gap_extend\":37}", IUPAC_LETTERS },
    { "{\"alphabet\":\"dna\",\"match\":900000,\"mismatch\":-999999,\"gap_open\":1000000,\"gap_extend\":7}",
      DNA_LETTERS },
};

static void test_random_batches_match_the_oracle(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 4 * COUNT_OF(scorings); seed++) {
        const struct scoring_case *scoring = &scorings[seed / 4];
        const bool is_dna =
            strlen(scoring->alphabet) == strlen(DNA_LETTERS) || strcmp(scoring->alphabet, IUPAC_LETTERS) == 0;
        struct random random = { seed };
        const size_t queries = seed % 2 ? 1 : (size_t)random_between(&random, 2, 6),
                     targets = (size_t)random_between(&random, 8, 140);
        const size_t longest_query = (size_t)random_between(&random, 1, seed % 2 ? 600 : 300),
                     longest_target = (size_t)random_between(&random, 2, 300);
        json_t *fields = with_sequences(scoring->fields, &random, scoring->alphabet, queries, longest_query, targets,
                                        longest_target);

        check_problem(problem_create(fields, seed & 2 ? MODE_SEMIGLOBAL : MODE_LOCAL, is_dna && queries > 1),
                      targets > UNIT_SPANS && seed % 3 == 0 ? UNIT_SPANS : 0, seed % 5 == 0 ? 3 : SIZE_MAX,
                      scoring->fields);
    }
}

/* Every set of free ends, which swap on the minus strand, under each scoring in turn. */
static void test_free_ends_match_the_oracle(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < (getenv("ALIGND_TEST_MORE_SEEDS") ? 1056U : 48U); seed++) {
        const struct scoring_case *scoring = &scorings[seed % (COUNT_OF(scorings) - 1)];
        const bool is_dna =
            strlen(scoring->alphabet) != strlen(PROTEIN_LETTERS) && strcmp(scoring->alphabet, ALL_PROTEIN_LETTERS) != 0;
        struct random random = { 100 + seed };
        const size_t queries = seed % 3 == 0 ? 1 : seed % 3 == 1 ? 3 : 40;
        const size_t longest_query = seed % 7 == 0 ? 80 : (size_t)random_between(&random, 1, queries > 3 ? 20 : 400);
        const size_t targets = (size_t)random_between(&random, 8, 140),
                     longest_target = (size_t)random_between(&random, 2, 200);
        json_t *fields = with_sequences(scoring->fields, &random, scoring->alphabet, queries, longest_query, targets,
                                        longest_target);

        check_problem(problem_create(fields, (enum alignment_mode)(seed % 16), is_dna && queries > 1), 0, SIZE_MAX,
                      scoring->fields);
    }
}

/* They share sweeps on a CPU, and get lower lanes on a GPU. */
static void test_many_short_queries(void **state)
{
    (void)state;
    for (size_t longest = 7; longest < 70; longest += 15) {
        struct random random = { longest };

        check_problem(
            problem_create(with_sequences("{}", &random, PROTEIN_LETTERS, 70, longest, 300, 80), MODE_LOCAL, false), 0,
            longest % 2 ? 2 : SIZE_MAX, "short queries");
    }
}

/* A long span makes the others wait, so the queries take the lanes. The matrix is not symmetric. */
static void test_many_queries_against_few_spans(void **state)
{
    static const enum alignment_mode modes[] = { MODE_LOCAL,
                                                 MODE_SEMIGLOBAL,
                                                 MODE_LOCAL,
                                                 MODE_OVERLAP,
                                                 MODE_GLOBAL,
                                                 FREE_TARGET_START,
                                                 FREE_QUERY_END | FREE_TARGET_START };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        struct random random = { 70 + i };
        const bool is_dna = i == 1 || i == 2;
        const struct scoring_case *scoring = &scorings[is_dna ? 6 : 0];
        json_t *fields = with_sequences(scoring->fields, &random, scoring->alphabet, 150, 20, i ? 3 * i : 70, 40);

        append_owned(json_object_get(fields, "target"), random_letters(&random, scoring->alphabet, 300));
        struct problem problem = problem_create(fields, modes[i], is_dna);

        problem.inputs.scoring.substitution[letter_code('A')][letter_code('C')] = problem.inputs.scoring.best;
        problem.way = SCAN_TURNED;
        check_problem(i ? problem : screened(problem), 0, i % 2 ? 2 : SIZE_MAX, "turned");
    }
}

/* Each target earns one score in the ten around the limit, in a run of A that scores `step` and of C that scores 1. */
static void test_scores_around_each_lane_limit_are_exact(void **state)
{
    static const struct {
        int limit, step;
    } limits[] = { { 127, 9 }, { 255, 9 }, { 32767 - 100, 100 }, { 32767, 100 }, { 65535, 120 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const int step = limits[i].step, long_run = (limits[i].limit - 5) / step,
                  short_run = (limits[i].limit - 5) % step;
        json_t *targets = json_array();
        struct bytes letters = { 0 };
        char matrix[128];

        for (int length = 1; length <= long_run + short_run + 10; length++) {
            bytes_append_byte(&letters, length <= long_run ? 'A' : 'C');
            if (length >= long_run + short_run)
                json_array_append_new(targets, json_string(bytes_text(&letters)));
        }
        snprintf(matrix, sizeof matrix, "  A C\nA %d -3\nC -3 1\n", step);
        for (int mode = 0; mode < 2; mode++) {
            json_t *fields = json_pack("{s:s,s:O,s:s,s:i,s:i}", "query", bytes_text(&letters), "target", targets,
                                       "matrix", matrix, "gap_open", 4, "gap_extend", 1);
            struct problem problem = problem_create(fields, mode ? MODE_SEMIGLOBAL : MODE_LOCAL, false);

            find_expected(&problem);
            assert_int_equal(problem.expected[0], limits[i].limit + 5);
            check_problem(problem, 0, SIZE_MAX, matrix);
        }
        json_decref(targets);
        bytes_free(&letters);
    }
}

static void test_queries_longer_than_a_strip(void **state)
{
    (void)state;
    for (int mode = 0; mode < 4; mode++) {
        struct random random = { 7 };
        static const enum alignment_mode modes[] = { MODE_LOCAL, MODE_SEMIGLOBAL, MODE_OVERLAP, MODE_GLOBAL };
        json_t *fields = with_sequences("{}", &random, PROTEIN_LETTERS, 2, 8300, 9, 120);
        const char *query = json_string_value(json_array_get(json_object_get(fields, "query"), 0));

        /* These straddle every cut that a device makes. */
        for (size_t begin = 2700; begin < 5700; begin += 1350)
            json_array_append_new(json_object_get(fields, "target"),
                                  json_sprintf("%.60s%.100s", query + begin, query + begin + 75));
        check_problem(screened(problem_create(json_incref(fields), modes[mode], false)), 0, 4, "long query, screened");
        check_problem(problem_create(fields, modes[mode], false), 0, SIZE_MAX, "long query");
    }
}

/* A GPU has a build for each height of the last strip. */
static void test_every_height_of_the_last_strip(void **state)
{
    (void)state;
    for (size_t length = 32; length <= 320; length += 32) {
        struct random random = { length };

        check_problem(screened(problem_create(
                          with_sequences("{}", &random, PROTEIN_LETTERS, 1 + length / 32 % 2, 384 + length, 12, 200),
                          MODE_LOCAL, false)),
                      0, 3, "last strip of a screen");
        for (size_t strands = 1; strands <= 2; strands++)
            check_problem(problem_create(with_sequences("{}", &random, DNA_LETTERS, 1, 320 + length, 12, 340 + length),
                                         MODE_LOCAL, strands == 2),
                          0, SIZE_MAX, "last strip");
    }
}

/* Enough spans that both families screen them on a CPU and a GPU picks the best itself, with kin of every closeness, so
 * that bounds crowd the last place kept. */
static void test_screened_searches_miss_nothing(void **state)
{
    static const char *const fitting[] = { "{}", "{\"preset\":\"ssearch\"}", "{\"preset\":\"emboss\"}",
                                           "{\"matrix\":\"BLOSUM62\",\"gap_open\":1,\"gap_extend\":1}",
                                           "{\"matrix\":\"BLOSUM45\",\"gap_open\":40,\"gap_extend\":1}" };
    size_t span_count = 1000;

    (void)state;
    FOR_EACH_RIG (rig)
        span_count = MAX(span_count, 512 * (size_t)worker_device(rig->worker)->compute_units);
    for (size_t seed = 0; seed < 2 * COUNT_OF(fitting); seed++) {
        struct random random = { seed };
        json_t *fields = with_sequences(fitting[seed / 2], &random, ALL_PROTEIN_LETTERS, 1 + seed % 2 * 2,
                                        seed % 4 ? 21 + 9 * seed : 140, span_count, 70);

        check_problem(screened(problem_create(fields, MODE_LOCAL, false)), 0, 1 + seed, fitting[seed / 2]);
    }
}

static void test_bounds_hold_with_free_ends(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < (getenv("ALIGND_TEST_MORE_SEEDS") ? 480U : 32U); seed++) {
        struct random random = { 300 + seed };
        const char *alphabet = seed % 3 == 0 ? DNA_LETTERS : seed % 3 == 1 ? "WWWC" : ALL_PROTEIN_LETTERS;
        json_t *fields =
            with_sequences(seed % 3 ? "{\"alphabet\":\"protein\"}" : "{}", &random, alphabet, 3, 180, 20, 200);

        check_problem(screened(problem_create(fields, (enum alignment_mode)(seed % 16), seed % 3 == 0)), 0,
                      seed % 5 ? SIZE_MAX : 2, alphabet);
    }
}

/* With every span kept, each is aligned after its screen, and a score above its bound fails the run. The scores pass
 * what the lanes hold, in one strip and in several, and the targets outlast a GPU's period. */
static void test_bounds_hold_for_every_span(void **state)
{
    static const struct scoring_case cases[] = {
        { "{\"alphabet\":\"protein\"}", ALL_PROTEIN_LETTERS },
        { "{\"alphabet\":\"protein\"}", "WWWC" },
        { "{\"preset\":\"ssearch\"}", PROTEIN_LETTERS },
        { "{\"alphabet\":\"dna\"}", DNA_LETTERS },
        { "{\"alphabet\":\"dna\",\"match\":20,\"mismatch\":-9,\"gap_open\":3,\"gap_extend\":0}", DNA_LETTERS },
    };

    (void)state;
    for (size_t seed = 0; seed < (getenv("ALIGND_TEST_MORE_SEEDS") ? 30 : 3) * COUNT_OF(cases); seed++) {
        const struct scoring_case *scoring = &cases[seed % COUNT_OF(cases)];
        struct random random = { seed };
        const size_t shape = seed % 3, longest = shape == 2 ? 30 : (size_t)random_between(&random, 300, 900);
        json_t *fields = with_sequences(scoring->fields, &random, scoring->alphabet, shape == 2 ? 40 : shape + 1,
                                        longest, 20, longest + 50);

        check_problem(screened(problem_create(fields, MODE_LOCAL, false)), 0, SIZE_MAX, scoring->fields);
    }
    for (size_t queries = 1; queries <= 2; queries++) {
        struct random random = { queries };
        json_t *fields = with_sequences("{}", &random, PROTEIN_LETTERS, queries, 4200, 8, 40);
        const char *query = json_string_value(json_array_get(json_object_get(fields, "query"), 0));

        json_array_append_new(json_object_get(fields, "target"), json_string(query));
        json_array_append_new(json_object_get(fields, "target"), json_sprintf("%.300s%.300s", query, query + 2200));
        json_array_append_new(json_object_get(fields, "target"), json_sprintf("%.300s%.300s", query + 2200, query));
        json_array_append_new(json_object_get(fields, "target"),
                              json_sprintf("%.300s%.300s", query + 1850, query + 2160));
        check_problem(screened(problem_create(fields, MODE_LOCAL, false)), 0, SIZE_MAX, "strips");
    }
}

/* Without noise the rows are the matrix's, so the scores are those of the plain queries. */
static void test_profiles_match_the_oracle(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < (getenv("ALIGND_TEST_MORE_SEEDS") ? 240U : 16U); seed++) {
        struct random random = { seed };
        const bool is_dna = seed % 8 == 7, is_wide = seed % 8 == 5;
        const size_t longest = is_wide ? 700 : (size_t)random_between(&random, 1, 500);
        json_t *fields = with_sequences(is_dna ? "{\"alphabet\":\"dna\"}" : "{\"alphabet\":\"protein\"}", &random,
                                        is_dna    ? IUPAC_LETTERS
                                        : is_wide ? "W"
                                                  : ALL_PROTEIN_LETTERS,
                                        seed % 3 == 0 ? 1 : 6, longest, is_wide ? 9 : 70, longest + 9);
        struct problem problem =
            with_profiles(problem_create(fields, MODE_LOCAL, false), is_wide ? 10 : 3, seed % 4 ? 5 : 0, &random);

        problem.screens_always = seed % 2 == 0;
        check_problem(problem, 0, seed % 5 ? SIZE_MAX : 3, "profiles");
    }
}

/* The last that is kept is a chance score. So many bounds reach it that a CPU scans those spans again as a list. */
static void test_a_profiles_screen_leaves_many_spans(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 3; seed++) {
        struct random random = { seed };
        json_t *fields =
            with_sequences("{\"alphabet\":\"protein\"}", &random, PROTEIN_LETTERS, 1 + seed, 90 + 5 * seed, 1500, 200);

        check_problem(screened(with_profiles(problem_create(fields, MODE_LOCAL, false), 2, 4, &random)), 0,
                      520 + 100 * seed, "many left");
    }
}

static void test_tiny(void **state)
{
    struct random random = { 1 };

    (void)state;
    check_problem(problem_create(with_sequences("{}", &random, PROTEIN_LETTERS, 1, 130, 9, 40), MODE_LOCAL, false), 0,
                  SIZE_MAX, "tiny");
    check_problem(problem_create(with_sequences("{}", &random, DNA_LETTERS, 1, 20, 9, 12), MODE_OVERLAP, true), 0,
                  SIZE_MAX, "tiny");
    check_problem(screened(with_profiles(
                      problem_create(with_sequences("{}", &random, PROTEIN_LETTERS, 1, 20, 8, 12), MODE_LOCAL, false),
                      3, 2, &random)),
                  0, 1, "tiny");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny),
        cmocka_unit_test(test_random_batches_match_the_oracle),
        cmocka_unit_test(test_free_ends_match_the_oracle),
        cmocka_unit_test(test_many_short_queries),
        cmocka_unit_test(test_many_queries_against_few_spans),
        cmocka_unit_test(test_scores_around_each_lane_limit_are_exact),
        cmocka_unit_test(test_screened_searches_miss_nothing),
        cmocka_unit_test(test_bounds_hold_for_every_span),
        cmocka_unit_test(test_bounds_hold_with_free_ends),
        cmocka_unit_test(test_profiles_match_the_oracle),
        cmocka_unit_test(test_a_profiles_screen_leaves_many_spans),
        cmocka_unit_test(test_queries_longer_than_a_strip),
        cmocka_unit_test(test_every_height_of_the_last_strip),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
