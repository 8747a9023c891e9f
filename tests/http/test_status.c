/* The routes that describe the server, and the answers to paths and methods that do not exist. */
#include "base/limits.h"
#include "tests/support/server.h"

static void test_health_and_readiness(void **state)
{
    expect_status(HTTP(*state, .path = "/healthz"), 200);
    expect_status(HTTP(*state, .path = "/readyz?verbose"), 200);

    struct http_response head = HTTP(*state, .method = "HEAD", .path = "/healthz");
    assert_int_equal(head.body.size, 0);
    assert_non_null(http_header(&head, "X-Request-Id"));
    expect_status(head, 200);
}

static void test_info_shows_every_limit_at_its_default(void **state)
{
    json_t *info = expect_json(HTTP(*state, .path = "/v1/info"), 200), *limits = json_object_get(info, "limits");

#define CHECK_LIMIT(name, default_value, meaning) assert_true(json_integer_value(json_object_get(limits, #name)) > 0);
    LIMITS_TABLE(CHECK_LIMIT)
    assert_int_equal(json_integer_value(json_object_get(limits, "max_json_bytes")), 64 << 20);
    assert_int_equal(json_integer_value(json_object_get(limits, "max_cells")), 1000000000000000);
    assert_true(json_is_integer(json_object_get(limits, "max_device_memory")));
    assert_true(json_integer_value(json_object_get(limits, "max_pinned_memory")) > 0);
    assert_string_equal(json_string_value(json_object_get(info, "version")), ALIGND_VERSION);
    json_decref(info);
}

static void test_devices_are_ready(void **state)
{
    json_t *answer = expect_json(HTTP(*state, .path = "/v1/devices"), 200);
    const char *health;
    int workers;

    assert_int_equal(json_unpack(answer, "{s[{ss si}]}", "devices", "health", &health, "workers", &workers), 0);
    assert_string_equal(health, "ready");
    assert_int_equal(workers, 2);
    json_decref(answer);
}

static void test_matrices(void **state)
{
    json_t *answer = expect_json(HTTP(*state, .path = "/v1/matrices"), 200);

    assert_int_equal(json_array_size(json_object_get(answer, "matrices")), 11);
    assert_int_equal(json_array_size(json_object_get(answer, "presets")), 3);
    json_decref(answer);
}

static void test_contract_is_the_file_in_the_tree(void **state)
{
    struct http_response response = HTTP(*state, .path = "/openapi.yaml");
    struct bytes file = read_file("openapi.yaml");

    assert_string_equal(bytes_text(&response.body), bytes_text(&file));
    assert_non_null(strstr(bytes_text(&file), "  version: " ALIGND_VERSION "\n"));
    expect_status(response, 200);
    bytes_free(&file);
}

static void test_unknown_paths(void **state)
{
    static const char *const paths[] = { "/v1",
                                         "/v1/",
                                         "/v1/blast",
                                         "/v1/info/",
                                         "//v1/info",
                                         "/v1%2Finfo",
                                         "/v1/datasets//sequences/x",
                                         "/a/b/c/d/e/f/g/h/i/j/k/l" };

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect_problem(HTTP(*state, .path = paths[i]), 404, "not_found", "/openapi.yaml");
}

static void test_wrong_method_lists_the_right_ones(void **state)
{
    struct http_response response = HTTP(*state, .path = "/v1/vector-add");

    assert_string_equal(http_header(&response, "Allow"), "POST");
    expect_problem(response, 405, "method_not_allowed", "it takes POST");
    expect_problem(HTTP(*state, .path = "/v1/info", .body = "{}"), 405, "method_not_allowed", "GET, HEAD");
}

static void test_query_parameters_are_checked(void **state)
{
    expect_problem(HTTP(*state, .path = "/v1/info?x=1"), 422, "unknown_field", "takes none");
    expect_problem(HTTP(*state, .path = "/v1/vector-add?top=5", .body = "{}"), 422, "unknown_field", "in the body");
    expect_problem(HTTP(*state, .path = "/v1/vector-add?format=tsv&format=json", .body = "{}"), 422, "invalid",
                   "more than once");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_health_and_readiness),
        cmocka_unit_test(test_info_shows_every_limit_at_its_default),
        cmocka_unit_test(test_devices_are_ready),
        cmocka_unit_test(test_matrices),
        cmocka_unit_test(test_contract_is_the_file_in_the_tree),
        cmocka_unit_test(test_unknown_paths),
        cmocka_unit_test(test_wrong_method_lists_the_right_ones),
        cmocka_unit_test(test_query_parameters_are_checked),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
