#include <math.h>

#include "kinds/gapmis/task.h"
#include "sched/self_test.h"
#include "tests/oracle/gapmis.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

#define KIND kind_find("gapmis")

static const char *text_at(const json_t *fields, const char *name, size_t index)
{
    return json_string_value(json_array_get(json_object_get(fields, name), index));
}

static void add_text(json_t *fields, const char *name, char *text)
{
    json_array_append_new(json_object_get(fields, name), json_string(text));
    free(text);
}

static json_t *expected_row(const struct scoring *scoring, const json_t *fields, size_t query, size_t target,
                            const struct oracle_gapmis *answer)
{
    char *cigar =
        oracle_gapmis_cigar(scoring, text_at(fields, "query", query), text_at(fields, "target", target), answer);
    json_t *row = json_pack("{s:I,s:I,s:f,s:I,s:s?,s:o,s:I,s:s}", "query_index", (json_int_t)query, "target_index",
                            (json_int_t)target, "score", (double)answer->score / scoring->scale, "gap_length",
                            (json_int_t)answer->gap_length, "gap_in", answer->gap_in, "gap_position",
                            answer->gap_in ? json_integer((json_int_t)answer->gap_position) : json_null(), "mismatches",
                            (json_int_t)answer->mismatches, "cigar", cigar);

    free(cigar);
    return row;
}

/* The oracle's rows for a request whose sides are arrays of strings. */
static json_t *expected_rows(const json_t *fields)
{
    struct task *task = expect_task(KIND, fields);
    const struct gapmis_task *job = (const struct gapmis_task *)task;
    const uint64_t max_gap = (uint64_t)json_integer_value(json_object_get(fields, "max_gap"));
    json_t *rows = json_array();

    for (size_t query = 0; query < job->inputs.queries->count; query++) {
        int64_t best = INT64_MIN;

        for (size_t target = 0; target < job->inputs.targets->count; target++) {
            const char *pattern = text_at(fields, "query", query), *text = text_at(fields, "target", target);

            if (strlen(pattern) > strlen(text) || (job->pairing == GAPMIS_ZIP && target != query))
                continue;
            const struct oracle_gapmis answer = oracle_gapmis(&job->inputs.scoring, pattern, text, max_gap);
            if (job->pairing == GAPMIS_BEST && answer.score <= best)
                continue;
            if (job->pairing == GAPMIS_BEST && best != INT64_MIN)
                json_array_remove(rows, json_array_size(rows) - 1);
            json_array_append_new(rows, expected_row(&job->inputs.scoring, fields, query, target, &answer));
            best = answer.score;
        }
    }
    task_destroy(task);
    return rows;
}

static bool is_same_value(const json_t *a, const json_t *b)
{
    return json_is_number(a) && json_is_number(b) ? fabs(json_number_value(a) - json_number_value(b)) < 0.0005
                                                  : json_equal(a, b);
}

/* Every member of every expected row must be in the results. */
static void expect_rows(const json_t *fields, const json_t *expected, struct cut cut)
{
    FOR_EACH_RIG (rig) {
        json_t *results = rig_results(rig, KIND, fields, cut), *row, *value;
        const char *name;
        size_t index;

        EXPECT(json_array_size(results) == json_array_size(expected), "%s: %zu rows for %zu", rig->name,
               json_array_size(results), json_array_size(expected));
        json_array_foreach (expected, index, row)
            json_object_foreach (row, name, value)
                EXPECT(is_same_value(value, json_object_get(json_array_get(results, index), name)),
                       "%s: %s differs\nwanted %.300s\ngot %.400s\nfor %.200s", rig->name, name, json_dumps(row, 0),
                       json_dumps(json_array_get(results, index), 0), json_dumps(fields, 0));
        json_decref(results);
    }
}

/* Releases `fields`. */
static void expect_oracle(json_t *fields, struct cut cut)
{
    json_t *expected = expected_rows(fields);

    expect_rows(fields, expected, cut);
    json_decref(expected);
    json_decref(fields);
}

