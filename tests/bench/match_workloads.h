/* Texts, patterns and timed requests for the matching benchmarks. */
#pragma once

#include "tests/bench/harness.h"
#include "tests/support/examples.h"
#include "tests/support/folders.h"

/* The GCIDE dictionary, 40 MB, and the bases of E. coli, 5 MB. */
struct bytes english_text(void);
struct bytes genome_bases(void);

/* Stores `text` so many times over as the dataset "corpus" of that type, without holding the whole in memory. */
void store_repeated(struct server *server, const char *type, const struct bytes *text, unsigned times);

/* Different words of 6 letters or more, drawn from running text (so mostly common ones) or from its vocabulary. */
json_t *draw_words(const struct bytes *text, size_t count, bool is_by_frequency);
/* Different runs of 20 bases. */
json_t *draw_20_mers(const struct bytes *bases, size_t count);

/* Pairs of 20 bases from the two ends of stretches of 100 to 1,000, named by their numbers. */
json_t *draw_primer_pairs(const struct bytes *bases, size_t count);

/* Writes a text file in the server's folder. */
struct path write_beside(const struct server *server, const char *name, struct bytes *content);

/* Runs EMBOSS primersearch with two mismatches in 20 on the first `count` pairs, and returns its seconds. Requires
 * `results`, of pcr without a fixed end, to hold the same amplicons of both primers up to 5,000 bases. */
double compare_with_primersearch(const struct server *server, const char *genome_path, const json_t *pairs,
                                 size_t count, const json_t *results);

/* A request that can be sent again and again. */
struct match_request {
    struct server *server;
    char *body;
    json_t *answer; /* The last one. */
};

/* Looks for `patterns` in "corpus" as the field "text" or "target". Takes over `patterns` and the object `options`,
 * which may be NULL. */
struct match_request match_request_create(struct server *server, const char *field, json_t *patterns, json_t *options);
/* A bench_run whose context starts with a struct match_request. */
double match_request_run(void *context);
uint64_t match_request_count(const struct match_request *request, size_t pattern);
void match_request_free(struct match_request *request);
