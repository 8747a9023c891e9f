/* Upper bounds on the scores of DNA queries against spans, from q-grams, for a small part of the cost of a scan.
 *
 * No alignment scores more than the query's perfect score, the sum of its letters' best pairs. A q-gram of the query
 * that occurs nowhere in the span must hold a mismatch or a gap, or lie partly outside the alignment. So each of a set
 * of such q-grams that do not overlap takes at least qgram_loss() off the perfect score. That holds in every mode. */
#pragma once

#include "engines/scan/scan.h"

/* 0 if the scoring gives no bounds. */
int32_t qgram_loss(const struct scoring *scoring);

struct qgram_bounds;

/* Borrows the job. It has no spans yet. */
struct qgram_bounds *qgram_bounds_create(const struct scan_job *job, struct error *err);
void qgram_bounds_destroy(struct qgram_bounds *bounds); /* Accepts NULL. */

/* Forgets its spans, and takes as many of the `count` from the part's `first` as it has memory for. Returns how many.
 */
size_t qgram_bounds_begin(struct qgram_bounds *bounds, size_t first, size_t count);
/* Runs one launch. STEP_DONE once every span has its bounds. */
enum step qgram_bounds_step(struct qgram_bounds *bounds, struct worker *worker, struct error *err);
uint64_t qgram_bounds_memory(const struct qgram_bounds *bounds);

int64_t qgram_perfect_score(const struct qgram_bounds *bounds, size_t query);
/* A bound that spans without kinship to the query seldom reach. */
int64_t qgram_kinship_score(const struct qgram_bounds *bounds, size_t query);

/* How many spans have a bound of `least` or more. */
size_t qgram_bounds_count(const struct qgram_bounds *bounds, size_t query, int64_t least);
/* Appends, as uint32_t and in order, the part's indexes of those whose bound is also under `below`. */
void qgram_bounds_list(const struct qgram_bounds *bounds, size_t query, int64_t least, int64_t below,
                       struct bytes *spans);
/* The highest bound under `below`, or INT64_MIN if there is none. */
int64_t qgram_bounds_highest(const struct qgram_bounds *bounds, size_t query, int64_t below);
