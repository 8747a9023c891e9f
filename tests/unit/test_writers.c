/* The writers, on hits that are made by hand. Requests and results here use ' for ". */
#include <math.h>
#include <stdio.h>

#include "base/put_text.h"
#include "report/result.h"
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
      "','description':'d\\\\','bits':20.222,'evalue':1.37397e-04,'bias':0}" },
    { READ ",'mode':'global','detail':'score'", &empty, FORMAT_JSON, true, "'bits':null,'evalue':null,'bias':null}" },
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
    { READ ",'match':2,'mismatch':-3", &minus, FORMAT_PAIR, false,
      "# 1: r_1\n# 2: =t\n# Matrix: match 2, mismatch -3\n# Gap_penalty: 7.0\n# Extend_penalty: 2.0\n#\n# Length: 11\n"
      "# Identity:       7/11 (63.6%)\n# Similarity:     7/11 (63.6%)\n# Gaps:           3/11 (27.3%)\n# Score: "
      "21.0\n#\n#\n"
      "#=======================================\n\n"
      "r_1               11 UACNG--GAUU      3\n"
      "                     |||||  |.| \n"
      "=t                 3 TACNGCCGCT-     12\n\n\n#---" },
};

/* The first query of an align request with these hits. For the caller to free. */
static struct bytes write_hits(const char *members, const struct hit *hits, size_t count, bool is_search,
                               const struct output_request *asked)
{
    json_t *fields = json_of("{%s}", members);
    struct task *task = expect_task(kind_find("align"), fields);
    struct search_result found = { .query_count = 1, .queries = &(struct query_hits){ .count = count } };
    struct result result = { 0 };
    struct bytes text = { 0 };
    struct output output;
    struct error err;

    for (size_t i = 0; i < count; i++)
        hit_list_add(&found.hits, &hits[i], operations);
    task->kind->report(task, NULL, &result.report);
    result.report.layout = is_search ? LAYOUT_SEARCH : LAYOUT_PAIRS;
    report_use_search_result(&result.report, &found);
    const struct output_offer offer = report_offer(&result.report);
    EXPECT_OK(output_choose(asked, &offer, &output, &err), err);
    result_write_body(&result, &output, &text);
    for (size_t i = 0; i < text.size; i++)
        text.data[i] = text.data[i] == '"' ? '\'' : text.data[i];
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
    struct bytes text = write_hits("'query':'ACG','target':'>a\\nACG\\n>b\\nACG\\n>c\\nACG'", hits, COUNT_OF(hits),
                                   true, &(struct output_request){ "tsv", "sseqid bitscore", "true" });
    assert_string_equal(bytes_text(&text), "sseqid\tbitscore\nb\t9.0\nb\t7.0\nb\t4.0\na\t8.0\na\t5.0\nc\t6.0\n");
    bytes_free(&text);
}

static void test_numbers_read_as_printf_writes_them(void **state)
{
    struct random random = { 3 };
    char ours[NUMBER_TEXT_BYTES + 1], theirs[64];

    (void)state;
    for (int round = 0; round < 100000; round++) {
        const int64_t whole = (int64_t)random_next(&random) >> random_between(&random, 20, 63);
        const double real = round ? exp((double)random_between(&random, -690000, 60000) / 1000) : 9.9996;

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
        cmocka_unit_test(test_numbers_read_as_printf_writes_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
