/* The align kind in this process: known scores, and whole results against the oracle however the job is cut. */
#include <stdlib.h>

#include "kinds/alignment/align.h"
#include "report/result.h"
#include "tests/oracle/alignment.h"
#include "tests/support/kind_checks.h"
#include "tests/support/pair_cases.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

static json_t *align_on_rig(void *rig, const json_t *fields)
{
    return rig_results(rig, kind_find("align"), fields, UNCUT);
}

static void test_scores_equal_those_of_other_aligners(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig)
        check_pair_cases(align_on_rig, rig);
}

static struct align_task *parse(const json_t *fields)
{
    struct error err;
    struct task *task =
        task_parse(kind_find("align"), &(struct request){ .fields = (json_t *)fields }, &LIMITS_DEFAULT, &err);

    EXPECT_OK(task, err);
    return (struct align_task *)task;
}

/* A side's letters in one frame, or as they are for frame 0. For the caller to free. */
static char *read_frame(const struct align_task *task, const struct sequence_set *set, uint32_t index, int frame)
{
    const uint64_t length = sequence_length(set, index);
    char *letters = calloc(length + 1, 1);

    if (frame)
        translate_frame(task->inputs.translation.genetic_code, sequence_letters(set, index), length, frame, 0,
                        frame_length(length, frame), (uint8_t *)letters);
    else
        memcpy(letters, sequence_letters(set, index), length);
    return letters;
}

/* The oracle's alignment in the best pair of frames, and of equals the first. */
static void expect_translated_row(const struct align_task *task, uint32_t query, uint32_t target, struct hit_list *hits)
{
    static const int8_t frames[][FRAMES] = { { 0 }, { 1, 2, 3, -1, -2, -3 } };
    const struct translation translation = task->inputs.translation;
    const int count = task->options.both_strands ? 6 : 3;
    struct hit best = { .alignment.score = INT32_MIN };
    struct alignment_list list = { 0 };

    for (int i = 0; i < (translation.of_query ? count : 1); i++)
        for (int j = 0; j < (translation.of_target ? count : 1); j++) {
            struct hit hit = { .query_frame = frames[translation.of_query][i],
                               .target_frame = frames[translation.of_target][j] };
            char *rows = read_frame(task, task->inputs.queries, query, hit.query_frame);
            char *columns = read_frame(task, task->inputs.targets, target, hit.target_frame);

            if (*rows && *columns) {
                hit.alignment = *oracle_align(&task->inputs.scoring,
                                              &(struct pair){ .query = (uint8_t *)rows,
                                                              .target = (uint8_t *)columns,
                                                              .query_length = strlen(rows),
                                                              .target_length = strlen(columns),
                                                              .mode = task->options.mode },
                                              &list);
                best = hit.alignment.score > best.alignment.score ? hit : best;
            }
            free(rows);
            free(columns);
        }
    best.alignment.query_index = query;
    best.alignment.target_index = target;
    hit_list_add(hits, &best, alignment_operations(&list, &best.alignment));
    alignment_list_free(&list);
}

/* The oracle's alignment on the better strand, and on `+` if they tie. */
static void expect_row(const struct align_task *task, uint32_t query, uint32_t target, struct hit_list *hits)
{
    const struct alignment_inputs *inputs = &task->inputs;
    struct alignment_list list = { 0 };

    if (inputs->translation.genetic_code) {
        expect_translated_row(task, query, target, hits);
        return;
    }
    for (int strand = 0; strand <= task->options.both_strands; strand++)
        oracle_align(&inputs->scoring,
                     &(struct pair){ .query = sequence_letters(inputs->queries, query),
                                     .target = sequence_letters(inputs->targets, target),
                                     .query_length = sequence_length(inputs->queries, query),
                                     .target_length = sequence_length(inputs->targets, target),
                                     .mode = alignment_mode_on_strand(task->options.mode, strand),
                                     .is_reverse = strand },
                     &list);
    struct alignment *best = alignment_list_at(&list, 0);

    if (task->options.both_strands && best[1].score > best[0].score)
        best++;
    best->query_index = query;
    best->target_index = target;
    hit_list_add(hits, &(struct hit){ .alignment = *best }, alignment_operations(&list, best));
    alignment_list_free(&list);
}

