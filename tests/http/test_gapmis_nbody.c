/* GapMis, N-body and vector add through a real server. Their numbers are checked in depth by the unit tests. */
#include "tests/support/jobs.h"
#include "tests/support/kind_checks.h"
#include "tests/support/waiting.h"

/* Releases `fields`. */
static json_t *post(struct server *server, const char *path, json_t *fields)
{
    json_t *answer = http_post_json(server, path, fields);

    json_decref(fields);
    return answer;
}

static void expect_text(struct http_response response, const char *expected)
{
    assert_int_equal(response.status, 200);
    assert_string_equal(bytes_text(&response.body), expected);
    http_response_free(&response);
}

static void test_vector_add(void **state)
{
    json_t *answer = post(*state, "/v1/vector-add", json_of("{'a':[1,9007199254740992],'b':[-3,1]}"));
    json_t *sums = json_of("[-2,9007199254740993]");

    assert_true(json_equal(json_object_get(answer, "results"), sums));
    expect_text(HTTP(*state, .path = "/v1/vector-add?format=tsv",
                     .form = FORM({ "a", .value = "[1,2]" }, { "b", .value = "[3,4]" })),
                "4\n6\n");
    expect_problem(HTTP(*state, .path = "/v1/vector-add", .body = "{\"a\":[1,2],\"b\":[1]}"), 422, "invalid", "equal");
    json_decref(answer);
    json_decref(sums);
}

static void test_gapmis_defaults(void **state)
{
    json_t *answer = post(*state, "/v1/gapmis", json_of("{'query':'ACGTTGCATC','target':'ACGTCCTGGATCAA'}"));
    const json_t *row = json_array_get(json_object_get(answer, "results"), 0);

    assert_string_equal(json_text(json_object_get(answer, "scoring"), "matrix"), "EDNAFULL");
    assert_string_equal(json_text(row, "cigar"), "4=2D2=1X3=");
    assert_true(json_number_value(json_object_get(row, "score")) == 30.5);
    assert_true(json_number_value(json_object_get(json_object_get(answer, "stats"), "cells")) == 134);
    json_decref(answer);
}

static void test_gapmis_datasets_equal_inline_text(void **state)
{
    struct bytes reads = random_fasta(1, DNA_LETTERS, 700, 40), texts = random_fasta(2, DNA_LETTERS, 900, 50);

    put_dataset(*state, "reads", bytes_text(&reads));
    put_dataset(*state, "texts", bytes_text(&texts));
    for (const char *const *format = LIST("json", "tsv", "sam", "pair"); *format; format++) {
        const struct path path = path_of("/v1/gapmis?format=%s", *format);

        expect_same_result(
            HTTP(*state, .path = path.text,
                 .body = "{\"query\":{\"dataset\":\"reads\"},\"target\":{\"dataset\":\"texts\"},\"pairing\":\"best\"}"),
            HTTP(*state, .path = path.text,
                 .form = FORM({ "query", .value = bytes_text(&reads) }, { "target", .value = bytes_text(&texts) },
                              { "pairing", .value = "best" })));
    }
    bytes_free(&reads);
    bytes_free(&texts);
}

static void test_nbody_continues_from_its_result(void **state)
{
    static const char bodies[] = "[{'mass':1,'position':[0,0,0]},{'mass':0.001,'position':[1,0,0],'velocity':[0,1,0]}]";
    json_t *whole = post(*state, "/v1/nbody", json_of("{'bodies':%s,'dt':0.01,'steps':40,'sample_every':20}", bodies));
    json_t *half = post(*state, "/v1/nbody", json_of("{'bodies':%s,'dt':0.01,'steps':20}", bodies));
    json_t *rest =
        post(*state, "/v1/nbody",
             json_pack("{s:O,s:f,s:i}", "bodies", json_object_get(json_object_get(half, "results"), "bodies"), "dt",
                       0.01, "steps", 20));

    assert_true(json_equal(json_object_get(json_object_get(whole, "results"), "bodies"),
                           json_object_get(json_object_get(rest, "results"), "bodies")));
    json_decref(whole);
    json_decref(half);
    json_decref(rest);
}

static void test_nbody_overflow_is_the_requests_fault(void **state)
{
    expect_problem(HTTP(*state, .path = "/v1/nbody",
                        .body = "{\"dt\":1e200,\"steps\":9,\"bodies\":[{\"mass\":1,\"position\":[0,0,0]},"
                                "{\"mass\":1,\"position\":[1,0,0]}]}"),
                   422, "invalid", "overflows");
    expect_status(HTTP(*state, .path = "/readyz"), 200);
}

static double progress_of(struct server *server, struct job_id id)
{
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "")), 200);
    const double progress = json_number_value(json_object_get(job, "progress"));

    json_decref(job);
    return progress;
}

/* The job must show progress, let an alignment through and stop, all long before it could end. Frees `request`. */
static void expect_long_job_to_yield(struct server *server, struct bytes *request)
{
    const struct job_id id = SUBMIT(server, .body = bytes_text(request));

    AWAIT(progress_of(server, id) > 0);
    json_decref(post(server, "/v1/gapmis", json_of("{'query':'ACGT','target':'ACGT'}")));
    expect_state(server, id, "running");
    json_decref(post(server, JOB_PATH(id, "/cancel"), json_object()));
    await_job(server, id, "cancelled");
    bytes_free(request);
}

static void test_long_nbody_yields(void **state)
{
    struct bytes request = { 0 };

    bytes_append_text(&request, "{\"kind\":\"nbody\",\"dt\":0.001,\"steps\":100000,\"bodies\":[");
    for (int i = 0; i < 30000; i++)
        bytes_printf(&request, "%s{\"mass\":1,\"position\":[%d,0,0]}", i ? "," : "", i);
    bytes_append_text(&request, "]}");
    expect_long_job_to_yield(*state, &request);
}

/* One pair of 10^13 cells. */
static void test_long_gapmis_pair_yields(void **state)
{
    char *letters = random_letters(&(struct random){ 3 }, DNA_LETTERS, 10000000);
    struct bytes request = { 0 };

    bytes_printf(
        &request,
        "{\"kind\":\"gapmis\",\"max_gap\":1000000000,\"gap_extend\":0,\"query\":\"%.1000000s\",\"target\":\"%s\"}",
        letters, letters);
    expect_long_job_to_yield(*state, &request);
    free(letters);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_vector_add),
        cmocka_unit_test(test_gapmis_defaults),
        cmocka_unit_test(test_gapmis_datasets_equal_inline_text),
        cmocka_unit_test(test_nbody_continues_from_its_result),
        cmocka_unit_test(test_nbody_overflow_is_the_requests_fault),
        cmocka_unit_test(test_long_nbody_yields),
        cmocka_unit_test(test_long_gapmis_pair_yields),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
