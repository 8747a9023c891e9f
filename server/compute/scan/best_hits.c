#include "compute/scan/best_hits.h"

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
    best->least_score = hits[best->keep - 1].score;
    while (hits[count - 1].score < best->least_score)
        count--;
    best->hits.size = count * sizeof *hits;
    best->pruned_count = count;
}

/* Most scores are of no interest, so they are passed over in blocks that the compiler turns into vectors. */
size_t skip_scores_below(const uint32_t *scores, size_t index, size_t count, int64_t least)
{
    enum { BLOCK = 32 };
    const uint32_t wanted = (uint32_t)MAX(least, 0);

    if (least > UINT32_MAX)
        return count;
    for (; index + BLOCK <= count && scores[index] < wanted; index += BLOCK) {
        uint32_t is_any = 0;

        for (size_t i = 0; i < BLOCK; i++)
            is_any |= scores[index + i] >= wanted;
        if (is_any)
            break;
    }
    while (index < count && scores[index] < wanted)
        index++;
    return index;
}
