/* Search on the CPU, beside parasail on the same threads. */
#include <parasail.h>
#include <stdio.h>

#include "tests/bench/search_workloads.h"
#include "tests/oracle/alignment.h"
#include "tests/support/random.h"

#define TOP 10
#define TARGETS_AT_ONCE 100

struct comparison {
    struct searches ours; /* First, so that both sides can take the same context. */
    json_t *targets;
    parasail_matrix_t *matrix;
    int gap_open, gap_extend;
    int *best_scores; /* For each query, the peer's best TOP. */
    struct scoring scoring;

    parasail_profile_t *profile;
    struct ranked {
        int score;
        size_t target;
    } * ranked;
};

static void score_targets(void *context, size_t block)
{
    struct comparison *comparison = context;

    for (size_t i = block * TARGETS_AT_ONCE;
         i < MIN((block + 1) * TARGETS_AT_ONCE, json_array_size(comparison->targets)); i++) {
        const json_t *target = json_array_get(comparison->targets, i);
        parasail_result_t *result = parasail_sw_striped_profile_sat(comparison->profile, json_string_value(target),
                                                                    (int)json_string_length(target),
                                                                    comparison->gap_open, comparison->gap_extend);

        comparison->ranked[i] = (struct ranked){ parasail_result_get_score(result), i };
        parasail_result_free(result);
    }
}

static int compare_ranked(const void *left, const void *right)
{
    return COMPARE(((const struct ranked *)right)->score, ((const struct ranked *)left)->score);
}

/* Only the scores are timed: the peer is not asked for CIGARs, nor to sort. */
static double run_protein_peer(void *context)
{
    struct comparison *comparison = context;
    const size_t count = json_array_size(comparison->targets);
    double seconds = 0;

    for (size_t query = 0; query < json_array_size(comparison->ours.queries); query++) {
        const json_t *letters = json_array_get(comparison->ours.queries, query);

        comparison->profile = parasail_profile_create_sat(json_string_value(letters), (int)json_string_length(letters),
                                                          comparison->matrix);
        seconds += bench_parallel(BENCH_THREADS, divide_up(count, TARGETS_AT_ONCE), score_targets, comparison);
        parasail_profile_free(comparison->profile);
        qsort(comparison->ranked, count, sizeof *comparison->ranked, compare_ranked);
        for (size_t rank = 0; rank < TOP; rank++)
            comparison->best_scores[query * TOP + rank] = comparison->ranked[rank].score;
    }
    return seconds;
}

static uint32_t position_of(const json_t *hit, const char *name)
{
    return (uint32_t)json_integer_value(json_object_get(hit, name));
}

static void check_cigar(const struct comparison *comparison, const json_t *query, const json_t *hit)
{
    const json_t *target = json_array_get(comparison->targets, position_of(hit, "target_index"));
    const struct pair pair = { .query = (const uint8_t *)json_string_value(query),
                               .target = (const uint8_t *)json_string_value(target),
                               .query_length = (uint32_t)json_string_length(query),
                               .target_length = (uint32_t)json_string_length(target),
                               .mode = MODE_LOCAL,
                               .is_reverse = *json_string_value(json_object_get(hit, "strand")) == '-' };
    const uint32_t start = position_of(hit, "query_start"), end = position_of(hit, "query_end");
    const struct alignment alignment = { .score = (int32_t)position_of(hit, "score"),
                                         .is_reverse = pair.is_reverse,
                                         .query_begin = pair.is_reverse ? pair.query_length - end : start - 1,
                                         .query_end = pair.is_reverse ? pair.query_length - start + 1 : end,
                                         .target_begin = position_of(hit, "target_start") - 1,
                                         .target_end = position_of(hit, "target_end") };
    const char *fault =
        oracle_check_cigar(&comparison->scoring, &pair, &alignment, json_string_value(json_object_get(hit, "cigar")));

    EXPECT(!fault, "the CIGAR against %s: %s", json_string_value(json_object_get(hit, "target")), fault);
}

static void check_answers(const struct comparison *comparison, size_t hits_per_query)
{
    for (size_t query = 0; query < json_array_size(comparison->ours.queries); query++) {
        for (size_t rank = 0; rank < hits_per_query; rank++) {
            const json_t *hit = json_array_get(json_array_get(comparison->ours.results, query), rank);
            const int expected = comparison->best_scores[query * TOP + rank];

            EXPECT((int)position_of(hit, "score") == expected, "query %zu, hit %zu scores %u; parasail has %d",
                   query + 1, rank + 1, position_of(hit, "score"), expected);
            check_cigar(comparison, json_array_get(comparison->ours.queries, query), hit);
        }
    }
}

/* parasail scores a letter that its matrix lacks as `*`, where we use X. */
static json_t *with_x_for_rare_letters(json_t *sequences)
{
    for (size_t i = 0; i < json_array_size(sequences); i++)
        for (char *letter = (char *)json_string_value(json_array_get(sequences, i)); (letter = strpbrk(letter, "JOU"));)
            *letter = 'X';
    return sequences;
}

