/* Every limit, just under and just over, and hostile sizes at the default limits. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "tests/support/clients.h"
#include "tests/support/waiting.h"

/* The caps that a refusal must stay within. */
#define MOST_GROWTH_BYTES ((uint64_t)256 << 20)
#define MOST_SECONDS 30

static const char *const lowered[] = {
    "--max-json-bytes=4000",
    "--max-json-values=300",
    "--max-json-depth=3",
    "--max-multipart-bytes=5000",
    "--max-dataset-bytes=6000",
    "--max-query-length=50",
    "--max-target-length=2000",
    "--max-pattern-length=20",
    "--max-patterns=7",
    "--max-top=9",
    "--max-result-rows=40",
    "--max-cells=60000",
    NULL,
};

/* The limits that a test has met from both sides. */
static struct limits tried;

static int start_lowered(void **state)
{
    *state = SERVER_START(.flags = lowered);
    return 0;
}

/* A request whose size is set by how often `unit` is repeated. */
struct sized_request {
    const char *limit;
    uint64_t *tried;
    const char *path, *before, *unit, *after;
    size_t most_units;
    long status;
};
#define LIMIT(name) #name, &tried.name

static struct http_response send_sized(struct server *server, const struct sized_request *request, size_t units,
                                       const char *header)
{
    struct bytes body = { 0 };

    bytes_append_text(&body, request->before);
    append_repeated(&body, request->unit, units);
    bytes_append_text(&body, request->after);
    struct http_response response = HTTP(server, .method = strstr(request->path, "datasets") ? "PUT" : "POST",
                                         .path = request->path, .body = bytes_text(&body), .headers = LIST(header));
    bytes_free(&body);
    return response;
}

#define FORTY "ACGTACGTACGTACGTACGTACGTACGTACGTACGTACGT"

static void test_sizes_just_under_and_just_over(void **state)
{
    static const struct sized_request requests[] = {
        { LIMIT(max_json_bytes), SMALL_PATH, SMALL_JOB, " ", "", 4000 - (sizeof SMALL_JOB - 1), 413 },
        { LIMIT(max_json_values), "/v1/search", "{\"query\":\"A\",\"top\":1,\"target\":[\"A\"", ",\"C\"", "]}", 295,
          413 },
        { LIMIT(max_dataset_bytes), "/v1/datasets/sized", ">a\n", "A", "", 5997, 413 },
        { LIMIT(max_query_length), "/v1/search", "{\"top\":1,\"target\":\"A\",\"query\":\"", "A", "\"}", 50, 422 },
        { LIMIT(max_query_length), "/v1/align", "{\"target\":\"A\",\"query\":\"", "A", "\"}", 50, 422 },
        { LIMIT(max_target_length), "/v1/search", "{\"top\":1,\"query\":\"A\",\"target\":\"", "A", "\"}", 2000, 422 },
        { LIMIT(max_target_length), "/v1/gapmis", "{\"query\":\"A\",\"target\":\"", "A", "\"}", 2000, 422 },
        { LIMIT(max_pattern_length), "/v1/match", "{\"text\":\"a\",\"patterns\":[\"", "a", "\"]}", 20, 422 },
        { LIMIT(max_patterns), "/v1/match", "{\"text\":\"a\",\"patterns\":[\"a\"", ",\"b\"", "]}", 6, 422 },
        { LIMIT(max_result_rows), "/v1/align", "{\"query\":\"A\",\"target\":[\"A\"", ",\"C\"", "]}", 39, 422 },
        { LIMIT(max_result_rows), "/v1/match", "{\"patterns\":[\"a\"],\"max_positions\":1000,\"text\":\"", "a", "\"}",
          40, 422 },
        { LIMIT(max_cells), "/v1/align", "{\"query\":\"" FORTY "\",\"target\":\"", "A", "\"}", 1500, 422 },
        { LIMIT(max_cells), "/v1/search", "{\"top\":1,\"query\":\"" FORTY "\",\"target\":\"", "A", "\"}", 750, 422 },
    };

    for (const struct sized_request *request = requests; request < requests + COUNT_OF(requests); request++) {
        for (const char *const *framing = LIST("Expect:", "Transfer-Encoding: chunked"); *framing; framing++) {
            struct http_response under = send_sized(*state, request, request->most_units, *framing);

            EXPECT(under.status / 100 == 2, "%s, under %s: %s", request->path, request->limit, bytes_text(&under.body));
            http_response_free(&under);
            expect_problem(send_sized(*state, request, request->most_units + 1, *framing), request->status,
                           request->status == 413 ? "too_large" : "limit_exceeded", request->limit);
        }
        *request->tried = true;
    }
}

