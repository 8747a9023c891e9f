/* Verifies the needles of general passes, from a start or from a seed. */
#ifndef MATCH_VERIFY_GENERAL_H
#define MATCH_VERIFY_GENERAL_H

#include "match/edits.h"

/* One array serves every step, since a GPU sets aside room for it in each of its threads. */
#define SCRATCH_CELLS (DIAGONALS > MATCH_MOST_OPTIONAL + 1 ? DIAGONALS : MATCH_MOST_OPTIONAL + 1)

/* The ways through a motif so far. `mismatches[taken]` is the least for those that took so many optional letters. */
struct motif_paths {
    uint position; /* In the text, after the letters that all paths took. */
    int lowest, highest;
    int *mismatches;
};

/* What the letter at `index` adds to a path that reads `position`; too many where it cannot. */
INLINE int mismatch_at(const struct scan *scan, const struct pattern *pattern, uint index, uint position)
{
    const int too_many = scan->launch.max_differences + 1;

    if (position >= scan->record_end)
        return too_many;
    if (letter_fits(pattern, index, scan->text[position]))
        return 0;
    return index < pattern->fixed.x || index + pattern->fixed.y >= pattern->length ? too_many : 1;
}

/* Takes from none to all of the equal optional letters at `index`, and returns how many those are. */
INLINE uint take_optional(struct scan *scan, const struct pattern *pattern, uint index, struct motif_paths *paths)
{
    const int most = scan->launch.max_differences;
    int *mismatches = paths->mismatches, run = 1;

    while (index + run < pattern->length && pattern->classes[index + run] == pattern->classes[index] &&
           pattern->letters[index + run] == pattern->letters[index])
        run++;
    for (int i = 1; i <= run; i++)
        mismatches[paths->highest + i] = most + 1;
    for (int taken = paths->highest; taken >= paths->lowest; taken--) {
        int i = 0;

        for (int sum = mismatches[taken]; i < run && sum <= most; i++) {
            sum += mismatch_at(scan, pattern, index, paths->position + taken + i);
            mismatches[taken + i + 1] = min(mismatches[taken + i + 1], sum);
        }
        if (pattern->classes[index] & CLASS_OR_END && paths->position + taken != scan->record_end)
            mismatches[taken] = most + 1;
        spend(scan, i);
    }
    paths->highest += run;
    return run;
}

/* Reports each stretch from `start` in the current record that the needle matches without gaps. */
INLINE void verify_motif(struct scan *scan, const struct pattern *pattern, uint start, int *cells)
{
    const int most = scan->launch.max_differences;
    struct motif_paths paths = { start, 0, 0, cells };
    uint work = 1;

    cells[0] = may_start(scan, pattern, start) ? 0 : most + 1;
    for (uint index = 0; index < pattern->length && paths.lowest <= paths.highest;) {
        if (pattern->flags & NEEDLE_HAS_CLASSES && pattern->classes[index] & CLASS_IS_OPTIONAL) {
            index += take_optional(scan, pattern, index, &paths);
        } else {
            for (int taken = paths.lowest; taken <= paths.highest; taken++)
                if (cells[taken] <= most)
                    cells[taken] += mismatch_at(scan, pattern, index, paths.position + taken);
            index++;
            paths.position++;
        }
        work += 2 * (paths.highest - paths.lowest + 1);
        while (paths.lowest <= paths.highest && cells[paths.lowest] > most)
            paths.lowest++;
        while (paths.lowest < paths.highest && cells[paths.highest] > most)
            paths.highest--;
    }
    spend(scan, work);
    for (int taken = paths.lowest; taken <= paths.highest; taken++)
        if (cells[taken] <= most && may_end(scan, pattern, paths.position + taken))
            report(scan, pattern->number, start, cells[taken], paths.position + taken - start - pattern->length);
}

OUT_OF_LINE void verify_pattern(struct scan *scan, const struct pattern *pattern, uint start, int *cells)
{
    if (!is_owned(scan, start) || scan->is_stopped)
        return;
    find_record(scan, start);
    if (start - scan->record_begin < scan->launch.start_margin || scan->record_end - start <= scan->launch.end_margin)
        return;
    if (pattern->flags & NEEDLE_AT_END && scan->record_end - start > pattern->length + scan->launch.max_gaps)
        return;
    if (scan->launch.max_gaps)
        verify_edits(scan, pattern, start, cells);
    else
        verify_motif(scan, pattern, start, cells);
}

/* Reports the needle's matches that begin at `first` plus the number of a bit of `starts`, if the launch owns that. */
OUT_OF_LINE void verify_starts(struct scan *scan, uint number, uint first, uint starts)
{
    struct pattern pattern;
    load_pattern(scan, number, &pattern);
    int cells[SCRATCH_CELLS];

    for (; starts; starts &= starts - 1)
        verify_pattern(scan, &pattern, first + 31 - clz(starts & -starts), cells);
}

/* Whether a part of the needle stands unchanged at `position`, with few enough edits in the letters next to it. Every
 * match has such a seed. Records do not count here. */
OUT_OF_LINE bool is_seed(struct scan *scan, const struct pattern *pattern, uint part, int position, int *cells)
{
    const uint parts = scan->launch.max_differences + 1, most = scan->launch.max_gaps, limit = scan->launch.limit;
    const uint first = PART_START(pattern->length, parts, part), end = PART_START(pattern->length, parts, part + 1);
    const uint after = position + end - first, enough = 4 * most + 16; /* Letters, to tell a site from chance. */

    if (position < 0 || after > limit || !letters_fit(scan, pattern, first, position, end - first))
        return false;
    if (!most)
        return true;
    const struct extension right = { FORWARDS, end, min(pattern->length - end, enough), after, limit - after, true };
    const struct extension left = { BACKWARDS, first - 1, min(first, enough), position - 1, position, true };
    const uint edits = fewest_edits(scan, pattern, &right, most, cells);
    return edits != NO_MATCH && fewest_edits(scan, pattern, &left, most - edits, cells) != NO_MATCH;
}

/* A filter saw the letters from `offset` of the needle at `position`.
 *
 * A seed's origin is where the needle would start without gaps, and the seed stands for the starts within max_gaps of
 * that. Each start is left to the first seed that stands for it, by part and then by origin. */
OUT_OF_LINE void verify_seed(struct scan *scan, uint number, uint position, uint offset)
{
    struct pattern pattern;
    load_pattern(scan, number, &pattern);
    const uint parts = scan->launch.max_differences + 1;
    const uint own_part = (((ulong)offset + 1) * parts - 1) / pattern.length;
    const int gaps = scan->launch.max_gaps, own_origin = position - offset;
    int lowest = max(own_origin - gaps, (int)scan->launch.begin),
        highest = min(own_origin + gaps, (int)scan->launch.end - 1);
    int cells[SCRATCH_CELLS];

    if (lowest > highest ||
        !is_seed(scan, &pattern, own_part, own_origin + PART_START(pattern.length, parts, own_part), cells))
        return;
    for (uint part = 0; part <= own_part && lowest <= highest; part++) {
        const int first = PART_START(pattern.length, parts, part);

        for (int origin = lowest - gaps;
             lowest <= highest && origin <= (part < own_part ? highest + gaps : own_origin - 1); origin++) {
            if (!is_seed(scan, &pattern, part, origin + first, cells))
                continue;
            if (origin <= own_origin)
                lowest = max(lowest, origin + gaps + 1);
            else
                highest = origin - gaps - 1;
        }
    }
    for (int start = lowest; start <= highest; start++)
        verify_pattern(scan, &pattern, start, cells);
}

#endif
