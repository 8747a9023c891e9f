/* DNA searches in which q-grams rule out most of the targets, beside the heuristic tools that people use for them.
 * Times are CPU seconds, and each peer has one thread and an index that is already made. */
#include <regex.h>
#include <stdio.h>

#include "tests/bench/search_workloads.h"
#include "tests/support/folders.h"
#include "tests/support/random.h"

#define GENES_16S "/usr/share/microbiomeutil-data/RESOURCES/rRNA16S.gold.fasta"
#define AMPLICONS 100
#define READS 10000
#define READ_BASES 150
/* So few reads are scanned in full. */
#define SCANNED_READS 50

struct contest {
    struct server *server;
    json_t *queries;
    int top;
    const char *const *peer;
    json_t *answer;
    struct bytes output; /* The peer's. */
};

static double run_ours(void *context)
{
    struct contest *contest = context;

    json_decref(contest->answer);
    return search_cpu_seconds(
        contest->server,
        json_pack("{s:O,s:{s:s},s:i}", "query", contest->queries, "target", "dataset", "targets", "top", contest->top),
        &contest->answer, NULL);
}

static double run_peer(void *context)
{
    struct contest *contest = context;

    contest->output.size = 0;
    return command_cpu_seconds(contest->peer, &contest->output);
}

/* Stores the targets, and returns a FASTA file of them for the peer. */
static struct path store_targets(struct server *server, const char *file)
{
    json_t *sequences = sequences_of(file, SIZE_MAX);
    const struct path path = write_fasta(server, "targets", sequences);

    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/targets", .file = path.text), 201);
    json_decref(sequences);
    return path;
}

static double statistic(const struct contest *contest, const char *name)
{
    return json_number_value(json_object_get(json_object_get(contest->answer, "stats"), name));
}

static const json_t *hits_of(const struct contest *contest, size_t query)
{
    return json_object_get(json_array_get(json_object_get(contest->answer, "results"), query), "hits");
}

static struct bench_comparison compare(struct contest *contest, const char *what, const char *peer)
{
    const struct bench_comparison times = bench_compare(run_ours, run_peer, contest, 3);

    bench_report(what, times.seconds, "CPU s", NO_TARGET, 0);
    bench_report(peer, times.peer_seconds, "CPU s", NO_TARGET, 0);
    bench_report("cells computed", 100 * statistic(contest, "cells_computed") / statistic(contest, "cells"), "%",
                 NO_TARGET, 0);
    return times;
}

/* What lies between the primers 515F and 806R, in genes from all over the file. */
static json_t *v4_amplicons(void)
{
    json_t *genes = sequences_of(GENES_16S, SIZE_MAX), *amplicons = json_array();
    regex_t primers;

    EXPECT(regcomp(&primers, "GTG[CT]CAGC[AC]GCCGCGGTAA(.*)ATTAGA[AT]ACCC[CGT][ACGT]GTAGTCC",
                   REG_EXTENDED | REG_ICASE) == 0,
           "the primers are no regular expression");
    for (size_t i = 0; i < json_array_size(genes); i++) {
        const char *gene = json_string_value(json_array_get(genes, i));
        regmatch_t found[2];

        if (i * AMPLICONS >= json_array_size(amplicons) * json_array_size(genes) &&
            regexec(&primers, gene, 2, found, 0) == 0)
            json_array_append_new(amplicons,
                                  json_stringn(gene + found[1].rm_so, (size_t)(found[1].rm_eo - found[1].rm_so)));
    }
    EXPECT(json_array_size(amplicons) == AMPLICONS, "%zu amplicons", json_array_size(amplicons));
    regfree(&primers);
    json_decref(genes);
    return amplicons;
}

static void compare_amplicons(const char *const *environment)
{
    struct contest contest = { bench_cpu_server(&(struct server_options){ .environment = environment }), v4_amplicons(),
                               .top = 10 };
    const struct path targets = store_targets(contest.server, GENES_16S);
    const struct path queries = write_fasta(contest.server, "queries", contest.queries);

    bench_command(LIST("makeblastdb", "-in", targets.text, "-dbtype", "nucl"), NULL);
    contest.peer =
        LIST("blastn", "-query", queries.text, "-db", targets.text, "-max_target_seqs", "10", "-outfmt", "6");
    bench_report("100 V4 amplicons against 5,181 genes",
                 1 / compare(&contest, "100 V4 amplicons against 5,181 genes", "blastn").ratio, "x blastn's time",
                 AT_MOST, 1.5);
    server_stop(contest.server);
}