static void test_depth_and_top(void **state)
{
    expect_status(
        HTTP(*state, .path = "/v1/search", .body = "{\"top\":9,\"query\":\"A\",\"target\":[{\"sequence\":\"A\"}]}"),
        200);
    expect_problem(
        HTTP(*state, .path = "/v1/search", .body = "{\"top\":9,\"query\":\"A\",\"target\":[{\"sequence\":[]}]}"), 413,
        "too_large", "max_json_depth");
    expect_problem(HTTP(*state, .path = "/v1/search", .body = "{\"top\":10,\"query\":\"A\",\"target\":\"A\"}"), 422,
                   "limit_exceeded", "max_top");
    tried.max_json_depth = tried.max_top = true;
}

static struct http_response match_in_file(struct server *server, const char *path)
{
    return HTTP(server, .path = "/v1/match", .form = FORM({ "patterns", .value = "needle" }, { "text", .path = path }));
}

static void test_sizes_count_after_unzipping(void **state)
{
    const size_t room = 5000 - strlen("needle");

    expect_status(match_in_file(*state, zipped_file(*state, "under", "a", room, 1)), 200);
    expect_problem(match_in_file(*state, zipped_file(*state, "over", "a", room + 1, 1)), 413, "too_large",
                   "max_multipart_bytes");
    expect_problem(match_in_file(*state, "openapi.yaml"), 413, "too_large", "max_multipart_bytes");
    tried.max_multipart_bytes = true;

    expect_status(
        HTTP(*state, .method = "PUT", .path = "/v1/datasets/z", .file = zipped_file(*state, "under", "A", 6000, 1)),
        201);
    expect_problem(
        HTTP(*state, .method = "PUT", .path = "/v1/datasets/z", .file = zipped_file(*state, "over", "A", 6001, 1)), 413,
        "too_large", "max_dataset_bytes");
}

static void test_json_in_a_form_is_bounded_as_a_whole(void **state)
{
    struct bytes half = { 0 };

    bytes_append_text(&half, "[0");
    append_repeated(&half, ",0", 149);
    bytes_append_text(&half, "]");
    const char *text = bytes_text(&half);
    expect_problem(HTTP(*state, .path = SMALL_PATH, .form = FORM({ "a", .value = text }, { "b", .value = text })), 413,
                   "too_large", "max_json_values");
    bytes_free(&half);
}

static void test_queue_and_deadline(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-waiting-jobs", "2"));
    int waiting[2];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(waiting); i++) {
        expect_served(server);
        waiting[i] = raw_post(server, ENDLESS_PATH, ENDLESS_JOB);
        server_await_metric(server, "alignd_jobs", (double)i + 1);
    }
    expect_problem(HTTP(server, .path = SMALL_PATH, .body = SMALL_JOB), 429, "busy", "max_waiting_jobs");
    close(waiting[0]);
    server_await_metric(server, "alignd_jobs", 1);
    expect_served(server);
    close(waiting[1]);

    server_restart(server, &(struct server_options){ .flags = LIST("--max-request-seconds", "2") });
    struct http_response late = HTTP(server, .path = ENDLESS_PATH, .body = ENDLESS_JOB);
    assert_true(late.seconds >= 2);
    expect_problem(late, 504, "deadline_exceeded", "max_request_seconds");
    server_await_metric(server, "alignd_jobs", 0);
    server_stop(server);
    tried.max_waiting_jobs = tried.max_request_seconds = true;
}

static bool answers(struct server *server, const char *path, long status)
{
    struct http_response response = HTTP(server, .path = path, .headers = LIST("Connection: close"));
    const bool is_so = response.status == status;

    http_response_free(&response);
    return is_so;
}

static void test_connections(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-connections", "3"), .skips_ready = true);
    int held[3];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        held[i] = raw_connect(server);
        raw_printf(held[i], "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
        expect_status(raw_receive(server, held[i], "GET", "/healthz"), 200);
    }
    expect_problem(HTTP(server, .path = "/v1/info"), 503, "unavailable", "max_connections");
    expect_status(HTTP(server, .path = "/healthz"), 200);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        close(held[i]);
    AWAIT(answers(server, "/v1/info", 200));
    server_stop(server);
    tried.max_connections = true;
}

static void test_job_age(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-job-age-seconds", "3"));
    struct http_response job = HTTP(server, .path = "/v1/jobs", .body = "{\"kind\":\"vector-add\",\"a\":[],\"b\":[]}");
    const double submitted = clock_seconds();

    (void)state;
    AWAIT(answers(server, http_header(&job, "Location"), 404));
    assert_true(clock_seconds() - submitted + job.seconds >= 3);
    expect_status(job, 202);
    server_stop(server);
    tried.max_job_age_seconds = true;
}

