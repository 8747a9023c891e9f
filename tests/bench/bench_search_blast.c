/* Search under its defaults beside the programs of BLAST+ under theirs. Times are CPU seconds, and BLAST has one thread
 * and a database that is already made. */
#include <stdio.h>

#include "tests/bench/search_workloads.h"
#include "tests/support/folders.h"
#include "tests/support/random.h"

#define QUERIES 100
#define CONTIG_BASES 100000
#define STRONG_EVALUE 1e-10
#define LEAST_TRANSLATED_RATE 0.85

/* One search, for both sides. */
struct contest {
    struct server *server;
    const char *program, *dataset;
    json_t *queries;
    const char *fields;        /* More of them, as a JSON object. */
    const char *blast_targets; /* In place of its default. */
    json_t *answer;
    struct bytes table; /* BLAST's. */
    double seconds;     /* At the client. */
};

static void store_sequences(struct server *server, const char *name, const char *file)
{
    expect_status(HTTP(server, .method = "PUT", .path = path_of("/v1/datasets/%s", name).text, .file = file), 201);
}

static void store_for_both(struct server *server, const char *name, const char *file, const char *type)
{
    json_t *sequences = sequences_of(file, SIZE_MAX);
    const struct path path = write_fasta(server, name, sequences);

    store_sequences(server, name, file);
    bench_command(LIST("makeblastdb", "-in", path.text, "-dbtype", type), NULL);
    json_decref(sequences);
}

static double run_ours(void *context)
{
    struct contest *contest = context;
    json_t *fields = json_pack("{s:O,s:{s:s}}", "query", contest->queries, "target", "dataset", contest->dataset);

    json_object_update_new(fields, json_loads(contest->fields ? contest->fields : "{}", 0, NULL));
    json_decref(contest->answer);
    return search_cpu_seconds(contest->server, fields, &contest->answer, &contest->seconds);
}

static double run_blast(void *context)
{
    struct contest *contest = context;
    const struct path queries = write_fasta(contest->server, "queries", contest->queries);

    contest->table.size = 0;
    return command_cpu_seconds(LIST(contest->program, "-query", queries.text, "-db",
                                    path_of("%s/%s.fa", contest->server->folder, contest->dataset).text,
                                    "-max_target_seqs", contest->blast_targets ? contest->blast_targets : "500",
                                    "-outfmt", "6 qseqid sseqid qstart qend sstart send evalue"),
                               &contest->table);
}

static double run_for_seconds(void *context)
{
    run_ours(context);
    return ((struct contest *)context)->seconds;
}

