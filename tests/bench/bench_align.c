/* Pairwise alignment of DNA at +2/-3 and 7/2: on the CPU against parasail's best function, on a GPU in absolute terms.
 */
#include <parasail.h>
#include <stdio.h>

#include "base/clock.h"
#include "engines/pairs/run.h"
#include "tests/bench/harness.h"
#include "tests/oracle/alignment.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"

#define READ_LENGTH 150
#define PEER_BLOCK 100 /* Pairs that a thread takes at once. */

/* Pairs of one length, in which about a tenth of the letters start a difference. */
struct workload {
    size_t count, length;
    char *queries, *targets; /* Back to back. */
    struct scoring scoring;
    const char *mode;
    bool has_cigars;

    struct server *server;
    struct bytes answer; /* The server's latest. */

    parasail_matrix_t *matrix;
    parasail_function_t *peer;
    char peer_name[64];
    size_t peer_count, peer_length; /* Less than the whole while its functions are tried. */
    int *peer_scores;
};

static struct workload make_workload(size_t count, size_t length, const char *mode)
{
    struct workload work = { count, length, malloc(count * length), malloc(count * length), .mode = mode };
    const struct scoring_terms terms = preset_terms(0, SEQUENCE_DNA);
    struct random random = { length };

    scoring_build(&work.scoring, SEQUENCE_DNA, &terms);
    for (size_t i = 0; i < count; i++) {
        char *query = random_letters(&random, DNA_LETTERS, length + length / 4);
        char *target = random_mutant(&random, DNA_LETTERS, query, 10);

        memcpy(work.queries + i * length, query, length);
        for (size_t j = 0, size = strlen(target); j < length; j++)
            work.targets[i * length + j] = target[j % size];
        free(query);
        free(target);
    }
    return work;
}

static void free_workload(struct workload *work)
{
    if (work->server)
        server_stop(work->server);
    if (work->matrix)
        parasail_matrix_free(work->matrix);
    free(work->queries);
    free(work->targets);
    free(work->peer_scores);
    bytes_free(&work->answer);
}

static struct pair pair_at(const struct workload *work, size_t index)
{
    return (struct pair){ .query = (uint8_t *)work->queries + index * work->length,
                          .target = (uint8_t *)work->targets + index * work->length,
                          .query_length = work->length,
                          .target_length = work->length,
                          .mode = strcmp(work->mode, "local") == 0 ? MODE_LOCAL : MODE_GLOBAL };
}

static void serve_on(struct workload *work, struct server *server)
{
    work->server = server;
    for (int side = 0; side < 2; side++) {
        struct bytes file = { 0 };

        for (size_t i = 0; i < work->count; i++)
            bytes_printf(&file, ">%c%zu\n%.*s\n", "qt"[side], i, (int)work -> length,
                         (side ? work->targets : work->queries) + i * work -> length);
        bench_upload(server, side ? "targets" : "queries", file.data, file.size);
        bytes_free(&file);
    }
}

/* The figures here count whole matrices, so their pairs must differ too much for anchors. */
static void expect_every_cell_computed(struct workload *work)
{
    const char *computed = strstr(bytes_text(&work->answer), "\"cells_computed\":");

    EXPECT(computed && strtoull(strchr(computed, ':') + 1, NULL, 10) == work->count * work->length * work->length,
           "some cells were skipped");
}

static double run_alignd(void *context)
{
    struct workload *work = context;
    char request[256];

    snprintf(request, sizeof request,
             "{\"query\":{\"dataset\":\"queries\"},\"target\":{\"dataset\":\"targets\"},\"pairing\":\"zip\","
             "\"strand\":\"forward\",\"mode\":\"%s\",\"detail\":\"%s\"}",
             work->mode, work->has_cigars ? "cigar" : "score");
    struct http_response response = BENCH_SEND(work->server, .path = "/v1/align", .body = request);
    const struct bytes earlier = work->answer;

    work->answer = response.body;
    response.body = earlier;
    http_response_free(&response);
    expect_every_cell_computed(work);
    return response.seconds;
}

