/* Similar DNA pairs with CIGARs, at +2/-3 and 7/2: on the CPU in CPU seconds beside WFA2 without heuristics, and on a
 * GPU in absolute terms. alignd's figures are the whole server's, for a request through HTTP. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include <wavefront/wavefront_align.h>

#undef MIN /* WFA2 has its own. */
#undef MAX

#include "engines/pairs/run.h"
#include "tests/bench/harness.h"
#include "tests/oracle/alignment.h"
#include "tests/support/folders.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"

struct workload {
    size_t count, length;
    unsigned per_thousand; /* Letters that are substituted, inserted or deleted, a third each. */
    char **queries, **targets;
    struct server *server;
    const char *mode;
    struct bytes answer; /* The server's latest. */
    int *peer_scores;
};

static char *with_differences(struct random *random, const char *original, unsigned per_thousand)
{
    struct bytes text = { 0 };

    for (; *original; original++) {
        const int64_t change = random_between(random, 0, 999) < per_thousand ? random_between(random, 1, 3) : 0;
        const int64_t other = strchr(DNA_LETTERS, *original) - DNA_LETTERS + random_between(random, 1, 3);

        if (change == 1 || change == 2)
            bytes_append_byte(&text, DNA_LETTERS[other % 4]);
        if (change == 0 || change == 2)
            bytes_append_byte(&text, *original);
    }
    bytes_text(&text);
    return (char *)text.data;
}

static struct workload make_workload(struct server *server, size_t count, size_t length, unsigned per_thousand)
{
    struct workload work = {
        count,  length,   per_thousand, calloc(count, sizeof(char *)), calloc(count, sizeof(char *)),
        server, "global", { 0 },        calloc(count, sizeof(int))
    };
    struct random random = { length + per_thousand };
    struct bytes files[2] = { 0 };

    for (size_t i = 0; i < count; i++) {
        work.queries[i] = random_letters(&random, DNA_LETTERS, length);
        work.targets[i] = with_differences(&random, work.queries[i], per_thousand);
        bytes_printf(&files[0], ">q%zu\n%s\n", i, work.queries[i]);
        bytes_printf(&files[1], ">t%zu\n%s\n", i, work.targets[i]);
    }
    for (int side = 0; side < 2; side++) {
        bench_upload(server, side ? "targets" : "queries", files[side].data, files[side].size);
        bytes_free(&files[side]);
    }
    return work;
}

static void free_workload(struct workload *work)
{
    for (size_t i = 0; i < work->count; i++) {
        free(work->queries[i]);
        free(work->targets[i]);
    }
    free(work->queries);
    free(work->targets);
    free(work->peer_scores);
    bytes_free(&work->answer);
    server_stop(work->server);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    EXPECT(clock_gettime(clock, &now) == 0, "no clock of CPU time");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double request_seconds(void *context)
{
    struct workload *work = context;
    const struct path request = path_of("{\"query\":{\"dataset\":\"queries\"},\"target\":{\"dataset\":\"targets\"},"
                                        "\"pairing\":\"zip\",\"strand\":\"forward\",\"mode\":\"%s\"}",
                                        work->mode);
    struct http_response response = BENCH_SEND(work->server, .path = "/v1/align", .body = request.text);
    const struct bytes earlier = work->answer;

    work->answer = response.body;
    response.body = earlier;
    http_response_free(&response);
    return response.seconds;
}

static double alignd_cpu_seconds(void *context)
{
    struct workload *work = context;
    clockid_t clock;

    EXPECT(clock_getcpuclockid(work->server->pid, &clock) == 0, "the server has no clock of CPU time");
    const double started = seconds_on(clock);

    request_seconds(work);
    return seconds_on(clock) - started;
}

/* These penalties are twice what each difference costs beside a perfect match, so they have the same optimum. */
static double wfa_cpu_seconds(void *context)
{
    struct workload *work = context;
    wavefront_aligner_attr_t attributes = wavefront_aligner_attr_default;
    char *cigar = malloc(8 * work->length);

    attributes.distance_metric = gap_affine;
    attributes.affine_penalties = (affine_penalties_t){ .mismatch = 10, .gap_opening = 10, .gap_extension = 6 };
    attributes.heuristic.strategy = wf_heuristic_none;
    wavefront_aligner_t *aligner = wavefront_aligner_new(&attributes);
    const double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);

    for (size_t i = 0; i < work->count; i++) {
        const int rows = (int)strlen(work->queries[i]), columns = (int)strlen(work->targets[i]);

        EXPECT(wavefront_align(aligner, work->queries[i], rows, work->targets[i], columns) == 0, "WFA2 failed");
        cigar_sprint(cigar, aligner->cigar, true);
        work->peer_scores[i] = rows + columns + aligner->cigar->score / 2;
    }
    const double seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - started;

    wavefront_aligner_delete(aligner);
    free(cigar);
    return seconds;
}

