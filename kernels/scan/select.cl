/* Picks the few scores that matter out of a table of [query][span], so that only they travel to the host.
 * Each query has `classes` work-items, and each of those the spans whose index leaves it as remainder. */

/* The n-th best of a query's maxima is a score that at least n spans reach. */
kernel void find_maxima(global const uint *scores, uint span_count, uint classes, global uint *maxima)
{
    const uint query = get_global_id(0) / classes;
    uint maximum = 0;

    for (uint span = get_global_id(0) % classes; span < span_count; span += classes)
        maximum = max(maximum, scores[(size_t)query * span_count + span]);
    maxima[get_global_id(0)] = maximum;
}

/* `list` is a count, and then query, span and score of each of the first `capacity` that reach their query's `least`.
 */
kernel void list_scores(global const uint *scores, uint span_count, uint classes, global const uint *least,
                        global uint *list, uint capacity)
{
    const uint query = get_global_id(0) / classes, wanted = least[query];

    for (uint span = get_global_id(0) % classes; span < span_count; span += classes) {
        const uint score = scores[(size_t)query * span_count + span];
        const uint place = score >= wanted ? atomic_inc(list) : capacity;

        if (place < capacity)
            vstore3((uint3)(query, span, score), place, list + 1);
    }
}
