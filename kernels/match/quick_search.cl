/* Sunday's Quick Search, one needle at a time: compare the window, then shift it by the byte that follows it.
 *
 * A work-group builds a needle's shift table in local memory. A CPU's work-item then searches a whole chunk of the
 * text, and a GPU's work-items a share of it each. */
#include "match/scan.h"

#define QUICK_SHARE (GPU_FAMILY ? 512u : 128u << 10)
#define QUICK_CHUNK (QUICK_SHARE * GROUP_SIZE)

/* Bytes that differ only outside `fold` share a shift, which is then the smallest of theirs. */
INLINE void build_shifts(local uint *shifts, global const uchar *letters, uint length, uchar fold)
{
    GROUP_BARRIER();
    for (uint byte = GROUP_ITEM; byte < 256; byte += GROUP_SIZE)
        shifts[byte] = length + 1;
    GROUP_BARRIER();
    for (uint i = GROUP_ITEM; i < length; i += GROUP_SIZE)
        if (GPU_FAMILY)
            atomic_min(shifts + (letters[i] & fold), length - i);
        else
            shifts[letters[i] & fold] = length - i;
    GROUP_BARRIER();
}

INLINE void search_needle(struct scan *scan, local uint *shifts, uint number, uint from, uint to)
{
    const struct needle needle = scan->needles[number];
    const size_t word = 2 * (size_t)needle.first_block;
    const ulong head = scan->letters[word], head_masks = scan->masks[word];
    const uchar fold = scan->launch.shape.fold;
    global const uchar *following = scan->text + needle.length;

    build_shifts(shifts, (global const uchar *)(scan->letters + word), needle.length, fold);
    for (size_t start = from; start < to && start + needle.length <= scan->launch.limit && !scan->is_stopped;
         start += shifts[following[start] & fold])
        if (!((load_word(scan->text + start) ^ head) & head_masks))
            verify(scan, number, (uint)start, NO_SEED);
}

kernel void quick_search(SCAN_PARAMETERS, global const uint *members, global const uchar *unused_1,
                         global const uchar *unused_2, global const uchar *unused_3)
{
    local uint shifts[256];
    const uint member_count = launch.shape.member_count;
    const ulong searches = (ulong)member_count * ((launch.end - launch.begin + QUICK_CHUNK - 1) / QUICK_CHUNK);

    SCAN_BEGIN;
#if GPU_FAMILY
    for (ulong search = get_group_id(0); search < searches; search += get_num_groups(0)) {
#else
    for (ulong search; (search = atomic_inc(tally->cursors + launch.pass)) < searches && !scan->is_stopped;) {
#endif
        const uint from = launch.begin + (uint)(search / member_count) * QUICK_CHUNK + GROUP_ITEM * QUICK_SHARE;

        search_needle(scan, shifts, members[search % member_count], from, min(from + QUICK_SHARE, launch.end));
    }
    scan_end(scan);
}
