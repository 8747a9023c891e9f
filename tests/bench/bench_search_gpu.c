/* Search on a GPU. The targets are those of an H100 or H200. */
#include <math.h>
#include <stdio.h>

#include "tests/bench/search_workloads.h"
#include "tests/support/folders.h"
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

/* Short queries take a few milliseconds, so they get more rounds. */
static void report_slowest(struct searches searches)
{
    const json_t *queries = searches.queries;
    double slowest = INFINITY;
    size_t index, slowest_length = 0;
    json_t *query;

    searches.results = NULL;
    json_array_foreach (queries, index, query) {
        searches.queries = json_pack("[O]", query);
        const double gcups = searches_gcups(&searches, json_string_length(query) < 500 ? 9 : 1);

        if (gcups < slowest) {
            slowest = gcups;
            slowest_length = json_string_length(query);
        }
        json_decref(searches.queries);
    }
    json_decref(searches.results);
    bench_report(path_of("the slowest protein, of %zu residues", slowest_length).text, slowest, "GCUPS", AT_LEAST,
                 3500);
}

static void report_long_targets(struct searches searches, double plain_gcups)
{
    struct bytes fasta = repeated_proteins(COPIES);
    struct random random = { 1 };

    for (unsigned i = 0; i < COPIES; i++) {
        char *letters = random_letters(&random, PROTEIN_LETTERS, 35000);

        bytes_printf(&fasta, ">long%u\n%s\n", i, letters);
        free(letters);
    }
    searches.dataset = "with-long";
    searches.results = NULL;
    bench_upload(searches.server, searches.dataset, fasta.data, fasta.size);
    bytes_free(&fasta);
    bench_report("cost of adding 24 targets of 35,000 residues", 100 * (plain_gcups / searches_gcups(&searches, 1) - 1),
                 "%", AT_MOST, 10);
    json_decref(searches.results);
}

/* Seconds for one query a request, and for one request; and the hits that every other server must give. */
struct baseline {
    double seconds[2];
    json_t *hits;
};

static struct path label_of(const char *what, bool is_one_request)
{
    return path_of("%s%s", what, is_one_request ? " in one request" : ", one a request");
}

static void report_together(struct searches *searches, const struct baseline *alone, const char *what, double target)
{
    struct server *twin = bench_twin_with_cpu(searches->server);

    for (int in_one = 0; in_one < 2; in_one++) {
        searches->is_one_request = in_one;
        bench_report_together(label_of(what, in_one).text, searches->server, twin, run_searches, searches, ROUNDS,
                              target);
        expect_same_hits(alone->hits, searches, "from those of the GPU alone");
    }
    server_stop(twin);
}

static struct baseline report_alone(struct searches *searches, const char *what, const double targets[2])
{
    struct baseline alone = { 0 };

    for (int in_one = 1; in_one >= 0; in_one--) {
        searches->is_one_request = in_one;
        alone.seconds[in_one] = bench_median(run_searches, searches, ROUNDS);
        bench_report(label_of(what, in_one).text, searches->cells / alone.seconds[in_one] / 1e9, "GCUPS", AT_LEAST,
                     targets[in_one]);
        if (in_one)
            alone.hits = json_incref(searches->results);
    }
    expect_same_hits(alone.hits, searches, "between one request and many");
    return alone;
}

static void bench_proteins(void)
{
    struct searches searches = begin_proteins(bench_gpu_server(NULL));
    const struct baseline alone = report_alone(&searches, "20 proteins", (double[]){ 5500, 6500 });
    const double gcups = searches.cells / alone.seconds[0] / 1e9;

    report_slowest(searches);
    report_together(&searches, &alone, "20 proteins", 1);
    searches.is_one_request = false;
    report_long_targets(searches, gcups);

    /* The dataset has 217 million letters. */
    bench_restart(searches.server, LIST("--devices", "gpu", "--max-device-memory", "54000000"));
    bench_report("20 proteins, one a request, in a quarter of the memory", searches_gcups(&searches, 1) / gcups,
                 "x resident", AT_LEAST, 0.7);
    expect_same_hits(alone.hits, &searches, "when the dataset is streamed");

    bench_restart(searches.server, LIST("--devices", "gpu", "--portable-kernels"));
    searches.is_one_request = true;
    bench_report("20 proteins in one request, without PTX", searches_gcups(&searches, 1), "GCUPS", NO_TARGET, 0);
    expect_same_hits(alone.hits, &searches, "without PTX");
    server_stop(searches.server);
}

