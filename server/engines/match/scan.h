/* Finds the matches that start in a range of the text, in slices of time. */
#pragma once

#include "engines/match/findings.h"
#include "engines/match/matcher.h"

struct match_scan;

/* Borrows `matcher`. `full` has a bit for each needle whose positions are not needed; it may be empty, and is
 * not read when only counts are wanted. */
struct match_scan *match_scan_create(struct matcher *matcher, uint64_t first, uint64_t count, struct row_bounds bounds,
                                     const struct bytes *full, struct error *err);
/* Works until clock_seconds() passes `deadline`. Every step must be on the same device. */
enum step match_scan_step(struct match_scan *scan, struct worker *worker, double deadline, struct error *err);
/* The share of the range that is done, from 0 to 1. */
double match_scan_progress(const struct match_scan *scan);
/* Complete after STEP_DONE. */
struct findings *match_scan_findings(struct match_scan *scan);
void match_scan_destroy(struct match_scan *scan); /* Accepts NULL. */

/* What one scan holds on the host besides its findings. */
uint64_t match_scan_bytes(const struct matcher *matcher, bool keeps_positions);

/* Runs a method on a few letters, since a driver may compile a kernel only when it is first launched. */
MUST_USE bool match_scan_warm_up(struct worker *worker, enum match_method method, bool is_general, struct error *err);