static void test_tiny_batch(void **state)
{
    struct error err;

    (void)state;
    FOR_EACH_RIG (rig)
        EXPECT_OK(self_test_run(KIND, rig->worker, &err), err);
    expect_oracle(json_of("{'query':['ACGTTGCATCAAGGCTTACG','AC','TTGACC'],'pairing':'best','max_gap':17,'target':"
                          "['TTGGGGGGGGGGGGGACC','A','ACGTTGCATCTTTTTTTTTTTTTTTTAAGGCTTACGA'],'gap_open':2}"),
                  UNCUT);
    expect_oracle(json_of("{'query':['ACGTTGCATC','AC'],'pairing':'best','max_gap':2,'gap_extend':0.001,'target':"
                          "['TTGG','ACGTCCTGCATC','A','ACGTCCTGCATC']}"),
                  UNCUT);
}

static void test_published_cases(void **state)
{
    static const char *const inputs[] = { "matrix", "gap_open", "gap_extend", "max_gap" };
    static const char *const outputs[] = { "score", "gap_length", "gap_in", "gap_position", "mismatches" };
    json_t *cases = read_json_lines("tests/data/gapmis.jsonl"), *item;
    size_t index;

    (void)state;
    assert_int_equal(json_array_size(cases), 200);
    json_array_foreach (cases, index, item) {
        json_t *fields =
            json_pack("{s:O,s:O}", "query", json_object_get(item, "pattern"), "target", json_object_get(item, "text"));
        json_t *expected = json_of("[{}]");

        for (size_t i = 0; i < COUNT_OF(inputs); i++)
            json_object_set(fields, inputs[i], json_object_get(item, inputs[i]));
        for (size_t i = 0; i < COUNT_OF(outputs); i++)
            json_object_set(json_array_get(expected, 0), outputs[i], json_object_get(item, outputs[i]));
        expect_rows(fields, expected, UNCUT);
        json_decref(expected);
        json_decref(fields);
    }
    json_decref(cases);
}

static const struct flavour {
    const char *letters, *scoring;
} flavours[] = {
    { DNA_LETTERS, "'matrix':'EDNAFULL'" },
    { IUPAC_LETTERS, "'matrix':'EDNAFULL','gap_open':1,'gap_extend':3" },
    { ALL_PROTEIN_LETTERS, "'matrix':'BLOSUM62','gap_open':4,'gap_extend':0.1" },
    /* Ties everywhere. */
    { "A", "'alphabet':'dna','match':1,'mismatch':0,'gap_open':0,'gap_extend':0" },
    { "AC", "'alphabet':'dna','match':1,'mismatch':-1,'gap_open':1,'gap_extend':0" },
    { "AC", "'alphabet':'dna','match':2,'mismatch':-2,'gap_open':0,'gap_extend':1" },
    /* Dropping the whole query is best; no gap can pay. */
    { DNA_LETTERS, "'alphabet':'dna','match':1,'mismatch':-50,'gap_open':0,'gap_extend':0.5" },
    { DNA_LETTERS, "'matrix':'EDNAFULL','gap_open':1000000,'gap_extend':1000000" },
    /* Some queries fit 16 bits; none does; some are too long to screen even in 32. */
    { DNA_LETTERS, "'alphabet':'dna','match':1500,'mismatch':-1100,'gap_open':900,'gap_extend':30" },
    { PROTEIN_LETTERS, "'matrix':'PAM30','gap_open':9.001,'gap_extend':0.002" },
    { DNA_LETTERS, "'alphabet':'dna','match':40000.001,'mismatch':-40000,'gap_open':1000000,'gap_extend':30000" },
    /* Not symmetric. */
    { DNA_LETTERS, "'matrix':' A C G T\\nA 3 2 -9 -1\\nC -7 4 0 -2\\nG 1 -3 5 -8\\nT -4 -6 2 1\\n','gap_open':3" },
};

/* A query cut from `source`, often with one long gap of either kind. */
static char *random_read(struct random *random, const char *letters, const char *source, size_t longest)
{
    const size_t length = strlen(source), at = (size_t)random_between(random, 0, (int64_t)length - 1);
    const size_t dropped = random_next(random) % 2 ? (size_t)random_between(random, 0, (int64_t)(length - at - 1)) : 0;
    char *added = random_letters(random, letters, dropped ? 0 : (size_t)random_between(random, 0, 25));
    struct bytes joined = { 0 };

    bytes_printf(&joined, "%.*s%s%s", (int)at, source, added, source + at + dropped);

    char *read = random_mutant(random, letters, bytes_text(&joined), 4);
    const size_t kept = (size_t)random_between(random, 1, (int64_t)longest);
    read[MIN(strlen(read), kept)] = 0;
    bytes_free(&joined);
    free(added);
    return read;
}