static json_int_t integer_at(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* Of the latest answer. */
static double gcups(const struct contest *contest, double seconds)
{
    return json_number_value(json_object_get(json_object_get(contest->answer, "stats"), "cells")) / seconds / 1e9;
}

static const json_t *hits_of(const struct contest *contest, size_t query)
{
    return json_object_get(json_array_get(json_object_get(contest->answer, "results"), query), "hits");
}

static void report_times(struct contest *contest, const char *what, unsigned rounds, enum bench_bound bound)
{
    const struct bench_comparison times = bench_compare(run_ours, run_blast, contest, rounds);

    bench_report(what, times.seconds, "CPU s", NO_TARGET, 0);
    bench_report(what, times.ratio, path_of("x %s", contest->program).text, bound, 1);
}

static void compare_defaults(const char *const *environment)
{
    struct contest contest = { bench_cpu_server(&(struct server_options){ .environment = environment }), "blastp",
                               "proteins", .queries = sequences_of(EXAMPLE_QUERIES, QUERIES) };

    store_for_both(contest.server, "proteins", EXAMPLE_PROTEINS, "prot");
    report_times(&contest, "100 proteins against 20,000", 1, AT_LEAST);
    server_stop(contest.server);
}

static void bench_defaults(void)
{
    compare_defaults(NULL);
}

static void bench_defaults_avx2(void)
{
    compare_defaults(LIST("POCL_KERNELLIB_NAME=avx2"));
}

static void bench_copies(void)
{
    struct contest contest = { bench_cpu_server(NULL), .dataset = "telomere",
                               .queries = json_pack("[s]", "TTAGGGTTAGGGTTAGGGTTAGGG") };
    double seconds[2];

    for (size_t i = 0, copies = 30000; i < 2; i++, copies *= 4) {
        struct bytes letters = { 0 };

        while (letters.size < 6 * copies)
            bytes_append_text(&letters, "TTAGGG");
        bench_upload(contest.server, contest.dataset, letters.data, letters.size);
        seconds[i] = bench_median(run_for_seconds, &contest, 3);
        assert_int_equal(json_array_size(hits_of(&contest, 0)), copies / 4);
        bytes_free(&letters);
    }
    bench_report("24 bases on 30,000 copies of TTAGGG", seconds[0], "s", AT_MOST, 2);
    bench_report("time for 4 times the copies", seconds[1] / seconds[0], "x", AT_MOST, 5);
    server_stop(contest.server);
}

/* An alignment of either side, with its ranges on the forward strand. */
struct place {
    long long query, target;
    long long ranges[2][2];
    bool is_reverse;
    double evalue;
};

static void add_place(struct bytes *places, struct place place)
{
    for (size_t side = 0; side < 2; side++) {
        const long long first = place.ranges[side][0], second = place.ranges[side][1];

        place.is_reverse |= first > second;
        place.ranges[side][0] = MIN(first, second);
        place.ranges[side][1] = MAX(first, second);
    }
    bytes_append(places, &place, sizeof place);
}

static struct bytes blast_places(struct contest *contest)
{
    struct bytes places = { 0 };

    for (char *at = (char *)bytes_text(&contest->table); *at; at++) {
        struct place place = { .query = strtoll(at, &at, 10) };

        place.target = strtoll(at, &at, 10);
        for (size_t i = 0; i < 4; i++)
            place.ranges[i / 2][i % 2] = strtoll(at, &at, 10);
        place.evalue = strtod(at, &at);
        add_place(&places, place);
    }
    return places;
}

static struct bytes our_places(const struct contest *contest)
{
    struct bytes places = { 0 };
    const json_t *hit;
    size_t rank;

    for (size_t query = 0; query < json_array_size(contest->queries); query++)
        json_array_foreach (hits_of(contest, query), rank, hit)
            add_place(&places, (struct place){ (long long)query,
                                               integer_at(hit, "target_index"),
                                               { { integer_at(hit, "query_start"), integer_at(hit, "query_end") },
                                                 { integer_at(hit, "target_start"), integer_at(hit, "target_end") } },
                                               integer_at(hit, "query_frame") + integer_at(hit, "target_frame") < 0,
                                               json_number_value(json_object_get(hit, "evalue")) });
    return places;
}

static bool overlap_on(const struct place *a, const struct place *b, size_t side)
{
    return a->ranges[side][0] <= b->ranges[side][1] && b->ranges[side][0] <= a->ranges[side][1];
}

/* Counts the places within `evalue`, and those of them that one of `others` overlaps on the same strand. With
 * `gene_side` below 2 only that side must overlap, and for the query any target will do. */
static size_t count_found(const struct bytes *places, double evalue, const struct bytes *others, size_t gene_side,
                          size_t *count)
{
    size_t found = 0;

    *count = 0;
    for (size_t i = 0; i < BYTES_COUNT(places, struct place); i++) {
        const struct place *own = BYTES_ITEMS(places, struct place) + i;
        bool is_found = false;

        for (size_t j = 0; own->evalue <= evalue && !is_found && j < BYTES_COUNT(others, struct place); j++) {
            const struct place *other = BYTES_ITEMS(others, struct place) + j;

            is_found = own->query == other->query && own->is_reverse == other->is_reverse &&
                       (gene_side == 0 || (own->target == other->target && overlap_on(own, other, 1))) &&
                       (gene_side == 1 || overlap_on(own, other, 0));
        }
        *count += own->evalue <= evalue;
        found += is_found;
    }
    return found;
}

static void report_share(const char *what, const struct bytes *blast, const struct contest *contest, size_t gene_side,
                         double target)
{
    struct bytes ours = our_places(contest);
    size_t count;
    const size_t found = count_found(blast, STRONG_EVALUE, &ours, gene_side, &count);

    EXPECT(count > 0, "%s found nothing", contest->program);
    bench_report(path_of("%s, of %s's %zu hits at 1e-10", what, contest->program, count).text,
                 100.0 * (double)found / (double)count, "%", AT_LEAST, target);
    if (gene_side == 2) {
        const size_t shared = count_found(&ours, 0.001, blast, gene_side, &count);

        bench_report(path_of("of our %zu hits at 0.001, those that %s lacks", count, contest->program).text,
                     (double)(count - shared), "hits", NO_TARGET, 0);
    }
    bytes_free(&ours);
}

/* `seconds` is what `run` took for the translated search. */
static void report_rate(const struct contest *translated, const char *what, double seconds, bench_run run,
                        const char *unit)
{
    struct contest plain = { translated->server, .dataset = "proteins",
                             .queries = sequences_of(EXAMPLE_QUERIES, QUERIES) };
    const double plain_gcups = gcups(&plain, bench_median(run, &plain, 1)), own_gcups = gcups(translated, seconds);

    bench_report(what, own_gcups, unit, NO_TARGET, 0);
    bench_report("proteins against proteins, under the defaults", plain_gcups, unit, NO_TARGET, 0);
    bench_report(what, own_gcups / plain_gcups, "x the protein search", AT_LEAST, LEAST_TRANSLATED_RATE);
    json_decref(plain.queries);
    json_decref(plain.answer);
}

static void compare_translated(struct contest *contest, const char *what, size_t gene_side)
{
    /* Its 500 would hide some of a contig's genes, and make our hits in them look like our own. */
    contest->blast_targets = "20000";
    server_await_warm(contest->server);
    const double seconds = run_ours(contest), blast_seconds = run_blast(contest);
    struct bytes blast = blast_places(contest);

    bench_report(what, seconds, "CPU s", NO_TARGET, 0);
    bench_report(what, blast_seconds / seconds, path_of("x %s", contest->program).text, NO_TARGET, 0);
    report_share("genes with a hit under the defaults", &blast, contest, gene_side, 100);
    report_rate(contest, what, seconds, run_ours, "GCUPS a core");
    contest->fields = "{\"cull\":0,\"max_targets\":20000,\"max_evalue\":0.05}";
    run_ours(contest);
    report_share("found without limits", &blast, contest, 2, 99);
    contest->fields = contest->blast_targets = NULL;
    bytes_free(&blast);
}

static json_t *contig(void)
{
    json_t *genome = sequences_of(EXAMPLE_GENOME, 1);
    json_t *start = json_pack("[s#]", json_string_value(json_array_get(genome, 0)), CONTIG_BASES);

    json_decref(genome);
    return start;
}

static void bench_blastx(void)
{
    struct contest contest = { bench_cpu_server(NULL), "blastx", "proteins", .queries = contig() };

    store_for_both(contest.server, "proteins", EXAMPLE_PROTEINS, "prot");
    compare_translated(&contest, "100 kb of E. coli against 20,000 proteins", 0);
    server_stop(contest.server);
}

static void store_random_genome(struct server *server, const char *name, size_t bases)
{
    struct random random = { bases };
    char *letters = random_letters(&random, DNA_LETTERS, bases);

    bench_upload(server, name, letters, bases);
    free(letters);
}

static void bench_tblastn(void)
{
    struct contest contest = { bench_cpu_server(NULL), "tblastn", "genome",
                               .queries = sequences_of(EXAMPLE_QUERIES, QUERIES) };
    size_t index = 0;

    store_for_both(contest.server, "genome", EXAMPLE_GENOME, "nucl");
    store_sequences(contest.server, "proteins", EXAMPLE_PROTEINS);
    compare_translated(&contest, "100 proteins against E. coli", 1);

    while (json_string_length(json_array_get(contest.queries, index)) < 400)
        index++;
    contest.queries = json_pack("[s#]", json_string_value(json_array_get(contest.queries, index)), 400);
    report_times(&contest, "one protein of 400 against E. coli", 5, AT_LEAST);

    store_random_genome(contest.server, contest.dataset = "short", 5000000);
    const double seconds = bench_median(run_ours, &contest, 5);
    store_random_genome(contest.server, contest.dataset = "long", 50000000);
    bench_report("time for a target 10 times as long", bench_median(run_ours, &contest, 3) / seconds, "x", AT_MOST, 11);
    server_stop(contest.server);
}

static void bench_translated_on_gpu(void)
{
    struct contest contest = { bench_gpu_server(NULL), .dataset = "proteins", .queries = contig() };

    store_sequences(contest.server, "proteins", EXAMPLE_PROTEINS);
    store_sequences(contest.server, "genome", EXAMPLE_GENOME);
    report_rate(&contest, "100 kb of E. coli against 20,000 proteins", bench_median(run_for_seconds, &contest, 3),
                run_for_seconds, "GCUPS");
    contest.dataset = "genome";
    contest.queries = sequences_of(EXAMPLE_QUERIES, QUERIES);
    report_rate(&contest, "100 proteins against E. coli", bench_median(run_for_seconds, &contest, 3), run_for_seconds,
                "GCUPS");
    server_stop(contest.server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "defaults", bench_defaults, false },
        { "defaults-avx2", bench_defaults_avx2, false },
        { "copies", bench_copies, false },
        { "blastx", bench_blastx, false },
        { "tblastn", bench_tblastn, false },
        { "gpu-translated", bench_translated_on_gpu, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