/* The example proteins, and then random ones of the same lengths and letters. */
static struct bytes unrepeated_proteins(void)
{
    struct sequence_set *proteins = read_sequences(EXAMPLE_PROTEINS);
    struct random random = { 3 };
    struct bytes fasta = { 0 };

    for (size_t i = 0; i < COPIES * proteins->count; i++) {
        const uint8_t *letters = sequence_letters(proteins, i % proteins->count);

        bytes_printf(&fasta, ">p%zu\n", i);
        for (size_t at = 0; at < sequence_length(proteins, i % proteins->count); at++)
            bytes_append_byte(&fasta, i < proteins->count
                                          ? letters[at]
                                          : proteins->letters[random_next(&random) % proteins->letter_count]);
        bytes_append_byte(&fasta, '\n');
    }
    sequence_set_release(proteins);
    return fasta;
}

static void bench_shapes(void)
{
    struct server *server = bench_gpu_server(NULL);
    struct bytes fasta = unrepeated_proteins();
    json_t *hundred = sequences_of(EXAMPLE_QUERIES, 100), *twenty = sequences_of(EXAMPLE_QUERIES, 20);
    const struct {
        const char *what, *dataset, *fields;
        json_t *queries;
        bool is_one_request;
        double target;
    } shapes[] = {
        { "the standard queries in one request", "large", NULL, standard_queries(), true, 9000 },
        { "100 proteins, one a request", "large", NULL, hundred, false, 6500 },
        { "those in one request under the defaults", "large",
          "{\"top\":null,\"hits_per_target\":null,\"composition\":null,\"detail\":null}", hundred, true, 7000 },
        { "20 proteins, global", "large", "{\"mode\":\"global\"}", twenty, true, 4500 },
        { "20 proteins, overlap", "large", "{\"mode\":\"overlap\"}", twenty, true, 4500 },
        { "2,000 peptides of 15 against the 20,000", "proteins", NULL, peptides_of(2000, 15), true, 3500 },
    };

    bench_upload(server, "large", fasta.data, fasta.size);
    example_search_upload(server);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct searches searches = {
            server, shapes[i].dataset, "score", shapes[i].queries, shapes[i].is_one_request, .fields = shapes[i].fields
        };

        bench_report(shapes[i].what, searches_gcups(&searches, 1), "GCUPS", AT_LEAST, shapes[i].target);
        json_decref(searches.results);
    }
    bytes_free(&fasta);
    server_stop(server);
}

/* Runs the searches once more on all of the CPU's threads, and requires the same hits. */
static void compare_with_cpu(struct searches *searches, const char *what)
{
    json_t *on_gpu = json_incref(searches->results);

    bench_restart(searches->server, LIST("--devices", "cpu"));
    searches->is_one_request = true;
    const double seconds = run_searches(searches);
    expect_same_hits(on_gpu, searches, "between the GPU and the CPU");
    bench_report(what, searches->cells / seconds / 1e9, "GCUPS", NO_TARGET, 0);
    json_decref(on_gpu);
    server_stop(searches->server);
}

static void bench_agreement(void)
{
    struct searches searches = begin_proteins(bench_gpu_server(NULL));

    searches.detail = "cigar";
    run_searches(&searches);
    compare_with_cpu(&searches, "20 proteins on the whole CPU, with the GPU's hits");
}

static void bench_reads(void)
{
    enum { LENGTH = 250000000 };
    struct bytes reference = { .data = (uint8_t *)random_letters(&(struct random){ 2 }, DNA_LETTERS, LENGTH),
                               .size = LENGTH };
    struct searches searches = { bench_gpu_server(NULL), "reference", "cigar",
                                 reads_of((const char *)reference.data, LENGTH, 8),
                                 /* A list without a limit leaves no span to skip. */
                                 .fields = "{\"top\":null,\"hits_per_target\":null,\"max_evalue\":1e-10}" };

    bench_upload(searches.server, "reference", reference.data, reference.size);
    const struct baseline alone = report_alone(&searches, "8 reads against 250 Mb", (double[]){ 4000, 4000 });
    report_together(&searches, &alone, "8 reads against 250 Mb", 0.97);
    compare_with_cpu(&searches, "8 reads on the whole CPU, with the GPU's hits");
    bytes_free(&reference);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "proteins", bench_proteins, true },
        { "reads", bench_reads, true },
        { "shapes", bench_shapes, true },
        { "agreement", bench_agreement, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
