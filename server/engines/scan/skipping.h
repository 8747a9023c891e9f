/* Chooses which spans a DNA scan scores, by their q-gram bounds, and keeps a bound on the scores of the rest.
 *
 * The spans with a query's best bounds are scored first, which sets the score that a hit needs; then every other span
 * whose bound reaches it. But a query with few relatives among these spans may have its hits elsewhere, so for it only
 * the spans that show kinship are scored. The caller scans again if its hits do not rule out the bound. */
#pragma once

#include "engines/scan/best_hits.h"

struct skipping;

/* Borrows the job, and `best`, one for each query, in which it finds the scores of the spans that it chose. */
struct skipping *skipping_create(const struct scan_job *job, struct best_hits *best, struct error *err);
void skipping_destroy(struct skipping *skipping); /* Accepts NULL. */

/* Runs a launch, or chooses spans; those chosen before must have been scored. STEP_DONE when nothing is left. */
enum step skipping_step(struct skipping *skipping, struct worker *worker, struct error *err);
/* The spans that the last step chose for a query, as uint32_t and in order. The caller takes them or empties this. */
struct bytes *skipping_chosen(struct skipping *skipping, size_t query);

/* The most that a span can score which was not chosen for a query; INT64_MIN if there is none. */
int64_t skipping_bound(const struct skipping *skipping, size_t query);
/* The cells of the spans that it chose. */
double skipping_cells(const struct skipping *skipping);
/* How many of the job's spans it is through with. */
size_t skipping_spans_done(const struct skipping *skipping);
uint64_t skipping_memory(const struct skipping *skipping);