/* Of 100 bases, 2 start a substitution or a gap. Every other read is of the reverse strand. */
static json_t *random_reads(void)
{
    struct sequence_set *genome = read_sequences(EXAMPLE_GENOME);
    struct random random = { 7 };
    json_t *reads = json_array();

    for (size_t i = 0; i < READS; i++) {
        const uint8_t *source = genome->letters + random_next(&random) % (genome->letter_count - READ_BASES);
        char exact[READ_BASES + 1] = "";

        for (size_t j = 0; j < READ_BASES; j++)
            exact[j] = (char)(i % 2 ? letter_complement(source[READ_BASES - 1 - j]) : source[j]);
        char *read = random_mutant(&random, DNA_LETTERS, exact, 2);
        json_array_append_new(reads, json_string(read));
        free(read);
    }
    sequence_set_release(genome);
    return reads;
}

/* What a line of SAM scores under +2/-3 with gaps of 7/2. */
static long score_of_line(const char *line)
{
    const char *edits = strstr(line, "\tNM:i:"), *cigar = line;
    long score = edits ? -5 * strtol(edits + strlen("\tNM:i:"), NULL, 10) : 0;

    for (int column = 0; column < 5; column++)
        cigar = strchr(cigar, '\t') + 1;
    for (char *kind; edits && *cigar != '\t'; cigar = kind + 1) {
        const long length = strtol(cigar, &kind, 10);

        score += *kind == 'M' ? 2 * length : *kind == 'I' || *kind == 'D' ? 5 * length - (5 + 2 * length) : 0;
    }
    return score;
}

static void report_lower_scores(struct contest *contest)
{
    char *rest = (char *)bytes_text(&contest->output);
    size_t lower = 0, reads = 0;

    for (char *line, *flags; (line = strsep(&rest, "\n")) && *line;) {
        const size_t read = strtoul(line, &flags, 10);

        if (*line == '@' || strtoul(flags, NULL, 10) & 0x900)
            continue;
        reads++;
        lower += score_of_line(line) <
                 json_number_value(json_object_get(json_array_get(hits_of(contest, read), 0), "score"));
    }
    EXPECT(reads == READS, "bwa answered %zu reads", reads);
    bench_report("reads whose alignment by bwa scores lower", 100.0 * (double)lower / READS, "%", NO_TARGET, 0);
}

/* Requires the same hits of it. */
static double seconds_of_whole_scan(const struct contest *all)
{
    struct contest few = { all->server, json_array(), .top = all->top };

    for (size_t i = 0; i < SCANNED_READS; i++)
        json_array_append(few.queries, json_array_get(all->queries, i));
    const double seconds = bench_median(run_ours, &few, 1);
    EXPECT(statistic(&few, "cells_computed") == statistic(&few, "cells"), "the sample was not scanned in full");
    for (size_t i = 0; i < SCANNED_READS; i++)
        EXPECT(json_equal(hits_of(&few, i), hits_of(all, i)), "read %zu has another hit in a whole scan", i);
    json_decref(few.queries);
    json_decref(few.answer);
    return seconds * READS / SCANNED_READS;
}

static void compare_reads(const char *const *environment)
{
    struct contest contest = { bench_cpu_server(&(struct server_options){ .environment = environment }), random_reads(),
                               .top = 1 };
    const struct path targets = store_targets(contest.server, EXAMPLE_GENOME);
    const struct path queries = write_fasta(contest.server, "queries", contest.queries);

    bench_command(LIST("sh", "-c", "bwa index \"$0\" 2>/dev/null", targets.text), NULL);
    contest.peer = LIST("sh", "-c", "exec bwa mem \"$0\" \"$1\" 2>/dev/null", targets.text, queries.text);

    const double seconds = compare(&contest, "10,000 reads against E. coli", "bwa mem").seconds;
    report_lower_scores(&contest);
    bench_report("10,000 reads against E. coli", seconds_of_whole_scan(&contest) / seconds, "x a whole scan", AT_LEAST,
                 100);
    server_stop(contest.server);
}

static void bench_amplicons(void)
{
    compare_amplicons(NULL);
}

static void bench_amplicons_avx2(void)
{
    compare_amplicons(LIST("POCL_KERNELLIB_NAME=avx2"));
}

static void bench_reads(void)
{
    compare_reads(NULL);
}

static void bench_reads_avx2(void)
{
    compare_reads(LIST("POCL_KERNELLIB_NAME=avx2"));
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "amplicons", bench_amplicons, false },
        { "amplicons-avx2", bench_amplicons_avx2, false },
        { "reads", bench_reads, false },
        { "reads-avx2", bench_reads_avx2, false },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
