#include "engines/scan/best_hits.h"

#include <stdlib.h>

static int compare_best_first(const void *left, const void *right)
{
    return COMPARE(((const struct scan_hit *)right)->score, ((const struct scan_hit *)left)->score);
}

void best_hits_offer(struct best_hits *best, struct scan_hit hit)
{
    if (hit.score < best->least_score)
        return;
    bytes_append(&best->hits, &hit, sizeof hit);
    if (BYTES_COUNT(&best->hits, struct scan_hit) / 2 >= MAX(best->keep, best->pruned_count))
        best_hits_prune(best);
}

void best_hits_prune(struct best_hits *best)
{
    struct scan_hit *hits = BYTES_ITEMS(&best->hits, struct scan_hit);
    size_t count = BYTES_COUNT(&best->hits, struct scan_hit);

    if (count < best->keep)
        return;
    qsort(hits, count, sizeof *hits, compare_best_first);
    const int32_t last = hits[best->keep - 1].score;
    best->least_score = MAX(best->least_score, score_range_holds(best->in_doubt, last) ? best->in_doubt.from : last);
    while (hits[count - 1].score < best->least_score)
        count--;
    best->hits.size = count * sizeof *hits;
    best->pruned_count = count;
}