static uint32_t number_in(const json_t *row, const char *name)
{
    return (uint32_t)json_integer_value(json_object_get(row, name));
}

/* Every CIGAR must earn its score. That must be WFA2's in global mode, and no less in the others. Returns the share of
 * the cells that were computed. */
static double check_answer(struct workload *work, unsigned mode)
{
    json_t *answer = json_loads(bytes_text(&work->answer), 0, NULL), *rows = json_object_get(answer, "results");
    const struct scoring_terms terms = preset_terms(0, SEQUENCE_DNA);
    struct scoring scoring;

    scoring_build(&scoring, SEQUENCE_DNA, &terms);
    assert_int_equal(json_array_size(rows), work->count);
    for (size_t i = 0; i < work->count; i++) {
        const json_t *row = json_array_get(rows, i);
        const struct pair pair = { .query = (uint8_t *)work->queries[i],
                                   .target = (uint8_t *)work->targets[i],
                                   .query_length = strlen(work->queries[i]),
                                   .target_length = strlen(work->targets[i]),
                                   .mode = mode };
        const struct alignment alignment = { .score = (int32_t)number_in(row, "score"),
                                             .query_begin = number_in(row, "query_start") - 1,
                                             .query_end = number_in(row, "query_end"),
                                             .target_begin = number_in(row, "target_start") - 1,
                                             .target_end = number_in(row, "target_end") };
        const char *fault =
            oracle_check_cigar(&scoring, &pair, &alignment, json_string_value(json_object_get(row, "cigar")));

        EXPECT(!fault, "pair %zu: %s", i, fault);
        EXPECT(mode == MODE_GLOBAL ? alignment.score == work->peer_scores[i] : alignment.score >= work->peer_scores[i],
               "pair %zu scores %d, but %d in WFA2", i, alignment.score, work->peer_scores[i]);
    }
    const json_t *stats = json_object_get(answer, "stats");
    const double share = json_number_value(json_object_get(stats, "cells_computed")) /
                         json_number_value(json_object_get(stats, "cells"));

    json_decref(answer);
    return share;
}

static struct path name_of(const struct workload *work)
{
    return path_of("%zu of %zu bases at %g%%, %s", work->count, work->length, work->per_thousand / 10.0, work->mode);
}

static void compare_mode(struct workload *work, const char *name, unsigned mode, double global_seconds, unsigned rounds)
{
    work->mode = name;
    const double seconds = bench_median(alignd_cpu_seconds, work, rounds);

    check_answer(work, mode);
    bench_report(name_of(work).text, seconds / global_seconds, "x global's CPU time", AT_MOST, 2);
}

static void compare(size_t count, size_t length, unsigned per_thousand, double target, unsigned rounds)
{
    struct workload work = make_workload(bench_cpu_server(NULL), count, length, per_thousand);
    const struct bench_comparison times = bench_compare(alignd_cpu_seconds, wfa_cpu_seconds, &work, rounds);

    bench_report(name_of(&work).text, 100 * check_answer(&work, MODE_GLOBAL), "% of the cells computed", NO_TARGET, 0);
    bench_report(name_of(&work).text, times.ratio, "x WFA2", AT_LEAST, target);
    bench_report(name_of(&work).text, 1e3 * times.seconds, "CPU ms", NO_TARGET, 0);
    compare_mode(&work, "local", MODE_LOCAL, times.seconds, rounds);
    compare_mode(&work, "overlap", MODE_OVERLAP, times.seconds, rounds);
    free_workload(&work);
}

static void genes(void)
{
    compare(2000, 1000, 20, 2, 9);
}

static void long_reads(void)
{
    compare(100, 10000, 20, 2, 5);
}