static struct comparison begin_comparison(const char *const *environment, json_t *queries, json_t *targets,
                                          enum sequence_type alphabet)
{
    const struct scoring_terms terms = preset_terms(0, alphabet);
    struct comparison comparison = {
        .ours = { bench_cpu_server(&(struct server_options){ .environment = environment }), "targets", "cigar", queries,
                  .is_one_request = true },
        .targets = targets,
        .best_scores = calloc(json_array_size(queries) * TOP, sizeof(int)),
        .ranked = calloc(MAX(json_array_size(targets), 2 * json_array_size(queries)), sizeof(struct ranked)),
    };
    struct bytes fasta = { 0 };

    scoring_build(&comparison.scoring, alphabet, &terms);
    comparison.gap_open = comparison.scoring.gap_open;
    comparison.gap_extend = comparison.scoring.gap_extend;
    /* Copies of BLOSUM62 differ in B, Z and X, so the peer reads ours. */
    comparison.matrix = alphabet == SEQUENCE_PROTEIN ? parasail_matrix_from_file("server/score/matrices/BLOSUM62")
                                                     : parasail_matrix_create("ACGT", 2, -3);
    EXPECT(comparison.matrix && comparison.best_scores && comparison.ranked, "cannot set up the peer");
    for (size_t i = 0; i < json_array_size(targets); i++)
        bytes_printf(&fasta, ">%zu\n%s\n", i, json_string_value(json_array_get(targets, i)));
    bench_upload(comparison.ours.server, "targets", fasta.data, fasta.size);
    bytes_free(&fasta);
    return comparison;
}

static struct comparison begin_proteins(const char *const *environment, size_t query_count)
{
    return begin_comparison(environment, with_x_for_rare_letters(sequences_of(EXAMPLE_QUERIES, query_count)),
                            with_x_for_rare_letters(sequences_of(EXAMPLE_PROTEINS, SIZE_MAX)), SEQUENCE_PROTEIN);
}

static void report_comparison(struct comparison *comparison, const char *what, bench_run peer, unsigned rounds,
                              double target)
{
    const struct bench_comparison times = bench_compare(run_searches, peer, comparison, rounds);

    check_answers(comparison, MIN(TOP, json_array_size(comparison->targets)));
    bench_report(what, times.ratio, "x parasail", target > 0 ? AT_LEAST : NO_TARGET, target);
    bench_report("  alignd", comparison->ours.cells / times.seconds / 1e9, "GCUPS", NO_TARGET, 0);
    bench_report("  parasail", comparison->ours.cells / times.peer_seconds / 1e9, "GCUPS", NO_TARGET, 0);
}

static void compare_proteins(const char *const *environment, double target)
{
    struct comparison comparison = begin_proteins(environment, 20);

    report_comparison(&comparison, "20 proteins in one request, top 10 with CIGARs", run_protein_peer, 5, target);
    comparison.ours.is_one_request = false;
    report_comparison(&comparison, "the same, one query a request", run_protein_peer, 3, 0);
    server_stop(comparison.ours.server);
}

static void bench_proteins(void)
{
    if (bench_uses_avx512())
        compare_proteins(NULL, 10);
    else
        bench_not_run("20 proteins with AVX-512", "the kernels do not use it here");
}

static void bench_proteins_avx2(void)
{
    compare_proteins(LIST("POCL_KERNELLIB_NAME=avx2"), 5);
}

static void bench_all_queries(void)
{
    struct comparison comparison = begin_proteins(NULL, SIZE_MAX);

    report_comparison(&comparison, "all 500 proteins; scores and CIGARs agree", run_protein_peer, 1, 0);
    server_stop(comparison.ours.server);
}

/* Index 2n is read n, and 2n + 1 its reverse complement. */
static void score_read(void *context, size_t index)
{
    struct comparison *comparison = context;
    const json_t *read = json_array_get(comparison->ours.queries, index / 2),
                 *genome = json_array_get(comparison->targets, 0);
    const size_t length = json_string_length(read);
    char letters[2000];

    for (size_t i = 0; i < length; i++)
        letters[i] = index % 2 ? (char)letter_complement((uint8_t)json_string_value(read)[length - 1 - i])
                               : json_string_value(read)[i];
    parasail_result_t *result =
        parasail_sw_striped_16(letters, (int)length, json_string_value(genome), (int)json_string_length(genome),
                               comparison->gap_open, comparison->gap_extend, comparison->matrix);
    comparison->ranked[index].score = parasail_result_get_score(result);
    parasail_result_free(result);
}

static double run_read_peer(void *context)
{
    struct comparison *comparison = context;
    const size_t count = json_array_size(comparison->ours.queries);
    const double seconds = bench_parallel(BENCH_THREADS, 2 * count, score_read, comparison);

    for (size_t read = 0; read < count; read++)
        comparison->best_scores[read * TOP] =
            MAX(comparison->ranked[2 * read].score, comparison->ranked[2 * read + 1].score);
    return seconds;
}

