/* POST /v1/match with inline, uploaded and stored input. */
#include "tests/support/server.h"

static void expect_body(struct http_response response, const char *expected)
{
    EXPECT(response.status == 200, "status %ld: %s", response.status, bytes_text(&response.body));
    assert_string_equal(bytes_text(&response.body), expected);
    http_response_free(&response);
}

static void store(struct server *server, const char *path, const void *data, size_t size)
{
    struct http_response response = HTTP(server, .method = "PUT", .path = path, .body = data, .size = size);

    EXPECT(response.status / 100 == 2, "%s", bytes_text(&response.body));
    http_response_free(&response);
}

static void test_json_result(void **state)
{
    const char *request = "{\"text\":\"ab\\u0000AB\",\"patterns\":[\"b\\u0000a\"],\"ignore_case\":true,"
                          "\"max_positions\":5,\"algorithm\":\"quick-search\"}";
    json_t *answer = expect_json(HTTP(*state, .path = "/v1/match", .body = request), 200);
    json_t *expected =
        json_loads("[{\"pattern\":\"b\\u0000a\",\"count\":1,\"truncated\":false,\"matches\":[{\"target\":"
                   "\"text\",\"target_index\":0,\"target_length\":5,\"start\":2,\"end\":4,"
                   "\"strand\":\"+\",\"mismatches\":0}]}]",
                   JSON_ALLOW_NUL, NULL);
    const json_t *stats = json_object_get(answer, "stats");

    assert_true(json_equal(json_object_get(answer, "results"), expected));
    assert_string_equal(json_string_value(json_object_get(stats, "algorithm")), "quick-search");
    assert_int_equal(json_integer_value(json_object_get(stats, "bytes")), 5);
    json_decref(expected);
    json_decref(answer);
}

static void test_forms(void **state)
{
    expect_body(HTTP(*state, .path = "/v1/match?format=bed",
                     .form = FORM({ "patterns", ">site\r\nGGWCC\r\n", NULL }, { "target", ">x\naggucca\n", NULL },
                                  { "max_positions", "9", NULL }, { "strand", "forward", NULL })),
                "x\t1\t6\tsite\t0\t+\n");
    expect_body(HTTP(*state, .path = "/v1/match?format=tsv",
                     .form = FORM({ "patterns", "rose", NULL }, { "text", "A Rose is a rose", NULL },
                                  { "ignore_case", "true", NULL })),
                "pattern\tcount\nrose\t2\n");
}

static void test_stored_input(void **state)
{
    const char *on_text = "{\"text\":{\"dataset\":\"bytes\"},\"patterns\":[\"\\u0000\\r\\n\",\"GT\"]}";
    const char *on_dna = "{\"target\":{\"dataset\":\"dna\"},\"patterns\":{\"dataset\":\"panel\"}}";

    store(*state, "/v1/datasets/bytes?type=text", ">a\0\r\n\xff\0\r\nG\nT", 12);
    store(*state, "/v1/datasets/dna", ">a\nACGTTGCAAGGCTTACGATC\n>b\nGATCGTAAGCCTTGCAACGT\n", 0);
    store(*state, "/v1/datasets/panel", ">whole\nACGTTGCAAGGCTTACGATC\n>across\nCGATCGATCG\n", 0);
    expect_body(HTTP(*state, .path = "/v1/match?format=tsv", .body = on_text), "pattern\tcount\n\\0\\r\\n\t2\nGT\t0\n");
    expect_body(HTTP(*state, .path = "/v1/match?format=tsv", .body = on_dna), "pattern\tcount\nwhole\t2\nacross\t0\n");

    expect_problem(HTTP(*state, .path = "/v1/match", .body = "{\"text\":{\"dataset\":\"dna\"},\"patterns\":[\"A\"]}"),
                   422, "invalid", "give it as target");
    expect_problem(
        HTTP(*state, .path = "/v1/match", .body = "{\"target\":{\"dataset\":\"bytes\"},\"patterns\":[\"A\"]}"), 422,
        "invalid", "raw text");
    expect_problem(HTTP(*state, .path = "/v1/match",
                        .body = "{\"target\":{\"dataset\":\"dna\"},\"patterns\":[\"A\"],\"alphabet\":\"protein\"}"),
                   422, "invalid", "the target dataset is dna");
}

static void test_refusals(void **state)
{
    static const char *const cases[][2] = {
        { "{\"target\":\"ACGT\",\"patterns\":[\"AC\",\"\"]}", "pattern 2: it is empty" },
        { "{\"target\":\"ACGT\",\"patterns\":[{\"id\":\"fwd\",\"pattern\":\"AJ\"}]}", "pattern 1 (fwd): letter 2" },
        { "{\"target\":\"ACGT\",\"patterns\":[\"AC\"],\"max_mismatches\":2}", "pattern 1 (AC): it has 2 letters" },
        { "{\"target\":\"ACGT\",\"patterns\":[\"AN\"],\"algorithm\":\"quick-search\"}", "use algorithm auto" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_problem(HTTP(*state, .path = "/v1/match", .body = cases[i][0]), 422, "invalid", cases[i][1]);
    expect_problem(HTTP(*state, .path = "/v1/match?format=bed",
                        .body = "{\"text\":\"a\",\"patterns\":[\"a\"],\"max_positions\":0}"),
                   422, "invalid", "max_positions");
}

/* Enough work for many shards, on both workers, which merge in any order. */
static void test_first_positions_of_a_long_text(void **state)
{
    const char *request = "{\"text\":{\"dataset\":\"long\"},\"patterns\":[\"a\",\"abcabc\",\"x\"],\"max_positions\":2,"
                          "\"algorithm\":\"set-horspool\"}";
    const size_t size = 12000000;
    char *text = malloc(size);

    assert_non_null(text);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(i % 3000000 == 2999999 ? 'x' : 'a' + i % 3);
    store(*state, "/v1/datasets/long?type=text", text, size);
    expect_body(HTTP(*state, .path = "/v1/match?format=tsv", .body = request),
                "pattern\tcount\ttruncated\ttarget\tstart\tend\tstrand\tmismatches\n"
                "a\t4000000\ttrue\ttext\t1\t1\t+\t0\na\t4000000\ttrue\ttext\t4\t4\t+\t0\n"
                "abcabc\t3999992\ttrue\ttext\t1\t6\t+\t0\nabcabc\t3999992\ttrue\ttext\t4\t9\t+\t0\n"
                "x\t4\ttrue\ttext\t3000000\t3000000\t+\t0\nx\t4\ttrue\ttext\t6000000\t6000000\t+\t0\n");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_json_result),
        cmocka_unit_test(test_forms),
        cmocka_unit_test(test_stored_input),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_first_positions_of_a_long_text),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
