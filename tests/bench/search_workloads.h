/* What the search benchmarks share: their data, and timed requests. */
#pragma once

#include "tests/bench/harness.h"
#include "tests/support/examples.h"
#include "tests/support/folders.h"

/* Sequences as a JSON array of strings: the first `count` of a file. */
json_t *sequences_of(const char *path, size_t count);
/* The example proteins `times` over, as FASTA. */
struct bytes repeated_proteins(unsigned times);
/* Reads of 150 to 1,000 bases from `genome`, with 3 changes in 100, every other one from the reverse strand. */
json_t *reads_of(const char *genome, size_t length, size_t count);

/* Stretches of the example queries. */
json_t *peptides_of(size_t count, size_t length);

/* Writes NAME.fa in the server's folder. Records are named by their index. */
struct path write_fasta(const struct server *server, const char *name, const json_t *sequences);
/* As bench_command(), but returns the program's CPU seconds. */
double command_cpu_seconds(const char *const *command, struct bytes *output);
/* Sends a search with `fields`, which it takes over, and returns the server's CPU seconds. `seconds`, which may be
 * NULL, gets the time at the client. */
double search_cpu_seconds(struct server *server, json_t *fields, json_t **answer, double *seconds);

/* Searches of one dataset, and what the last of them gave. */
struct searches {
    struct server *server;
    const char *dataset, *detail;
    json_t *queries;
    bool is_one_request; /* Else one for each query. */
    json_t *results;     /* For each query, its hits without the query's id and index. */
    double cells;
    const char *fields; /* A JSON object that overrides the usual ones, or NULL. */
};

/* A bench_run on a struct searches, with `top` 10, one hit in a target and no bias. */
double run_searches(void *context);
/* The median rate of `rounds` runs. */
double searches_gcups(struct searches *searches, unsigned rounds);

/* Stores the example proteins as "proteins". */
void example_search_upload(struct server *server);
/* The body of a search with the first `count` example queries, over again if need be. `members` goes first, as in
 * `"kind":"search",`. */
struct bytes example_search_body(const char *members, size_t count);
