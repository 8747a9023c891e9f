/* Search on a GPU. The targets are those of an H100 or H200. */
#include <stdio.h>

#include "tests/bench/search_workloads.h"
#include "tests/support/random.h"

#define COPIES 24
#define ROUNDS 3

/* The file in ALIGND_BENCH_QUERIES, meant for the 20 UniProt queries that papers on GPU search use. Without it,
 * stretches of the example queries with the same lengths. */
static json_t *standard_queries(void)
{
    static const size_t lengths[] = { 144,  189,  222,  375,  464,  567,  657,  729,  850,  1000,
                                      1500, 2005, 2504, 3005, 3564, 4061, 4548, 4743, 5147, 5478 };
    const char *path = getenv("ALIGND_BENCH_QUERIES");

    if (path)
        return sequences_of(path, SIZE_MAX);
    struct sequence_set *examples = read_sequences(EXAMPLE_QUERIES);
    json_t *queries = json_array();
    for (size_t i = 0, offset = 0; i < COUNT_OF(lengths); offset += lengths[i++])
        json_array_append_new(queries, json_stringn((const char *)examples->letters + offset, lengths[i]));
    sequence_set_release(examples);
    puts("ALIGND_BENCH_QUERIES is not set, so the queries are cut from the examples");
    return queries;
}

static struct searches begin_proteins(struct server *server)
{
    struct bytes fasta = repeated_proteins(COPIES);

    bench_upload(server, "proteins", fasta.data, fasta.size);
    bytes_free(&fasta);
    return (struct searches){ server, "proteins", "score", standard_queries(), .is_one_request = false };
}

static void expect_same_hits(const json_t *expected, const struct searches *searches, const char *what)
{
    EXPECT(json_array_size(expected) > 0 && json_equal(expected, searches->results), "the hits differ %s", what);
}

static void report_long_targets(struct searches *searches, double plain_gcups)
{
    struct bytes fasta = repeated_proteins(COPIES);
    struct random random = { 1 };

    for (unsigned i = 0; i < COPIES; i++) {
        char *letters = random_letters(&random, PROTEIN_LETTERS, 35000);

        bytes_printf(&fasta, ">long%u\n%s\n", i, letters);
        free(letters);
    }
    bench_upload(searches->server, "proteins", fasta.data, fasta.size);
    bytes_free(&fasta);
    bench_report("cost of adding 24 targets of 35,000 residues", 100 * (plain_gcups / searches_gcups(searches, 1) - 1),
                 "%", AT_MOST, 10);
}

static void bench_proteins(void)
{
    struct searches searches = begin_proteins(bench_gpu_server(NULL));
    const double gcups = searches_gcups(&searches, ROUNDS);
    json_t *hits = json_incref(searches.results);
    char slowest[64];

    bench_report("20 proteins, one query a request", gcups, "GCUPS", AT_LEAST, 5500);
    snprintf(slowest, sizeof slowest, "the slowest of them, of %zu residues", searches.slowest_length);
    bench_report(slowest, searches.slowest_gcups, "GCUPS", AT_LEAST, 3500);
    searches.is_one_request = true;
    bench_report("20 proteins in one request", searches_gcups(&searches, 1), "GCUPS", AT_LEAST, 6500);
    expect_same_hits(hits, &searches, "between one request and many");
    searches.is_one_request = false;
    report_long_targets(&searches, gcups);
    server_stop(searches.server);
}

/* The rate of a second server, beside that of the GPU alone, which must give the same hits. */
static double share_of_gpu_rate(const char *const *flags, bool is_one_request, double *gcups)
{
    struct searches alone = begin_proteins(bench_gpu_server(NULL));

    alone.is_one_request = is_one_request;
    const double gcups_alone = searches_gcups(&alone, 1);
    server_stop(alone.server);

    struct searches other = begin_proteins(bench_gpu_server(&(struct server_options){ .flags = flags }));
    other.is_one_request = is_one_request;
    *gcups = searches_gcups(&other, 1);
    expect_same_hits(alone.results, &other, "from those of the GPU alone");
    server_stop(other.server);
    return *gcups / gcups_alone;
}

static void bench_together(void)
{
    double gcups;

    bench_report("CPU and GPU, one query a request", share_of_gpu_rate(LIST("--devices", "all"), false, &gcups),
                 "x GPU alone", AT_LEAST, 1);
    bench_report("CPU and GPU, 20 proteins in one request", share_of_gpu_rate(LIST("--devices", "all"), true, &gcups),
                 "x GPU alone", AT_LEAST, 1);
}

static void bench_budget(void)
{
    double gcups;

    /* The dataset has 217 million letters. */
    bench_report("device memory for a quarter of the dataset",
                 share_of_gpu_rate(LIST("--devices", "gpu", "--max-device-memory", "54000000"), false, &gcups),
                 "x resident", AT_LEAST, 0.7);
}

static void bench_portable(void)
{
    double gcups;

    share_of_gpu_rate(LIST("--devices", "gpu", "--portable-kernels"), true, &gcups);
    bench_report("20 proteins in one request, without PTX", gcups, "GCUPS", NO_TARGET, 0);
}

/* Runs the searches once more on all of the CPU's threads, and requires the same hits. */
static void compare_with_cpu(struct searches *on_gpu, const struct bytes *fasta, const char *what)
{
    struct searches on_cpu = { SERVER_START(.flags = LIST("--devices", "cpu"), .skips_recording = true),
                               on_gpu->dataset, on_gpu->detail, on_gpu->queries, .is_one_request = true };

    bench_upload(on_cpu.server, on_cpu.dataset, fasta->data, fasta->size);
    const double seconds = run_searches(&on_cpu);
    expect_same_hits(on_gpu->results, &on_cpu, "between the GPU and the CPU");
    bench_report(what, on_cpu.cells / seconds / 1e9, "GCUPS", NO_TARGET, 0);
    server_stop(on_cpu.server);
}

static void bench_agreement(void)
{
    struct searches searches = begin_proteins(bench_gpu_server(NULL));
    struct bytes fasta = repeated_proteins(COPIES);

    searches.detail = "cigar";
    run_searches(&searches);
    server_stop(searches.server);
    compare_with_cpu(&searches, &fasta, "20 proteins on the whole CPU, with the GPU's hits");
    bytes_free(&fasta);
}

static void bench_reads(void)
{
    enum { LENGTH = 250000000 };
    struct bytes reference = { .data = (uint8_t *)random_letters(&(struct random){ 2 }, DNA_LETTERS, LENGTH),
                               .size = LENGTH };
    struct searches searches = { bench_gpu_server(NULL), "reference", "cigar",
                                 reads_of((const char *)reference.data, LENGTH, 8), .is_one_request = false };

    bench_upload(searches.server, "reference", reference.data, reference.size);
    bench_report("reads against 250 Mb, both strands, one a request", searches_gcups(&searches, ROUNDS), "GCUPS",
                 AT_LEAST, 4000);
    searches.is_one_request = true;
    bench_report("8 such reads in one request", searches_gcups(&searches, ROUNDS), "GCUPS", AT_LEAST, 4000);
    server_stop(searches.server);
    compare_with_cpu(&searches, &reference, "the same on the whole CPU, with the GPU's hits");
    bytes_free(&reference);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "proteins", bench_proteins, true },
        { "reads", bench_reads, true },
        { "together", bench_together, true },
        { "budget", bench_budget, true },
        { "portable", bench_portable, true },
        { "agreement", bench_agreement, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
