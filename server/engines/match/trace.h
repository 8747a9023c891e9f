/* The alignment of a site that the kernels found with edits. They give its range and its edits, but keep no path. */
#pragma once

#include "engines/match/findings.h"
#include "engines/match/plan.h"

/* Starts as zeros, and serves any number of sites. */
struct site_trace {
    struct bytes operations; /* uint32_t, as in seq/alignment.h, with the needle as the query. */
    struct bytes letters, costs;
};

/* Of the alignments with the site's edits, the one with the fewest gaps, and those furthest to the left. False if
 * memory runs out. */
MUST_USE bool site_trace_run(struct site_trace *trace, const struct match_problem *problem,
                             const struct match_row *site);
void site_trace_free(struct site_trace *trace);
