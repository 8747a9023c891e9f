/* Small requests while a long search fills every device, and how soon cancelling that search frees them. */
#include "tests/bench/search_workloads.h"
#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

#define SMALL_REQUESTS 400
#define MOST_SECONDS 15 /* For those; if they are slow, fewer are sent. */
#define CANCELS 10
#define BUSY_SECONDS "alignd_device_busy_seconds_total"
#define LONG_SEARCH_QUERIES 20000

static struct job_id start_long_search(struct server *server, struct bytes *body)
{
    const double busy = server_metric(server, BUSY_SECONDS);
    const struct job_id id = SUBMIT(server, .body = bytes_text(body));

    AWAIT(server_metric(server, BUSY_SECONDS) > busy + 0.3);
    return id;
}

/* A job counts as running until its last slice has left the device. */
static double cancel_and_time(struct server *server, struct job_id id)
{
    expect_state(server, id, "running");
    const double began = clock_seconds();

    expect_status(HTTP(server, .method = "POST", .path = JOB_PATH(id, "/cancel")), 200);
    AWAIT(server_metric(server, "alignd_jobs{state=\"running\"}") == 0);
    return clock_seconds() - began;
}

static struct bytes small_pair(struct random *random)
{
    char *query = random_letters(random, PROTEIN_LETTERS, 200);
    char *target = random_mutant(random, PROTEIN_LETTERS, query, 10);
    struct bytes body = { 0 };

    bytes_printf(&body, "{\"query\":\"%s\",\"target\":\"%s\"}", query, target);
    free(query);
    free(target);
    return body;
}

static void time_cancels(struct server *server, struct bytes *search)
{
    double slowest = 0;

    for (size_t i = 0; i < CANCELS; i++) {
        const double seconds = cancel_and_time(server, start_long_search(server, search));

        slowest = MAX(slowest, seconds);
    }
    bench_report("cancelling frees the devices, slowest of 10", 1e3 * slowest, "ms", AT_MOST, 200);
}

static void time_small_pairs(struct server *server, struct bytes *search)
{
    struct random random = { 1 };
    struct bytes pair = small_pair(&random);
    const struct http_request request = { .path = "/v1/align", .body = bytes_text(&pair), .timeout_seconds = 10 };
    struct http_response alone = bench_send(server, &request);
    const json_t *results = json_object_get(http_json(&alone), "results");
    const struct job_id id = start_long_search(server, search);
    const double began = clock_seconds(), busy_before = server_metric(server, BUSY_SECONDS);
    double latencies[SMALL_REQUESTS] = { 0 };
    size_t count = 0;

    for (; count < SMALL_REQUESTS && clock_seconds() < began + MOST_SECONDS; count++) {
        /* At random moments, or each would come just as a slice begins. */
        sleep_seconds((double)random_between(&random, 0, 25000) * 1e-6);
        struct http_response response = bench_send(server, &request);

        latencies[count] = 1e3 * response.seconds;
        EXPECT(json_equal(json_object_get(http_json(&response), "results"), results), "the answer changed");
        http_response_free(&response);
    }
    const double load = (server_metric(server, BUSY_SECONDS) - busy_before) / (clock_seconds() - began);
    cancel_and_time(server, id);
    bench_report("devices busy meanwhile", 100 * load / server_metric(server, "alignd_device_ready"), "%", AT_LEAST,
                 95);
    bench_report("small pair beside a long search, the first", latencies[0], "ms", NO_TARGET, 0);
    bench_report("small pair beside a long search, median", bench_percentile(latencies, count, 0.5), "ms", NO_TARGET,
                 0);
    bench_report("small pair beside a long search, 99th percentile", bench_percentile(latencies, count, 0.99), "ms",
                 AT_MOST, 15);
    http_response_free(&alone);
    bytes_free(&pair);
}

/* Cancels come first, while no small job has made the search pause sooner. */
static void measure(struct server *server)
{
    struct bytes search = example_search_body("\"kind\":\"search\",", LONG_SEARCH_QUERIES);

    example_search_upload(server);
    time_cancels(server, &search);
    time_small_pairs(server, &search);
    bytes_free(&search);
    server_stop(server);
}

static void on_cpu(void)
{
    measure(bench_cpu_server(NULL));
}

static void on_gpu(void)
{
    measure(bench_gpu_server(NULL));
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = { { "cpu", on_cpu, false }, { "gpu", on_gpu, true }, { 0 } };

    return bench_main(argument_count, arguments, cases);
}
