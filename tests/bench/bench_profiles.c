/* Three rounds of profile search beside jackhmmer and psiblast: what each finds, its false hits, and its CPU time. */
#include <stdio.h>
#include <sys/resource.h>

#include "tests/bench/harness.h"
#include "tests/bench/scop.h"
#include "tests/bench/search_workloads.h"
#include "tests/support/folders.h"

#define EXAMPLE_FAMILIES "/usr/share/doc/hmmer/examples/tutorial" /* hmmer-examples */
#define QUERY_STRIDE 5
#define REVERSED_QUERIES 200

static const double false_hit_rates[] = { 0.01, 0.1, 1 };

struct outcome {
    struct hit_table table;
    double cpu_seconds;
};

static double children_cpu_seconds(void)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static double cpu_seconds_of(const char *const *command, struct bytes *output)
{
    const double before = children_cpu_seconds();

    bench_command(command, output);
    return children_cpu_seconds() - before;
}

static struct outcome run_jackhmmer(const char *queries, const char *targets)
{
    struct bytes output = { 0 }, table = { 0 };
    const double seconds = cpu_seconds_of(LIST("jackhmmer", "--cpu", "0", "-N", "3", "-E", "10", "--noali", "-o",
                                               "/dev/null", "--tblout", "/dev/stdout", queries, targets),
                                          &output);
    char *rest = NULL, query[64], target[64], evalue[32];

