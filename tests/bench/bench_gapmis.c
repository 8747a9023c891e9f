/* Each read's best text, with max_gap 10, against the definition's loop in plain scalar C. */

#include "seq/letters.h"
#include "tests/bench/harness.h"
#include "tests/support/random.h"

#define READ_LENGTH 100
#define TEXT_LENGTH 110
#define MAX_GAP 10
#define BAND_CELLS 2045

/* EDNAFULL with penalties of 10 and 0.5, in halves. */
#define MATCH 10
#define MISMATCH (-8)
#define GAP_OPEN 20
#define GAP_EXTEND 1

struct best {
    size_t text;
    int score;
};

struct workload {
    size_t read_count, text_count;
    char (*reads)[READ_LENGTH], (*texts)[TEXT_LENGTH];
    int table[LETTER_CODES + 4][LETTER_CODES + 4];
    size_t peer_stride; /* The peer does every so manyth read. */
    struct best *peer_best;
    struct server *server;
    const char *scoring; /* Members that end the request. */
    struct bytes request;
    json_t *results; /* The server's latest. */
};

static int score_diagonal(const struct workload *work, const char *read, const char *text, const int *ungapped,
                          int pairs)
{
    int score = 0;

    for (int k = 0; k < pairs; k++) {
        score += work->table[read[k] & 31][text[k] & 31];
        score = MAX(score, ungapped[k]);
    }
    return score;
}

static int score_pair(const struct workload *work, const char *read, const char *text)
{
    int ungapped[READ_LENGTH], best = 0;

    for (int k = 0; k < READ_LENGTH; k++)
        ungapped[k] = best += work->table[read[k] & 31][text[k] & 31];
    for (int gap = 1; gap <= MAX_GAP; gap++) {
        const int in_text = score_diagonal(work, read + gap, text, ungapped, READ_LENGTH - gap);
        const int in_read = score_diagonal(work, read, text + gap, ungapped, READ_LENGTH);

        best = MAX(best, MAX(in_text, in_read) - GAP_OPEN - (gap - 1) * GAP_EXTEND);
    }
    return best;
}

static void find_best(void *context, size_t index)
{
    const struct workload *work = context;
    const size_t read = index * work->peer_stride;
    struct best best = { .score = INT32_MIN };

    for (size_t text = 0; text < work->text_count; text++) {
        const int score = score_pair(work, work->reads[read], work->texts[text]);

        if (score > best.score)
            best = (struct best){ text, score };
    }
    work->peer_best[read] = best;
}

static double run_peer(void *context)
{
    const struct workload *work = context;
    const double seconds =
        bench_parallel(BENCH_THREADS, divide_up(work->read_count, work->peer_stride), find_best, context);

    EXPECT(json_array_size(work->results) == work->read_count, "%zu rows", json_array_size(work->results));
    for (size_t read = 0; read < work->read_count; read += work->peer_stride) {
        const json_t *row = json_array_get(work->results, read);

        EXPECT(json_integer_value(json_object_get(row, "target_index")) == (json_int_t)work->peer_best[read].text &&
                   json_number_value(json_object_get(row, "score")) * 2 == work->peer_best[read].score,
               "the answers differ for read %zu", read);
    }
    return seconds;
}

static double run_server(void *context)
{
    struct workload *work = context;
    struct bytes body = { 0 };

    bytes_printf(&body, "%s%s}", bytes_text(&work->request), work->scoring);
    struct http_response response = BENCH_SEND(work->server, .path = "/v1/gapmis", .body = bytes_text(&body));
    const double seconds = response.seconds;

    bytes_free(&body);
    json_decref(work->results);
    work->results = json_incref(json_object_get(http_json(&response), "results"));
    http_response_free(&response);
    return seconds;
}

/* Three reads in four are a text with a few errors; the others match nothing. */
static void make_read(struct workload *work, struct random *random, size_t index)
{
    char *source = strndup(work->texts[random_next(random) % work->text_count], TEXT_LENGTH);
    char *mutant = random_mutant(random, DNA_LETTERS, source, 3),
         *other = random_letters(random, DNA_LETTERS, READ_LENGTH);

    memcpy(work->reads[index], index % 4 && strlen(mutant) >= READ_LENGTH ? mutant : other, READ_LENGTH);
    bytes_printf(&work->request, "%s\"%.*s\"", index ? "," : "", READ_LENGTH, work->reads[index]);
    free(source);
    free(mutant);
    free(other);
}

static void open_workload(struct workload *work, size_t read_count, size_t text_count, size_t peer_stride)
{
    struct random random = { 1 };

    *work = (struct workload){ .read_count = read_count,
                               .text_count = text_count,
                               .reads = calloc(read_count, READ_LENGTH),
                               .texts =
                                   (char(*)[TEXT_LENGTH])random_letters(&random, DNA_LETTERS, text_count * TEXT_LENGTH),
                               .scoring = "",
                               .peer_stride = peer_stride,
                               .peer_best = calloc(read_count, sizeof *work->peer_best) };
    EXPECT(work->reads && work->peer_best, "out of memory");
    for (size_t i = 0; i < COUNT_OF(work->table); i++)
        for (size_t j = 0; j < COUNT_OF(work->table); j++)
            work->table[i][j] = i == j ? MATCH : MISMATCH;
    bytes_printf(&work->request, "{\"pairing\":\"best\",\"max_gap\":%d,\"target\":{\"dataset\":\"texts\"},\"query\":[",
                 MAX_GAP);
    for (size_t i = 0; i < read_count; i++)
        make_read(work, &random, i);
    bytes_append_text(&work->request, "]");
}