static json_t *random_batch(struct random *random, const struct flavour *flavour, const char *pairing, int64_t max_gap,
                            size_t queries, size_t targets, size_t longest)
{
    json_t *fields = json_of("{'query':[],'target':[],'pairing':'%s','max_gap':%lld,%s}", pairing, (long long)max_gap,
                             flavour->scoring);
    const size_t shortest = strcmp(pairing, "best") == 0 ? 1 : longest;

    for (size_t i = 0; i < targets; i++) {
        const size_t length = (size_t)random_between(random, (int64_t)shortest, (int64_t)(longest + longest / 2));

        add_text(fields, "target",
                 i % 4 == 3 ? strdup(text_at(fields, "target", i - 2))
                            : random_letters(random, flavour->letters, length));
    }
    for (size_t i = 0; i < queries; i++)
        add_text(fields, "query",
                 random_read(random, flavour->letters, text_at(fields, "target", i % targets), longest));
    return fields;
}

static void test_random_batches(void **state)
{
    static const int64_t max_gaps[] = { 0, 1, 3, 5, 6, 10, 11, 16, 23, 40, INT64_MAX };
    static const char *const pairings[] = { "all", "zip", "best", "best" };
    struct random random = { 5 };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(flavours) * COUNT_OF(max_gaps) * 2; i++) {
        const char *pairing = pairings[random_next(&random) % COUNT_OF(pairings)];
        const size_t targets = (size_t)random_between(&random, 1, 7);
        const size_t queries = pairing[0] == 'z' ? targets : (size_t)random_between(&random, 1, i % 7 ? 8 : 70);
        const struct cut cut = { (uint64_t)random_between(&random, 2, (int64_t)(queries * targets) + 2), 0 };

        expect_oracle(random_batch(&random, &flavours[i % COUNT_OF(flavours)], pairing,
                                   max_gaps[i % COUNT_OF(max_gaps)], queries, targets,
                                   (size_t)random_between(&random, 1, 48)),
                      cut);
    }
}

/* The row shows only the target that screening chose, so its score is checked here, where it is still to be seen. */
static void expect_screened_scores(struct rig *rig, const struct gapmis_task *job, const json_t *fields)
{
    const uint64_t max_gap = (uint64_t)json_integer_value(json_object_get(fields, "max_gap"));
    const struct gapmis_screening screening = { job->inputs.queries, job->inputs.targets, job->by_length,
                                                job->screened_count, .target_count = 1 };
    struct bytes found = { 0 };
    struct error err;
    uint32_t done;

    EXPECT_OK(gapmis_screen(rig->worker, &job->rules, &screening, &found, &done, &err), err);
    assert_int_equal(BYTES_COUNT(&found, struct gapmis_candidate), job->screened_count);
    for (uint32_t i = 0; i < job->screened_count; i++) {
        const struct gapmis_candidate *candidate = BYTES_ITEMS(&found, struct gapmis_candidate) + i;
        const char *query = text_at(fields, "query", candidate->query_index), *target = text_at(fields, "target", 0);

        EXPECT(candidate->score == oracle_gapmis(&job->inputs.scoring, query, target, max_gap).score,
               "%s: %s in %s scores %d", rig->name, query, target, candidate->score);
    }
    worker_rewind(rig->worker, 0);
    bytes_free(&found);
}

static void test_screening_scores(void **state)
{
    struct random random = { 6 };
    size_t screened = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(flavours) * 13; i++) {
        json_t *fields = random_batch(&random, &flavours[i % COUNT_OF(flavours)], "best", (int64_t)(i % 13 * (i % 5)),
                                      (size_t)random_between(&random, 1, 70), 1, 40);
        struct task *task = expect_task(KIND, fields);
        const struct gapmis_task *job = (const struct gapmis_task *)task;

        screened += job->screened_count;
        FOR_EACH_RIG (rig)
            if (job->screened_count)
                expect_screened_scores(rig, job, fields);
        task_destroy(task);
        json_decref(fields);
    }
    assert_true(screened > 2000);
}

static char *repeated(char letter, size_t count)
{
    return random_letters(&(struct random){ 0 }, (char[]){ letter, 0 }, count);
}

