/* Clients that leave, stall or break the protocol, deadlines, and stopping. */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/clients.h"
#include "tests/support/waiting.h"

#define POST_SMALL "POST " SMALL_PATH " HTTP/1.1\r\nHost: localhost\r\n"
#define CANCELLED "alignd_job_outcomes_total{outcome=\"cancelled\"}"

static bool has_answer(int connection, int milliseconds)
{
    return poll(&(struct pollfd){ .fd = connection, .events = POLLIN }, 1, milliseconds) > 0;
}

static void test_pipelined_requests_are_answered_in_order(void **state)
{
    const int connection = raw_connect(*state);

    raw_printf(connection,
               POST_SMALL "Content-Length: %zu\r\n\r\n" SMALL_JOB "POST /v1/blast HTTP/1.1\r\nHost: localhost\r\n"
                          "Content-Length: 2\r\n\r\n{}GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
               strlen(SMALL_JOB));
    expect_results(raw_receive(*state, connection, "POST", SMALL_PATH), "[4,6]");
    expect_problem(raw_receive(*state, connection, "POST", "/v1/blast"), 404, "not_found", NULL);
    expect_status(raw_receive(*state, connection, "GET", "/healthz"), 200);
    close(connection);
}

static void test_ambiguous_framing_ends_the_connection(void **state)
{
    static const char *const heads[] = {
        "Content-Length: 5\r\nContent-Length: 0",          "Content-Length: 0\r\nContent-Length: 5",
        "Content-Length: 5\r\nTransfer-Encoding: chunked", "Transfer-Encoding: gzip, chunked",
        "Content-Length: 5\r\nHost: example.org",
    };

    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        const int connection = raw_connect(*state);

        raw_printf(connection, POST_SMALL "%s\r\n\r\n0\r\n\r\nGET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
                   heads[i]);
        struct http_response response = raw_receive(*state, connection, NULL, NULL);

        /* libmicrohttpd 1.0 refuses some of these itself, in HTML. */
        if (strncmp(bytes_text(&response.body), "<html>", strlen("<html>")) == 0)
            expect_status(response, 400);
        else
            expect_problem(response, 400, "unreadable", "only");
        raw_expect_closed(connection);
    }
}

static void test_nul_in_a_url_is_refused(void **state)
{
    expect_problem(HTTP(*state, .path = "/v1/info%00x"), 400, "unreadable", "%00");
    expect_problem(HTTP(*state, .path = SMALL_PATH "?format=tsv%00x", .body = SMALL_JOB), 400, "unreadable", "%00");
}

static void test_a_client_that_asks_first_sends_no_refused_body(void **state)
{
    const int refused = raw_connect(*state), invited = raw_connect(*state);

    raw_printf(refused, POST_SMALL "Expect: 100-continue\r\nContent-Length: 99999999999\r\n\r\n");
    expect_problem(raw_receive(*state, refused, "POST", SMALL_PATH), 413, "too_large", "max_json_bytes");
    raw_expect_closed(refused);

    raw_printf(invited, POST_SMALL "Expect: 100-continue\r\nContent-Length: %zu\r\n\r\n", strlen(SMALL_JOB));
    expect_status(raw_receive(*state, invited, NULL, NULL), 100);
    raw_printf(invited, SMALL_JOB);
    expect_results(raw_receive(*state, invited, "POST", SMALL_PATH), "[4,6]");
    close(invited);
}

/* As Python's clients do. A reset would fail the sending. */
static void test_a_client_that_reads_last_still_learns_why(void **state)
{
    const int connection = raw_connect(*state);
    struct bytes body = { 0 };

    append_repeated(&body, "        ", (65 << 20) / 8);
    raw_printf(connection, POST_SMALL "Content-Length: %zu\r\n\r\n", body.size);
    raw_send(connection, body.data, body.size);
    expect_problem(raw_receive(*state, connection, "POST", SMALL_PATH), 413, "too_large", "max_json_bytes");
    raw_expect_closed(connection);
    bytes_free(&body);
}

static void test_a_bad_upload_is_refused_before_its_end(void **state)
{
    const int connection = raw_connect(*state);
    struct bytes block = { 0 };

    append_repeated(&block, ">x\nAC#T\n", 8192);
    raw_printf(connection, "PUT /v1/datasets/bad HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10000000000\r\n\r\n");
    while (!has_answer(connection, 1))
        raw_send(connection, block.data, block.size);
    expect_problem(raw_receive(*state, connection, "PUT", "/v1/datasets/bad"), 422, "invalid", "#");
    close(connection);
    bytes_free(&block);
}