static void align_with_parasail(void *context, size_t block)
{
    const struct workload *work = context;
    const int length = (int)work->peer_length;

    for (size_t i = block * PEER_BLOCK; i < MIN((block + 1) * PEER_BLOCK, work->peer_count); i++) {
        const char *query = work->queries + i * work->length, *target = work->targets + i * work->length;
        parasail_result_t *result =
            work->peer(query, length, target, length, work->scoring.gap_open, work->scoring.gap_extend, work->matrix);

        EXPECT(result, "parasail failed");
        work->peer_scores[i] = result->score;
        if (work->has_cigars) {
            parasail_cigar_t *cigar = parasail_result_get_cigar(result, query, length, target, length, work->matrix);

            free(parasail_cigar_decode(cigar));
            parasail_cigar_free(cigar);
        }
        parasail_result_free(result);
    }
}

static double run_parasail(void *context)
{
    const struct workload *work = context;

    return bench_parallel(BENCH_THREADS, divide_up(work->peer_count, PEER_BLOCK), align_with_parasail, context);
}

/* Times each way of vectorising at each of the `widths` that can hold the scores, on a part of the work. */
static void choose_peer(struct workload *work, const char *family, const char *const *widths)
{
    static const char *const ways[] = { "striped", "scan", "diag" };
    struct pair first = pair_at(work, 0);
    double least_seconds = 1e9;

    if (!work->matrix) {
        work->matrix = parasail_matrix_create(DNA_LETTERS, work->scoring.match, work->scoring.mismatch);
        work->peer_scores = calloc(work->count, sizeof *work->peer_scores);
    }
    work->peer_count = MIN(work->count, 2000);
    work->peer_length = MIN(work->length, 8000);
    first.query_length = first.target_length = work->peer_length;
    const int first_score = oracle_find_end(&work->scoring, &first).score;

    for (; *widths; widths++)
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            char name[sizeof work->peer_name];

            snprintf(name, sizeof name, "%s_%s_%s", family, ways[way], *widths);
            EXPECT(work->peer = parasail_lookup_function(name), "parasail has no %s", name);
            const double seconds = bench_median(run_parasail, work, 1);

            if (work->peer_scores[0] != first_score) {
                printf("# %s is left out: it scores %d for %d\n", name, work->peer_scores[0], first_score);
            } else if (seconds < least_seconds) {
                memcpy(work->peer_name, name, sizeof name);
                least_seconds = seconds;
            }
        }
    work->peer = parasail_lookup_function(work->peer_name);
    work->peer_count = work->count;
    work->peer_length = work->length;
}

/* Moves `*at` past the next `name`, and returns the number there; null is 0. */
static long read_member(char **at, const char *name)
{
    char *found = memmem(*at, strnlen(*at, 1024), name, strlen(name));

    EXPECT(found, "a row lacks %s", name);
    return strtol(found + strlen(name), at, 10);
}

/* Every score must be parasail's, if it ran, and every CIGAR must earn it. */
static void check_answer(struct workload *work)
{
    char *at = (char *)bytes_text(&work->answer);

    for (size_t i = 0; i < work->count; i++) {
        const struct pair pair = pair_at(work, i);
        struct alignment alignment = { .score = (int32_t)read_member(&at, "\"score\":") };

        EXPECT(alignment.score == work->peer_scores[i], "pair %zu scores %d, but %d in parasail", i, alignment.score,
               work->peer_scores[i]);
        if (!work->has_cigars)
            continue;
        alignment.query_begin = read_member(&at, "\"query_start\":") - 1;
        alignment.query_end = read_member(&at, "\"query_end\":");
        alignment.target_begin = read_member(&at, "\"target_start\":") - 1;
        alignment.target_end = read_member(&at, "\"target_end\":");
        at += strlen(",\"cigar\":\"");
        char *cigar = strndup(at, strcspn(at, "\""));
        const char *fault = oracle_check_cigar(&work->scoring, &pair, &alignment, cigar);

        EXPECT(!fault, "pair %zu: %s", i, fault);
        at += strlen(cigar);
        free(cigar);
    }
}

static double gcups(const struct workload *work, double seconds)
{
    return (double)work->count * (double)work->length * (double)work->length / seconds / 1e9;
}

/* Reports the ratio to parasail, whose target is for AVX-512, and returns alignd's seconds. */
static double compare(struct workload *work, const char *what, double target, unsigned rounds)
{
    const struct bench_comparison times = bench_compare(run_alignd, run_parasail, work, rounds);
    char unit[80];

    check_answer(work);
    snprintf(unit, sizeof unit, "x %s", work->peer_name);
#ifdef __x86_64__
    target /= bench_uses_avx512() ? 1 : 2;
#endif
    bench_report(what, times.ratio, unit, AT_LEAST, target);
    bench_report(what, gcups(work, times.seconds), "GCUPS", NO_TARGET, 0);
    return times.seconds;
}

