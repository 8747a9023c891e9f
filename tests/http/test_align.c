/* POST /v1/align. */
#include "tests/support/pair_cases.h"
#include "tests/support/random.h"
#include "tests/support/server.h"

static json_t *align_over_http(void *server, const json_t *fields)
{
    json_t *answer = http_post_json(server, "/v1/align", fields);
    json_t *results = json_incref(json_object_get(answer, "results"));

    json_decref(answer);
    return results;
}

static void test_scores_equal_those_of_other_aligners(void **state)
{
    check_pair_cases(align_over_http, *state);
}

static void expect_text(struct http_response response, const char *text)
{
    EXPECT(strstr(bytes_text(&response.body), text), "%.2000s\nlacks %s", bytes_text(&response.body), text);
    expect_status(response, 200);
}

static void test_minus_strand_in_every_format(void **state)
{
    static const char body[] =
        "{\"query\":\"CCAACGTTTGGCATC\",\"target\":\"TTTGATGCCAAACGTTAA\",\"strand\":\"both\",\"detail\":\"full\"}";

    expect_text(HTTP(*state, .path = "/v1/align", .body = body),
                "\"score\":26,\"strand\":\"-\",\"query_start\":3,\"query_end\":15,\"target_start\":4,"
                "\"target_end\":16,\"cigar\":\"13=\"");
    expect_text(HTTP(*state, .path = "/v1/align?format=tsv", .body = body), "\t13\t0\t0\t3\t15\t16\t4\t");
    expect_text(HTTP(*state, .path = "/v1/align?format=sam", .body = body),
                "query1\t16\ttarget1\t4\t255\t13=2S\t*\t0\t0\tGATGCCAAACGTTGG\t");
    expect_text(HTTP(*state, .path = "/v1/align?format=pair", .body = body), "GATGCCAAACGTT");
}

/* The read is the end of the target without CCC, a gap that can lie in one place only. */
static void test_read_against_a_long_stored_target(void **state)
{
    struct random random = { 6 };
    char *target = random_letters(&random, DNA_LETTERS, 3000000);
    struct bytes request = { 0 };

    for (int i = 0; i < 5; i++)
        target[2999899 + i] = "ACCCT"[i];
    expect_status(HTTP(*state, .method = "PUT", .path = "/v1/datasets/long", .body = target), 201);
    bytes_printf(&request, "{\"query\":\"%.100s%s\",\"target\":{\"dataset\":\"long\"},\"mode\":\"semiglobal\"}",
                 target + 2999800, target + 2999903);
    expect_text(HTTP(*state, .path = "/v1/align", .body = bytes_text(&request)),
                "\"target_start\":2999801,\"target_end\":3000000,\"cigar\":\"100=3D97=\"");
    bytes_free(&request);
    free(target);
}

static void test_stats_count_the_cells_computed(void **state)
{
    struct random random = { 7 };
    char *query = random_letters(&random, DNA_LETTERS, 7000), *other = random_letters(&random, DNA_LETTERS, 7000);
    json_t *fields = json_pack("{s:s, s:[s,s], s:s}", "query", query, "target", query, other, "strand", "forward");
    json_t *answer = http_post_json(*state, "/v1/align", fields);
    double seconds, cells, computed, gcups;

    assert_int_equal(json_unpack(answer, "{s:{s:F, s:F, s:F, s:F}}", "stats", "seconds", &seconds, "cells", &cells,
                                 "cells_computed", &computed, "gcups", &gcups),
                     0);
    assert_true(cells == 98e6 && computed >= 49e6 && computed < 49.1e6);
    assert_float_equal((gcups * seconds), (computed / 1e9), 1e-4);
    json_decref(answer);
    json_decref(fields);
    free(query);
    free(other);
}

static void test_errors_name_the_field_and_the_record(void **state)
{
    static const struct {
        const char *body, *pointer, *words;
    } cases[] = {
        { "{\"query\":[\"ACGT\",\"AC?T\"],\"target\":\"ACGT\"}", "/query", "?" },
        { "{\"query\":\"ACGT\",\"target\":\">a\\nACGT\\n>b\\nACET\",\"alphabet\":\"dna\"}", "/target", "record 2" },
        { "{\"query\":\"ACGT\",\"target\":\"ACGT\",\"gap_open\":1,\"gap_extend\":2}", "/gap_extend", "gap_open" },
        { "{\"query\":\"ACGT\",\"target\":\">a\\nACGT\\n>b\\nACGT\",\"pairing\":\"zip\"}", "/pairing",
          "query has 1 and target has 2: target record 2 (b)" },
        { "{\"query\":\"ACGT\",\"target\":\"ACGT\",\"pairing\":\"best\"}", "/pairing", "zip" },
        { "{\"query\":[\"A\",\"C\"],\"target\":[\"A\",\"C\",\"G\"]}", "/pairing", "max_result_rows" },
        { "{\"query\":\"ACGTACGT\",\"target\":\"ACGTACGT\",\"strand\":\"both\"}", "/target", "max_cells" },
    };
    struct server *server = SERVER_START(.flags = LIST("--max-result-rows", "5", "--max-cells", "100"));

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *problem = expect_json(HTTP(server, .path = "/v1/align", .body = cases[i].body), 422);
        const char *pointer = json_string_value(json_object_get(problem, "pointer"));
        const char *detail = json_string_value(json_object_get(problem, "detail"));

        EXPECT(pointer && strstr(pointer, cases[i].pointer) == pointer && strstr(detail, cases[i].words),
               "%s gives %s at %s", cases[i].body, detail, pointer);
        json_decref(problem);
    }
    expect_status(HTTP(server, .path = "/v1/align", .body = "{\"query\":\"ACGTACGTAC\",\"target\":\"ACGTACGTAC\"}"),
                  200);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scores_equal_those_of_other_aligners),
        cmocka_unit_test(test_minus_strand_in_every_format),
        cmocka_unit_test(test_read_against_a_long_stored_target),
        cmocka_unit_test(test_stats_count_the_cells_computed),
        cmocka_unit_test(test_errors_name_the_field_and_the_record),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