static void write_expected(const struct align_task *task, struct bytes *out)
{
    const size_t count = task->inputs.queries->count, per_query = task->rows / count;
    struct search_result found = { .query_count = count, .queries = calloc(count, sizeof *found.queries) };
    struct result result = { 0 };

    for (uint32_t query = 0; query < count; query++) {
        found.queries[query] = (struct query_hits){ .first = query * per_query, .count = per_query };
        for (uint32_t i = 0; i < per_query; i++)
            expect_row(task, query, task->is_zip ? query : i, &found.hits);
    }
    align_report(&task->task, NULL, &result.report);
    report_use_search_result(&result.report, &found);
    result_write_body(&result, &(struct output){ 0 }, out);
    search_result_free(&found);
}

static void check_against_oracle(json_t *fields, struct cut cut)
{
    struct align_task *task = parse(fields);
    struct bytes expected = { 0 };
    struct error err;

    write_expected(task, &expected);
    FOR_EACH_RIG (rig) {
        struct bytes found = { 0 };
        size_t same = 0;

        EXPECT_OK(rig_render(rig, task->task.kind, fields, cut, FORMAT_JSON, &found, &err), err);
        while (same < MIN(found.size, expected.size) && found.data[same] == expected.data[same])
            same++;
        EXPECT(same == found.size && same == expected.size, "%s: ...%.200s\nis not ...%.200s", rig->name,
               bytes_text(&found) + same - MIN(same, 100), bytes_text(&expected) + same - MIN(same, 100));
        bytes_free(&found);
    }
    bytes_free(&expected);
    task_destroy(&task->task);
    json_decref(fields);
}

static json_t *random_sequences(struct random *random, const char *letters, size_t count, size_t longest)
{
    json_t *sequences = json_array();

    while (count--) {
        char *sequence = random_letters(random, letters, random_between(random, 1, (int64_t)longest));

        json_array_append_new(sequences, json_string(sequence));
        free(sequence);
    }
    return sequences;
}

static void test_every_mode_strand_pairing_and_detail(void **state)
{
    static const char *const ends[] = { "query_start", "query_end", "target_start", "target_end" };
    static const char *const details[] = { "score", "cigar", "full" };
    struct random random = { 3 };

    (void)state;
    for (unsigned round = 0; round < 40; round++) {
        const unsigned mode = round / 2;
        const bool is_zip = random_between(&random, 0, 2) == 0;
        const size_t queries = random_between(&random, 1, 9),
                     targets = is_zip ? queries : (size_t)random_between(&random, 1, 9);
        json_t *fields =
            json_pack("{s:o,s:o,s:s,s:s,s:s,s:s,s:s,s:[]}", "query", random_sequences(&random, "ACGTTAun", queries, 40),
                      "target", random_sequences(&random, "ACGTTA", targets, 60), "pairing", is_zip ? "zip" : "all",
                      "strand", round % 2 ? "both" : "forward", "detail", details[round % 3], "preset",
                      round % 5 ? "blast" : "emboss", "mode", mode < 16 ? "global" : "local", "free_ends");

        for (unsigned end = 0; mode < 16 && end < COUNT_OF(ends); end++)
            if (mode >> end & 1)
                json_array_append_new(json_object_get(fields, "free_ends"), json_string(ends[end]));
        check_against_oracle(fields, round % 4 ? (struct cut){ random_between(&random, 1, 40), 0 } : UNCUT);
    }
}

/* At least a codon each, and often so few bases that some frames have none. */
static json_t *random_side(struct random *random, bool is_dna)
{
    json_t *sequences = json_array();

    for (int i = 0; i < 5; i++) {
        char *sequence = random_letters(random, is_dna ? "ACGTACGTACGTunR" : ALL_PROTEIN_LETTERS,
                                        random_between(random, is_dna ? 3 : 1, i % 2 ? 5 : 90));

        json_array_append_new(sequences, json_string(sequence));
        free(sequence);
    }
    return sequences;
}

