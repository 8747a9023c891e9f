/* One greedy key, and another that is served all the same. */
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/clients.h"
#include "tests/support/folders.h"
#include "tests/support/waiting.h"

#define AS_GREEDY " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer greedy\r\n"
#define BUDGET_BYTES (64 << 20)
#define CONNECTIONS 32
#define QUEUE 16

static int start(void **state)
{
    static const char keys[] = "a:greedy\nb:modest\n";
    struct server *server = SERVER_START(.skips_ready = true);

    server_restart(server, &(struct server_options){
                               .flags = LIST("--api-keys-file", folder_file(server->folder, "keys", keys, strlen(keys)),
                                             "--max-job-memory", "64M", "--max-connections", "32", "--max-waiting-jobs",
                                             "16", "--threads", "2") });
    server->key = "modest";
    *state = server;
    return 0;
}

/* A search, a durable job and an upload of 30 kB each, and the list of jobs. */
static void expect_modest_key_served(struct server *server)
{
    struct bytes letters = { 0 };

    append_repeated(&letters, "GATTACAGGC", 3000);
    const struct form_part *job = FORM({ "kind", .value = "search" }, { "query", .value = "GATTACAGGCGA" },
                                       { "top", .value = "1" }, { "target", .value = bytes_text(&letters) });
    expect_status(HTTP(server, .path = "/v1/search", .form = job), 200);
    struct http_response accepted = HTTP(server, .path = "/v1/jobs", .form = job);
    assert_int_equal(accepted.status, 202);
    expect_status(HTTP(server, .path = path_of("%s?wait=100", http_header(&accepted, "Location")).text), 200);
    expect_status(HTTP(server, .path = "/v1/jobs"), 200);
    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/mine", .body = bytes_text(&letters)), 201);
    expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/mine"), 204);
    http_response_free(&accepted);
    bytes_free(&letters);
}

static void hang_up(struct server *server, const int *connections, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(connections[i]);
    server_await_metric(server, IN_FLIGHT, 1);
    server_await_metric(server, MEMORY_HELD, 0);
}

static bool has_answer(int connection)
{
    return poll(&(struct pollfd){ .fd = connection, .events = POLLIN }, 1, 0) > 0;
}

/* Together the uploads are minutes of work. tests/bench/bench_tenants.c times the other key's answers. */
static void test_slow_uploads_leave_threads_and_stop_with_their_client(void **state)
{
    struct server *server = *state;
    struct bytes lines = { 0 }, member = { 0 }, bomb = { 0 };
    int uploads[16];

    append_repeated(&lines, "\n", 8000000);
    append_gzip(&member, &lines);
    for (size_t i = 0; i < 50; i++)
        bytes_append(&bomb, member.data, member.size);
    if (MEASURES_MEMORY)
        server_await_warm(server); /* Compiling would count as work. */
    for (size_t i = 0; i < COUNT_OF(uploads); i++) {
        uploads[i] = raw_connect(server);
        raw_printf(uploads[i], "PUT /v1/datasets/bomb%zu" AS_GREEDY "Content-Length: %zu\r\n\r\n", i, bomb.size);
        raw_send(uploads[i], bomb.data, bomb.size);
    }
    expect_modest_key_served(server);
    size_t unanswered = 0;
    for (size_t i = 0; i < COUNT_OF(uploads); i++)
        unanswered += !has_answer(uploads[i]);
    assert_in_range(unanswered, 8, COUNT_OF(uploads));

    const double before = server_metric(server, "process_cpu_seconds_total");
    hang_up(server, uploads, COUNT_OF(uploads));
    const double spent = server_metric(server, "process_cpu_seconds_total") - before;
    EXPECT(spent < 2 || !MEASURES_MEMORY, "%.1f CPU seconds went on clients that had gone", spent);
    assert_int_equal(folder_count(server->data_dir, "drafts"), 0);
    bytes_free(&lines);
    bytes_free(&member);
    bytes_free(&bomb);
}

static bool has_any_answer(const int *connections, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_answer(connections[i]))
            return true;
    return false;
}

/* Each is sent once the one before has been counted, until they have all that they may and one is refused. The key's
 * share is seven eighths, but several bodies that are still growing may all be refused near that, and then it starts
 * anew.
 */
static void stall_bodies(struct server *server, const char *request_line, int sent)
{
    int stalled[24] = { 0 };
    size_t count = 0;
    double share = 0;

    for (int round = 0; round < 5 && share <= 0.5; round++) {
        hang_up(server, stalled, count);
        count = 0;
        while (!has_any_answer(stalled, count)) {
            const double wanted = server_metric(server, MEMORY_HELD) + BUDGET_BYTES / 32.0;

            assert_true(count < COUNT_OF(stalled));
            stalled[count] = raw_connect(server);
            raw_printf(stalled[count++], "%s" AS_GREEDY "Content-Length: 50000000\r\n\r\n%*s", request_line, sent, "");
            /* `wanted` is never reached if it counted a block that was still being read. */
            int looks = 0;
            AWAIT(has_any_answer(stalled, count) || server_metric(server, MEMORY_HELD) >= wanted || ++looks == 80);
        }
        share = server_metric(server, MEMORY_HELD) / BUDGET_BYTES;
    }
    EXPECT(share > 0.5, "%s: one of %zu was refused, and the rest hold %.2f of the budget", request_line, count, share);
    expect_modest_key_served(server);
    hang_up(server, stalled, count);
}

