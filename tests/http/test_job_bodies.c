/* How bodies, JSON and forms, become jobs, and how results come back. */
#include <unistd.h>

#include "tests/support/clients.h"

#define FILES "tests/data/files/"
#define FORM_TYPE "Content-Type: multipart/form-data; boundary=cut"
#define PART(name, value) "--cut\r\nContent-Disposition: form-data; name=\"" name "\"\r\n\r\n" value "\r\n"

static void test_json_whatever_the_content_type(void **state)
{
    static const char *const types[] = { "Content-Type: application/json", "Content-Type: text/plain",
                                         "Content-Type:", "Content-Type: application/x-www-form-urlencoded",
                                         "Transfer-Encoding: chunked" };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        expect_results(HTTP(*state, .path = SMALL_PATH, .body = SMALL_JOB, .headers = LIST(types[i])), "[4,6]");
    expect_results(HTTP(*state, .path = SMALL_PATH, .body = "\xef\xbb\xbf" SMALL_JOB "\r\n"), "[4,6]");
}

static void test_bad_json_names_the_cause(void **state)
{
    static const struct {
        const char *body;
        long status;
        const char *code, *words;
    } cases[] = {
        { "", 400, "unreadable", "empty" },
        { "a=1&b=2", 400, "unreadable", "not JSON" },
        { "{\"a\":[1],\n\"b\":[2", 400, "unreadable", "line 2" },
        { "{\"a\":[1],\"a\":[2],\"b\":[3]}", 400, "unreadable", "duplicate" },
        { "{\"a\":\"\xff\xfe\"}", 400, "unreadable", "UTF-8" },
        { "{\"a\":[1],\"b\":[2]} x", 400, "unreadable", "end of file expected" },
        { "{\"a\":[1e999],\"b\":[2]}", 400, "unreadable", "overflow" },
        { "[1]", 422, "invalid", "a JSON object" },
        { "{\"a\":[1],\"bb\":[2]}", 422, "unknown_field", "did you mean \"b\"" },
        { "{\"a\":[1],\"b\":[2],\"kind\":\"match\"}", 422, "invalid", "this route runs vector-add" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_problem(HTTP(*state, .path = SMALL_PATH, .body = cases[i].body), cases[i].status, cases[i].code,
                       cases[i].words);
    server_await_metric(*state, MEMORY_HELD, 0);
}

static json_int_t first_count(struct http_response response)
{
    json_t *answer = expect_json(response, 200);
    const json_t *count = json_object_get(json_array_get(json_object_get(answer, "results"), 0), "count");
    const json_int_t value = count ? json_integer_value(count) : -1;

    json_decref(answer);
    return value;
}

static void test_json_strings_may_hold_nul(void **state)
{
    assert_int_equal(first_count(HTTP(*state, .path = "/v1/match",
                                      .body = "{\"patterns\":[\"\\u0000a\"],\"text\":\"a\\u0000a\\u0000a\"}")),
                     2);
}

static void expect_pointer(struct http_response response, long status, const char *pointer)
{
    json_t *problem = expect_json(response, status);

    assert_non_null(json_object_get(problem, "pointer"));
    assert_string_equal(json_string_value(json_object_get(problem, "pointer")), pointer);
    json_decref(problem);
}

static char *results_text(struct http_response response)
{
    json_t *answer = expect_json(response, 200);
    char *text = json_dumps(json_object_get(answer, "results"), JSON_COMPACT);

    json_decref(answer);
    return text;
}

static void test_every_way_to_send_sequences_agrees(void **state)
{
    struct bytes fasta = read_file(FILES "clean.fa");
    json_t *fields =
        json_pack("{ss ss si sf ss s[ss]}", "query", "ACGTTGCAAGGCTTAACG", "target", bytes_text(&fasta), "top", 2,
                  "gap_extend", 0.5, "mode", "global", "free_ends", "target_start", "target_end");
    char *body = json_dumps(fields, 0), *wanted = results_text(HTTP(*state, .path = "/v1/search", .body = body));
    const struct form_part targets[] = { { "target", .path = FILES "clean.fa" },
                                         { "target", .path = FILES "bgzip.fa.gz" },
                                         { "target", .path = FILES "crlf.fa" },
                                         { "target", bytes_text(&fasta), NULL },
                                         { "target_dataset", "stored", NULL } };

    assert_non_null(strstr(wanted, "cigar"));
    expect_status(HTTP(*state, .method = "PUT", .path = "/v1/datasets/stored", .file = FILES "clean.fa"), 201);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        expect_results(HTTP(*state, .path = "/v1/search",
                            .form = FORM({ "free_ends", .value = "target_start" }, targets[i], { "top", .value = "2" },
                                         { "query", .value = "ACGTTGCAAGGCTTAACG" }, { "gap_extend", .value = ".5" },
                                         { "mode", .value = "global" }, { "min_score", .value = "" },
                                         { "free_ends", .value = "target_end," })),
                       wanted);
    json_object_set_new(fields, "target", json_pack("{ss}", "dataset", "stored"));
    free(body);
    body = json_dumps(fields, 0);
    expect_results(HTTP(*state, .path = "/v1/search", .body = body), wanted);
    free(body);
    free(wanted);
    json_decref(fields);
    bytes_free(&fasta);
}

static void test_form_text_is_kept_exactly(void **state)
{
    static const char text[] = "aB\r\n--\r\n\0ab \n";
    const struct server *server = *state;
    const char *path = folder_file(server->folder, "text", text, sizeof text - 1);

    for (int ignores = 0; ignores < 2; ignores++)
        assert_int_equal(first_count(HTTP(*state, .path = "/v1/match",
                                          .form = FORM({ "text", .path = path }, { "patterns", .value = "ab" },
                                                       { "ignore_case", .value = ignores ? "on" : "false" }))),
                         1 + ignores);
}

static void test_form_values_may_be_files(void **state)
{
    const struct server *server = *state;
    struct bytes plain = { 0 }, zipped = { 0 };

    bytes_append_text(&plain, "\xef\xbb\xbf[1, 2]\r\n");
    append_gzip(&zipped, &plain);
    expect_results(HTTP(*state, .path = SMALL_PATH,
                        .form = FORM({ "a", .path = folder_file(server->folder, "a", plain.data, plain.size) },
                                     { "b", .path = folder_file(server->folder, "b", zipped.data, zipped.size) })),
                   "[2,4]");
    bytes_free(&plain);
    bytes_free(&zipped);
}

static void test_bad_forms_name_the_field(void **state)
{
    const struct {
        struct form_part part;
        long status;
        const char *pointer;
    } cases[] = {
        { { "top", .value = "five" }, 422, "/top" },
        { { "top", .value = "1e999" }, 422, "/top" },
        { { "tpo", .value = "5" }, 422, "/tpo" },
        { { "mode", .value = "\xff" }, 400, "/mode" },
        { { "query", .value = "ACGT" }, 422, "/query" },
        { { "query_dataset", .value = "x" }, 422, "/query" },
        { { "target", .path = FILES "refused/truncated.fa.gz" }, 400, "/target" },
        { { "target", .value = "AC#GT" }, 422, "/target" },
        { { "target", .path = "/dev/null" }, 422, "/target" },
        { { "target_dataset", .value = "absent" }, 404, "/target/dataset" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const bool is_target = strncmp(cases[i].part.name, "target", 6) == 0;
        const struct form_part target = { is_target ? NULL : "target", .value = "ACGT" };

        expect_pointer(
            HTTP(*state, .path = "/v1/search", .form = FORM({ "query", .value = "ACGT" }, cases[i].part, target)),
            cases[i].status, cases[i].pointer);
    }
    server_await_metric(*state, MEMORY_HELD, 0);
}

static void test_a_name_is_not_taken_for_a_sequence(void **state)
{
    static const struct {
        const char *value, *words; /* NULL if it is a sequence. */
    } cases[] = {
        { "db", "target_dataset" },
        { "lambda", "target_dataset" },
        { "acgt.fa", "-F target=@acgt.fa" },
        { "../reads_1.fq.gz", "the name of a file" },
        { "dv", NULL },
        { "cat", NULL },
        { "MKV", NULL },
    };
    char body[100];

    for (const char *const *name = LIST("/v1/datasets/db", "/v1/datasets/lambda", "/v1/datasets/cat"); *name; name++)
        expect_status(HTTP(*state, .method = "PUT", .path = *name, .file = FILES "clean.fa"), 201);
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const char *value = cases[i / 2].value, *words = cases[i / 2].words;

        snprintf(body, sizeof body, "{\"query\":\"MKVLE\",\"target\":\"%s\"}", value);
        const struct http_response response =
            i % 2 ? HTTP(*state, .path = "/v1/search", .body = body)
                  : HTTP(*state, .path = "/v1/search",
                         .form = FORM({ "query", .value = "MKVLE" }, { "target", .value = value }));

        if (words)
            expect_problem(response, 422, "invalid", words);
        else
            expect_status(response, 200);
    }
}

static void test_bad_dataset_references(void **state)
{
    expect_pointer(HTTP(*state, .path = "/v1/search", .body = "{\"query\":\"A\",\"target\":{\"dataset\":\"absent\"}}"),
                   404, "/target/dataset");
    expect_pointer(HTTP(*state, .path = "/v1/search", .body = "{\"query\":\"A\",\"target\":{\"dataset\":5}}"), 422,
                   "/target/dataset");
    expect_pointer(
        HTTP(*state, .path = "/v1/search", .body = "{\"query\":\"A\",\"target\":{\"dataset\":\"a\",\"x\":1}}"), 422,
        "/target/x");
}

static void test_broken_forms(void **state)
{
    static const struct {
        const char *type, *body, *words;
    } cases[] = {
        { FORM_TYPE, PART("a", "[1]") PART("b", "[2]"), "cut off" },
        { FORM_TYPE, PART("a", "[1]") PART("b", "[2]") "--cut\r\n", "cut off" },
        { FORM_TYPE, SMALL_JOB, "no part" },
        { FORM_TYPE, "--cut\r\nContent-Disposition: form-data\r\n\r\n1\r\n--cut--\r\n", "no name" },
        { "Content-Type: multipart/form-data", PART("a", "[1]") "--cut--\r\n", "boundary" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_problem(HTTP(*state, .path = SMALL_PATH, .body = cases[i].body, .headers = LIST(cases[i].type)), 400,
                       "unreadable", cases[i].words);
}

/* A part's first bytes may come in a later read than its head, and a boundary may be split anywhere. */
static void test_form_in_any_pieces(void **state)
{
    static const char body[] = PART("a", "[1,2]") PART("kind", "") PART("b", "[3,4]") "--cut--\r\n";
    const int connection = raw_connect(*state);

    for (size_t piece = 1; piece < sizeof body; piece += 1 + piece / 8) {
        struct bytes chunks = { 0 };

        for (size_t at = 0; body[at]; at += MIN(piece, strlen(body + at)))
            bytes_printf(&chunks, "%zx\r\n%.*s\r\n", MIN(piece, strlen(body + at)), (int)piece, body + at);
        raw_printf(connection,
                   "POST " SMALL_PATH " HTTP/1.1\r\nHost: localhost\r\n" FORM_TYPE
                   "\r\nTransfer-Encoding: chunked\r\n\r\n%s0\r\n\r\n",
                   bytes_text(&chunks));
        expect_results(raw_receive(*state, connection, "POST", SMALL_PATH), "[4,6]");
        bytes_free(&chunks);
    }
    close(connection);
}

static void test_kind_may_come_last(void **state)
{
    json_t *job = expect_json(HTTP(*state, .path = "/v1/jobs",
                                   .form = FORM({ "target", .path = FILES "gzip.fa.gz" }, { "query", .value = "ACGT" },
                                                { "kind", .value = "search" })),
                              202);

    assert_string_equal(json_string_value(json_object_get(job, "kind")), "search");
    json_decref(job);
    expect_problem(HTTP(*state, .path = "/v1/jobs", .form = FORM({ "a", .value = "[1]" })), 422, "invalid",
                   "kind is missing");
    expect_problem(HTTP(*state, .path = "/v1/jobs", .body = "{\"kind\":\"blast\"}"), 422, "invalid", "search, ");
}

static void test_large_result_streams_whole(void **state)
{
    enum { COUNT = 200000 };
    struct bytes numbers = { 0 }, sums = { 0 }, body = { 0 };

    for (int i = 0; i < COUNT; i++) {
        bytes_printf(&numbers, "%c%d", i ? ',' : '[', i);
        bytes_printf(&sums, "%c%d", i ? ',' : '[', 2 * i);
    }
    bytes_append_byte(&sums, ']');
    bytes_printf(&body, "{\"a\":%s],\"b\":%s]}", bytes_text(&numbers), (const char *)numbers.data);
    struct http_response response = HTTP(*state, .path = SMALL_PATH, .body = bytes_text(&body));
    assert_string_equal(http_header(&response, "Transfer-Encoding"), "chunked");
    expect_results(response, bytes_text(&sums));
    bytes_free(&numbers);
    bytes_free(&sums);
    bytes_free(&body);
}

static void test_formats(void **state)
{
    struct http_response response = HTTP(*state, .path = SMALL_PATH "?format=tsv", .body = SMALL_JOB);

    assert_string_equal(http_header(&response, "Content-Type"), "text/tab-separated-values; charset=utf-8");
    assert_non_null(strstr(bytes_text(&response.body), "4\n6\n"));
    expect_status(response, 200);
}

static void test_a_refused_format_names_only_what_would_work(void **state)
{
    static const char match[] = "{\"patterns\":[\"A\"],\"target\":\"ACGT\"}";
    static const char counts[] = "{\"patterns\":[\"A\"],\"target\":\"ACGT\",\"max_positions\":0}";
    static const char scores[] = "{\"query\":\"ACGT\",\"target\":\"ACGT\",\"detail\":\"score\"}";
    static const struct {
        const char *path, *body, *ending;
    } cases[] = {
        { "/v1/match?format=bed", counts, "one of json, tsv; bed needs max_positions above 0" },
        { "/v1/match?format=sam", match, "one of json, tsv" },
        { "/v1/search?format=sam", scores, "one of json; sam needs detail cigar or full" },
        { "/v1/search?format=bed", scores, "one of json" },
        { "/v1/search?format=xml", "{\"query\":\"A\",\"target\":\"A\"}",
          "one of json, tsv, sam, pair, fasta, blast-xml, paf, vcf, blast-text, a3m, stockholm" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *problem = expect_json(HTTP(*state, .path = cases[i].path, .body = cases[i].body), 422);
        const char *ending = strstr(json_string_value(json_object_get(problem, "detail")), "one of");

        assert_string_equal(ending ? ending : "", cases[i].ending);
        json_decref(problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_json_whatever_the_content_type),
        cmocka_unit_test(test_bad_json_names_the_cause),
        cmocka_unit_test(test_json_strings_may_hold_nul),
        cmocka_unit_test(test_every_way_to_send_sequences_agrees),
        cmocka_unit_test(test_form_text_is_kept_exactly),
        cmocka_unit_test(test_form_values_may_be_files),
        cmocka_unit_test(test_bad_forms_name_the_field),
        cmocka_unit_test(test_a_name_is_not_taken_for_a_sequence),
        cmocka_unit_test(test_bad_dataset_references),
        cmocka_unit_test(test_broken_forms),
        cmocka_unit_test(test_form_in_any_pieces),
        cmocka_unit_test(test_kind_may_come_last),
        cmocka_unit_test(test_large_result_streams_whole),
        cmocka_unit_test(test_formats),
        cmocka_unit_test(test_a_refused_format_names_only_what_would_work),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
