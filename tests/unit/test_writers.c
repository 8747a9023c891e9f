/* The writers, on hits that are made by hand. Requests and results here use ' for ". */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/put_text.h"
#include "report/blast.h"
#include "report/calls.h"
#include "report/saved.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

/* The first and the last 2 letters of the read's reverse complement, UUACNGGAUUGC, stay out. */
#define READ "'query':'@r:1 x\\nGCAAUCCNGUAA\\n+\\nABCDEFGHIJKL','target':'>=t d\\\\\\nCCTACNGCCGCTTA'"

static const uint32_t operations[] = { OPERATION(OPERATION_SAME, 3),      OPERATION(OPERATION_SAME, 2),
                                       OPERATION(OPERATION_DELETION, 2),  OPERATION(OPERATION_SAME, 1),
                                       OPERATION(OPERATION_DIFFERENT, 1), OPERATION(OPERATION_SAME, 1),
                                       OPERATION(OPERATION_INSERTION, 1) };
static const struct hit minus = { .bits = 20.2222,
                                  .evalue = 1.373971e-4,
                                  .alignment = { .score = 21,
                                                 .query_begin = 1,
                                                 .query_end = 10,
                                                 .target_begin = 2,
                                                 .target_end = 12,
                                                 .operation_count = COUNT_OF(operations),
                                                 .is_reverse = true } };
static const struct hit unassessed = { .bits = NAN,
                                       .evalue = NAN,
                                       .alignment = { .query_end = 3, .target_end = 3, .operation_count = 1 } };
static const struct hit empty = { .bits = NAN, .evalue = NAN };

/* All but the last operation, once round a circle from its 7th letter. */
#define ROUND "'query':'>r\\nGTCAGCAT','target':'>c\\nGTTCCTGTCA','preset':'blast'"
static const struct hit round_origin = {
    .alignment = { .score = 3, .query_end = 8, .target_begin = 6, .target_end = 16, .operation_count = 6 }
};

