/* Positions among all letters of a set, and on circular records. */
#pragma once

#include "base/bytes.h"
#include "seq/sequence_set.h"

/* The last of `count` ascending `starts` that is not past `position`. */
static inline uint64_t range_holding(const uint64_t *starts, uint64_t count, uint64_t position)
{
    uint64_t low = 0, high = count;

    while (high - low > 1) {
        const uint64_t middle = low + (high - low) / 2;

        *(starts[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

static inline uint64_t record_holding(const struct sequence_set *set, uint64_t position)
{
    return range_holding(set->starts, set->count, position);
}

/* Appends `count` letters of a record from `first`, going on at its start whenever its end is reached. */
static inline void append_around(struct bytes *out, const struct sequence_set *set, uint64_t record, uint64_t first,
                                 uint64_t count)
{
    for (uint64_t run; count; count -= run, first = 0) {
        run = MIN(count, sequence_length(set, record) - first);
        bytes_append(out, sequence_letters(set, record) + first, run);
    }
}
