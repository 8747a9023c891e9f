/* What the HTTP layer itself costs: small requests, large results and bodies, and the refusal of bombs. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/limits.h"
#include "tests/bench/harness.h"
#include "tests/support/clients.h"
#include "tests/support/waiting.h"

#define IDLE_CONNECTIONS 2000

static void small_requests(void)
{
    struct server *server = bench_cpu_server(NULL);
    static int idle[IDLE_CONNECTIONS];
    struct rlimit descriptors;

    expect_served(server);
    bench_report("/healthz, one client", 1e6 / bench_wrk(server, "/healthz", NULL, "1"), "microseconds", NO_TARGET, 0);
    bench_report("/healthz, 32 clients", bench_wrk(server, "/healthz", NULL, "32"), "requests/s", NO_TARGET, 0);
    bench_report("a tiny job, one client", 1e6 / bench_wrk(server, SMALL_PATH, SMALL_JOB, "1"), "microseconds",
                 NO_TARGET, 0);
    bench_report("a tiny job, 32 clients", bench_wrk(server, SMALL_PATH, SMALL_JOB, "32"), "requests/s", NO_TARGET, 0);

    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        idle[i] = raw_connect(server);
    server_await_metric(server, "alignd_http_connections", IDLE_CONNECTIONS + 1);
    bench_report("a tiny job, one client beside 2,000 idle ones", 1e6 / bench_wrk(server, SMALL_PATH, SMALL_JOB, "1"),
                 "microseconds", NO_TARGET, 0);
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        close(idle[i]);
    server_stop(server);
}

struct transfer {
    struct server *server;
    struct http_request request;
    const char *words; /* That the answer must hold. */
    size_t answer_bytes;
};

static double time_transfer(void *context)
{
    struct transfer *transfer = context;
    struct http_response response = bench_send(transfer->server, &transfer->request);

    EXPECT(strstr(bytes_text(&response.body), transfer->words), "the answer lacks %s", transfer->words);
    transfer->answer_bytes = response.body.size;
    http_response_free(&response);
    return response.seconds;
}

static void large_transfers(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes text = { 0 };

    append_repeated(&text, "abcdefgh", 1000000);
    bench_upload(server, "text?type=text", text.data, text.size);
    struct transfer result = { server,
                               { .path = "/v1/match",
                                 .body =
                                     "{\"patterns\":[\"abc\"],\"text\":{\"dataset\":\"text\"},\"max_positions\":1e6}" },
                               "\"start\":7999993,",
                               0 };
    const double result_seconds = bench_median(time_transfer, &result, 5);
    bench_report("a result of a million rows, job included", (double)result.answer_bytes / result_seconds / 1e6, "MB/s",
                 NO_TARGET, 0);

    append_repeated(&text, "abcdefgh", 24000000);
    struct transfer form = { server,
                             { .path = "/v1/match",
                               .form = FORM(
                                   { "patterns", .value = "abc" },
                                   { "text", .path = folder_file(server->folder, "text", text.data, text.size) }) },
                             "\"count\":25000000,",
                             0 };
    bench_report("a form of 200 MB, job included", (double)text.size / bench_median(time_transfer, &form, 3) / 1e6,
                 "MB/s", NO_TARGET, 0);
    bytes_free(&text);
    server_stop(server);
}

static double time_refusal(struct http_response response, const char *limit)
{
    expect_problem(response, 413, "too_large", limit);
    return response.seconds;
}

struct gzip_bomb {
    struct server *server;
    const char *path;
    double seconds, last_below_limit;
    _Atomic double refused;
};

/* The memory that the server counts for the request grows with what it has unzipped, which dates the limit. */
static void send_or_watch(void *context, size_t index)
{
    struct gzip_bomb *bomb = context;

    if (index == 0) {
        bomb->seconds = time_refusal(HTTP(bomb->server, .path = "/v1/search",
                                          .form = FORM({ "query", .value = "A" }, { "target", .path = bomb->path })),
                                     "max_multipart_bytes");
        bomb->refused = clock_seconds();
    }
    for (double most = 0; bomb->refused == 0; sleep_seconds(0.02)) {
        const double asked = clock_seconds(), held = server_metric(bomb->server, MEMORY_HELD);

        if (held > most && held < (double)LIMITS_DEFAULT.max_multipart_bytes)
            bomb->last_below_limit = asked;
        most = MAX(most, held);
    }
}

/* At the default limits. */
static void bombs(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct bytes text = { 0 };

    bytes_append_text(&text, "{\"a\":[");
    append_repeated(&text, "{},", 50000000 / 3);
    bench_report("refusing 50 MB of {}, with sending it",
                 time_refusal(HTTP(server, .path = SMALL_PATH, .body = bytes_text(&text)), "max_json_values"),
                 "seconds", AT_MOST, 2);

    struct gzip_bomb bomb = { .server = server, .path = zipped_file(server, "bomb", "A", 8 << 20, 2048) };
    bench_parallel(2, 2, send_or_watch, &bomb);
    bench_report("refusing 16 GiB of gzip, from reaching 1 GiB", bomb.refused - bomb.last_below_limit, "seconds",
                 AT_MOST, 2);
    bench_report("the same with unzipping that far", bomb.seconds, "seconds", NO_TARGET, 0);
    bytes_free(&text);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "small", small_requests, false }, { "large", large_transfers, false }, { "bombs", bombs, false }, { 0 }
    };

    return bench_main(argument_count, arguments, cases);
}