static const struct row_case {
    const char *members;
    const struct hit *hit;
    enum result_format format;
    bool is_search;
    const char *wanted;
} rows[] = {
    { READ ",'detail':'score','preset':'emboss'", &minus, FORMAT_JSON, false,
      "{'query':'r:1','target':'=t','query_index':0,'target_index':0,'score':10.5}" },
    { READ ",'detail':'full'", &minus, FORMAT_JSON, true,
      "{'query':'r:1','target':'=t','query_index':0,'target_index':0,'score':21,'strand':'-','query_start':3,"
      "'query_end':11,'target_start':3,'target_end':12,'cigar':'5=2D1=1X1=1I','length':11,'identities':7,'mismatches':"
      "1,"
      "'gaps':3,'gap_opens':2,'query_length':12,'target_length':14,'positives':7,'query_frame':null,'target_frame':"
      "null,'aligned_query':'UACNG--GAUU',"
      "'aligned_target':'TACNGCCGCT-','midline':'|||||  |.| "
      "','description':'d\\\\','bits':20.222,'evalue':1.37e-04,'bias':0,'round':1}" },
    { READ ",'mode':'global','detail':'score'", &empty, FORMAT_JSON, true,
      "'bits':null,'evalue':null,'bias':null,'round':1}" },
    { READ, &empty, FORMAT_JSON, false,
      "'query_start':null,'query_end':null,'target_start':null,'target_end':null,'cigar':'','length':0" },
    { "'query':'A','target':[{'id':'\\u00e9\\t\\\\','sequence':'A'}]", &empty, FORMAT_JSON, false,
      "{'query':'query1','target':'\u00e9\\u0009\\\\','query_index'" },
    { READ, &minus, FORMAT_TSV, false, "r:1\t'=t\t63.636\t11\t1\t2\t3\t11\t12\t3\t1.37e-04\t20.2\n" },
    { READ, &unassessed, FORMAT_TSV, false, "\t1\t3\tNA\tNA\n" },
    { READ ",'preset':'emboss'", &minus, FORMAT_SAM, false,
      "@HD\tVN:1.6\tSO:unsorted\tGO:query\n@SQ\tSN:_t\tLN:14\n@PG\tID:alignd\tPN:alignd\tVN:" ALIGND_VERSION "\n"
      "r:1\t16\t_t\t3\t255\t1S5=2D1=1X1=1I2S\t*\t0\t0\tTTACNGGATTGC\tLKJIHGFEDCBA\tNM:i:5\tAS:i:11\tzs:f:10.5\n" },
    { "'query':'>@q\\nmk*','target':'MK'", &empty, FORMAT_SAM, false, "\n_q\t4\t*\t0\t0\t*\t*\t0\t0\tMKX\t*\n" },
    { "'query':'A','target':'>a(\\nA\\n>a)\\nA\\n>a_~2\\nA\\n>a_\\nA'", &empty, FORMAT_SAM, false,
      "SN:a_\tLN:1\n@SQ\tSN:a_~2\tLN:1\n@SQ\tSN:a_~2~3\tLN:1\n@SQ\tSN:a_~4\t" },
    { ROUND, &round_origin, FORMAT_JSON, false, "'target_start':7,'target_end':6,'cigar':'5=2D1=1X1='" },
    { ROUND ",'detail':'full'", &round_origin, FORMAT_JSON, false, "'aligned_target':'GTCAGTTCCT'" },
    { ROUND, &round_origin, FORMAT_TSV, false, "\t1\t8\t7\t16\t" },
    { ROUND, &round_origin, FORMAT_SAM, false,
      "\nr\t0\tc\t7\t255\t4=4S\t*\t0\t0\tGTCAGCAT\t*\tNM:i:0\tAS:i:3\n"
      "r\t2048\tc\t1\t255\t4S1=2D1=1X1=\t*\t0\t0\tGTCAGCAT\t*\tNM:i:3\tAS:i:3\n" },
    { READ, &minus, FORMAT_A3M, true, ">r:1 x\nGCAAUCCNGUAA\n>=t/12-3 d\\\n---AGCggCNGTA-\n" },
    { READ, &minus, FORMAT_STOCKHOLM, true,
      "# STOCKHOLM 1.0\n#=GF ID r:1\n\n#=GS r:1 DE x\n#=GS =t/12-3 DE d\\\n\n"
      "r:1     GCAAUC..CNGUAA\n=t/12-3 ---AGCggCNGTA-\n#=GC RF xxxxxx..xxxxxx\n//\n" },
    { ROUND, &round_origin, FORMAT_A3M, true, ">c/7-6\nGTCAGttCCT\n" },
    { ROUND, &round_origin, FORMAT_PAF, false, "\tcg:Z:4=\nr\t8\t4\t8\t+\tc\t10\t0\t6\t3\t6\t255\t" },
    { ROUND, &round_origin, FORMAT_FASTA, false, ">c:7-6 [query=r]\nGTCAGTTCCT\n" },
    { ROUND, &round_origin, FORMAT_VCF, false,
      "\tr\nc\t1\t.\tGTT\tG\t.\t.\t.\tGT\t1\nc\t5\t.\tC\tA\t.\t.\t.\tGT\t1\n" },
    { READ ",'match':2,'mismatch':-3", &minus, FORMAT_PAIR, false,
      "# 1: r_1\n# 2: =t\n# Matrix: match 2, mismatch -3\n# Gap_penalty: 7.0\n# Extend_penalty: 2.0\n#\n# Length: 11\n"
      "# Identity:       7/11 (63.6%)\n# Similarity:     7/11 (63.6%)\n# Gaps:           3/11 (27.3%)\n# Score: "
      "21.0\n#\n#\n"
      "#=======================================\n\n"
      "r_1               11 UACNG--GAUU      3\n"
      "                     |||||  |.| \n"
      "=t                 3 TACNGCCGCT-     12\n\n\n#---" },
};

static bool append_saved(void *saved, const void *data, size_t size, struct error *err)
{
    bytes_append(saved, data, size);
    return bytes_check(saved, err);
}

static void free_saved(void *saved)
{
    bytes_free(saved);
}

/* The result must give the same text after it has been saved and loaded. For the caller to free. */
static struct bytes write_result(const struct result *result, const struct output_request *asked)
{
    const struct output_offer offer = report_offer(&result->report);
    struct bytes text = { 0 }, saved = { 0 }, again = { 0 };
    struct result loaded;
    struct output output;
    struct error err;

    EXPECT_OK(output_choose(asked, &offer, &output, &err), err);
    result_write_body(result, &output, &text);
    EXPECT_OK(result_save(result, append_saved, &saved, &err), err);
    EXPECT_OK(result_load((struct text_view){ saved.data, saved.size }, free_saved, &saved, &loaded, &err), err);
    result_write_body(&loaded, &output, &again);
    assert_string_equal(bytes_text(&again), bytes_text(&text));
    result_clear(&loaded);
    bytes_free(&again);
    for (size_t i = 0; i < text.size; i++)
        text.data[i] = text.data[i] == '"' ? '\'' : text.data[i];
    return text;
}

