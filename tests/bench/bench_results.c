/* What results cost: the disk that a stored job takes, and the time and the heap to write a million rows. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/harness.h"
#include "tests/bench/heap_watch.h"
#include "tests/support/jobs.h"

/* The lines of a result that match `pattern`, or all for NULL, without holding it in memory. */
static uint64_t count_lines(const struct server *server, struct job_id id, const char *format, const char *pattern,
                            double *seconds)
{
    const struct path command =
        path_of("curl -sSf --noproxy '*' '%s/v1/jobs/%s/result?format=%s' | %s", server->url, id.text, format,
                pattern ? path_of("LC_ALL=C grep -c '%s'", pattern).text : "wc -l");
    struct bytes output = { 0 };

    *seconds = bench_command(LIST("sh", "-c", command.text), &output);
    const uint64_t count = strtoull(bytes_text(&output), NULL, 10);
    bytes_free(&output);
    return count;
}

static double disk_megabytes(const struct server *server)
{
    struct bytes output = { 0 };

    bench_command(LIST("du", "-sb", server->data_dir), &output);
    const double size = strtod(bytes_text(&output), NULL);
    bytes_free(&output);
    return size / 1e6;
}

/* The job's SAM is fetched once its dataset has gone. */
static void report_disk(struct server *server, const char *what, const char *query, struct bytes *targets,
                        const char *top)
{
    double seconds;

    bench_upload(server, "targets", targets->data, targets->size);
    const double before = disk_megabytes(server);
    const struct job_id id =
        SUBMIT(server, .form = FORM({ "kind", .value = "search" }, { "query", .value = query },
                                    { "target_dataset", .value = "targets" }, { "top", .value = top }));
    await_job(server, id, "succeeded");
    await_file_count(server, "sets", 1);
    bench_report(what, disk_megabytes(server) - before, "MB", AT_MOST, 3);
    expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/targets"), 204);
    await_file_count(server, "sets", 0);
    assert_int_equal(count_lines(server, id, "sam", "^query1", &seconds), strtoull(top, NULL, 10));
    bytes_free(targets);
}

static void run_disk(void)
{
    struct server *server = bench_cpu_server(NULL);
    struct random random = { 1 };
    char *contig = random_letters(&random, "ACGT", 100000);
    struct bytes targets = { 0 };

    for (size_t i = 0; i < 5000; i++)
        bytes_printf(&targets, ">primer%zu\n%.20s\n", i, contig + 20 * i);
    report_disk(server, "stored job: a contig of 100 kb against 5,000 primers", contig, &targets, "5000");
    contig[20] = 0;
    targets = random_fasta(2, "ACGT", 1000000, 100);
    report_disk(server, "stored job: a 20-mer against a million reads", contig, &targets, "10");
    free(contig);
    server_stop(server);
}

static struct bytes variants_of(const char *letters, struct random *random, const char *name)
{
    struct bytes text = { 0 };

    for (int i = 0; i < 1000; i++) {
        bytes_printf(&text, ">%s%d\n", name, i);
        for (const char *letter = letters; *letter; letter++)
            bytes_append_byte(&text, random_between(random, 0, 29) ? *letter : "ACGT"[random_between(random, 0, 3)]);
        bytes_append_byte(&text, '\n');
    }
    return text;
}

static void run_million_rows(void)
{
    /* With what marks a row, where that is a line. */
    static const char *const formats[][2] = {
        { "json", NULL },
        { "tsv", "^q" },
        { "tsv&columns=std,qcovs,ppos,btop,stitle", "^q" },
        { "sam", "^q" },
        { "paf", "^q" },
        { "fasta", "^>" },
        { "pair", "^# 1:" },
        { "vcf", NULL },
        { "blast-xml", "<Hsp>" },
        { "blast-text", "^ Score = " },
    };
    struct server *server = bench_cpu_server(NULL);
    struct random random = { 3 };
    char *letters = random_letters(&random, "ACGT", 60);
    struct bytes queries = variants_of(letters, &random, "q"), targets = variants_of(letters, &random, "t");
    const struct job_id id =
        SUBMIT(server, .form = FORM({ "kind", .value = "align" }, { "query", .value = bytes_text(&queries) },
                                    { "target", .value = bytes_text(&targets) }));

    await_job(server, id, "succeeded");
    server_await_warm(server);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct heap_watch watch;
        double seconds;

        heap_watch_begin(&watch, server);
        const uint64_t lines = count_lines(server, id, formats[i][0], formats[i][1], &seconds);
        const double growth = heap_watch_end(&watch);
        assert_true(formats[i][1] ? lines == 1000000 : lines > 0);
        bench_report(path_of("a million stored rows as %s", formats[i][0]).text, seconds, "s", NO_TARGET, 0);
        bench_report("heap added meanwhile", growth / 1e6, "MB", AT_MOST, 100);
    }
    bytes_free(&queries);
    bytes_free(&targets);
    free(letters);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "disk", run_disk, false },
        { "million-rows", run_million_rows, false },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
