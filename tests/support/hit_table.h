/* BLAST's twelve-column table, from alignd or from BLAST itself, as rows. Whatever goes wrong fails the test. */
#pragma once

#include "seq/sequence_set.h"
#include "tests/support/server.h"

struct table_row {
    const char *query, *target;
    const char *alignment; /* The eight columns from pident to send, as they stand. */
    double evalue;
};

struct hit_table {
    struct bytes text; /* The rows point into it. */
    struct table_row *rows;
    size_t count;
};

/* Takes over `text`. */
struct hit_table hit_table_parse(struct bytes text);
/* Searches FASTA text with FASTA text. Takes over `fields`, which has the other fields. */
struct hit_table hit_table_search(struct server *server, const char *queries, const char *targets, json_t *fields);
/* The same by BLAST, in the server's folder. `command` is such as LIST("blastn", "-task", "blastn"). */
struct hit_table hit_table_blast(struct server *server, const char *queries, const char *targets,
                                 const char *const *command);
/* Sorts the rows by query, target and E-value, and keeps the first of each pair. */
void hit_table_keep_best(struct hit_table *table);
/* In such a table, the row with that row's query and target, or NULL. */
const struct table_row *hit_table_find(const struct hit_table *table, const struct table_row *row);
/* The rows within that E-value. */
size_t hit_table_count(const struct hit_table *table, double evalue);
void hit_table_free(struct hit_table *table);

/* Appends a FASTA record whose id is "s" and the number. */
void append_numbered_record(struct bytes *fasta, size_t number, const void *letters, size_t length);
/* The first `count` sequences of a file as such records. */
struct bytes example_records(const char *path, size_t count, bool is_backwards);
