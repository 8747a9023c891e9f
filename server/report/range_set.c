#include "report/range_set.h"

/* The number of ranges that end before `place`. */
static size_t count_before(const struct range_set *set, uint64_t place)
{
    size_t first = 0;

    for (size_t past = BYTES_COUNT(&set->ranges, struct place_range); first < past;) {
        const size_t middle = first + (past - first) / 2;

        if (BYTES_ITEMS(&set->ranges, struct place_range)[middle].end < place)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

void range_set_add(struct range_set *set, struct place_range range)
{
    const size_t count = BYTES_COUNT(&set->ranges, struct place_range), first = count_before(set, range.begin);
    size_t past = first;

    if (range.begin >= range.end || !bytes_extend(&set->ranges, sizeof range))
        return;
    struct place_range *ranges = BYTES_ITEMS(&set->ranges, struct place_range);
    for (; past < count && ranges[past].begin <= range.end; past++)
        range = (struct place_range){ MIN(range.begin, ranges[past].begin), MAX(range.end, ranges[past].end) };
    memmove(ranges + first + 1, ranges + past, (count - past) * sizeof range);
    ranges[first] = range;
    set->ranges.size -= (past - first) * sizeof range;
}

struct place_range range_set_first_gap(const struct range_set *set, struct place_range within)
{
    const struct place_range *ranges = BYTES_ITEMS(&set->ranges, struct place_range);
    const size_t count = BYTES_COUNT(&set->ranges, struct place_range);
    size_t next = count_before(set, within.begin);

    if (next < count && ranges[next].begin <= within.begin)
        within.begin = ranges[next++].end;
    if (next < count)
        within.end = MIN(within.end, ranges[next].begin);
    return (struct place_range){ MIN(within.begin, within.end), within.end };
}

uint64_t range_set_count_missing(const struct range_set *set, struct place_range within)
{
    uint64_t missing = 0;

    for (struct place_range gap; gap = range_set_first_gap(set, within), gap.begin < gap.end; within.begin = gap.end)
        missing += gap.end - gap.begin;
    return missing;
}
