/* What one key feels of another's heavy work, and how closely the memory keeps to its budget. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/harness.h"
#include "tests/support/clients.h"
#include "tests/support/random.h"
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

    server->key = "modest";
    bench_restart(server, LIST("--threads", "2", "--devices", "cpu", "--api-keys-file",
                               folder_file(server->folder, "keys", keys, strlen(keys))));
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

struct watched_request {
    struct server *server;
    const char *path, *body;
    long status;
    uint64_t peak;
    _Atomic bool is_done;
};

static void send_or_watch(void *context, size_t index)
{
    struct watched_request *watched = context;

    if (index == 0) {
        struct http_response response = HTTP(watched->server, .path = watched->path, .body = watched->body);

        EXPECT(response.status == 200 || strstr(bytes_text(&response.body), "max_job_memory"), "%s",
               bytes_text(&response.body));
        watched->status = response.status;
        watched->is_done = true;
        http_response_free(&response);
    }
    for (; !watched->is_done; sleep_seconds(0.002)) {
        const uint64_t heap = server_heap_bytes(watched->server);

        watched->peak = MAX(watched->peak, heap);
    }
}

/* A refusal that names the limit keeps to it too. */
static void report_growth(struct server *server, const char *what, unsigned mebibytes, const char *path,
                          const char *body)
{
    struct watched_request watched = { .server = server, .path = path, .body = body };
    char limit[32], label[128];

    snprintf(limit, sizeof limit, "%uM", mebibytes);
    bench_restart(server, LIST("--threads", "2", "--devices", "cpu", "--max-job-memory", limit));
    server_await_warm(server);
    const uint64_t before = watched.peak = server_heap_bytes(server);
    bench_parallel(2, 2, send_or_watch, &watched);
    snprintf(label, sizeof label, "%s under %s (status %ld)", what, limit, watched.status);
    bench_report(label, (double)(watched.peak - before) / (1 << 20), "MiB", AT_MOST, mebibytes);
}

static void memory(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes text = { 0 };
    struct random random = { 1 };

    append_repeated(&text, ">s\nA\n", 20000000);
    bench_upload(server, "tiny", text.data, text.size);
    text.size = 0;
    for (int record = 0; record < 400; record++) {
        char *letters = random_letters(&random, PROTEIN_LETTERS, 300);

        bytes_printf(&text, ">p%d\n%s\n", record, letters);
        free(letters);
    }
    bench_upload(server, "proteins", text.data, text.size);
    bytes_free(&text);

    static const char tiny[] = "{\"query\":\"ACGT\",\"top\":10,\"target\":{\"dataset\":\"tiny\"}}";
    static const char global[] = "{\"query\":{\"dataset\":\"proteins\"},\"target\":{\"dataset\":\"proteins\"},"
                                 "\"mode\":\"global\",\"top\":400}";
    report_growth(server, "20 million one-letter records", 128, "/v1/search", tiny);
    report_growth(server, "the same", 512, "/v1/search", tiny);
    report_growth(server, "160,000 global hits of 300 x 300", 64, "/v1/search", global);
    report_growth(server, "the same", 128, "/v1/search", global);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = { { "uploads", uploads, false }, { "memory", memory, false }, { 0 } };

    return bench_main(argument_count, arguments, cases);
}
