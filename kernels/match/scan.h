/* What every matching kernel shares: its arguments, the split of the work, the comparison of blocks and the counting.
 */
#ifndef MATCH_SCAN_H
#define MATCH_SCAN_H

#include "group_size.h"
#include "match/layout.h"
#include "vendor.h"

#if GPU_FAMILY
#define GROUP_SIZE FITTED_GROUP(MATCH_GPU_GROUP)
#define GROUP_ITEM ((uint)get_local_id(0))
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GROUP_COUNTERS GPU_COUNTERS
#define DECLARE_COUNTERS local uint counters[GROUP_COUNTERS]
typedef local uint *counter_pointer;
#else
#define GROUP_SIZE 1
#define GROUP_ITEM 0
#define GROUP_BARRIER()
#define GROUP_COUNTERS CPU_COUNTERS
#define DECLARE_COUNTERS                                                                                               \
    global uint *const counters = (global uint *)(tally + 1) + launch.needle_count + COUNTER_GAP +                     \
                                  get_group_id(0) * (min(launch.needle_count, CPU_COUNTERS) + COUNTER_GAP)
typedef global uint *counter_pointer;
#endif

constant uchar base_sets[32] = BASE_SETS;

struct scan {
    global const uchar *text;
    global const ulong *record_starts;
    global const struct needle *needles;
    global const ulong *letters, *masks;
    global const uchar *wanted; /* For each needle, whether more positions are needed. */
    global struct tally *tally;
    global struct match_hit *hits;
    counter_pointer counters;
    struct launch launch;
    uint record_begin, record_end; /* The record last looked at, clipped to the buffer. */
    uint turns_taken, work;
    bool is_stopped; /* The launch is void, so nothing more need be done. */
};

/* Every kernel starts with these parameters; its four tables follow. */
#define SCAN_PARAMETERS                                                                                                \
    global const uchar *text, global const ulong *record_starts, global const struct needle *needles,                  \
        global const ulong *letters, global const ulong *masks, global const uchar *wanted,                            \
        global struct tally *tally, global struct match_hit *hits, const struct launch launch

/* Declares `scan`. The barrier inside also publishes what the kernel has put into local memory so far. */
#define SCAN_BEGIN                                                                                                     \
    DECLARE_COUNTERS;                                                                                                  \
    struct scan scan_object = { text, record_starts, needles, letters, masks, wanted, tally, hits, counters, launch }; \
    struct scan *const scan = &scan_object;                                                                            \
    scan_begin(scan)

INLINE global uint *launch_counts(const struct scan *scan)
{
    return (global uint *)(scan->tally + 1);
}

INLINE void scan_begin(struct scan *scan)
{
    for (uint i = GROUP_ITEM; i < min(scan->launch.needle_count, GROUP_COUNTERS); i += GROUP_SIZE)
        scan->counters[i] = 0;
    GROUP_BARRIER();
}

INLINE void scan_end(struct scan *scan)
{
    GROUP_BARRIER();
    for (uint i = GROUP_ITEM; i < min(scan->launch.needle_count, GROUP_COUNTERS); i += GROUP_SIZE)
        if (scan->counters[i])
            atomic_add(launch_counts(scan) + i, scan->counters[i]);
}

/* Each number from 0 goes to one work-item of the launch. */
INLINE ulong next_turn(struct scan *scan)
{
#if GPU_FAMILY
    return get_global_id(0) + (ulong)scan->turns_taken++ * get_global_size(0);
#else
    return atomic_inc(scan->tally->cursors + scan->launch.pass);
#endif
}

/* Cuts [begin, end) into chunks of `size` and gives this work-item its next one. */
INLINE bool next_chunk(struct scan *scan, uint begin, uint end, uint size, uint *from, uint *to)
{
    const ulong first = begin + next_turn(scan) * size;

    *from = first;
    *to = min((uint)first + size, end);
    return first < end && !scan->is_stopped;
}

#if GPU_FAMILY
INLINE ulong load_word(global const uchar *bytes)
{
    const uint skew = (size_t)bytes & 7;
    global const ulong *words = (global const ulong *)(bytes - skew);

    return words[0] >> 8 * skew | words[1] << 1 << (63 - 8 * skew);
}
#else
struct __attribute__((packed)) unaligned_word {
    ulong value;
};

INLINE ulong load_word(global const uchar *bytes)
{
    return ((global const struct unaligned_word *)bytes)->value;
}
#endif