static void test_stalled_bodies_leave_memory(void **state)
{
    stall_bodies(*state, "PUT /v1/datasets/slow?type=text", BUDGET_BYTES / 128);
    stall_bodies(*state, "POST " SMALL_PATH, BUDGET_BYTES / 16);
}

/* Little to send, and megabytes of tables to read. */
static void test_zipped_uploads_count_as_what_they_unzip_to(void **state)
{
    struct bytes records = { 0 }, zipped = { 0 };
    int stalled = raw_connect(*state);

    append_repeated(&records, ">s\nA\n", 100000);
    append_gzip(&zipped, &records);
    raw_printf(stalled, "PUT /v1/datasets/tiny" AS_GREEDY "Content-Length: 50000000\r\n\r\n");
    raw_send(stalled, zipped.data, zipped.size);
    raw_send(stalled, (char[128 << 10]){ 0 }, 128 << 10); /* Padding, which fills a block. */
    AWAIT(server_metric(*state, MEMORY_HELD) > 3 << 20);
    hang_up(*state, &stalled, 1);
    bytes_free(&records);
    bytes_free(&zipped);
}

/* Endless, and with samples that take about so much memory. */
static struct path job_of_size(unsigned samples)
{
    return path_of("{\"kind\":\"nbody\",\"bodies\":[{\"mass\":1,\"position\":[0,0,0]},{\"mass\":1,\"position\":[1,0,0],"
                   "\"velocity\":[0,1,0]}],\"dt\":0.001,\"steps\":%u000000,\"sample_every\":1000000}",
                   samples);
}

static struct path submit_greedily(struct server *server, const char *body, long *status)
{
    struct http_response response = HTTP(server, .path = "/v1/jobs", .body = body, .key = "greedy");
    const struct path location = path_of("%s", response.status == 202 ? http_header(&response, "Location") : "");

    *status = response.status;
    http_response_free(&response);
    return location;
}

static void delete_greedy_job(struct server *server, struct path location)
{
    expect_status(HTTP(server, .method = "DELETE", .path = location.text, .key = "greedy"), 204);
}

static void test_the_largest_job_leaves_memory(void **state)
{
    struct server *server = *state;
    struct path job = { "" };
    long status = 0;

    for (unsigned samples = 1000000; status != 202; samples -= samples / 50) {
        job = submit_greedily(server, job_of_size(samples).text, &status);
        assert_true(status == 422 || status == 429 || (status == 202 && samples < 1000000));
    }
    assert_true(server_metric(server, MEMORY_HELD) > BUDGET_BYTES * 0.85);
    expect_modest_key_served(server);
    delete_greedy_job(server, job);
    server_await_metric(server, MEMORY_HELD, 0);
}

static void test_a_full_queue_leaves_places(void **state)
{
    struct path jobs[QUEUE];
    size_t count = 0;
    long status;

    while (jobs[count] = submit_greedily(*state, job_of_size(1000).text, &status), status == 202)
        assert_in_range(++count, 0, QUEUE - 1);
    assert_true(status == 429 && count == QUEUE * 7 / 8);
    expect_modest_key_served(*state);
    while (count)
        delete_greedy_job(*state, jobs[--count]);
}

static void test_event_streams_and_silent_connections_leave_room(void **state)
{
    struct server *server = *state;
    int streams[2 * CONNECTIONS], silent[CONNECTIONS];
    size_t served = 0;
    long status;
    const struct path job = submit_greedily(server, job_of_size(1000).text, &status);

    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        char answer[sizeof "HTTP/1.1 200"] = "";

        streams[i] = raw_connect(server);
        raw_printf(streams[i], "GET %s/events" AS_GREEDY "\r\n", job.text);
        assert_int_equal(read(streams[i], answer, sizeof answer - 1), sizeof answer - 1);
        served += strcmp(answer, "HTTP/1.1 200") == 0;
        assert_true(strcmp(answer, "HTTP/1.1 200") == 0 || strcmp(answer, "HTTP/1.1 429") == 0);
    }
    assert_in_range(served, CONNECTIONS * 3 / 4, CONNECTIONS * 7 / 8);
    for (size_t i = 0; i < COUNT_OF(silent); i++)
        silent[i] = raw_connect(server);

    /* On connections that are new. */
    expect_status(HTTP(server, .path = "/v1/jobs", .headers = LIST("Connection: close")), 200);
    expect_status(HTTP(server, .path = "/healthz", .key = "", .headers = LIST("Connection: close")), 200);
    expect_modest_key_served(server);
    for (size_t i = 0; i < COUNT_OF(silent); i++)
        close(silent[i]);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        close(streams[i]);
    AWAIT(server_metric(server, "alignd_http_connections") <= 2);
    delete_greedy_job(server, job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slow_uploads_leave_threads_and_stop_with_their_client),
        cmocka_unit_test(test_stalled_bodies_leave_memory),
        cmocka_unit_test(test_zipped_uploads_count_as_what_they_unzip_to),
        cmocka_unit_test(test_the_largest_job_leaves_memory),
        cmocka_unit_test(test_a_full_queue_leaves_places),
        cmocka_unit_test(test_event_streams_and_silent_connections_leave_room),
    };

    return cmocka_run_group_tests(tests, start, server_teardown);
}
