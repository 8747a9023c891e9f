/* Exact scores for the spans that a screening pass could not rule out.
 *
 * A screen gives an upper bound on every score. The spans with a query's best bounds are aligned first, which sets the
 * score that a hit needs. Then every other span whose bound reaches that score is aligned too. No span that is left
 * out can be among the best, so the result is that of scoring them all exactly. */
#pragma once

#include "engines/scan/best_hits.h"
#include "engines/scan/select.h"

struct verification;

/* Takes over the buffer of `bounds`, on failure too. They are those of the part's spans from `first_span`. Exact scores
 * go to `best`, one for each query, which it borrows. Without `bounds`, every span of the job is aligned. */
struct verification *verification_create(const struct scan_job *job, const struct score_table *bounds,
                                         size_t first_span, struct best_hits *best, struct error *err);
/* Before the first step: the bounds are those of these spans instead. Takes over the array of uint32_t. */
void verification_use_list(struct verification *verification, struct bytes *span_indexes);
/* Aligns just these pairs: struct picked_score, with the part's spans and a score of 1. Takes over the array. */
struct verification *verification_of_pairs(const struct scan_job *job, struct bytes *pairs, struct best_hits *best,
                                           struct error *err);
/* Works like scan_run_step(). */
enum step verification_step(struct verification *verification, struct worker *worker, double deadline,
                            struct error *err);
/* After STEP_DONE: takes the next pair that it has left for the caller to score, if any. A query's spans ascend. */
bool verification_next_left(struct verification *verification, uint32_t *query, uint32_t *span);
/* Without bounds: the share of the work that is done, from 0 to 1. */
double verification_progress(const struct verification *verification);
/* The cells of its pairs so far, less those that the pairwise engine could leave out. */
double verification_computed_cells(const struct verification *verification);
/* Adds how much was screened, and how much of it had to be aligned again. */
void verification_record(const struct verification *verification, struct screen_record *record);
void verification_destroy(struct verification *verification); /* Accepts NULL. */
