/* Skipping spans by their q-grams: the bounds against the oracle's scores, and the lists against the oracle's. */
#include "engines/scan/qgrams.h"
#include "tests/oracle/alignment.h"
#include "tests/support/search_checks.h"
#include "tests/support/testing.h"

/* Cheap gaps, dear gaps, a mismatch that costs little, and matrices that are lopsided or reward ambiguity codes. */
static const char *const scorings[] = {
    "{}",
    "{\"preset\":\"emboss\"}",
    "{\"match\":1,\"mismatch\":-9,\"gap_open\":2,\"gap_extend\":0}",
    "{\"match\":1,\"mismatch\":-30,\"gap_open\":30,\"gap_extend\":0}",
    "{\"match\":1,\"mismatch\":-6,\"gap_open\":7,\"gap_extend\":1}",
    "{\"match\":5,\"mismatch\":0,\"gap_open\":9,\"gap_extend\":3}",
    "{\"matrix\":\"IUPAC\"}",
    "{\"matrix\":\" A C G T N\\nA 1 -7 -2 -5 -1\\nC -4 6 -9 2 0\\nG -3 -3 3 -8 0\\nT -6 -2 -4 2 0\\nN 1 0 0 1 4\"}",
};

/* A relative of `query` with one kind of damage, often at a regular distance so that it touches many q-grams. */
static char *damaged_copy(struct random *random, const char *query)
{
    const size_t length = strlen(query), period = (size_t)random_between(random, 3, 30);
    const size_t first = (size_t)random_between(random, 0, 5) % length, run = (size_t)random_between(random, 1, 12);
    const int64_t kind = random_between(random, 0, 5);
    struct bytes copy = { 0 };

    for (size_t i = first; i + first % 4 < length; i++) {
        const bool is_hit = i % period == period - 1;

        if (is_hit && kind == 0)
            i += run % 3;
        else if (is_hit && kind == 1)
            i += run;
        else if (is_hit && kind == 2)
            bytes_printf(&copy, "%.*s%c", (int)run, "GATTACAGATTACA", query[i]);
        else
            bytes_append_byte(&copy, !is_hit || kind == 3 ? (uint8_t)query[i]
                                     : kind == 4          ? 'N'
                                                          : letter_complement((uint8_t)query[i]));
    }
    bytes_append_byte(&copy, 'a');
    return (char *)bytes_text(&copy);
}

/* Some are tandem repeats, and some have a run of N. */
static char *random_query(struct random *random, size_t length)
{
    char *query = random_letters(random, DNA_LETTERS, length);
    const size_t period = random_next(random) % 5 ? length : (size_t)random_between(random, 1, 9);

    for (size_t i = period; i < length; i++)
        query[i] = query[i - period];
    if (random_next(random) % 5 == 0)
        memset(query + length / 2, 'N', MIN(length / 2, 3));
    return query;
}

struct bound_tally {
    size_t exact, lowered; /* Bounds under the perfect score: those that equal the score, and all. */
};

static void check_query_bounds(const struct scan_job *job, const struct qgram_bounds *bounds, size_t index,
                               struct bound_tally *tally, size_t seed)
{
    const struct scan_query *query = &job->queries[index];
    size_t listed = 0;

    for (int64_t below = INT64_MAX, bound; (bound = qgram_bounds_highest(bounds, index, below)) > INT64_MIN;
         below = bound) {
        struct bytes spans = { 0 };

        qgram_bounds_list(bounds, index, bound, below, &spans);
        for (size_t i = 0; i < BYTES_COUNT(&spans, uint32_t); i++, listed++) {
            const struct span span = job->part->spans[BYTES_ITEMS(&spans, uint32_t)[i]];
            const struct pair pair = { query->letters, job->part->letters + span.offset, query->length, span.length,
                                       MODE_LOCAL,     .is_reverse = query->is_reverse };
            const int32_t score = oracle_find_end(job->scoring, &pair).score;

            EXPECT(score <= bound, "seed %zu: a score of %d has a bound of %d", seed, score, (int)bound);
            tally->lowered += bound < qgram_perfect_score(bounds, index);
            tally->exact += bound < qgram_perfect_score(bounds, index) && score == bound;
        }
        assert_int_equal(qgram_bounds_count(bounds, index, bound), listed);
        bytes_free(&spans);
    }
    assert_int_equal(listed, job->span_count);
}