    for (char *line = strtok_r((char *)bytes_text(&output), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (*line != '#' && sscanf(line, "%63s %*s %63s %*s %31s", target, query, evalue) == 3)
            bytes_printf(&table, "%s\t%s\t\t\t\t\t\t\t\t\t%s\n", query, target, evalue);
    bytes_free(&output);
    return (struct outcome){ hit_table_parse(table), seconds };
}

/* It lists every round's hits, of which the last count. It also warns of its own defaults, for each query. */
static struct outcome run_psiblast(const char *queries, const char *targets)
{
    struct bytes output = { 0 }, table = { 0 };
    size_t query_start = 0;
    char *rest = NULL;

    bench_command(LIST("makeblastdb", "-in", targets, "-dbtype", "prot"), NULL);
    const double seconds = cpu_seconds_of(
        LIST("sh", "-c", "exec psiblast -num_iterations 3 -evalue 10 -outfmt 7 -query \"$0\" -db \"$1\" 2>/dev/null",
             queries, targets),
        &output);
    for (char *line = strtok_r((char *)bytes_text(&output), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (strcmp(line, "# Iteration: 1") == 0)
            query_start = table.size;
        else if (strstr(line, "# Iteration: ") == line)
            table.size = query_start;
        else if (strchr(line, '\t'))
            bytes_printf(&table, "%s\n", line);
    }
    bytes_free(&output);
    return (struct outcome){ hit_table_parse(table), seconds };
}

static struct outcome run_alignd(struct server *server, struct scop *scop)
{
    server_await_warm(server);
    const double before = server_metric(server, "process_cpu_seconds_total");
    const struct hit_table table =
        hit_table_search(server, bytes_text(&scop->queries), bytes_text(&scop->targets),
                         json_pack("{s:i,s:i,s:i}", "iterations", 3, "max_evalue", 10, "hits_per_target", 1));

    return (struct outcome){ table, server_metric(server, "process_cpu_seconds_total") - before };
}

/* Fills `coverage`. Without `least_coverage` there are no targets. Frees the table. */
static void report_outcome(const struct scop *scop, const char *name, struct outcome *outcome, double *coverage,
                           const double *least_coverage)
{
    char what[128];

    hit_table_keep_best(&outcome->table);
    for (size_t i = 0; i < COUNT_OF(false_hit_rates); i++) {
        coverage[i] = scop_coverage(scop, &outcome->table, false_hit_rates[i]);
        snprintf(what, sizeof what, "SCOP40, %s: coverage at %g false hits a query", name, false_hit_rates[i]);
        bench_report(what, coverage[i], "%", least_coverage ? AT_LEAST : NO_TARGET,
                     least_coverage ? least_coverage[i] : 0);
    }
    scop_keep_false_hits(&outcome->table);
    snprintf(what, sizeof what, "SCOP40, %s: false hits at E 0.01", name);
    bench_report(what, (double)hit_table_count(&outcome->table, 0.01) / (double)scop->query_count, "a query",
                 least_coverage ? AT_MOST : NO_TARGET, 0.05);
    snprintf(what, sizeof what, "SCOP40, %s: CPU time", name);
    bench_report(what, outcome->cpu_seconds, "s", NO_TARGET, 0);
    hit_table_free(&outcome->table);
}

static void report_speed(const char *what, const struct outcome *ours, const struct outcome *jackhmmer,
                         const struct outcome *psiblast)
{
    bench_report(what, jackhmmer->cpu_seconds / ours->cpu_seconds, "x jackhmmer", AT_LEAST, 3);
    bench_report(what, psiblast->cpu_seconds / ours->cpu_seconds, "x psiblast", AT_LEAST, 1);
}

static void scop40(void)
{
    double jackhmmer_coverage[COUNT_OF(false_hit_rates)], coverage[COUNT_OF(false_hit_rates)];
    struct scop scop;

    if (!scop_open(&scop, SCOP_ODD_FOLDS, QUERY_STRIDE))
        return;

    struct server *server = bench_cpu_server(NULL);
    const struct path queries = path_of("%s/queries.fa", server->folder),
                      targets = path_of("%s/targets.fa", server->folder);

    file_write_text(queries.text, bytes_text(&scop.queries));
    file_write_text(targets.text, bytes_text(&scop.targets));
    struct outcome ours = run_alignd(server, &scop), jackhmmer = run_jackhmmer(queries.text, targets.text),
                   psiblast = run_psiblast(queries.text, targets.text);

    report_outcome(&scop, "jackhmmer", &jackhmmer, jackhmmer_coverage, NULL);
    report_outcome(&scop, "psiblast", &psiblast, coverage, NULL);
    report_outcome(&scop, "alignd", &ours, coverage, jackhmmer_coverage);
    report_speed("SCOP40, 3 rounds", &ours, &jackhmmer, &psiblast);
    server_stop(server);

    server = bench_cpu_server(&(struct server_options){ .environment = LIST("POCL_KERNELLIB_NAME=avx2") });
    ours = run_alignd(server, &scop);
    report_outcome(&scop, "alignd with AVX2", &ours, coverage, jackhmmer_coverage);
    report_speed("SCOP40, 3 rounds, with AVX2", &ours, &jackhmmer, &psiblast);
    server_stop(server);
    scop_close(&scop);
}

static void reversed(void)
{
    struct bytes queries = example_records(EXAMPLE_QUERIES, REVERSED_QUERIES, true);
    struct bytes targets = example_records(EXAMPLE_PROTEINS, SIZE_MAX, false);
    struct server *server = bench_cpu_server(NULL);
    struct hit_table table = hit_table_search(server, bytes_text(&queries), bytes_text(&targets),
                                              json_pack("{s:i,s:f}", "iterations", 3, "max_evalue", 0.001));

    bench_report("200 proteins written backwards, 3 rounds, at E 0.001", (double)table.count, "hits", AT_MOST, 5);
    hit_table_free(&table);
    server_stop(server);
    bytes_free(&queries);
    bytes_free(&targets);
}

/* A family, and as a plain query its consensus. */
struct scanning {
    struct server *server;
    char *profile_body, *plain_body;
};

static double time_search(struct server *server, const char *body)
{
    struct http_response response = BENCH_SEND(server, .path = "/v1/search", .body = body);
    const double seconds = response.seconds;

    http_response_free(&response);
    return seconds;
}

static double scan_profile(void *context)
{
    const struct scanning *scanning = context;

    return time_search(scanning->server, scanning->profile_body);
}

static double scan_plain(void *context)
{
    const struct scanning *scanning = context;

    return time_search(scanning->server, scanning->plain_body);
}

static char *search_body(const char *field, const char *text, size_t size, const char *dataset)
{
    json_t *fields = json_pack("{s:s%,s:{s:s},s:i}", field, text, size, "target", "dataset", dataset, "top", 10);
    char *body = json_dumps(fields, 0);

    json_decref(fields);
    return body;
}

static const char *const families[] = { "Pkinase", "globins4", "fn3" };

/* The peer is a plain search with the family's consensus. */
static struct bench_comparison time_family(struct server *server, const char *name, const char *dataset)
{
    struct bytes family = read_file(path_of("%s/%s.sto", EXAMPLE_FAMILIES, name).text);
    struct scanning scanning = { server,
                                 search_body("query_alignment", (const char *)family.data, family.size, dataset),
                                 NULL };
    struct http_response a3m = BENCH_SEND(server, .path = "/v1/search?format=a3m", .body = scanning.profile_body);
    const char *consensus = strchr((const char *)a3m.body.data, '\n') + 1;

    scanning.plain_body = search_body("query", consensus, strcspn(consensus, "\n"), dataset);
    const struct bench_comparison times = bench_compare(scan_profile, scan_plain, &scanning, 15);

    free(scanning.profile_body);
    free(scanning.plain_body);
    http_response_free(&a3m);
    bytes_free(&family);
    return times;
}

static void scan(void)
{
    struct server *server = bench_cpu_server(NULL);

    example_search_upload(server);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        bench_report(path_of("%s against the 20,000, with its fit", families[i]).text,
                     time_family(server, families[i], "proteins").ratio, "x the plain rate", AT_LEAST, 0.6);
    server_stop(server);
}

/* Making and fitting a profile takes about as long as a GPU's scan, so the scan's rate comes from two sizes. */
static void scan_on_gpu(void)
{
    struct server *server = bench_gpu_server(NULL);

    for (size_t i = 0; i < 2; i++) {
        struct bytes fasta = repeated_proteins(i ? 96 : 24);

        bench_upload(server, i ? "large" : "small", fasta.data, fasta.size);
        bytes_free(&fasta);
    }
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const struct bench_comparison small = time_family(server, families[i], "small");
        const struct bench_comparison large = time_family(server, families[i], "large");

        bench_report(path_of("%s, the scan alone", families[i]).text,
                     (large.peer_seconds - small.peer_seconds) / (large.seconds - small.seconds), "x the plain rate",
                     AT_LEAST, 0.9);
        bench_report("  with its fit, against 480,000 proteins", small.ratio, "x the plain rate", NO_TARGET, 0);
        bench_report("  with its fit, against 1,920,000", large.ratio, "x the plain rate", NO_TARGET, 0);
    }
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "scop40", scop40, false },
        { "reversed", reversed, false },
        { "scan", scan, false },
        { "gpu-scan", scan_on_gpu, true },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
