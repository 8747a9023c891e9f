/* What every matching kernel shares: its arguments, the split of the work, the exact comparison and the counting. */
#ifndef MATCH_SCAN_H
#define MATCH_SCAN_H

#include "match/layout.h"
#include "vendor.h"

/* Needles numbered below this are counted by each work-group on its own, and added up at its end. */
#define GROUP_COUNTERS (GPU_FAMILY ? 1024 : 4096)

constant uchar base_sets[32] = BASE_SETS;

struct scan {
    global const uchar *text;
    global const ulong *record_starts;
    global const struct needle *needles;
    global const ulong *letters, *cares;
    global const uchar *wanted; /* For each needle, whether more positions are needed. */
    global struct tally *tally;
    global struct hit *hits;
    local uint *counters;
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
    local uint counters[GROUP_COUNTERS];                                                                               \
    struct scan scan_object = { text, record_starts, needles, letters, cares, wanted, tally, hits, counters, launch }; \
    struct scan *const scan = &scan_object;                                                                            \
    scan_begin(scan)

/* The work-items of a group share a loop. */
#if GPU_FAMILY
#define FOR_GROUP(index, count) for (uint index = get_local_id(0); index < (count); index += MATCH_GPU_GROUP)
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define FOR_GROUP(index, count) for (uint index = 0; index < (count); index++)
#define GROUP_BARRIER()
#endif

INLINE global uint *launch_counts(const struct scan *scan)
{
    return (global uint *)(scan->tally + 1);
}

INLINE void scan_begin(struct scan *scan)
{
    FOR_GROUP(i, min(scan->launch.needle_count, (uint)GROUP_COUNTERS))
    scan->counters[i] = 0;
    GROUP_BARRIER();
}

INLINE void scan_end(struct scan *scan)
{
    GROUP_BARRIER();
    FOR_GROUP(i, min(scan->launch.needle_count, (uint)GROUP_COUNTERS))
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

/* The top bit of each byte that is not 0. */
INLINE ulong nonzero_bytes(ulong word)
{
    const ulong low_bits = 0x7f7f7f7f7f7f7f7fUL;

    return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

/* The mismatches outside degenerate letters, counted until there are too many. */
INLINE uint count_plain_mismatches(struct scan *scan, struct needle needle, uint start)
{
    global const ulong *letters = scan->letters + 2 * (size_t)needle.first_round;
    global const ulong *cares = scan->cares + 2 * (size_t)needle.first_round;
    global const uchar *text = scan->text + start;
    const uint most = scan->launch.max_mismatches;
    uint mismatches = 0, word = 0;

    do {
        const ulong low = (load_word(text + 8 * word) ^ letters[word]) & cares[word];
        const ulong high = (load_word(text + 8 * word + 8) ^ letters[word + 1]) & cares[word + 1];

        mismatches += most ? (uint)popcount(nonzero_bytes(low) | nonzero_bytes(high) >> 1) : (low | high) != 0;
        word += 2;
    } while (mismatches <= most && 8 * word < needle.length);
    spend(scan, word);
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

/* The 8 or 16 letters at `position`, in the form of an entry's key. */
INLINE ulong key_at(const struct scan *scan, uint position, bool is_wide)
{
    const ulong fold = scan->launch.shape.fold_mask, low = load_word(scan->text + position);

    if (!is_wide)
        return low & fold;
    return GRAM_KEY(low, load_word(scan->text + position + 8), fold & LOW_NIBBLES, (fold & LOW_NIBBLES) << 4);
}

/* Verifies those of the entries from `first` to `end` that agree with the text's `key` at `position`. */
INLINE void check_entries(struct scan *scan, global const struct entry *entries, uint first, uint end, uint position,
                          ulong key, bool is_wide)
{
    spend(scan, end - first + 1);
    for (uint i = first; i < end; i++) {
        const struct entry entry = entries[i];
        const uint offset = entry.offset_and_shift >> 8;

        if ((key & ENTRY_MASK(entry.offset_and_shift & 63, is_wide)) != entry.key || !is_owned(scan, position - offset))
            continue;
        verify(scan, entry.needle, position - offset, offset);
        if (scan->is_stopped)
            return;
    }
}

/* A filter sees a needle some way after its start, so it looks this far. */
INLINE uint filter_end(const struct scan *scan)
{
    return min(scan->launch.end + scan->launch.shape.reach, scan->launch.limit);
}

#endif
