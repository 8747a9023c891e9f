/* What storing costs: the heap while a large file is uploaded and searched, a restart with it, and a durable job. */
#include <stdio.h>

#include "tests/bench/harness.h"
#include "tests/bench/heap_watch.h"
#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

#define FILE_BYTES 2000000000
#define MOTIF "WCHWMYCWHMWCYHWMCWYHMWCHYWMCWH"

/* Sends the request, and gives the most that the heap grew meanwhile. */
static struct http_response send_watched(struct server *server, const struct http_request *request, double *growth)
{
    struct heap_watch watch;

    heap_watch_begin(&watch, server);
    const struct http_response response = bench_send(server, request);
    *growth = heap_watch_end(&watch);
    return response;
}

/* Proteins of 60 to 600 letters, in lines of 60, with distinct ids. The last, "motif", holds MOTIF. */
static uint64_t write_proteins(const char *path)
{
    enum { POOL = 1 << 20, LINE = 60 };
    struct random random = { 1 };
    char *pool = random_letters(&random, PROTEIN_LETTERS, POOL + LINE);
    FILE *file = fopen(path, "w");
    uint64_t count = 0;

    assert_non_null(file);
    for (int64_t size = 0; size < FILE_BYTES; count++) {
        size += fprintf(file, ">p%lu a generated protein\n", (unsigned long)count);
        for (int64_t lines = random_between(&random, 1, 10); lines > 0; lines--, size += LINE + 1) {
            fwrite_unlocked(pool + random_next(&random) % POOL, 1, LINE, file);
            fputc_unlocked('\n', file);
        }
    }
    fputs(">motif\nAAAA" MOTIF "AAAA\n", file);
    assert_int_equal(fclose(file), 0);
    free(pool);
    return count + 1;
}

static double look_up(void *server)
{
    struct http_response response = BENCH_SEND(server, .path = "/v1/datasets/big/sequences/motif");
    const double seconds = response.seconds;

    assert_string_equal(json_text(http_json(&response), "sequence"), "AAAA" MOTIF "AAAA");
    http_response_free(&response);
    return seconds;
}

static double restart(void *server)
{
    server_halt(server);
    const double start = clock_seconds();
    server_restart(server, NULL);
    return clock_seconds() - start;
}

static void run_large_dataset(void)
{
    struct server *server = bench_cpu_server(NULL);
    const struct path file = path_of("%s/big.fa", server->folder);
    const uint64_t count = write_proteins(file.text);
    const struct http_request upload = { .method = "PUT", .path = "/v1/datasets/big", .file = file.text };
    const struct http_request search = { .path = "/v1/search?format=tsv",
                                         .body = "{\"query\":\"" MOTIF "\",\"target\":{\"dataset\":\"big\"}}" };
    double growth;

    struct http_response response = send_watched(server, &upload, &growth);
    assert_int_equal(json_integer_value(json_object_get(http_json(&response), "sequences")), count);
    bench_report("heap added by uploading 2 GB of FASTA", growth / 1e6, "MB", AT_MOST, 200);
    bench_report("that upload, until it is on disk", FILE_BYTES / 1e6 / response.seconds, "MB/s", NO_TARGET, 0);
    http_response_free(&response);

    bench_report("warm restart with it stored, until ready", bench_median(restart, server, 3), "s", AT_MOST, 2);
    bench_report("its first use, which checks the whole file", look_up(server), "s", NO_TARGET, 0);
    bench_report("looking up its last record by id", bench_median(look_up, server, 21) * 1e3, "ms", NO_TARGET, 0);

    response = send_watched(server, &search, &growth);
    assert_memory_equal(response.body.data, "query1\tmotif\t100", strlen("query1\tmotif\t100"));
    bench_report("heap added by searching it", growth / FILE_BYTES, "x its size", AT_MOST, 1.5);
    http_response_free(&response);
    server_stop(server);
}

static double run_one_job(void *server)
{
    const double start = clock_seconds();
    const struct job_id id =
        SUBMIT(server, .form = FORM({ "kind", .value = "align" }, { "query", .value = MOTIF },
                                    { "target", .value = "AAAA" MOTIF }, { "alphabet", .value = "protein" }));

    await_job(server, id, "succeeded");
    struct http_response result = BENCH_SEND(server, .path = JOB_PATH(id, "/result"));
    expect_status(HTTP(server, .method = "DELETE", .path = JOB_PATH(id, "")), 204);
    const double seconds = clock_seconds() - start;
    assert_string_equal(json_text(json_array_get(json_object_get(http_json(&result), "results"), 0), "cigar"), "30=");
    http_response_free(&result);
    return seconds;
}

static void run_small_job(void)
{
    struct server *server = bench_cpu_server(NULL);

    bench_report("a small durable job from a form: submit, wait, fetch, delete",
                 bench_median(run_one_job, server, 101) * 1e3, "ms", NO_TARGET, 0);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "large-dataset", run_large_dataset, false },
        { "small-job", run_small_job, false },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