static void test_every_translation(void **state)
{
    static const char *const sides[] = { "query", "target", "both" }, *const strands[] = { "auto", "forward", "both" };
    static const char *const modes[] = { "local", "global", "semiglobal", "overlap" };
    static const char *const details[] = { "cigar", "score", "full", "cigar", "cigar" };
    struct random random = { 6 };

    (void)state;
    for (unsigned round = 0; round < 24; round++) {
        json_t *fields = json_pack("{s:s,s:s,s:s,s:s,s:s,s:i}", "translate", sides[round % 3], "strand",
                                   strands[round / 3 % 3], "mode", modes[round % 4], "detail", details[round % 5],
                                   "pairing", round % 7 ? "all" : "zip", "genetic_code", 1 + round % 6);

        json_object_set_new(fields, "query", random_side(&random, round % 3 != 1));
        json_object_set_new(fields, "target", random_side(&random, round % 3 != 0));
        check_against_oracle(fields, round % 2 ? (struct cut){ random_between(&random, 1, 12), 0 } : UNCUT);
    }
}

/* The positions are tblastn's and blastx's. */
static void test_a_protein_finds_its_gene_unasked(void **state)
{
    struct bytes protein = read_file("tests/data/cases/prot.fa"), gene = read_file("tests/data/cases/cds.fa");

    (void)state;
    for (int is_swapped = 0; is_swapped < 2; is_swapped++) {
        json_t *fields = json_pack("{s:s,s:s}", is_swapped ? "target" : "query", bytes_text(&protein),
                                   is_swapped ? "query" : "target", bytes_text(&gene));
        json_t *rows = align_on_rig(rigs_all(), fields), *row = json_array_get(rows, 0);

        assert_string_equal(json_string_value(json_object_get(row, "cigar")), "100=");
        assert_int_equal(json_integer_value(json_object_get(row, is_swapped ? "query_frame" : "target_frame")), 1);
        assert_int_equal(json_integer_value(json_object_get(row, is_swapped ? "query_end" : "target_end")), 300);
        json_decref(rows);
        json_decref(fields);
    }
    bytes_free(&protein);
    bytes_free(&gene);
}

static void test_what_cannot_be_translated_is_refused(void **state)
{
    static const struct refusal refusals[] = {
        { "{'query':'MKVLWE','target':'ACGTAC','genetic_code':7}", ERROR_INVALID, "/genetic_code",
          "1, 2, 3, 4, 5, 6, 9" },
        { "{'query':'MKVLWE','target':'MKVLWE','translate':'query'}", ERROR_INVALID, "/query", "translate" },
        { "{'query':'MKVLWE','target':['ACGTAC','AC'],'translate':'target'}", ERROR_INVALID, "/target", "record 2" },
        { "{'query':'MKL','target':'ACGTAC','translate':'target','matrix':'M K L\\nM 1 0 0\\nK 0 1 0\\nL 0 0 1'}",
          ERROR_INVALID, "/matrix", "has no X" },
    };

    (void)state;
    expect_refusals(rigs_all(), kind_find("align"), refusals, COUNT_OF(refusals));
}

/* Enough letters to be read from the device's copy, and enough rows for several blocks and rendered chunks. */
static void test_large_batches(void **state)
{
    struct random random = { 4 };

    (void)state;
    check_against_oracle(json_pack("{s:o,s:o,s:s,s:s}", "query", random_sequences(&random, DNA_LETTERS, 1200, 120),
                                   "target", random_sequences(&random, DNA_LETTERS, 1200, 120), "pairing", "zip",
                                   "strand", "both"),
                         (struct cut){ 700, 0 });
    check_against_oracle(json_pack("{s:o,s:o,s:s}", "query", random_sequences(&random, DNA_LETTERS, 150, 6), "target",
                                   random_sequences(&random, DNA_LETTERS, 230, 6), "detail", "score"),
                         (struct cut){ UINT64_MAX, 0 });
}

