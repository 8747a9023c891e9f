/* One query's best scores so far: the best `keep`, all that tie with the last of them, and until pruned some more. */
#pragma once

#include "engines/scan/scan.h"

struct best_hits {
    struct bytes hits;   /* struct scan_hit */
    int64_t least_score; /* Lower ones cannot be among the best. */
    struct score_range in_doubt;
    size_t keep, pruned_count;
};

void best_hits_offer(struct best_hits *best, struct scan_hit hit);
/* Sorts the hits, best first, drops those that are not among the best and raises `least_score` to match. */
void best_hits_prune(struct best_hits *best);