static void compare_short_pairs(bool has_cigars)
{
    struct workload work = make_workload(200000, READ_LENGTH, "local");

    work.has_cigars = has_cigars;
    serve_on(&work, bench_cpu_server(NULL));
    choose_peer(&work, has_cigars ? "sw_trace" : "sw", LIST("16", "sat"));
    compare(&work, has_cigars ? "200,000 pairs of 150 x 150, CIGARs" : "200,000 pairs of 150 x 150, scores",
            has_cigars ? 3 : 5, 3);
    free_workload(&work);
}

static void short_scores(void)
{
    compare_short_pairs(false);
}

static void short_cigars(void)
{
    compare_short_pairs(true);
}

static void long_pair(void)
{
    struct workload work = make_workload(1, 100000, "global");

    serve_on(&work, bench_cpu_server(NULL));
    choose_peer(&work, "nw", LIST("32"));
    compare(&work, "100,000 x 100,000 global, score", 1, 1);
    const double score_seconds = bench_median(run_alignd, &work, 3);

    work.has_cigars = true;
    const double cigar_seconds = bench_median(run_alignd, &work, 3);

    check_answer(&work);
    bench_report("100,000 x 100,000 global, CIGAR", cigar_seconds / score_seconds, "x alignd's time for the score",
                 AT_MOST, 3);
    bench_report("the whole server's peak memory", (double)server_status_bytes(work.server, "VmHWM") / 1e6, "MB",
                 AT_MOST, 500);
    free_workload(&work);
}

static void write_protein_request(char *request, size_t size, int *score)
{
    struct random random = { 150 };
    char *query = random_letters(&random, PROTEIN_LETTERS, 200),
         *target = random_mutant(&random, PROTEIN_LETTERS, query, 30);
    const struct pair pair = { .query = (uint8_t *)query,
                               .target = (uint8_t *)target,
                               .query_length = 150,
                               .target_length = 150,
                               .mode = MODE_LOCAL };
    const struct scoring_terms terms = preset_terms(0, SEQUENCE_PROTEIN);
    struct scoring scoring;

    assert_true(strlen(target) >= 150);
    scoring_build(&scoring, SEQUENCE_PROTEIN, &terms);
    *score = oracle_find_end(&scoring, &pair).score;
    snprintf(request, size, "{\"query\":\"%.150s\",\"target\":\"%.150s\"}", query, target);
    free(query);
    free(target);
}

static struct bytes send_protein_pair(struct server *server, char *request, size_t size)
{
    int score;

    write_protein_request(request, size, &score);
    struct http_response response = BENCH_SEND(server, .path = "/v1/align", .body = request);
    const struct bytes answer = response.body;

    assert_int_equal(read_member(&(char *){ (char *)answer.data }, "\"score\":"), score);
    response.body = (struct bytes){ 0 };
    http_response_free(&response);
    return answer;
}

static void small_requests(void)
{
    struct server *server = bench_cpu_server(NULL);
    char request[400];
    struct bytes answer = send_protein_pair(server, request, sizeof request);
    double rates[3], shares[COUNT_OF(rates)];

    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        rates[i] = bench_wrk(server, "/v1/align", request, "16");
        shares[i] = rates[i] / bench_wrk(server, "/healthz", NULL, "16");
    }
    bench_report("one pair of 150 residues, CIGAR, 16 clients", bench_percentile(shares, COUNT_OF(shares), 0.5),
                 "of the rate of /healthz", AT_LEAST, 0.05);
    bench_report("one pair of 150 residues, CIGAR, 16 clients", bench_percentile(rates, COUNT_OF(rates), 0.5),
                 "requests/s", NO_TARGET, 0);
    bytes_free(&answer);
    server_stop(server);
}

/* Compares all that precedes `stats`, and frees the first. */
static void expect_same_results(struct bytes *on_gpu, struct bytes *on_cpu)
{
    const uint8_t *stats = memmem(on_gpu->data, on_gpu->size, "\"stats\":", strlen("\"stats\":"));

    EXPECT(stats && on_cpu->size > (size_t)(stats - on_gpu->data) &&
               memcmp(on_gpu->data, on_cpu->data, stats - on_gpu->data) == 0,
           "the GPU's results differ from the CPU's");
    bytes_free(on_gpu);
}