static void noisy_reads(void)
{
    compare(20, 10000, 100, 2.5, 3);
}

static void one_long_pair(void)
{
    compare(1, 200000, 1, 0.5, 9);
}

struct unrelated_pairs {
    struct scoring scoring;
    struct bytes pairs;
    enum pair_detail detail;
};

/* In this process, since no option turns the search for anchors off. */
static double time_pairs(const struct unrelated_pairs *work, uint32_t anchor_cells)
{
    struct worker *worker = rigs_all()->worker;
    const clockid_t clock = worker_device(worker)->is_cpu ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
    const double started = seconds_on(clock);
    struct error err;
    struct pair_run *run = pair_run_create(&work->scoring, work->detail, BYTES_ITEMS(&work->pairs, struct pair),
                                           BYTES_COUNT(&work->pairs, struct pair), &err);

    EXPECT_OK(run, err);
    run->wanted_sizes.anchor_cells = anchor_cells;
    EXPECT_OK(pair_run_step(run, worker, INFINITY, &err) == STEP_DONE, err);
    pair_run_destroy(run);
    return seconds_on(clock) - started;
}

static double with_anchors(void *context)
{
    return time_pairs(context, 0);
}

static double without_anchors(void *context)
{
    return time_pairs(context, UINT32_MAX);
}

static void compare_unrelated(uint32_t rows, uint32_t columns, uint64_t cells, enum pair_detail detail)
{
    const struct scoring_terms terms = preset_terms(0, SEQUENCE_DNA);
    const uint64_t count = divide_up(cells, (uint64_t)rows * columns), letters = count * (rows + columns);
    struct random random = { 19 };
    char *text = random_letters(&random, DNA_LETTERS, letters);
    struct unrelated_pairs work = { .detail = detail };

    scoring_build(&work.scoring, SEQUENCE_DNA, &terms);
    for (const uint8_t *at = (uint8_t *)text; at < (uint8_t *)text + letters; at += rows + columns) {
        const struct pair pair = {
            .query = at, .target = at + rows, .query_length = rows, .target_length = columns, .mode = MODE_LOCAL
        };

        bytes_append(&work.pairs, &pair, sizeof pair);
    }
    bench_report(path_of("unrelated, %u x %u, %s", rows, columns, detail == PAIR_CIGAR ? "CIGARs" : "scores").text,
                 1 / bench_compare(with_anchors, without_anchors, &work, 15).ratio,
                 "x the time without a search for anchors", AT_MOST, 1.05);
    bytes_free(&work.pairs);
    free(text);
}

/* The search costs most at the smallest sizes that get a probe, and at the smallest that get none. */
static void unrelated(void)
{
    setenv("ALIGND_TEST_RIGS", "cpu", 1);
    compare_unrelated(520, 520, 500000000, PAIR_SCORE);
    compare_unrelated(110, 4000, 500000000, PAIR_SCORE);
    compare_unrelated(6000, 6000, 500000000, PAIR_SCORE);
}

static void unrelated_on_gpu(void)
{
    setenv("ALIGND_TEST_RIGS", "gpu", 1);
    compare_unrelated(6000, 6000, 20000000000, PAIR_CIGAR);
    compare_unrelated(24000, 24000, 50000000000, PAIR_SCORE);
    compare_unrelated(100000, 100000, 1, PAIR_SCORE);
}

static void time_on_gpu(size_t count, size_t length, unsigned per_thousand, enum bench_bound bound, double target)
{
    struct workload work = make_workload(bench_gpu_server(NULL), count, length, per_thousand);
    const double seconds = bench_median(request_seconds, &work, 5);

    wfa_cpu_seconds(&work);
    check_answer(&work, MODE_GLOBAL);
    bench_report(name_of(&work).text, seconds, "s", bound, target);
    free_workload(&work);
}

static void on_gpu(void)
{
    time_on_gpu(1000, 10000, 20, AT_MOST, 0.06);
    time_on_gpu(1, 1000000, 1, NO_TARGET, 0);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "genes", genes, false },
        { "reads", long_reads, false },
        { "noisy", noisy_reads, false },
        { "long", one_long_pair, false },
        { "unrelated", unrelated, false },
        { "gpu", on_gpu, true },
        { "gpu-unrelated", unrelated_on_gpu, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