static void test_bodies_count_against_memory(void **state)
{
    static const struct sized_request padded = { .path = SMALL_PATH, .before = SMALL_JOB, .unit = " ", .after = "" };
    struct server *server = SERVER_START(.flags = LIST("--max-job-memory", "8M"));
    const int stalled = raw_connect(server);

    (void)state;
    expect_status(send_sized(server, &padded, (7 << 20) - 4096, NULL), 200);
    expect_problem(send_sized(server, &padded, 7 << 20, NULL), 413, "too_large", "max_job_memory");
    expect_problem(match_in_file(server, zipped_file(server, "large", "a", 1 << 20, 8)), 413, "too_large",
                   "max_job_memory");
    server_await_metric(server, MEMORY_HELD, 0);

    raw_printf(stalled, "POST " SMALL_PATH " HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%*s", 8 << 20,
               7 << 20, "");
    server_await_metric(server, MEMORY_HELD, 7 << 20);
    expect_problem(send_sized(server, &padded, 100000, NULL), 429, "busy", "max_job_memory");
    expect_served(server);
    close(stalled);
    server_await_metric(server, MEMORY_HELD, 0);
    expect_status(send_sized(server, &padded, 100000, NULL), 200);
    server_stop(server);
    tried.max_job_memory = true;
}

static void expect_quick_refusal(struct http_response response, const char *limit)
{
    EXPECT(response.seconds < MOST_SECONDS, "the refusal for %s took %.1f seconds", limit, response.seconds);
    expect_problem(response, 413, "too_large", limit);
}

/* tests/bench/bench_http.c holds the same to two seconds, at the default limits. */
static void test_bombs(void **state)
{
    static const struct sized_request objects = {
        .path = SMALL_PATH, .before = "{\"a\":[", .unit = "{},", .after = "{}]}"
    };
    static const struct sized_request nesting = { .path = SMALL_PATH, .before = "{\"a\":", .unit = "[", .after = "" };
    struct server *server = SERVER_START(.flags = LIST("--max-multipart-bytes", "64M", "--max-dataset-bytes", "64M"));
    const char *bomb = zipped_file(server, "bomb", "A", 8 << 20, 2048);

    (void)state;
    if (MEASURES_MEMORY)
        server_await_warm(server); /* The compiler's memory is not the requests'. */
    const uint64_t before = server_status_bytes(server, "VmHWM");
    expect_quick_refusal(send_sized(server, &objects, 50000000 / 3, NULL), "max_json_values");
    expect_quick_refusal(send_sized(server, &nesting, 10000000, NULL), "max_json_depth");
    expect_quick_refusal(match_in_file(server, bomb), "max_multipart_bytes");
    expect_quick_refusal(HTTP(server, .path = SMALL_PATH, .form = FORM({ "a", .path = bomb })), "max_multipart_bytes");
    expect_quick_refusal(HTTP(server, .method = "PUT", .path = "/v1/datasets/bomb", .file = bomb), "max_dataset_bytes");
    if (MEASURES_MEMORY)
        assert_in_range(server_status_bytes(server, "VmHWM"), 0, before + MOST_GROWTH_BYTES);
    server_await_metric(server, MEMORY_HELD, 0);
    expect_served(server);
    server_stop(server);
}

/* Runs last, so that a new limit cannot go without a test. */
static void test_no_limit_is_left_out(void **state)
{
    (void)state;
    tried.max_stall_seconds = tried.min_client_rate = true; /* In test_connections.c. */
    tried.max_bytes_per_key = true;                         /* In test_private_datasets.c. */
#define CHECK_TRIED(name, default_value, meaning) EXPECT(tried.name, "no test has met " #name);
    LIMITS_TABLE(CHECK_TRIED)
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sizes_just_under_and_just_over),
        cmocka_unit_test(test_depth_and_top),
        cmocka_unit_test(test_sizes_count_after_unzipping),
        cmocka_unit_test(test_json_in_a_form_is_bounded_as_a_whole),
        cmocka_unit_test(test_queue_and_deadline),
        cmocka_unit_test(test_connections),
        cmocka_unit_test(test_job_age),
        cmocka_unit_test(test_bodies_count_against_memory),
        cmocka_unit_test(test_bombs),
        cmocka_unit_test(test_no_limit_is_left_out),
    };

    return cmocka_run_group_tests(tests, start_lowered, server_teardown);
}