static void bench_reads(void)
{
    json_t *genome = sequences_of(EXAMPLE_GENOME, 1);
    const json_t *letters = json_array_get(genome, 0);
    struct comparison comparison = begin_comparison(
        NULL, reads_of(json_string_value(letters), json_string_length(letters), 8), genome, SEQUENCE_DNA);

    report_comparison(&comparison, "8 reads against both strands of E. coli", run_read_peer, 3,
                      bench_uses_avx512() ? 3 : 1.5);
    server_stop(comparison.ours.server);
}

static double search_small_database(void *context)
{
    struct searches *searches = context;

    searches->dataset = "small";
    return run_searches(searches);
}

static double search_large_database(void *context)
{
    struct searches *searches = context;

    searches->dataset = "large";
    return run_searches(searches);
}

/* The two sizes take turns, so that a drift in the machine's speed stays out of the ratio. */
static void bench_growth(void)
{
    struct searches searches = { bench_cpu_server(NULL), "large", "cigar", sequences_of(EXAMPLE_QUERIES, 5),
                                 .is_one_request = true };

    for (size_t i = 0; i < 2; i++) {
        struct bytes fasta = repeated_proteins(i ? 10 : 1);

        bench_upload(searches.server, i ? "large" : "small", fasta.data, fasta.size);
        bytes_free(&fasta);
    }
    search_large_database(&searches);
    bench_report("time for a database 10 times as large",
                 bench_compare(search_small_database, search_large_database, &searches, 7).ratio, "x", AT_MOST, 11);
    server_stop(searches.server);
}

static void store_family(struct server *server, const char *protein)
{
    struct random random = { 4 };
    struct bytes fasta = { 0 };

    for (size_t i = 0; i < 20000; i++) {
        char *relative = random_mutant(&random, PROTEIN_LETTERS, protein, 30);

        bytes_printf(&fasta, ">f%zu\n%s\n", i, relative);
        free(relative);
    }
    bench_upload(server, "family", fasta.data, fasta.size);
    bytes_free(&fasta);
}

static double run_second_searches(void *both)
{
    return run_searches((struct searches *)both + 1);
}

/* Other shapes of work, each in turns with the local protein search. */
static void compare_shapes(const char *const *environment)
{
    struct server *server = bench_cpu_server(&(struct server_options){ .environment = environment });
    char *plasmid = random_letters(&(struct random){ 5 }, DNA_LETTERS, 4000);
    char *protein = random_letters(&(struct random){ 6 }, PROTEIN_LETTERS, 400);
    json_t *proteins = sequences_of(EXAMPLE_QUERIES, 20), *peptides = peptides_of(200, 15);
    struct searches local = { server, "proteins", "score", proteins, .is_one_request = true };
    const struct {
        const char *what, *dataset, *fields;
        json_t *queries;
        double target;
    } shapes[] = {
        { "global", "proteins", "{\"mode\":\"global\"}", proteins, 0.5 },
        { "overlap", "proteins", "{\"mode\":\"overlap\"}", proteins, 0.5 },
        { "peptides of 15, local", "proteins", NULL, peptides, 0.25 },
        { "peptides of 15, global", "proteins", "{\"mode\":\"global\"}", peptides, 0.25 },
        { "peptides of 15, semiglobal", "proteins", "{\"mode\":\"semiglobal\"}", peptides, 0.25 },
        { "peptides of 15, overlap", "proteins", "{\"mode\":\"overlap\"}", peptides, 0.25 },
        { "4,000 reads on a plasmid of 4 kb", "plasmid", NULL, reads_of(plasmid, 4000, 4000), 0.5 },
        { "5,000 proteins against 20, by E-value", "few", "{\"top\":null}", sequences_of(EXAMPLE_PROTEINS, 5000), 0 },
        { "a protein against 20,000 relatives", "family", NULL, json_pack("[s]", protein), 0.5 },
    };

    example_search_upload(server);
    bench_upload(server, "plasmid", plasmid, 4000);
    expect_status(
        HTTP(server, .method = "PUT", .path = "/v1/datasets/few", .file = write_fasta(server, "few", proteins).text),
        201);
    store_family(server, protein);
    bench_report("20 proteins, local", searches_gcups(&local, 3), "GCUPS", NO_TARGET, 0);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct searches both[] = {
            { server, shapes[i].dataset, "score", shapes[i].queries, true, .fields = shapes[i].fields }, local
        };

        both[1].results = NULL;
        const double speed = bench_compare(run_searches, run_second_searches, both, 3).ratio;

        bench_report(shapes[i].what, speed * both[0].cells / both[1].cells, "x local",
                     shapes[i].target > 0 ? AT_LEAST : NO_TARGET, shapes[i].target);
        json_decref(both[0].results);
        json_decref(both[1].results);
    }
    free(plasmid);
    free(protein);
    server_stop(server);
}

static void bench_shapes(void)
{
    compare_shapes(NULL);
}

static void bench_shapes_avx2(void)
{
    compare_shapes(LIST("POCL_KERNELLIB_NAME=avx2"));
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "proteins", bench_proteins, false },
        { "proteins-avx2", bench_proteins_avx2, false },
        { "reads", bench_reads, false },
        { "shapes", bench_shapes, false },
        { "shapes-avx2", bench_shapes_avx2, false },
        { "growth", bench_growth, false },
        { "all-queries", bench_all_queries, false },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