static void check_bounds(size_t seed, size_t target_count, size_t most_letters, struct bound_tally *tally)
{
    struct random random = { seed };
    json_t *fields = json_loads(scorings[seed % COUNT_OF(scorings)], 0, NULL);
    char *letters = random_query(&random, (size_t)random_between(&random, 2, (int64_t)most_letters));
    const uint32_t length = (uint32_t)strlen(letters);
    const struct scan_query queries[] = { { (uint8_t *)letters, length, .is_reverse = true },
                                          { (uint8_t *)letters, length, .is_reverse = false } };

    json_object_update_new(fields, json_pack("{s:s,s:s,s:[]}", "alphabet", "dna", "query", letters, "target"));
    while (target_count--)
        append_owned(fields, "target", damaged_copy(&random, letters));

    struct search_task *task = parse_search(fields);
    const struct span_part *part = task->search.short_records->parts;
    const struct scan_job job = { &task->inputs.scoring, MODE_LOCAL, queries,  COUNT_OF(queries),
                                  task->inputs.targets,  part,       seed % 3, .span_count = part->count - seed % 3 };
    assert_true(qgram_loss(job.scoring) > 0);
    FOR_EACH_RIG (rig) {
        struct error err;
        struct qgram_bounds *bounds = qgram_bounds_create(&job, &err);
        enum step step = STEP_PAUSED;

        EXPECT_OK(bounds, err);
        assert_int_equal(qgram_bounds_begin(bounds, job.first_span, job.span_count), job.span_count);
        while (step == STEP_PAUSED)
            step = qgram_bounds_step(bounds, rig->worker, &err);
        EXPECT_OK(step == STEP_DONE, err);
        for (size_t query = 0; query < job.query_count; query++)
            check_query_bounds(&job, bounds, query, tally, seed);
        qgram_bounds_destroy(bounds);
    }
    task_destroy(&task->base);
    json_decref(fields);
    free(letters);
}

static void test_tiny(void **state)
{
    struct bound_tally tally = { 0 };

    (void)state;
    check_bounds(8, 10, 60, &tally);
    assert_true(tally.lowered > 0);
}

static void test_no_score_passes_its_bound(void **state)
{
    struct bound_tally tally = { 0 };

    (void)state;
    for (size_t seed = 0; seed < 96; seed++)
        check_bounds(seed, seed % 11 ? 40 : 600, seed % 13 ? 70 : 250, &tally);
    assert_true(tally.exact > tally.lowered / 100);
}

/* Every search of these tests skips, however small it is. */
static void allow_skipping(struct search_task *task, size_t seed)
{
    task->search.parameters.skips_spans = true;
    task->search.parameters.may_leave_open = seed % 2;
    task->search.hints->skips_always = true;
}

static json_t *random_rules(struct random *random, size_t seed)
{
    static const char *const extras[] = { "{}",
                                          "{}",
                                          "{\"composition\":false,\"hits_per_target\":1,\"detail\":\"score\"}",
                                          "{\"hits_per_target\":1}",
                                          "{\"mode\":\"semiglobal\"}",
                                          "{\"min_score\":80}",
                                          "{\"min_identity\":97}" };
    json_t *fields = json_loads(scorings[seed % 3 ? 0 : seed / 3 % COUNT_OF(scorings)], 0, NULL);

    json_object_update_new(fields, json_loads(extras[random_next(random) % COUNT_OF(extras)], 0, NULL));
    json_object_update_new(fields, json_pack("{s:s,s:[],s:[],s:I}", "alphabet", "dna", "query", "target",
                                             seed % 5 ? "top" : "max_targets", random_between(random, 1, 3)));
    return fields;
}

static void expect_every_outcome(struct search_tally tally)
{
    EXPECT(tally.skipping_searches && tally.rescanned_searches && tally.truncated_lists,
           "%zu searches skipped spans and %zu scanned them after all; %zu lists were truncated",
           tally.skipping_searches, tally.rescanned_searches, tally.truncated_lists);
}

/* Some have enough relatives for a list of spans to go through the scan kernels, and their screen. */
static void test_lists_among_many_short_targets(void **state)
{
    struct search_tally tally = { .adjust = allow_skipping };

    (void)state;
    for (size_t seed = 0; seed < 36; seed++) {
        struct random random = { 100 + seed };
        json_t *fields = random_rules(&random, seed);
        const bool is_family = seed % 6 == 4;
        char *query = random_query(&random, is_family ? 104 : 56);

        for (size_t i = 0; i < (is_family ? 160 : 70); i++)
            append_owned(fields, "target",
                         is_family                          ? random_mutant(&random, DNA_LETTERS, query, 6)
                         : random_next(&random) % 70 < seed ? damaged_copy(&random, query)
                                                            : random_letters(&random, DNA_LETTERS, 60));
        append_owned(fields, "query", query);
        if (seed % 4 == 0)
            append_owned(fields, "query", random_query(&random, 30));
        check_search(fields, &random, seed, &tally);
    }
    expect_every_outcome(tally);
}

static void test_lists_in_the_windows_of_a_genome(void **state)
{
    struct search_tally tally = { .adjust = allow_skipping };

    (void)state;
    for (size_t seed = 0; seed < 24; seed++) {
        struct random random = { 200 + seed };
        json_t *fields = random_rules(&random, seed | (seed % 3 == 0));
        char *query = random_query(&random, 50), *genome = random_letters(&random, DNA_LETTERS, 5000);

        for (int64_t copies = random_between(&random, 1, 4); copies > 0; copies--)
            plant(&random, query, genome, (size_t)random_between(&random, 0, 4990));
        append_owned(fields, "query", query);
        append_owned(fields, "target", genome);
        check_search(fields, &random, seed, &tally);
    }
    expect_every_outcome(tally);
    assert_true(tally.open_lists > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny),
        cmocka_unit_test(test_no_score_passes_its_bound),
        cmocka_unit_test(test_lists_among_many_short_targets),
        cmocka_unit_test(test_lists_in_the_windows_of_a_genome),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
