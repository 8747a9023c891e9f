/* What the CPU's filters share.
 *
 * They work in stages over small lists, each stage a loop without an unpredictable branch. No stage mixes slow loads
 * with stores to places that depend on them: where speculative store bypass is off, as on many virtual machines, every
 * load would wait for the one before. */
#ifndef MATCH_CPU_FILTER_H
#define MATCH_CPU_FILTER_H

#include "cpu_vectors.h"
#include "match/scan.h"

#define PREFETCH_DISTANCE 4096

#if VECTOR_BYTES > 16
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) prefetch((global const uchar *)(address), 1)
#endif
/* The processor's own prefetching stops at each page's end. */
#define PREFETCH_AHEAD(address) PREFETCH((address) + PREFETCH_DISTANCE)

/* Long runs suit the memory, and short ones let the work-items finish together. */
INLINE uint filter_chunk(const struct scan *scan)
{
    return clamp((scan->launch.end - scan->launch.begin) / (uint)get_num_groups(0) >> 20, 1u, 32u) << 15;
}

/* 64 if there is none. */
INLINE uint lowest_bit(ulong bits)
{
    return popcount(~bits & (bits - 1));
}

/* The first `count` bits, or all. */
INLINE ulong first_bits(uint count)
{
    return count < 64 ? (1UL << count) - 1 : ~0UL;
}

#define LIST_SLACK 8

/* Appends `first` + `step` * i for each bit i, and returns the new count. Writes up to LIST_SLACK further items. */
INLINE uint list_bits(uint *list, uint count, ulong bits, uint first, uint step)
{
    const uint total = count + popcount(bits);

    do {
#pragma unroll
        for (int i = 0; i < 4; i++, bits &= bits - 1)
            list[count++] = first + step * lowest_bit(bits);
    } while (bits);
    return total;
}

#define MOST_SUSPECTS 512
#define CACHED_NEEDLES 32768

/* Entries that a filter has led to, each with the position at which it did. */
struct suspects {
    uint entries[MOST_SUSPECTS + LIST_SLACK], positions[MOST_SUSPECTS + LIST_SLACK];
};

INLINE bool first_block_fits(const struct scan *scan, struct entry entry, uint position)
{
    const bool owned = is_owned(scan, position - entry.offset);
    global const uchar *text = scan->text + (owned ? position - entry.offset : position);
    const size_t word = 2 * (size_t)entry.first_block;

    return owned & (block_mismatches(scan, text, word) <= scan->launch.max_differences);
}

/* A large set's tables do not fit the caches. This lets the misses of many suspects overlap. */
INLINE void prefetch_suspects(const struct scan *scan, global const struct entry *entries, const uint *numbers,
                              uint count)
{
    for (uint i = 0; i < count; i++) {
        const struct entry entry = entries[numbers[i]];

        PREFETCH(scan->letters + 2 * (size_t)entry.first_block + 2);
        PREFETCH(scan->masks + 2 * (size_t)entry.first_block + 2);
        PREFETCH(scan->letters + 2 * (size_t)entry.first_block);
        PREFETCH(scan->masks + 2 * (size_t)entry.first_block);
        PREFETCH(scan->needles + entry.needle);
        PREFETCH(launch_counts(scan) + entry.needle);
    }
}

INLINE void check_suspects(struct scan *scan, global const struct entry *entries, const struct suspects *suspects,
                           uint count)
{
    const bool has_gaps = GENERAL && scan->launch.max_gaps;

    spend(scan, count);
    for (uint first = 0; first < count; first += 64) {
        ulong fitting = 0;

        if (scan->launch.needle_count > CACHED_NEEDLES)
            prefetch_suspects(scan, entries, suspects->entries + first, min(count - first, 64u));
        for (uint i = min(first + 64, count); i-- > first;)
            fitting = 2 * fitting +
                      (has_gaps || first_block_fits(scan, entries[suspects->entries[i]], suspects->positions[i]));
        for (; fitting && !scan->is_stopped; fitting &= fitting - 1) {
            const uint i = first + lowest_bit(fitting);
            const struct entry entry = entries[suspects->entries[i]];

            verify_seed(scan, entry.needle, suspects->positions[i], entry.offset);
        }
    }
}

/* Adds the entries from `first` to `end`, checks the list whenever it is full, and returns its new count. */
INLINE uint add_suspects(struct scan *scan, global const struct entry *entries, struct suspects *suspects, uint count,
                         uint first, uint end, uint position)
{
    do {
        const uint added = min(end - first, 8u);

        PREFETCH(entries + first);
        vstore8(first + (uint8)(0, 1, 2, 3, 4, 5, 6, 7), 0, suspects->entries + count);
        vstore8((uint8)position, 0, suspects->positions + count);
        first += added;
        count += added;
        if (count >= MOST_SUSPECTS) {
            check_suspects(scan, entries, suspects, count);
            count = 0;
        }
    } while (first < end && !scan->is_stopped);
    return count;
}

#endif