/* Charges comparisons against the launch's allowance, which is what bounds a filter's worst case. */
INLINE void spend(struct scan *scan, uint work)
{
    scan->work += work;
    if (scan->work < WORK_BATCH)
        return;
    const uint batches = scan->work / WORK_BATCH;
    scan->work %= WORK_BATCH;
    scan->is_stopped |= atomic_add(scan->tally->work + scan->launch.pass, batches) + batches > scan->launch.allowance;
}

/* Makes the record that holds `position` the current one. */
INLINE void find_record(struct scan *scan, uint position)
{
    if (position >= scan->record_begin && position < scan->record_end)
        return;
    const ulong base = scan->launch.base;
    uint low = scan->launch.first_record, high = scan->launch.end_record;
    while (high - low > 1) {
        const uint middle = low + (high - low) / 2;

        if (scan->record_starts[middle] <= base + position)
            low = middle;
        else
            high = middle;
    }
    scan->record_begin = max(scan->record_starts[low], base) - base;
    scan->record_end = min(scan->record_starts[low + 1] - base, (ulong)scan->launch.limit);
}

INLINE bool lies_in_one_record(struct scan *scan, uint start, uint length)
{
    find_record(scan, start);
    return start + length <= scan->record_end;
}

INLINE bool is_owned(const struct scan *scan, uint start)
{
    return start - scan->launch.begin < scan->launch.end - scan->launch.begin;
}

INLINE void count_matches(struct scan *scan, uint needle, uint count)
{
    if (needle >= GROUP_COUNTERS)
        atomic_add(launch_counts(scan) + needle, count);
    else if (GPU_FAMILY)
        atomic_add(scan->counters + needle, count);
    else
        scan->counters[needle] += count;
}

INLINE bool is_wanted(const struct scan *scan, uint needle)
{
    return scan->launch.hit_capacity && scan->wanted[needle];
}

INLINE void keep_hit(struct scan *scan, uint needle, uint start, uint differences, int length_change)
{
    const uint slot = atomic_inc(&scan->tally->hit_count);

    if (slot < scan->launch.hit_capacity)
        scan->hits[slot] = (struct match_hit){ start, needle, differences, length_change };
    else
        scan->is_stopped = true;
}

INLINE void report(struct scan *scan, uint needle, uint start, uint differences, int length_change)
{
    count_matches(scan, needle, 1);
    if (is_wanted(scan, needle))
        keep_hit(scan, needle, start, differences, length_change);
}

/* The mismatches outside degenerate letters in the block of a needle that starts at `word`. */
#if !GPU_FAMILY && VECTOR_BYTES > 16
INLINE uint block_mismatches(const struct scan *scan, global const uchar *text, size_t word)
{
    typedef char block_vector __attribute__((vector_size(NEEDLE_BLOCK), aligned(1)));
    const block_vector differing =
        *(global const block_vector *)text ^ *(global const block_vector *)(scan->letters + word);

    return popcount(__builtin_ia32_pmovmskb128((differing & *(global const block_vector *)(scan->masks + word)) != 0));
}
#else
/* The top bit of each byte that is not 0. */
INLINE ulong nonzero_bytes(ulong word)
{
    const ulong low_bits = 0x7f7f7f7f7f7f7f7fUL;

    return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

/* Where none is allowed, any number counts as one. */
INLINE uint block_mismatches(const struct scan *scan, global const uchar *text, size_t word)
{
    const ulong low = (load_word(text) ^ scan->letters[word]) & scan->masks[word];
    const ulong high = (load_word(text + 8) ^ scan->letters[word + 1]) & scan->masks[word + 1];

    if (!scan->launch.max_differences)
        return (low | high) != 0;
    return popcount(nonzero_bytes(low) | nonzero_bytes(high) >> 1);
}
#endif

#define NO_MATCH UINT_MAX

/* How many of the needle's first (x) and last (y) letters must match exactly. */
INLINE uint2 fixed_ends(const struct scan *scan, struct needle needle)
{
    const uint2 ends = (uint2)(scan->launch.fixed_start, scan->launch.fixed_end);

    return needle.flags & NEEDLE_SWAPS_ENDS ? ends.yx : ends;
}

INLINE bool bases_fit(uchar letter, uchar byte)
{
    return !(base_sets[byte & 31] & ~base_sets[letter & 31]);
}

/* A filter sees a needle some way after its start, and gaps move that place, so it looks at this range. */
INLINE uint filter_begin(const struct scan *scan)
{
    return sub_sat(scan->launch.begin, scan->launch.max_gaps);
}

INLINE uint filter_end(const struct scan *scan)
{
    return min(scan->launch.end + scan->launch.shape.reach + scan->launch.max_gaps, scan->launch.limit);
}

#endif