static void test_leaving_in_the_middle_of_a_body_frees_it(void **state)
{
    static const char *const heads[] = { POST_SMALL, POST_SMALL "Content-Type: multipart/form-data; boundary=x\r\n",
                                         "PUT /v1/datasets/cut?type=text HTTP/1.1\r\nHost: localhost\r\n" };
    struct bytes body = { 0 };

    bytes_append_text(&body, "--x\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n");
    append_repeated(&body, "ACGTACGT", 1 << 19);
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        for (size_t size = 1; size <= body.size; size *= 8) {
            const int connection = raw_connect(*state);

            raw_printf(connection, "%sContent-Length: 10000000\r\n\r\n", heads[i]);
            raw_send(connection, body.data, size);
            close(connection);
        }
    }
    server_await_metric(*state,
                        "alignd_http_requests_total{method=\"PUT\",route=\"/v1/datasets/{name}\",status=\"499\"}", 8);
    server_await_metric(*state, IN_FLIGHT, 1);
    server_await_metric(*state, MEMORY_HELD, 0);
    expect_status(HTTP(*state, .path = "/v1/datasets/cut"), 404);
    bytes_free(&body);
}

static void test_leaving_cancels_the_job(void **state)
{
    const double before = server_metric(*state, CANCELLED);
    const int connection = raw_post(*state, ENDLESS_PATH, ENDLESS_JOB);

    server_await_metric(*state, JOBS_RUNNING, 1);
    close(connection);
    server_await_metric(*state, CANCELLED, before + 1);
    server_await_metric(*state, MEMORY_HELD, 0);
}

/* Far more than the socket's buffers hold. */
static int ask_for_a_large_result(struct server *server)
{
    struct bytes body = { 0 };

    bytes_append_text(&body, "{\"patterns\":[\"a\"],\"max_positions\":1000000,\"text\":\"");
    append_repeated(&body, "a", 500000);
    bytes_append_text(&body, "\"}");
    const int connection = raw_post(server, "/v1/match", bytes_text(&body));
    assert_true(has_answer(connection, 120000));
    bytes_free(&body);
    return connection;
}

static void test_leaving_in_the_middle_of_a_result_frees_it(void **state)
{
    const int connection = ask_for_a_large_result(*state);

    assert_true(server_metric(*state, MEMORY_HELD) > 0);
    close(connection);
    server_await_metric(*state, MEMORY_HELD, 0);
}

static void test_slow_clients_are_cut_off(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-stall-seconds", "2"));
    const int reader = ask_for_a_large_result(server), waiting = raw_post(server, ENDLESS_PATH, ENDLESS_JOB);
    const int silent = raw_connect(server), stalled = raw_connect(server);
    const int trickling[] = { raw_connect(server), raw_connect(server) };

    (void)state;
    raw_printf(stalled, POST_SMALL "Content-Length: 100\r\n\r\n{");
    raw_printf(trickling[0], POST_SMALL "X-Slow: ");
    raw_printf(trickling[1], POST_SMALL "Content-Length: 100000\r\n\r\n{");
    for (int round = 0; !has_answer(trickling[0], 50) || !has_answer(trickling[1], 50); round++) {
        assert_true(round < 600);
        for (size_t i = 0; i < COUNT_OF(trickling); i++)
            if (!has_answer(trickling[i], 0))
                send(trickling[i], " ", 1, MSG_NOSIGNAL);
    }
    for (const int *late = (const int[]){ stalled, trickling[0], trickling[1], -1 }; *late >= 0; late++) {
        expect_problem(raw_receive(server, *late, "POST", SMALL_PATH), 408, "slow_client", "max_stall_seconds");
        raw_expect_closed(*late);
    }
    raw_expect_closed(silent);

    /* The reader goes too, but waiting for a job is no stall. */
    server_await_metric(server, IN_FLIGHT, 2);
    assert_false(has_answer(waiting, 0));
    assert_true(server_metric(server, JOBS_RUNNING) == 1);
    close(waiting);
    close(reader);
    server_stop(server);
}