/* Takes over `server` in place of any other, and stores the texts there. */
static void use_server(struct workload *work, struct server *server)
{
    struct bytes fasta = { 0 };

    if (work->server)
        server_stop(work->server);
    work->server = server;
    for (size_t i = 0; i < work->text_count; i++)
        bytes_printf(&fasta, ">text%zu\n%.*s\n", i, TEXT_LENGTH, work->texts[i]);
    bench_upload(server, "texts?type=dna", fasta.data, fasta.size);
    bytes_free(&fasta);
}

static void close_workload(struct workload *work)
{
    server_stop(work->server);
    json_decref(work->results);
    bytes_free(&work->request);
    free(work->reads);
    free(work->texts);
    free(work->peer_best);
}

static double giga_cells(const struct workload *work)
{
    return (double)work->read_count * (double)work->text_count * BAND_CELLS / 1e9;
}

/* The same scoring times 100, whose scores pass 16 bits. It must choose the same texts. */
static double run_widened(void *context)
{
    struct workload *work = context;
    json_t *usual = json_incref(work->results);

    work->scoring = ",\"match\":500,\"mismatch\":-400,\"gap_open\":1000,\"gap_extend\":50";
    const double seconds = run_server(work);

    for (size_t read = 0; read < work->read_count; read++) {
        const json_t *row = json_array_get(work->results, read), *usual_row = json_array_get(usual, read);

        EXPECT(json_equal(json_object_get(row, "target"), json_object_get(usual_row, "target")) &&
                   json_number_value(json_object_get(row, "score")) ==
                       100 * json_number_value(json_object_get(usual_row, "score")),
               "the answers differ for read %zu", read);
    }
    work->scoring = "";
    json_decref(work->results);
    work->results = usual;
    return seconds;
}

static void report_widened(struct workload *work, const char *what)
{
    bench_report(what, bench_compare(run_widened, run_server, work, 5).ratio, "of the usual rate", AT_LEAST, 1.0 / 3);
}

static void on_cpu(void)
{
    struct workload work;

    open_workload(&work, 1000, 10000, 1);
    use_server(&work, bench_cpu_server(NULL));

    const struct bench_comparison times = bench_compare(run_server, run_peer, &work, 3);
    bench_report("GapMis best, 1,000 x 10,000", giga_cells(&work) / times.seconds, "G band cells/s", NO_TARGET, 0);
    bench_report("GapMis best, 1,000 x 10,000", times.ratio, "x scalar C", AT_LEAST, 10);
    close_workload(&work);
}

static void wide_on_cpu(void)
{
    struct workload work;

    open_workload(&work, 1000, 10000, 47);
    use_server(&work, bench_cpu_server(NULL));
    run_server(&work);
    run_peer(&work);
    report_widened(&work, "GapMis best, 1,000 x 10,000, past 16 bits");
    close_workload(&work);
}

/* G band cells a second on a server with these flags. Its results must be the same as the previous server's. */
static double gpu_rate(struct workload *work, const char *const *flags, unsigned rounds)
{
    json_t *previous = json_incref(work->results);

    use_server(work, bench_gpu_server(&(struct server_options){ .flags = flags }));

    const double seconds = bench_median(run_server, work, rounds);
    EXPECT(!previous || json_equal(work->results, previous), "two servers' results differ");
    json_decref(previous);
    return giga_cells(work) / seconds;
}

static void on_gpu(void)
{
    struct workload work;

    open_workload(&work, 1000, 10000, 47);
    use_server(&work, bench_cpu_server(NULL));
    run_server(&work);
    run_peer(&work);
    bench_report("GapMis best, 1,000 x 10,000, GPU", gpu_rate(&work, NULL, 21), "G band cells/s", AT_LEAST, 1000);
    close_workload(&work);
}

static void on_gpu_large(void)
{
    struct workload work;

    open_workload(&work, 10000, 100000, 1111);

    const double rate = gpu_rate(&work, NULL, 5);
    run_peer(&work);
    bench_report("GapMis best, 10,000 x 100,000, GPU", rate, "G band cells/s", AT_LEAST, 1000);
    report_widened(&work, "The same past 16 bits");

    struct server *twin = bench_twin_with_cpu(work.server);
    bench_report_together("GapMis best, 10,000 x 100,000", work.server, twin, run_server, &work, 3, 0.97);
    server_stop(twin);
    bench_report("The same on the GPU in standard OpenCL C", gpu_rate(&work, LIST("--portable-kernels"), 1),
                 "G band cells/s", NO_TARGET, 0);
    close_workload(&work);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "cpu", on_cpu, false },
        { "wide", wide_on_cpu, false },
        { "gpu", on_gpu, true },
        { "gpu-large", on_gpu_large, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
