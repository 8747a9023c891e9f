/* What every matching kernel shares: its arguments, the split of the work, the exact comparison and the counting. */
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
    global const ulong *letters, *cares;
    global const uchar *wanted; /* For each needle, whether more positions are needed. */
    global struct tally *tally;
    global struct hit *hits;
    counter_pointer counters;
    struct launch launch;
    uint record_begin, record_end; /* The record last looked at, clipped to the buffer. */
    uint pieces_taken, work;
    bool is_stopped; /* The launch is void, so nothing more need be done. */
};

/* Every kernel starts with these parameters; its four tables follow. */
#define SCAN_PARAMETERS                                                                                                \
    global const uchar *text, global const ulong *record_starts, global const struct needle *needles,                  \
        global const ulong *letters, global const ulong *cares, global const uchar *wanted,                            \
        global struct tally *tally, global struct hit *hits, const struct launch launch

/* Declares `scan`. The barrier inside also publishes what the kernel has put into local memory so far. */
#define SCAN_BEGIN                                                                                                     \
    DECLARE_COUNTERS;                                                                                                  \
    struct scan scan_object = { text, record_starts, needles, letters, cares, wanted, tally, hits, counters, launch }; \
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

/* Cuts [begin, end) into pieces of `size` and gives this work-item its next one. */
INLINE bool next_piece(struct scan *scan, uint begin, uint end, uint size, uint *from, uint *to)
{
#if GPU_FAMILY
    const ulong piece = get_global_id(0) + (ulong)scan->pieces_taken++ * get_global_size(0);
#else
    const ulong piece = atomic_inc(scan->tally->cursors + scan->launch.pass);
#endif
    const ulong first = begin + piece * size;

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

INLINE void keep_hit(struct scan *scan, uint needle, uint start, uint mismatches)
{
    const uint slot = atomic_inc(&scan->tally->hit_count);

    if (slot < scan->launch.hit_capacity)
        scan->hits[slot] = (struct hit){ start, needle, mismatches };
    else
        scan->is_stopped = true;
}

INLINE void report(struct scan *scan, uint needle, uint start, uint mismatches)
{
    count_matches(scan, needle, 1);
    if (is_wanted(scan, needle))
        keep_hit(scan, needle, start, mismatches);
}

/* The mismatches outside degenerate letters in the round of a needle that starts at `word`. */
#if !GPU_FAMILY && VECTOR_BYTES > 16
INLINE uint round_mismatches(const struct scan *scan, global const uchar *text, size_t word)
{
    typedef char round_vector __attribute__((vector_size(NEEDLE_ROUND), aligned(1)));
    const round_vector differing =
        *(global const round_vector *)text ^ *(global const round_vector *)(scan->letters + word);

    return popcount(__builtin_ia32_pmovmskb128((differing & *(global const round_vector *)(scan->cares + word)) != 0));
}
#else
/* The top bit of each byte that is not 0. */
INLINE ulong nonzero_bytes(ulong word)
{
    const ulong low_bits = 0x7f7f7f7f7f7f7f7fUL;

    return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

/* Where none is allowed, any number counts as one. */
INLINE uint round_mismatches(const struct scan *scan, global const uchar *text, size_t word)
{
    const ulong low = (load_word(text) ^ scan->letters[word]) & scan->cares[word];
    const ulong high = (load_word(text + 8) ^ scan->letters[word + 1]) & scan->cares[word + 1];

    if (!scan->launch.max_mismatches)
        return (low | high) != 0;
    return popcount(nonzero_bytes(low) | nonzero_bytes(high) >> 1);
}
#endif

/* The same for a whole needle, counted until there are too many. */
INLINE uint count_plain_mismatches(struct scan *scan, struct needle needle, uint start)
{
    uint mismatches = 0, round = 0;

    do
        mismatches +=
            round_mismatches(scan, scan->text + start + round * NEEDLE_ROUND, 2 * ((size_t)needle.first_round + round));
    while (++round * NEEDLE_ROUND < needle.length && mismatches <= scan->launch.max_mismatches);
    spend(scan, 2 * round);
    return mismatches;
}

#define NO_SEED UINT_MAX
#define NO_MATCH UINT_MAX

/* All mismatches, letter by letter. Several parts of a needle may lead to the same match; only the first exact part
 * gets it, and for a seed in any other this is NO_MATCH. */
INLINE uint count_all_mismatches(struct scan *scan, struct needle needle, uint start, uint seed)
{
    global const uchar *letters = (global const uchar *)(scan->letters + 2 * (size_t)needle.first_round);
    global const uchar *cares = (global const uchar *)(scan->cares + 2 * (size_t)needle.first_round);
    const uint parts = scan->launch.max_mismatches + 1;
    uint mismatches = 0, i = 0;

    for (uint part = 0; part < parts && mismatches < parts; part++) {
        const uint first = i, before = mismatches, end = PART_START(needle.length, parts, part + 1);

        for (; i < end && mismatches < parts; i++) {
            const uchar byte = scan->text[start + i];

            mismatches +=
                (cares[i] ? (byte ^ letters[i]) & cares[i] : base_sets[byte & 31] & ~base_sets[letters[i] & 31]) != 0;
        }
        if (seed != NO_SEED && seed >= first && (mismatches == before) != (seed < end)) {
            mismatches = NO_MATCH;
            break;
        }
    }
    spend(scan, i);
    return mismatches;
}

/* Reports the needle if it matches at `start`, which the launch owns. `seed` is the offset at which a filter saw it. */
INLINE void verify(struct scan *scan, uint number, uint start, uint seed)
{
    const struct needle needle = scan->needles[number];
    const uint most = scan->launch.max_mismatches;

    if (start + needle.length > scan->launch.limit)
        return;
    uint mismatches = count_plain_mismatches(scan, needle, start);
    if (mismatches > most)
        return;
    if (needle.is_degenerate || (most && seed != NO_SEED))
        mismatches = count_all_mismatches(scan, needle, start, seed);
    if (mismatches <= most && lies_in_one_record(scan, start, needle.length))
        report(scan, number, start, mismatches);
}

/* A filter sees a needle some way after its start, so it looks this far. */
INLINE uint filter_end(const struct scan *scan)
{
    return min(scan->launch.end + scan->launch.shape.reach, scan->launch.limit);
}

#endif
