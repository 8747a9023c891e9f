/* The GPU's filters. Neighbouring work-items take neighbouring letters, so their loads merge. */
#include "match/scan.h"

#if !GENERAL
/* Every needle at every position, for those that no q-gram can stand for. */
kernel void direct(SCAN_PARAMETERS, global const uint *members, global const uchar *unused_1,
                   global const uchar *unused_2, global const uchar *unused_3)
{
    SCAN_BEGIN;
    for (uint start, to; next_chunk(scan, launch.begin, launch.end, 1, &start, &to);)
        for (uint i = 0; i < launch.shape.member_count && !scan->is_stopped; i++)
            verify(scan, members[i], start, NO_SEED);
    scan_end(scan);
}
#endif

#define TILE 16

INLINE uint4 load_tile(global const uchar *text)
{
#if HAS_PTX
    return *(global const uint4 *)text;
#else
    return as_uint4(vload16(0, text));
#endif
}

/* The 8 bytes at a constant `offset` in `words`. */
INLINE ulong word_within(const uint *words, uint offset)
{
    const uint i = offset / 4, shift = offset % 4 * 8;

    return upsample((uint)(upsample(words[i + 2], words[i + 1]) >> shift),
                    (uint)(upsample(words[i + 1], words[i]) >> shift));
}

/* A bit for each position of the tile whose q-gram the filter knows. The stride is a power of two up to TILE. */
INLINE uint filter_tile(const struct scan *scan, uint tile, local const uint *near_filter,
                        global const uint *far_filter, bool is_near, bool is_wide)
{
    const struct pass_shape shape = scan->launch.shape;
    const uint4 first = load_tile(scan->text + tile), second = load_tile(scan->text + tile + TILE);
    const uint words[] = { first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w };
    uint passed = 0;

#pragma unroll
    for (uint i = 0; i < TILE; i++) {
        if (i & (shape.stride - 1))
            continue;
        const ulong key =
            GRAM_KEY(word_within(words, i), is_wide ? word_within(words, i + 8) : 0, shape.low_mask, shape.high_mask);
        const uint slot = (uint)(GRAM_HASH(key) >> 32) >> (shape.filter_shift - 32);

        passed |= ((is_near ? near_filter[slot / 32] : far_filter[slot / 32]) >> slot % 32 & 1) << i;
    }
    return passed;
}

INLINE void check_entries(struct scan *scan, global const struct entry *entries, uint first, uint end, uint position)
{
    spend(scan, end - first);
    for (uint i = first; i < end && !scan->is_stopped; i++)
        verify_seed(scan, entries[i].needle, position, entries[i].offset);
}

kernel void q_grams(SCAN_PARAMETERS, global const uint *filter, global const uint *buckets,
                    global const struct entry *entries, global const uchar *unused)
{
    local uint near_filter[(1 << LOCAL_FILTER_BITS) / 32];
    const struct pass_shape shape = launch.shape;
    const uint filter_bits = 64 - shape.filter_shift;
    const bool is_near = filter_bits <= LOCAL_FILTER_BITS, is_wide = shape.high_mask != 0;

    for (uint i = GROUP_ITEM; is_near && i < (1u << filter_bits) / 32; i += GROUP_SIZE)
        near_filter[i] = filter[i];
    SCAN_BEGIN;
    for (uint tile, to; next_chunk(scan, filter_begin(scan) / TILE * TILE, filter_end(scan), TILE, &tile, &to);) {
        uint passed = !is_near  ? filter_tile(scan, tile, near_filter, filter, false, true)
                      : is_wide ? filter_tile(scan, tile, near_filter, filter, true, true)
                                : filter_tile(scan, tile, near_filter, filter, true, false);

        for (; passed && !scan->is_stopped; passed &= passed - 1) {
            const uint position = tile + 31 - clz(passed & -passed);
            const ulong key = GRAM_KEY(load_word(text + position), is_wide ? load_word(text + position + 8) : 0,
                                       shape.low_mask, shape.high_mask);
            const uint bucket = GRAM_HASH(key) >> shape.bucket_shift;

            check_entries(scan, entries, buckets[bucket], buckets[bucket + 1], position);
        }
    }
    scan_end(scan);
}
