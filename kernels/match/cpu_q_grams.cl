/* Hashes the q-gram at every `stride`th position, and asks a filter whether any needle has one like it. */
#include "match/cpu_close_grams.h"

#define GRAM_BATCH 2048

INLINE ulong gram_hash(global const uchar *bytes, struct pass_shape shape, bool is_wide)
{
    return GRAM_HASH(GRAM_KEY(load_word(bytes), is_wide ? load_word(bytes + 8) : 0, shape.low_mask, shape.high_mask));
}

/* A bit for each of `count` q-grams, at most 64, that the filter knows. */
INLINE ulong filter_grams(global const uchar *bytes, uint count, global const uchar *filter, struct pass_shape shape,
                          bool is_wide)
{
    const size_t step = shape.stride;
    ulong passed = 0;
    uint done = 0;

#pragma nounroll
    for (; done + 8 <= count; done += 8, bytes += 8 * step) {
        uint eight = 0;

        PREFETCH_AHEAD(bytes);
        PREFETCH_AHEAD(bytes + 4 * step);
#pragma unroll
        for (int i = 7; i >= 0; i--)
            eight = 2 * eight + filter[gram_hash(bytes + i * step, shape, is_wide) >> shape.filter_shift];
        passed |= (ulong)eight << done;
    }
#pragma nounroll
    for (; done < count; done++, bytes += step)
        passed |= (ulong)filter[gram_hash(bytes, shape, is_wide) >> shape.filter_shift] << done;
    return passed;
}

INLINE void filter_each_gram(global const uchar *bytes, uint count, global const uchar *filter, struct pass_shape shape,
                             ulong *passed)
{
    for (uint first = 0; first < count; first += 64, bytes += 64 * shape.stride) {
        const uint grams = min(count - first, 64u);

        passed[first / 64] = shape.high_mask ? filter_grams(bytes, grams, filter, shape, true)
                                             : filter_grams(bytes, grams, filter, shape, false);
    }
}

/* Lists the positions from `from` to `to` that pass, and the entries in their buckets. Kept out of line so that its
 * loops have the registers to themselves. */
static __attribute__((noinline)) uint find_candidates(global const uchar *text, struct pass_shape shape,
                                                      global const uchar *filter, global const uint *buckets, uint from,
                                                      uint to, uint *positions, uint2 *ranges)
{
    const uint gram_count = (to - from + shape.stride - 1) / shape.stride;
    ulong passed[GRAM_BATCH / 64];
    uint count = 0;

#if VECTOR_BYTES > 16
    if (shape.close_shift)
        filter_close_grams(text + from, gram_count, (global const uint *)filter, shape, passed);
    else
#endif
        filter_each_gram(text + from, gram_count, filter, shape, passed);
    for (uint first = 0; first < gram_count; first += 64)
        count = list_bits(positions, count, passed[first / 64], from + first * shape.stride, shape.stride);
#pragma clang loop vectorize(disable)
    for (uint i = 0; i < count; i++)
        ranges[i] = vload2(0, buckets + (gram_hash(text + positions[i], shape, true) >> shape.bucket_shift));
    return count;
}

kernel void q_grams(SCAN_PARAMETERS, global const uchar *filter, global const uint *buckets,
                    global const struct entry *entries, global const uchar *unused)
{
    uint positions[GRAM_BATCH + LIST_SLACK], suspect_count = 0;
    uint2 ranges[GRAM_BATCH];
    struct suspects suspects;

    SCAN_BEGIN;
    const uint batch = GRAM_BATCH * launch.shape.stride, chunk = (filter_chunk(scan) / batch + 1) * batch;
    for (uint from, to; next_chunk(scan, filter_begin(scan), filter_end(scan), chunk, &from, &to);)
        for (; from < to && !scan->is_stopped; from += batch) {
            const uint count =
                find_candidates(text, launch.shape, filter, buckets, from, min(from + batch, to), positions, ranges);

            for (uint i = 0; i < count; i++)
                suspect_count =
                    add_suspects(scan, entries, &suspects, suspect_count, ranges[i].x, ranges[i].y, positions[i]);
        }
    check_suspects(scan, entries, &suspects, suspect_count);
    scan_end(scan);
}
