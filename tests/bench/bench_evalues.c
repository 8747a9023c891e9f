/* Whether E-values are honest, and what the bias correction costs in true hits. calibration_plot.py draws the figures.
 */
#include <math.h>
#include <stdio.h>

#include "tests/bench/harness.h"
#include "tests/bench/scop.h"
#include "tests/support/examples.h"
#include "tests/support/hit_table.h"
#include "tests/support/random.h"

#define EXAMPLE_QUERY_COUNT 200
#define SCOP_QUERY_STRIDE 10
#define LEAST_RATIO 0.4
#define MOST_RATIO 2

static void report_calibration(const char *name, const struct hit_table *false_hits, size_t queries, double evalue)
{
    const double ratio = (double)hit_table_count(false_hits, evalue) / (double)queries / evalue;
    char what[128];

    snprintf(what, sizeof what, "%s: false hits a query at E %g", name, evalue);
    bench_report(what, ratio, "times E", ratio < 1 ? AT_LEAST : AT_MOST, ratio < 1 ? LEAST_RATIO : MOST_RATIO);
}

static void scop40(void)
{
    static const struct {
        const char *preset;
        double least_coverage[3]; /* At 0.01, 0.1 and 1 false hits a query; 0 for no target. */
    } runs[] = { { "blast", { 0, 23.5, 26.3 } }, { "ssearch", { 0, 0, 27 } } };
    struct scop scop;

    if (!scop_open(&scop, SCOP_ALL_FOLDS, SCOP_QUERY_STRIDE))
        return;

    struct server *server = bench_cpu_server(NULL);

    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        struct hit_table table = hit_table_search(
            server, bytes_text(&scop.queries), bytes_text(&scop.targets),
            json_pack("{s:s,s:i,s:i}", "preset", runs[run].preset, "max_evalue", 10, "hits_per_target", 1));
        char name[128];
        for (int i = 0; i < 3; i++) {
            const double rate = pow(10, i - 2), target = runs[run].least_coverage[i];

            snprintf(name, sizeof name, "SCOP40, %s: coverage at %g false hits a query", runs[run].preset, rate);
            bench_report(name, scop_coverage(&scop, &table, rate), "%", target > 0 ? AT_LEAST : NO_TARGET, target);
        }
        scop_keep_false_hits(&table);
        snprintf(name, sizeof name, "SCOP40, %s", runs[run].preset);
        for (int power = -2; power <= 1; power++)
            report_calibration(name, &table, scop.query_count, pow(10, power));
        hit_table_free(&table);
    }
    server_stop(server);
    scop_close(&scop);
}

static void shuffle(struct random *random, uint8_t *letters, size_t length)
{
    for (size_t i = length; i > 1; i--) {
        const size_t other = (size_t)random_between(random, 0, (int64_t)i - 1);
        const uint8_t letter = letters[other];

        letters[other] = letters[i - 1];
        letters[i - 1] = letter;
    }
}

/* Shuffled stretches of real sequences, each with its own composition; or letters drawn from `alphabet`. */
struct chance_source {
    const char *name, *preset, *path, *alphabet;
};

static struct bytes chance_records(const struct chance_source *source, struct random *random, size_t count)
{
    struct sequence_set *real = source->path ? read_sequences(source->path) : NULL;
    struct bytes fasta = { 0 };

    for (size_t i = 0; i < count; i++) {
        size_t length = (size_t)random_between(random, 100, 400);
        char *letters = random_letters(random, real ? "N" : source->alphabet, length);

        if (real) {
            const size_t record = (size_t)random_between(random, 0, (int64_t)real->count - 1);

            length = MIN(length, sequence_length(real, record));
            memcpy(letters,
                   sequence_letters(real, record) +
                       random_between(random, 0, (int64_t)(sequence_length(real, record) - length)),
                   length);
            shuffle(random, (uint8_t *)letters, length);
        }
        append_numbered_record(&fasta, i, letters, length);
        free(letters);
    }
    sequence_set_release(real);
    return fasta;
}

/* Rare hits take many queries to count, and common ones few. */
static void shuffled(void)
{
    static const struct chance_source sources[] = {
        { "Shuffled E. coli", "blast", EXAMPLE_GENOME, NULL },
        { "DNA, 70% GC", "blast", NULL, "AAATTTGGGGGGGCCCCCCC" },
        { "DNA, 80% AT", "blast", NULL, "AAAATTTTGC" },
        { "Shuffled proteins", "blast", EXAMPLE_PROTEINS, NULL },
        { "Shuffled proteins, ssearch", "ssearch", EXAMPLE_PROTEINS, NULL },
        { "Protein, 45% IKNE", "blast", NULL, "AAACDDDEEEEEEFFGGGHIIIIIIKKKKKKKLLLLMNNNNNPPQQRRSSSTTVVYY" },
    };
    struct server *server = bench_cpu_server(NULL);
    struct random random = { 1 };

    for (const struct chance_source *source = sources; source < sources + COUNT_OF(sources); source++) {
        struct bytes targets = chance_records(source, &random, 1000);

        for (int power = -1; power <= 1; power += 2) {
            const size_t count = power < 0 ? 5000 : 200;
            const double evalue = pow(10, power);
            struct bytes queries = chance_records(source, &random, count);
            struct hit_table table =
                hit_table_search(server, bytes_text(&queries), bytes_text(&targets),
                                 json_pack("{s:s,s:f}", "preset", source->preset, "max_evalue", evalue));

            report_calibration(source->name, &table, count, evalue / 10);
            report_calibration(source->name, &table, count, evalue);
            hit_table_free(&table);
            bytes_free(&queries);
        }
        bytes_free(&targets);
    }
    server_stop(server);
}