/* Shards come back in any order, and a damaged one is refused. */
static void test_merging_backwards_keeps_rows_and_primaries(void **state)
{
    json_t *fields = json_pack("{s:[s,s],s:[s,s,s]}", "query", "ACGTACGTAC", "NNNN", "target", "ACGTAC", "ACGTACGTAC",
                               "TTACGTACGTAC");
    struct align_task *task = parse(fields);
    const struct job_kind *kind = task->task.kind;
    struct bytes sam = { 0 };
    struct phase phase = { 0 };
    struct error err;
    void *job = task_state_create(&task->task, &err);

    (void)state;
    EXPECT_OK(kind->plan(&task->task, job, &phase, &err), err);
    for (uint64_t row = phase.units; row--;) {
        struct shard shard = { .phase = &phase, .range = { row, 1 } };

        EXPECT_OK(shard_run_slice(&task->task, &shard, rigs_all()->worker, 3600, &err) == STEP_DONE, err);
        assert_false(kind->merge(&task->task, job, &phase, (struct range){ (row + 1) % 6, 1 }, &shard.partial, &err));
        EXPECT_OK(kind->merge(&task->task, job, &phase, shard.range, &shard.partial, &err), err);
        shard_clear(&shard);
    }
    EXPECT_OK(kind->plan(&task->task, job, &(struct phase){ 0 }, &err), err);
    task_render_whole(&task->task, job, FORMAT_SAM, &sam);
    assert_string_equal(strstr(bytes_text(&sam), "query1"),
                        "query1\t256\ttarget1\t1\t255\t6=4S\t*\t0\t0\tACGTACGTAC\t*\tNM:i:0\tAS:i:12\n"
                        "query1\t0\ttarget2\t1\t255\t10=\t*\t0\t0\tACGTACGTAC\t*\tNM:i:0\tAS:i:20\n"
                        "query1\t256\ttarget3\t3\t255\t10=\t*\t0\t0\tACGTACGTAC\t*\tNM:i:0\tAS:i:20\n"
                        "query2\t4\t*\t0\t0\t*\t*\t0\t0\tNNNN\t*\n");
    bytes_free(&sam);
    task_state_destroy(&task->task, job);
    task_destroy(&task->task);
    json_decref(fields);
}

static void test_cost_adds_up_each_row(void **state)
{
    struct random random = { 5 };

    (void)state;
    for (int is_zip = 0; is_zip < 2; is_zip++) {
        const size_t count = is_zip ? 512 : 20;
        json_t *fields =
            json_pack("{s:o,s:o,s:s}", "query", random_sequences(&random, DNA_LETTERS, count, 30), "target",
                      random_sequences(&random, DNA_LETTERS, count, 30), "pairing", is_zip ? "zip" : "all");
        struct align_task *task = parse(fields);
        const double overhead = (task->task.cost - task->task.work) / (double)task->rows;

        for (uint64_t row = 0; row < task->rows; row++)
            assert_int_equal(task_range_cost(&task->task, NULL, (struct range){ row, 1 }) - overhead,
                             sequence_length(task->inputs.queries, is_zip ? row : row / count) *
                                 sequence_length(task->inputs.targets, row % count));
        task_destroy(&task->task);
        json_decref(fields);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scores_equal_those_of_other_aligners),
        cmocka_unit_test(test_every_mode_strand_pairing_and_detail),
        cmocka_unit_test(test_every_translation),
        cmocka_unit_test(test_a_protein_finds_its_gene_unasked),
        cmocka_unit_test(test_what_cannot_be_translated_is_refused),
        cmocka_unit_test(test_large_batches),
        cmocka_unit_test(test_merging_backwards_keeps_rows_and_primaries),
        cmocka_unit_test(test_cost_adds_up_each_row),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
