/* Searches of SCOP domains under 40% identity, scored by their known kinship.
 *
 * ALIGND_SCOP40 names their FASTA file, whose ids end in the class, as in d1x46a_/a.1.1.0. A pair in one superfamily is
 * true, a pair in two folds is false, and the rest count for nothing. */
#pragma once

#include "tests/support/hit_table.h"

/* By the fold's number. The constants of profiles were chosen on queries from the even ones. */
enum scop_folds { SCOP_ALL_FOLDS, SCOP_ODD_FOLDS };

struct scop {
    struct sequence_set *domains;
    struct bytes queries, targets; /* FASTA. Every domain is a target. */
    size_t query_count, queries_with_homologues;
};

/* The queries are every `stride`th domain of those folds. Without the file it reports that, and returns false. */
bool scop_open(struct scop *scop, enum scop_folds folds, size_t stride);
/* The mean per cent of a query's homologues that rank before so many false hits a query, when the hits of all queries
 * are ranked together. The table has one row for a pair, and is sorted anew. */
double scop_coverage(const struct scop *scop, struct hit_table *table, double false_hits_a_query);
void scop_keep_false_hits(struct hit_table *table);
void scop_close(struct scop *scop);
