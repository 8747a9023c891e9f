/* /metrics and the request log. */
#include <stdio.h>

#include "tests/support/clients.h"
#include "tests/support/waiting.h"

#define SECRET "open-sesame"
#define SEQUENCE "MKVLHWQQPEPTIDE"
#define SMALL_LABELS "{method=\"POST\",route=\"" SMALL_PATH "\""

static int start_with_a_key(void **state)
{
    struct server *server = SERVER_START(.skips_ready = true);
    const char *keys = folder_file(server->folder, "keys", "ada:" SECRET, strlen("ada:" SECRET));

    server_restart(server, &(struct server_options){ .flags = LIST("--api-keys-file", keys) });
    server->key = SECRET;
    *state = server;
    return 0;
}

static void test_metrics_count_what_happened(void **state)
{
    for (int i = 0; i < 3; i++)
        expect_served(*state);
    expect_status(HTTP(*state, .path = SMALL_PATH, .body = "{}"), 422);
    expect_status(HTTP(*state, .path = "/v1/datasets/a\"b"), 404);
    expect_status(HTTP(*state, .method = "BREW", .path = "/coffee"), 404);

    server_await_metric(*state, "alignd_http_requests_total" SMALL_LABELS ",status=\"200\"}", 3);
    server_await_metric(*state, "alignd_http_requests_total" SMALL_LABELS ",status=\"422\"}", 1);
    server_await_metric(*state, "alignd_http_request_duration_seconds_count" SMALL_LABELS "}", 4);
    server_await_metric(*state, "alignd_http_request_duration_seconds_bucket" SMALL_LABELS ",le=\"300\"}", 4);
    server_await_metric(*state,
                        "alignd_http_requests_total{method=\"GET\",route=\"/v1/datasets/{name}\",status=\"404\"}", 1);
    server_await_metric(*state, "alignd_http_requests_total{method=\"other\",route=\"other\",status=\"404\"}", 1);
    server_await_metric(*state, "alignd_http_received_bytes_total", 3 * strlen(SMALL_JOB) + 2);
    server_await_metric(*state, "alignd_job_outcomes_total{outcome=\"succeeded\"}", 3);
    server_await_metric(*state, "alignd_device_cells_total", 6);
    assert_true(server_metric(*state, "alignd_device_busy_seconds_total") > 0);
    assert_true(server_metric(*state, "alignd_device_ready") >= 1);
    assert_true(server_metric(*state, "process_resident_memory_bytes") > 1e6);
}

static void test_promtool_accepts_the_metrics(void **state)
{
    struct http_response response = HTTP(*state, .path = "/metrics");
    FILE *promtool = popen("promtool check metrics", "we");

    assert_non_null(promtool);
    assert_non_null(strstr(bytes_text(&response.body), "_bucket{"));
    fputs(bytes_text(&response.body), promtool);
    EXPECT(pclose(promtool) == 0, "promtool (in Debian's prometheus) refused the metrics, or is not installed");
    expect_status(response, 200);
}

/* NULL until it is there. Every line so far must be JSON. */
static json_t *find_log_line(const struct server *server, const char *id)
{
    struct bytes log = server_log(server);
    json_t *found = NULL;

    for (const char *line = bytes_text(&log), *end; (end = strchr(line, '\n')); line = end + 1) {
        json_t *entry = json_loadb(line, (size_t)(end - line), 0, NULL);
        const char *its_id = json_string_value(json_object_get(entry, "request_id"));

        EXPECT(entry, "this line of the log is not JSON: %.200s", line);
        if (its_id && strcmp(its_id, id) == 0) {
            EXPECT(!found, "request %s is logged twice", id);
            found = json_incref(entry);
        }
        json_decref(entry);
    }
    bytes_free(&log);
    return found;
}

/* Requires the members of the JSON text `wanted`, where null stands for an absent one. */
static void expect_logged(const struct server *server, struct http_response response, const char *wanted)
{
    json_t *members = json_loads(wanted, 0, NULL), *entry, *value;
    const char *name;

    assert_non_null(members);
    AWAIT((entry = find_log_line(server, http_header(&response, "X-Request-Id"))));
    json_object_foreach (members, name, value) {
        const json_t *found = json_object_get(entry, name);

        EXPECT(json_equal(found ? found : json_null(), value), "%s is wrong in %s", name, json_dumps(entry, 0));
    }
    assert_int_equal(json_integer_value(json_object_get(entry, "bytes_out")), response.body.size);
    json_decref(entry);
    json_decref(members);
    http_response_free(&response);
}

static void test_each_request_has_one_line(void **state)
{
    expect_logged(*state, HTTP(*state, .path = SMALL_PATH "?format=tsv", .body = SMALL_JOB),
                  "{\"method\":\"POST\",\"path\":\"" SMALL_PATH
                  "\",\"status\":200,\"key\":\"ada\",\"client\":\"127.0.0.1\","
                  "\"bytes_in\":21,\"code\":null}");
    expect_logged(*state, HTTP(*state, .path = "/v1/info", .key = ""),
                  "{\"status\":401,\"code\":\"unauthorized\",\"key\":null}");
    expect_logged(*state, HTTP(*state, .path = "/v1/datasets/a%0A%22%FF"),
                  "{\"path\":\"/v1/datasets/a\\n\\\"\\ufffd\"}");
}

static void test_the_log_holds_no_sequence_or_secret(void **state)
{
    expect_status(
        HTTP(*state, .path = "/v1/match", .body = "{\"patterns\":[\"" SEQUENCE "\"],\"target\":\"" SEQUENCE "\"}"),
        200);
    expect_status(HTTP(*state, .path = "/v1/match", .body = "{\"patterns\":" SEQUENCE "}"), 400);
    expect_status(HTTP(*state, .path = "/v1/search?query=" SEQUENCE "&key=" SECRET, .body = "{}"), 422);
    expect_status(HTTP(*state, .path = "/v1/search/" SEQUENCE), 404);
    expect_logged(*state, HTTP(*state, .path = "/v1/info", .key = SECRET "!"), "{\"status\":401}");

    struct bytes log = server_log(*state);
    assert_null(strstr(bytes_text(&log), SEQUENCE));
    assert_null(strstr(bytes_text(&log), SECRET));
    bytes_free(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_metrics_count_what_happened),
        cmocka_unit_test(test_promtool_accepts_the_metrics),
        cmocka_unit_test(test_each_request_has_one_line),
        cmocka_unit_test(test_the_log_holds_no_sequence_or_secret),
    };

    return cmocka_run_group_tests(tests, start_with_a_key, server_teardown);
}