/* The only query of an align request with these hits. */
static struct bytes write_hits(const char *members, const struct hit *hits, size_t count, bool is_search,
                               const struct output_request *asked)
{
    json_t *fields = json_of("{%s}", members);
    struct task *task = expect_task(kind_find("align"), fields);
    struct search_result found = { .query_count = 1, .queries = &(struct query_hits){ .count = count } };
    struct result result = { .kind = "align" };

    for (size_t i = 0; i < count; i++)
        hit_list_add(&found.hits, &hits[i], operations + hits[i].alignment.first_operation);
    task->kind->report(task, NULL, &result.report);
    result.report.layout = is_search ? LAYOUT_SEARCH : LAYOUT_PAIRS;
    if (result.report.targets->count > 2) {
        static const struct report_dataset datasets[] = { { "first", 0 }, { "second", 2 } };

        result.report.datasets = datasets;
        result.report.dataset_count = COUNT_OF(datasets);
    }
    report_use_search_result(&result.report, &found);
    const struct bytes text = write_result(&result, asked);
    hit_list_free(&found.hits);
    task_destroy(task);
    json_decref(fields);
    return text;
}

static void test_rows(void **state)
{
    (void)state;
    for (const struct row_case *c = rows; c < rows + COUNT_OF(rows); c++) {
        struct bytes text = write_hits(c->members, c->hit, 1, c->is_search,
                                       &(struct output_request){ .format = format_names[c->format] });

        EXPECT(strstr(bytes_text(&text), c->wanted), "wanted\n%s\ngot\n%s", c->wanted, bytes_text(&text));
        bytes_free(&text);
    }
}

static void test_table_keeps_a_targets_hits_together(void **state)
{
    static const uint32_t targets[] = { 1, 0, 1, 2, 0, 1 };
    struct hit hits[COUNT_OF(targets)];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        hits[i] = unassessed;
        hits[i].alignment.target_index = targets[i];
        hits[i].bits = 9.0 - (double)i;
    }
    struct bytes text =
        write_hits("'query':'ACG','target':'>a\\nACG\\n>b\\nACG\\n>c\\nACG'", hits, COUNT_OF(hits), true,
                   &(struct output_request){ "tsv", "sseqid bitscore dataset", .header = "true" });
    assert_string_equal(bytes_text(&text), "sseqid\tbitscore\tdataset\nb\t9.0\tfirst\nb\t7.0\tfirst\nb\t4.0\tfirst\n"
                                           "a\t8.0\tfirst\na\t5.0\tfirst\nc\t6.0\tsecond\n");
    bytes_free(&text);
}

/* Every call of a report, as text. */
static struct bytes list_calls(const struct report *report, size_t most_bytes, size_t *batches)
{
    struct call_batch batch = { .report = report, .most_bytes = most_bytes };
    struct bytes text = { 0 };

    for (*batches = 0; batch.end != UINT64_MAX; ++*batches) {
        assert_true(call_batch_next(&batch));
        for (size_t i = 0; i < BYTES_COUNT(&batch.calls, struct call); i++) {
            const struct call *call = BYTES_ITEMS(&batch.calls, struct call) + i;

            bytes_printf(&text, "%" PRIx64 " %u %u ", call->place, call->query, call->length);
            if (call->query_length)
                bytes_append(&text, batch.letters.data + call->letters, call->length + call->query_length);
        }
    }
    call_batch_free(&batch);
    return text;
}

static void test_calls_do_not_depend_on_the_size_of_batches(void **state)
{
    struct random random = { 4 };
    json_t *fields = json_of("{'query':[],'target':[],'mode':'global','alphabet':'dna'}");
    struct report report = { 0 };
    struct error err;
    size_t batches;

    (void)state;
    for (int i = 0; i < 16; i++) {
        char letters[41] = "";

        for (int64_t left = random_between(&random, 20, 40); left--;)
            letters[left] = "AACCGN"[random_between(&random, 0, 5)];
        json_array_append_new(json_object_get(fields, i % 2 ? "query" : "target"), json_string(letters));
    }
    struct task *task = expect_task(kind_find("align"), fields);
    void *job = task_run_alone(task, rigs_all()->worker, 5, 3600, &err);
    EXPECT_OK(job, err);
    task->kind->report(task, job, &report);
    struct bytes whole = list_calls(&report, SIZE_MAX, &batches);
    assert_true(batches == 1 && whole.size > 10000);
    for (size_t most_bytes = 1; most_bytes < 20000; most_bytes *= 5) {
        struct bytes cut = list_calls(&report, most_bytes, &batches);

        assert_true(batches > 1);
        assert_string_equal(bytes_text(&cut), bytes_text(&whole));
        bytes_free(&cut);
    }
    bytes_free(&whole);
    task_state_destroy(task, job);
    task_destroy(task);
    json_decref(fields);
}

