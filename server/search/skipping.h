/* When a DNA search first scans only the spans that q-grams cannot rule out; see engines/scan/skipping.h. A query whose
 * list does not rule out the rest is then scanned in full, so this bears on speed, not on the hits. */
#pragma once

#include "search/search.h"

/* The cost of that first scan at most, as a share of a whole scan's, beside the spans that it scores. */
#define SKIPPING_COST_SHARE (1.0 / 1000)

/* Sets `skips_spans` and `may_leave_open`, if they are likely to pay. The other parameters are set. */
void skipping_decide(struct search_parameters *parameters, bool has_own_limit, const struct scoring *scoring,
                     const struct sequence_set *queries, const struct sequence_set *targets);

struct scan_skipping skipping_for(const struct search *search, bool has_windows);