/* Writing a protein backwards keeps its biased stretches and destroys its homology. */
static void reversed(void)
{
    struct bytes queries = example_records(EXAMPLE_QUERIES, EXAMPLE_QUERY_COUNT, true);
    struct bytes targets = example_records(EXAMPLE_PROTEINS, SIZE_MAX, false);
    struct server *server = bench_cpu_server(NULL);
    struct hit_table table =
        hit_table_search(server, bytes_text(&queries), bytes_text(&targets), json_pack("{s:f}", "max_evalue", 0.1));

    bench_report("200 proteins written backwards, at E 0.001", (double)hit_table_count(&table, 0.001), "hits", AT_MOST,
                 2);
    bench_report("200 proteins written backwards, at E 0.1", (double)table.count, "hits", AT_MOST, 40);
    hit_table_free(&table);
    server_stop(server);
    bytes_free(&queries);
    bytes_free(&targets);
}

static void homologues(void)
{
    struct bytes queries = example_records(EXAMPLE_QUERIES, EXAMPLE_QUERY_COUNT, false);
    struct bytes targets = example_records(EXAMPLE_PROTEINS, SIZE_MAX, false);
    struct server *server = bench_cpu_server(NULL);
    struct hit_table ours = hit_table_search(server, bytes_text(&queries), bytes_text(&targets), json_object());
    struct hit_table theirs =
        hit_table_blast(server, bytes_text(&queries), bytes_text(&targets), LIST("blastp", "-num_threads", "2"));
    size_t found = 0;

    hit_table_keep_best(&ours);
    hit_table_keep_best(&theirs);
    for (size_t i = 0; i < theirs.count; i++)
        found += theirs.rows[i].evalue <= 1e-10 && hit_table_find(&ours, &theirs.rows[i]);
    bench_report("200 proteins: blastp's pairs at E 1e-10", (double)hit_table_count(&theirs, 1e-10), "pairs", NO_TARGET,
                 0);
    bench_report("200 proteins: those found under the defaults",
                 100.0 * (double)found / (double)hit_table_count(&theirs, 1e-10), "%", AT_LEAST, 99.9);
    hit_table_free(&ours);
    hit_table_free(&theirs);
    server_stop(server);
    bytes_free(&queries);
    bytes_free(&targets);
}

/* Stretches of the genome, spread over it, shuffled or written backwards. Backwards they keep their codons' rhythm. */
static struct bytes false_genes(size_t count, size_t length, bool is_shuffled)
{
    struct sequence_set *genome = read_sequences(EXAMPLE_GENOME);
    uint8_t *letters = malloc(length);
    struct random random = { count };
    struct bytes fasta = { 0 };

    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < length; at++)
            letters[length - 1 - at] = genome->letters[genome->letter_count / count * i + at];
        if (is_shuffled)
            shuffle(&random, letters, length);
        append_numbered_record(&fasta, i, letters, length);
    }
    free(letters);
    sequence_set_release(genome);
    return fasta;
}

static void report_translated(struct server *server, const char *name, const char *sides, struct bytes *queries,
                              size_t count, struct bytes *targets)
{
    struct hit_table table = hit_table_search(server, bytes_text(queries), bytes_text(targets),
                                              json_pack("{s:s,s:i}", "translate", sides, "max_evalue", 1));
    char what[128];

    for (int power = -2; power <= 0; power++) {
        const double evalue = pow(10, power);

        snprintf(what, sizeof what, "%s, translate=%s: hits a query at E %g", name, sides, evalue);
        bench_report(what, (double)hit_table_count(&table, evalue) / (double)count / evalue, "times E", AT_MOST,
                     MOST_RATIO);
    }
    hit_table_free(&table);
}

static void translated(void)
{
    struct bytes proteins = example_records(EXAMPLE_PROTEINS, 1000, false);
    struct sequence_set *genome = read_sequences(EXAMPLE_GENOME);
    struct server *server = bench_cpu_server(NULL);
    struct bytes real = { 0 };

    append_numbered_record(&real, 0, genome->letters + 100000, 100000);
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        struct bytes reads = false_genes(1000, 450, is_shuffled), contigs = false_genes(10, 20000, is_shuffled);
        const char *name = is_shuffled ? "Shuffled DNA" : "Reversed DNA";

        report_translated(server, name, "query", &reads, 1000, &proteins);
        report_translated(server, name, "target", &proteins, 1000, &contigs);
        report_translated(server, name, "both", &reads, 1000, &real);
        bytes_free(&reads);
        bytes_free(&contigs);
    }
    server_stop(server);
    sequence_set_release(genome);
    bytes_free(&real);
    bytes_free(&proteins);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = { { "scop40", scop40, false },         { "shuffled", shuffled, false },
                                               { "reversed", reversed, false },     { "homologues", homologues, false },
                                               { "translated", translated, false }, { 0 } };

    return bench_main(argument_count, arguments, cases);
}
