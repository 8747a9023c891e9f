/* Verifies plain needles: those whose match is any stretch of their own length with few enough mismatches. */
#ifndef MATCH_VERIFY_PLAIN_H
#define MATCH_VERIFY_PLAIN_H

#include "match/scan.h"

/* The mismatches outside degenerate letters, counted until there are too many. */
INLINE uint count_plain_mismatches(struct scan *scan, struct needle needle, uint start)
{
    uint mismatches = 0, block = 0;

    do
        mismatches +=
            block_mismatches(scan, scan->text + start + block * NEEDLE_BLOCK, 2 * ((size_t)needle.first_block + block));
    while (++block * NEEDLE_BLOCK < needle.length && mismatches <= scan->launch.max_differences);
    spend(scan, 2 * block);
    return mismatches;
}

#define NO_SEED UINT_MAX

/* All mismatches, letter by letter; one in a fixed end is too many. Several parts of a needle may lead to the same
 * match; only the first exact part gets it, and for a seed in any other this is NO_MATCH. */
INLINE uint count_all_mismatches(struct scan *scan, struct needle needle, uint start, uint seed)
{
    global const uchar *letters = (global const uchar *)(scan->letters + 2 * (size_t)needle.first_block);
    global const uchar *masks = (global const uchar *)(scan->masks + 2 * (size_t)needle.first_block);
    const uint parts = scan->launch.max_differences + 1;
    const uint2 fixed = fixed_ends(scan, needle);
    uint mismatches = 0, i = 0;

    for (uint part = 0; part < parts && mismatches < parts; part++) {
        const uint first = i, before = mismatches, end = PART_START(needle.length, parts, part + 1);

        for (; i < end && mismatches < parts; i++) {
            const uchar byte = scan->text[start + i];
            const bool differs = masks[i] ? (byte ^ letters[i]) & masks[i] : !bases_fit(letters[i], byte);

            mismatches += differs * (i < fixed.x || i + fixed.y >= needle.length ? parts : 1);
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
    const uint most = scan->launch.max_differences;

    if (start + needle.length > scan->launch.limit)
        return;
    uint mismatches = count_plain_mismatches(scan, needle, start);
    if (mismatches > most)
        return;
    if (needle.flags & NEEDLE_IS_DEGENERATE ||
        (most && (seed != NO_SEED || scan->launch.fixed_start || scan->launch.fixed_end)))
        mismatches = count_all_mismatches(scan, needle, start, seed);
    if (mismatches <= most && lies_in_one_record(scan, start, needle.length))
        report(scan, number, start, mismatches, 0);
}

/* A filter saw the letters from `offset` of the needle at `position`. */
INLINE void verify_seed(struct scan *scan, uint number, uint position, uint offset)
{
    if (is_owned(scan, position - offset))
        verify(scan, number, position - offset, offset);
}

#endif