/* Scores of 32,767 and -32,767 are the last that 16 bits hold; one more letter takes its batch to 32. */
static void test_edge_of_16_bits(void **state)
{
    (void)state;
    for (int gap_open = 0; gap_open <= 151; gap_open += 151)
        for (size_t longest = 216; longest <= 218; longest++) {
            json_t *fields =
                json_of("{'query':[],'target':[],'pairing':'best','max_gap':%d,'alphabet':'dna','match':151,"
                        "'mismatch':-151,'gap_open':%d,'gap_extend':0}",
                        gap_open ? 1 : 0, gap_open);

            for (size_t length = 215; length <= longest; length++) {
                add_text(fields, "query", repeated('A', length));
                add_text(fields, "query", repeated('G', length));
                add_text(fields, "target", repeated(length % 2 ? 'C' : 'A', length + 1));
            }
            expect_oracle(fields, UNCUT);
        }
}

static void test_more_than_one_launch_holds(void **state)
{
    struct random random = { 7 };

    (void)state;
    expect_oracle(random_batch(&random, flavours, "best", 2, 2 * GAPMIS_SCREEN_QUERIES + 70, 9, 12),
                  (struct cut){ 7, 0 });
    expect_oracle(random_batch(&random, flavours, "all", 1, 150, 120, 4), UNCUT);
    expect_oracle(random_batch(&random, flavours, "best", 10, 5, 3, 2400), UNCUT);

    /* Only the last target, past the 65,536 that a key can number, is like the first query. The second
     * scores the same in all. */
    json_t *fields = json_of("{'alphabet':'dna','query':['ACGTA','NNNNN'],'target':[],'pairing':'best','max_gap':1}");
    for (size_t i = 0; i < 66000; i++)
        add_text(fields, "target", i + 1 < 66000 ? random_letters(&random, "CT", 5) : strdup("ACGTA"));
    expect_oracle(fields, UNCUT);
}

/* The query is the target less `gap` letters after the first `position`. Those that border the gap are the only Gs and
 * Ts near it, so it cannot slide. */
static json_t *planted_gap(size_t length, size_t position, size_t gap, bool is_in_text)
{
    char *whole = random_letters(&(struct random){ 8 }, DNA_LETTERS, length + 2 * gap);
    struct bytes cut = { 0 };

    memcpy(whole + position - 1, "GA", 2);
    memcpy(whole + position + gap - 1, "AT", 2);
    bytes_printf(&cut, "%.*s%s", (int)position, whole, whole + position + gap);
    (is_in_text ? whole : (char *)cut.data)[length] = 0;

    json_t *fields = json_of("{'query':'%s','target':'%s','max_gap':%zu,'gap_extend':0,'pairing':'best'}",
                             is_in_text ? whole : (char *)cut.data, is_in_text ? (char *)cut.data : whole, gap + 5);
    bytes_free(&cut);
    free(whole);
    return fields;
}

