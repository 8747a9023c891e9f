/* What a pipeline's steps cost beside the search itself: starting `alignd run`, and fetching the hits' sequences. */
#include <stdio.h>
#include <unistd.h>

#include "tests/bench/harness.h"
#include "tests/support/folders.h"
#include "tests/support/random.h"

#define PROTEINS 570000 /* About as many as Swiss-Prot has. */
#define FETCHED 100000
#define PROTEIN_LENGTH 360
#define ROUNDS 9

struct command {
    const char *const *words;
    const char *expected; /* In its output. */
};

static double run_command(void *context)
{
    const struct command *command = context;
    struct bytes output = { 0 };
    const double seconds = bench_command(command->words, &output);

    EXPECT(strstr(bytes_text(&output), command->expected), "\"%s\" is not in %s", command->expected,
           bytes_text(&output));
    bytes_free(&output);
    return seconds;
}

static void write_proteins(const char *path)
{
    enum { POOL = 1 << 20 };
    struct random random = { 1 };
    char *pool = random_letters(&random, PROTEIN_LETTERS, POOL + PROTEIN_LENGTH);
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    for (unsigned i = 0; i < PROTEINS; i++)
        fprintf(file, ">sp|P%06u|N%u_TEST a generated protein\n%.*s\n", i, i, PROTEIN_LENGTH,
                pool + random_next(&random) % POOL);
    assert_int_equal(fclose(file), 0);
    free(pool);
}

static void run_start(void)
{
    const struct path folder = folder_create_temporary(), fasta = path_of("%s/p.fa", folder.text);
    const struct path packed = path_of("%s/p.db", folder.text);
    char alignd[256];

    server_program(alignd, sizeof alignd);
    struct command tiny = { LIST(alignd, "run", "search", "api/web/example-pax6.fasta",
                                 "api/web/example-pax-relatives.fasta", "--devices=cpu", "--threads=2"),
                            "PAX6_HUMAN\tPAX7_HUMAN" };
    struct command mapped = { LIST(alignd, "run", "match", "--pattern=WWWWWWWWWWWW", packed.text, "--devices=cpu",
                                   "--threads=2"),
                              "WWWWWWWWWWWW\t0" };

    bench_report("alignd run: a tiny search, with kernels cached", bench_median(run_command, &tiny, ROUNDS), "s",
                 AT_MOST, 0.3);
    write_proteins(fasta.text);
    bench_report("alignd pack: 205 million letters", bench_command(LIST(alignd, "pack", fasta.text, packed.text), NULL),
                 "s", NO_TARGET, 0);
    sleep(3); /* A file that has only just changed is checked by every run. */
    bench_report("alignd run: one pattern in that database", bench_median(run_command, &mapped, ROUNDS), "s", NO_TARGET,
                 0);
    folder_remove(folder.text);
}

struct fetch {
    struct server *server;
    char *body;
};

static double fetch_once(void *context)
{
    const struct fetch *fetch = context;
    struct http_response response = BENCH_SEND(fetch->server, .path = "/v1/datasets/p/sequences", .body = fetch->body);
    const double seconds = response.seconds;
    size_t records = 0;

    for (size_t i = 0; i < response.body.size; i++)
        records += response.body.data[i] == '>';
    assert_int_equal(records, FETCHED);
    http_response_free(&response);
    return seconds;
}

static double time_fetch(struct server *server, bool by_accession)
{
    struct random random = { 2 };
    json_t *ids = json_array(), *body = json_pack("{so}", "ids", ids);

    for (unsigned i = 0; i < FETCHED; i++) {
        const unsigned number = (unsigned)(random_next(&random) % PROTEINS);

        json_array_append_new(ids, by_accession ? json_sprintf("P%06u", number)
                                                : json_sprintf("sp|P%06u|N%u_TEST", number, number));
    }
    struct fetch fetch = { server, json_dumps(body, JSON_COMPACT) };
    const double seconds = bench_median(fetch_once, &fetch, 3);
    free(fetch.body);
    json_decref(body);
    return seconds;
}

static void run_retrieval(void)
{
    struct server *server = bench_cpu_server(NULL);
    const struct path file = path_of("%s/p.fa", server->folder);

    write_proteins(file.text);
    expect_status(HTTP(server, .method = "PUT", .path = "/v1/datasets/p", .file = file.text), 201);
    bench_report("fetching 100,000 of 570,000 proteins by id", time_fetch(server, false), "s", AT_MOST, 2);
    bench_report("the same by accession", time_fetch(server, true), "s", AT_MOST, 2);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "start", run_start, false },
        { "retrieval", run_retrieval, false },
        { 0 },
    };

    return bench_main(argument_count, arguments, cases);
}