/* The GPU's seconds for scores and, if `with_cigars`, then for CIGARs. All of the CPU's cores check its answers. With a
 * `what`, it also reports the scores' speed on both together. */
static void time_on_gpu(struct workload *work, const char *what, bool with_cigars, double seconds[2])
{
    const unsigned rounds = work->count > 1 ? 9 : 3;
    struct bytes answers[2];

    serve_on(work, bench_gpu_server(NULL));
    for (int detail = 0; detail <= with_cigars; detail++) {
        work->has_cigars = detail;
        seconds[detail] = bench_median(run_alignd, work, detail ? 3 : rounds);
        answers[detail] = work->answer;
        work->answer = (struct bytes){ 0 };
    }
    work->has_cigars = false;
    if (what) {
        struct server *twin = bench_twin_with_cpu(work->server);

        bench_report_together(what, work->server, twin, run_alignd, work, rounds, 0.97);
        server_stop(twin);
    }
    bench_restart(work->server, LIST("--devices", "cpu"));
    for (int detail = 0; detail <= with_cigars; detail++) {
        work->has_cigars = detail;
        run_alignd(work);
        expect_same_results(&answers[detail], &work->answer);
    }
}

/* In this process, with the host waiting around each launch. */
static double time_kernels(void *context)
{
    const struct workload *work = context;
    struct pair *pairs = calloc(work->count, sizeof *pairs);
    struct worker *worker = rigs_all()->worker;
    double seconds = 0;
    struct error err;

    for (size_t i = 0; i < work->count; i++)
        pairs[i] = pair_at(work, i);
    struct pair_run *run = pair_run_create(&work->scoring, PAIR_SCORE, pairs, work->count, &err);

    EXPECT_OK(run, err);
    run->kernel_seconds = &seconds;
    EXPECT_OK(pair_run_step(run, worker, clock_seconds() + 3600, &err) == STEP_DONE, err);
    for (size_t i = 0; i < work->count; i += 9973)
        assert_int_equal(alignment_list_at(pair_run_results(run), i)->score,
                         oracle_find_end(&work->scoring, &pairs[i]).score);
    pair_run_destroy(run);
    free(pairs);
    return seconds;
}

static void gpu_short_pairs(void)
{
    struct workload work = make_workload(1000000, READ_LENGTH, "local");
    double seconds[2];

    time_on_gpu(&work, "a million pairs of 150 x 150, scores", true, seconds);
    bench_report("a million pairs of 150 x 150, scores", 1 / seconds[0], "million pairs/s", AT_LEAST, 5);
    bench_report("a million pairs of 150 x 150, CIGARs", 1 / seconds[1], "million pairs/s", NO_TARGET, 0);
    setenv("ALIGND_TEST_RIGS", "gpu", 1);
    bench_report("a million pairs of 150 x 150, scores, kernels alone",
                 gcups(&work, bench_median(time_kernels, &work, 3)), "GCUPS", AT_LEAST, 2000);
    free_workload(&work);
}

static void gpu_long_pair(void)
{
    struct workload work = make_workload(1, 1000000, "local");
    double seconds[2];

    time_on_gpu(&work, "1,000,000 x 1,000,000 local, score", false, seconds);
    bench_report("1,000,000 x 1,000,000 local, score", gcups(&work, seconds[0]), "GCUPS", AT_LEAST, 1500);
    free_workload(&work);
}

static void gpu_single_pairs(void)
{
    struct workload work = make_workload(1, 100000, "global");
    struct server *server = bench_gpu_server(NULL);
    char request[400];
    struct bytes on_gpu = send_protein_pair(server, request, sizeof request);
    double seconds[2];

    server_stop(server);
    time_on_gpu(&work, NULL, true, seconds);
    struct bytes on_cpu = send_protein_pair(work.server, request, sizeof request);

    expect_same_results(&on_gpu, &on_cpu);
    bench_report("100,000 x 100,000 global, score", seconds[0], "s", NO_TARGET, 0);
    bench_report("100,000 x 100,000 global, CIGAR", seconds[1], "s", NO_TARGET, 0);
    bytes_free(&on_cpu);
    free_workload(&work);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "scores", short_scores, false },
        { "cigars", short_cigars, false },
        { "long", long_pair, false },
        { "requests", small_requests, false },
        { "gpu-short", gpu_short_pairs, true },
        { "gpu-long", gpu_long_pair, true },
        { "gpu-single", gpu_single_pairs, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
