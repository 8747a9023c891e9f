/* What one key feels of another's heavy work. */
#include <unistd.h>

#include "tests/bench/harness.h"
#include "tests/support/clients.h"
#include "tests/support/waiting.h"

#define UPLOADS 16
#define ROUNDS 10

static double time_answer(struct http_response response)
{
    expect_status(response, 200);
    return response.seconds;
}

static void report_slowest_answers(struct server *server, const char *search_label, const char *list_label)
{
    double search = 0, list = 0;

    for (int round = 0; round < ROUNDS; round++) {
        const double search_seconds = time_answer(
            HTTP(server, .path = "/v1/search", .body = "{\"query\":\"GATTACA\",\"target\":{\"dataset\":\"mine\"}}"));
        const double list_seconds = time_answer(HTTP(server, .path = "/v1/jobs"));

        search = MAX(search, search_seconds);
        list = MAX(list, list_seconds);
    }
    bench_report(search_label, search, "seconds", AT_MOST, 0.5);
    bench_report(list_label, list, "seconds", AT_MOST, 0.5);
}

/* Each upload is about 400 kB of gzip that holds 400 MB of blank lines. */
static void uploads(void)
{
    static const char keys[] = "a:greedy\nb:modest\n";
    struct server *server = bench_cpu_server(NULL);
    struct bytes lines = { 0 }, member = { 0 };
    int connections[UPLOADS];

    bench_restart(server, LIST("--threads", "2", "--devices", "cpu", "--api-keys-file",
                               folder_file(server->folder, "keys", keys, strlen(keys))));
    server->key = "modest";
    server_await_warm(server);
    bench_upload(server, "mine", "CCGATTACAGG", strlen("CCGATTACAGG"));
    append_repeated(&lines, "\n", 400000000);
    append_gzip(&member, &lines);
    bytes_free(&lines);
    for (size_t i = 0; i < UPLOADS; i++) {
        connections[i] = raw_connect(server);
        raw_printf(connections[i],
                   "PUT /v1/datasets/blank%zu HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer greedy\r\n"
                   "Content-Length: %zu\r\n\r\n",
                   i, member.size);
        raw_send(connections[i], member.data, member.size);
    }
    report_slowest_answers(server, "slowest search beside 16 gzip uploads", "slowest job list beside them");
    for (size_t i = 0; i < UPLOADS; i++)
        close(connections[i]);
    const double hung_up = clock_seconds();
    server_await_metric(server, IN_FLIGHT, 1);
    bench_report("from their hanging up to the end of their work", clock_seconds() - hung_up, "seconds", AT_MOST, 0.5);
    bytes_free(&member);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = { { "uploads", uploads, false }, { 0 } };

    return bench_main(argument_count, arguments, cases);
}