static void test_accessions_are_blasts(void **state)
{
    static const char *const cases[][3] = {
        { "sp|P69905.2|HBA_HUMAN", "P69905", "P69905.2" },
        { "tr|A0A024R161|A0A024R161_HUMAN", "A0A024R161", "A0A024R161" },
        { "gi|55|gb|AAB12346.1|LOC", "AAB12346", "AAB12346.1" },
        { "gi|56", "56", "56" },
        { "WP_012345678.1", "WP_012345678", "WP_012345678.1" },
        { "P69905.2", "P69905", "P69905.2" },
        { "pdb|1ABC|A", "1ABC_A", "1ABC_A" },
        { "pir||S123", "S123", "S123" },
        { "gnl|db|tag.1", "db:tag.1", "db:tag.1" },
        { "lcl|foo.2", "foo.2", "foo.2" },
        { "scaffold12345.1", "scaffold12345.1", "scaffold12345.1" },
        { "gene|other.1", "gene|other.1", "gene|other.1" },
        { "sp|", "sp|", "sp|" },
    };

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct bytes accession = { 0 };

        blast_write_accession(cases[i / 2][0], i % 2, &accession);
        assert_string_equal(bytes_text(&accession), cases[i / 2][1 + i % 2]);
        bytes_free(&accession);
    }
}

/* Ids are copied a word at a time, up to a limit on their length. */
static void test_json_escapes_an_id_at_any_place(void **state)
{
    static const char *const endings[] = { "", "\\\\", "\\u0001", "\u00e9", "\\\\z" };
    char members[512], wanted[512], id[160] = "";

    (void)state;
    for (size_t length = 1; length < 140; length++)
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            snprintf((char *)memset(id, 'a', length) + length, sizeof id - length, "%s", endings[i]);
            snprintf(members, sizeof members,
                     "'query':[{'id':'%s','sequence':'A'}],'target':[{'id':'%s','sequence':'A'}]", id, id);
            snprintf(wanted, sizeof wanted, "[{'query':'%s','target':'%s','query_index'", id, id);
            struct bytes text = write_hits(members, &empty, 1, false, &(struct output_request){ .format = "json" });

            EXPECT(strstr(bytes_text(&text), wanted), "%s lacks %s", bytes_text(&text), wanted);
            bytes_free(&text);
        }
}

static void test_numbers_read_as_printf_writes_them(void **state)
{
    struct random random = { 3 };
    char ours[NUMBER_TEXT_BYTES + 1], theirs[64];

    (void)state;
    for (int round = 0; round < 100000; round++) {
        const int64_t whole = (int64_t)random_next(&random) >> random_between(&random, 20, 63);
        const double real = round ? exp((double)random_between(&random, -690000, 60000) / 1000) : 9.9996;
        const uint64_t natural = round < 2000 ? (uint64_t)round : random_next(&random) >> round % 64;

        *put_unsigned(ours, natural) = 0;
        snprintf(theirs, sizeof theirs, "%" PRIu64, natural);
        assert_string_equal(ours, theirs);
        *put_thousandths(ours, whole) = 0;
        snprintf(theirs, sizeof theirs, "%.14g", (double)whole / 1000);
        assert_string_equal(ours, theirs);
        *put_scientific(ours, real, 3) = 0;
        snprintf(theirs, sizeof theirs, "%.2e", real);
        assert_string_equal(ours, theirs);
    }
    *put_unsigned(ours, UINT64_MAX) = 0;
    assert_string_equal(ours, "18446744073709551615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rows),
        cmocka_unit_test(test_table_keeps_a_targets_hits_together),
        cmocka_unit_test(test_calls_do_not_depend_on_the_size_of_batches),
        cmocka_unit_test(test_accessions_are_blasts),
        cmocka_unit_test(test_json_escapes_an_id_at_any_place),
        cmocka_unit_test(test_numbers_read_as_printf_writes_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