static void test_a_reader_that_trickles_is_cut_off(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-stall-seconds", "2", "--min-client-rate", "1G"));
    const int connection = ask_for_a_large_result(server);
    static char block[1 << 17];
    size_t total = 0;

    (void)state;
    for (ssize_t size; (size = recv(connection, block, sizeof block, 0)) > 0; sleep_seconds(0.02))
        total += (size_t)size;
    assert_in_range(total, 1, 40000000);
    server_await_metric(server, "alignd_http_requests_total{method=\"POST\",route=\"/v1/match\",status=\"408\"}", 1);
    server_await_metric(server, MEMORY_HELD, 0);
    close(connection);
    server_stop(server);
}

static void test_a_steady_upload_may_outlast_the_stall_limit(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--max-stall-seconds", "2", "--min-client-rate", "100"));
    const int connection = raw_connect(server), pieces = 30;

    (void)state;
    raw_printf(connection, POST_SMALL "Content-Length: %zu\r\n\r\n" SMALL_JOB, strlen(SMALL_JOB) + pieces * 100UL);
    for (int i = 0; i < pieces; i++) {
        assert_false(has_answer(connection, 100));
        raw_printf(connection, "%100s", "");
    }
    expect_results(raw_receive(server, connection, "POST", SMALL_PATH), "[4,6]");
    close(connection);
    server_stop(server);
}

static void await_draining(struct server *server)
{
    for (long status = 200; status == 200;) {
        struct http_response response = HTTP(server, .path = "/readyz");

        status = response.status;
        http_response_free(&response);
    }
}

static void test_sigterm_lets_requests_in_flight_finish(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--drain-seconds", "1000"));
    const int idle = raw_connect(server), sending = raw_connect(server);

    (void)state;
    raw_printf(sending, POST_SMALL "Content-Length: %zu\r\n\r\n{", strlen(SMALL_JOB));
    server_await_metric(server, IN_FLIGHT, 2);
    kill(server->pid, SIGTERM);
    await_draining(server);
    expect_problem(HTTP(server, .path = SMALL_PATH, .body = SMALL_JOB), 503, "unavailable", "stopping");
    expect_status(HTTP(server, .path = "/healthz"), 200);

    raw_printf(sending, "%s", &SMALL_JOB[1]);
    expect_results(raw_receive(server, sending, "POST", SMALL_PATH), "[4,6]");
    assert_int_equal(server_wait(server), 0);
    raw_expect_closed(sending);
    raw_expect_closed(idle);
    server_stop(server);
}

/* libmicrohttpd aborts if it is stopped while a connection is suspended. */
static void test_stopping_answers_what_cannot_finish(void **state)
{
    static const struct {
        const char *drain_seconds;
        int first, second;
    } cases[] = { { "0", SIGHUP, 0 }, { "1000", SIGTERM, SIGINT } };

    (void)state;
    signal(SIGHUP, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct server *server = SERVER_START(.flags = LIST("--drain-seconds", cases[i].drain_seconds));
        const int waiting = raw_post(server, ENDLESS_PATH, ENDLESS_JOB), stalled = raw_connect(server);

        raw_printf(stalled, "PUT /v1/datasets/x HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n>");
        server_await_metric(server, JOBS_RUNNING, 1);
        server_await_metric(server, IN_FLIGHT, 3);
        kill(server->pid, cases[i].first);
        if (cases[i].second) {
            await_draining(server);
            kill(server->pid, cases[i].second);
        }
        expect_problem(raw_receive(server, waiting, "POST", ENDLESS_PATH), 503, "unavailable", "stopped");
        assert_int_equal(server_wait(server), 0);
        raw_expect_closed(stalled);
        close(waiting);
        server_stop(server);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pipelined_requests_are_answered_in_order),
        cmocka_unit_test(test_ambiguous_framing_ends_the_connection),
        cmocka_unit_test(test_nul_in_a_url_is_refused),
        cmocka_unit_test(test_a_client_that_asks_first_sends_no_refused_body),
        cmocka_unit_test(test_a_client_that_reads_last_still_learns_why),
        cmocka_unit_test(test_a_bad_upload_is_refused_before_its_end),
        cmocka_unit_test(test_leaving_in_the_middle_of_a_body_frees_it),
        cmocka_unit_test(test_leaving_cancels_the_job),
        cmocka_unit_test(test_leaving_in_the_middle_of_a_result_frees_it),
        cmocka_unit_test(test_slow_clients_are_cut_off),
        cmocka_unit_test(test_a_reader_that_trickles_is_cut_off),
        cmocka_unit_test(test_a_steady_upload_may_outlast_the_stall_limit),
        cmocka_unit_test(test_sigterm_lets_requests_in_flight_finish),
        cmocka_unit_test(test_stopping_answers_what_cannot_finish),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
