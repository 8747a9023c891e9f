/* Exact scores for the spans that a screening pass could not rule out.
 *
 * A screen gives an upper bound on every score. The spans with a query's best bounds are aligned first, which sets the
 * score that a hit needs. Then every other span whose bound reaches that score is aligned too. No span that is left
 * out can be among the best, so the result is that of scoring them all exactly. */
#pragma once

#include "compute/scan/best_hits.h"

struct screened_spans {
    const struct scan_job *job;
    size_t first_span, span_count; /* Among the part's. */
    uint32_t highest_bound;        /* A bound above this says nothing. */
    struct buffer *buffer;
    const uint32_t *bounds; /* Fetched from `buffer`: by query and then span. */
};

struct verification;

/* Takes over the buffer, on failure too. Exact scores go to `best`, one for each query, which it borrows. */
struct verification *verification_create(const struct screened_spans *spans, struct best_hits *best, struct error *err);
/* Works like scan_run_step(). */
enum step verification_step(struct verification *verification, struct worker *worker, double deadline,
                            struct error *err);
/* About the share of the screened cells that had to be aligned again. */
double verification_share(const struct verification *verification);
void verification_destroy(struct verification *verification); /* Accepts NULL. */