static void test_long_pairs_and_gaps(void **state)
{
    static const struct {
        size_t length, position, gap;
        bool is_in_text;
    } cases[] = {
        { 300000, 123456, 40, false },
        { 20000, 9000, 3000, true },
        { 20000, 777, 2500, false },
        { 60, 25, 2500000, false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *fields = planted_gap(cases[i].length, cases[i].position, cases[i].gap, cases[i].is_in_text);
        json_t *expected = json_of("[{'score':%zu,'gap_length':%zu,'gap_in':'%s','gap_position':%zu,'mismatches':0}]",
                                   5 * (cases[i].length - (cases[i].is_in_text ? cases[i].gap : 0)) - 10, cases[i].gap,
                                   cases[i].is_in_text ? "text" : "pattern", cases[i].position);

        expect_rows(fields, expected, (struct cut){ 1, 0 });
        json_decref(expected);
        json_decref(fields);
    }
}

/* Free gaps in one repeated letter all tie, in every strip and launch, and no gap uses the least text. */
static void test_ties_across_strips(void **state)
{
    static const size_t lengths[][2] = { { 5000, 5200 }, { 2, 9000000 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        json_t *fields = json_of("{'query':[],'target':[],'max_gap':%zu,'gap_open':0,'gap_extend':0}",
                                 lengths[i][1] - lengths[i][0]);
        json_t *expected = json_of("[{'score':%zu,'gap_length':0}]", 5 * lengths[i][0]);

        add_text(fields, "query", repeated('A', lengths[i][0]));
        add_text(fields, "target", repeated('A', lengths[i][1]));
        expect_rows(fields, expected, UNCUT);
        json_decref(expected);
        json_decref(fields);
    }
}

/* Gaps that cannot win are left out. Here one of 7 letters still does, by a single point. */
static void test_longest_gap_that_wins(void **state)
{
    (void)state;
    expect_oracle(json_of("{'query':['AAAA'],'target':['CCCCCCAAAA','CCCCCCCAAAA','CCCCCCCCAAAA'],'max_gap':99,"
                          "'match':1,'mismatch':-1,'gap_open':1,'gap_extend':1}"),
                  UNCUT);
}

/* One pair of 9 million diagonals is more than any device takes in a launch, and so are this many unscreened pairs. */
static void test_long_work_pauses(void **state)
{
    json_t *requests[] = { planted_gap(4, 2, 9000000, false),
                           random_batch(&(struct random){ 9 }, &flavours[10], "best", 10, 900, 400, 40) };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct task *task = expect_task(KIND, requests[i]);

        FOR_EACH_RIG (rig)
            EXPECT(expect_steady_progress(rig, task, UINT64_MAX) > 0, "%s never pauses", rig->name);
        task_destroy(task);
        json_decref(requests[i]);
    }
}

static double count_band_cells(const json_t *fields, long max_gap)
{
    double cells = 0;

    for (size_t query = 0; text_at(fields, "query", query); query++) {
        for (size_t target = 0; text_at(fields, "target", target); target++) {
            const long m = (long)strlen(text_at(fields, "query", query));
            const long n = (long)strlen(text_at(fields, "target", target));

            for (long cell = 0; m <= n && cell < m * n; cell++)
                cells += labs(cell / n - cell % n) <= max_gap;
        }
    }
    return cells;
}

static void test_band_cells(void **state)
{
    struct random random = { 10 };

    (void)state;
    for (long max_gap = 0; max_gap < 70; max_gap += 3) {
        json_t *fields = random_batch(&random, &flavours[4], "best", max_gap, 20, 20, 40);
        struct task *task = expect_task(KIND, fields);

        EXPECT(task->work == count_band_cells(fields, max_gap), "%g cells with max_gap %ld", task->work, max_gap);
        task_destroy(task);
        json_decref(fields);
    }
}

#define BATCH "'query':['ACGTTGCATC','ACGTACGTACGTACGTACGT','ACTG'],'target':['ACGGTGCATC','ACGTCCTGGATCAA']"

static void test_queries_that_do_not_fit(void **state)
{
    json_t *fields = json_of("{" BATCH ",'pairing':'best'}");
    struct task *task = expect_task(KIND, fields);
    struct bytes warnings = { 0 };

    (void)state;
    warnings_write_json(&task->warnings, &warnings);
    assert_string_equal(bytes_text(&warnings),
                        "[\"passed over 2 pairs in which the query is longer than the target\","
                        "\"query 2 (\\\"query2\\\") is longer than every target, so it has no result\"]");
    expect_rendered(rigs_all(), KIND, "{'query':['ACGTA','ACGTAC'],'target':'ACGT','pairing':'best'}", FORMAT_JSON,
                    "[]");
    expect_oracle(json_of("{'query':['ACGTA','AC','ACGTAC'],'target':['ACGT'],'pairing':'best','max_gap':1}"), UNCUT);
    bytes_free(&warnings);
    task_destroy(task);
    json_decref(fields);
}

static void test_formats(void **state)
{
    (void)state;
    expect_rendered(rigs_all(), KIND,
                    "{'query':'>=q\\nACGTTGCATC','target':['ACGTCCTGGATCAA','ACGGTGCATC'],'max_gap':3}", FORMAT_TSV,
                    "query\ttarget\tscore\tgap_length\tgap_in\tgap_position\tmismatches\tcigar\n"
                    "'=q\ttarget1\t30.5\t2\tpattern\t4\t1\t4=2D2=1X3=\n"
                    "'=q\ttarget2\t41\t0\tNA\tNA\t1\t3=1X6=\n");
    expect_rendered(rigs_all(), KIND, "{" BATCH ",'pairing':'best','detail':'score'}", FORMAT_TSV,
                    "query\ttarget\tscore\nquery1\ttarget1\t41\nquery3\ttarget1\t11\n");
    expect_rendered(
        rigs_all(), KIND, "{'query':'ACGT','target':'ACGT','detail':'score'}", FORMAT_JSON,
        "[{\"query\":\"query1\",\"target\":\"target1\",\"query_index\":0,\"target_index\":0,\"score\":20}]");
}

static void expect_pieces(const char *request, enum result_format format, const char *const *pieces)
{
    json_t *fields = json_of("%s", request);
    struct bytes text = { 0 };
    struct error err;

    EXPECT_OK(rig_render(rigs_all(), KIND, fields, UNCUT, format, &text, &err), err);
    for (const char *at = bytes_text(&text); *pieces; pieces++)
        EXPECT((at = strstr(at, *pieces)), "no %s in\n%s", *pieces, bytes_text(&text));
    bytes_free(&text);
    json_decref(fields);
}

static void test_alignment_formats(void **state)
{
    static const char example[] =
        "{'query':'ACGTTGCATC','target':['ACGTCCTGGATCAA','ACGGTGCATC'],'max_gap':3,'detail':'full'}";

    (void)state;
    expect_pieces(example, FORMAT_SAM,
                  (const char *[]){ "@SQ\tSN:target2\tLN:10\n", "query1\t256\ttarget1\t1\t255\t4=2D2=1X3=\t", "NM:i:3",
                                    "query1\t0\ttarget2\t1\t255\t3=1X6=\t", NULL });
    expect_pieces("{" BATCH ",'pairing':'best'}", FORMAT_SAM,
                  (const char *[]){ "query1\t0\ttarget1", "query2\t4\t*", "query3\t0\ttarget1", NULL });
    expect_pieces(example, FORMAT_PAIR,
                  (const char *[]){ "# Score: 30.5", " 1 ACGT--TGCATC     10\n", " 1 ACGTCCTGGATC     12\n", NULL });
    expect_pieces(example, FORMAT_JSON,
                  (const char *[]){ "\"aligned_query\":\"ACGT--TGCATC\",\"aligned_target\":\"ACGTCCTGGATC\"", NULL });
}

static void test_refusals(void **state)
{
    static const struct refusal refusals[] = {
        { "{" BATCH "}", ERROR_INVALID, "/query", "(\"query2\", 20 letters) is longer than target 1" },
        { "{'query':['AC','ACGT'],'target':['ACGT','ACG'],'pairing':'zip'}", ERROR_INVALID, "/query",
          "is longer than target 2 (\"target2\", 3 letters)" },
        { "{" BATCH ",'pairing':'zip'}", ERROR_INVALID, "/pairing", "there are 3 and 2" },
        { "{" BATCH ",'pairing':'first'}", ERROR_INVALID, "/pairing", "all, zip, best" },
        { "{" BATCH ",'max_gap':-1}", ERROR_INVALID, "/max_gap", "0 or more" },
        { "{" BATCH ",'max_gap':1.5}", ERROR_INVALID, "/max_gap", "whole number" },
        { "{" BATCH ",'maxgap':1}", ERROR_UNKNOWN_FIELD, "/maxgap", "max_gap" },
        { "{'query':'ACGT','target':'ACGT','match':999999.999,'mismatch':0}", ERROR_LIMIT, "/query", "32 bits" },
    };

    (void)state;
    expect_refusals(rigs_all(), KIND, refusals, COUNT_OF(refusals));
}

static void test_limits(void **state)
{
    json_t *fields = json_of("{'query':['AC','CC'],'target':['ACG','ACC','AAA'],'max_gap':1}");
    const struct request request = { .fields = fields };
    struct limits limits = LIMITS_DEFAULT;
    struct error err;

    (void)state;
    limits.max_cells = 29;
    assert_null(task_parse(KIND, &request, &limits, &err));
    assert_non_null(strstr(err.message, "is 30; the most allowed is 29 (max_cells)"));
    limits.max_result_rows = 5;
    assert_null(task_parse(KIND, &request, &limits, &err));
    assert_non_null(strstr(err.message, "is 6; the most allowed is 5 (max_result_rows)"));
    json_decref(fields);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_batch),
        cmocka_unit_test(test_published_cases),
        cmocka_unit_test(test_random_batches),
        cmocka_unit_test(test_screening_scores),
        cmocka_unit_test(test_edge_of_16_bits),
        cmocka_unit_test(test_more_than_one_launch_holds),
        cmocka_unit_test(test_long_pairs_and_gaps),
        cmocka_unit_test(test_ties_across_strips),
        cmocka_unit_test(test_longest_gap_that_wins),
        cmocka_unit_test(test_long_work_pauses),
        cmocka_unit_test(test_band_cells),
        cmocka_unit_test(test_queries_that_do_not_fit),
        cmocka_unit_test(test_formats),
        cmocka_unit_test(test_alignment_formats),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_limits),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
