/* Decides whether a site with edits starts at a position. docs/match.md states the rule.
 *
 * It aligns outwards from one end of a stretch. Rows are the needle's letters between its fixed ends, columns are the
 * text's, and a diagonal is a column less its row. */
#ifndef MATCH_EDITS_H
#define MATCH_EDITS_H

#include "match/stretch.h"

#define DIAGONALS (2 * MATCH_MOST_EDITS + 3)
#define FORWARDS 1
#define BACKWARDS (-1)

struct extension {
    int step;            /* FORWARDS or BACKWARDS. */
    uint index, rows;    /* The needle's first letter to take, and how many. */
    uint position, room; /* The text's first letter to take, and how many there are. */
    bool is_seed;        /* It may stop anywhere; otherwise the far end of a stretch must follow. */
};

/* The extension from `border`, a stretch's start or end in the current record. False if none can be there. */
INLINE bool extend_from(struct scan *scan, const struct pattern *pattern, uint border, int step, struct extension *way)
{
    const uint2 fixed = pattern->fixed;
    const uint room = step == FORWARDS ? scan->record_end - border : border - scan->record_begin;

    if (border < scan->record_begin || border > scan->record_end || room < fixed.x + fixed.y)
        return false;
    *way = (struct extension){ step, step == FORWARDS ? fixed.x : pattern->length - fixed.y - 1,
                               pattern->length - fixed.x - fixed.y,
                               step == FORWARDS ? border + fixed.x : border - fixed.y - 1, room - fixed.x - fixed.y };
    if (step == FORWARDS)
        return may_start(scan, pattern, border) && letters_fit(scan, pattern, 0, border, fixed.x);
    return may_end(scan, pattern, border) &&
           letters_fit(scan, pattern, pattern->length - fixed.y, border - fixed.y, fixed.y);
}

/* Whether the extension may stop after so many columns. */
OUT_OF_LINE bool may_stop(struct scan *scan, const struct pattern *pattern, const struct extension *way, uint columns)
{
    const uint2 fixed = pattern->fixed;

    if (way->step == FORWARDS)
        return letters_fit(scan, pattern, pattern->length - fixed.y, way->position + columns, fixed.y) &&
               may_end(scan, pattern, way->position + columns + fixed.y);
    const uint start = way->position + 1 - columns - fixed.x;
    return letters_fit(scan, pattern, 0, start, fixed.x) && may_start(scan, pattern, start);
}

INLINE bool cell_fits(const struct scan *scan, const struct pattern *pattern, const struct extension *way, int row,
                      int column)
{
    return letter_fits(pattern, way->index + way->step * row, scan->text[way->position + way->step * column]);
}

/* The fewest edits that take all rows, or NO_MATCH past `most`. This is Ukkonen's and Landau and Vishkin's method: for
 * each number of edits, the furthest row that each diagonal reaches. `cells` has room for DIAGONALS. */
OUT_OF_LINE uint fewest_edits(struct scan *scan, const struct pattern *pattern, const struct extension *way, int most,
                              int *cells)
{
    const int rows = way->rows, room = min(way->room, way->rows + most), unreached = -2;
    int *furthest = cells + most + 1;
    uint work = 0, fewest = NO_MATCH;

    furthest[0] = -1;
    for (int edits = 0; edits <= most && fewest == NO_MATCH; edits++) {
        const int lowest = -min(edits, rows), highest = min(edits, room);
        int before = unreached;

        furthest[-edits - 1] = furthest[edits + 1] = unreached;
        for (int diagonal = lowest; diagonal <= highest; diagonal++) {
            const int last = min(rows, room - diagonal), own = furthest[diagonal];
            const int first = min(max(max(own, furthest[diagonal + 1]) + 1, before), last);
            int row = first;

            while (row < last && cell_fits(scan, pattern, way, row, row + diagonal))
                row++;
            before = own;
            furthest[diagonal] = row;
            work += 2 + row - first;
            if (row == rows && own < rows && (way->is_seed || may_stop(scan, pattern, way, rows + diagonal)))
                fewest = edits;
        }
    }
    spend(scan, work);
    return fewest;
}

/* The same for the stretches from `border`. */
OUT_OF_LINE uint fewest_edits_from(struct scan *scan, const struct pattern *pattern, uint border, int step, uint most,
                                   int *cells)
{
    struct extension way;

    return extend_from(scan, pattern, border, step, &way) ? fewest_edits(scan, pattern, &way, most, cells) : NO_MATCH;
}

/* The length of the best stretch from `border`, less the needle's. One with at most `most` edits must exist. */
OUT_OF_LINE int best_length_change(struct scan *scan, const struct pattern *pattern, uint border, int step, int most,
                                   int *cells)
{
    struct extension way;
    int *costs = cells + most, best = 0, least = UNREACHED_COST;

    if (!extend_from(scan, pattern, border, step, &way))
        return 0;
    const int rows = way.rows, room = min(way.room, way.rows + most);
    for (int diagonal = -most; diagonal <= most + 1; diagonal++)
        costs[diagonal] = diagonal >= 0 && diagonal <= min(most, room) ? diagonal * GAP_COST : UNREACHED_COST;
    for (int row = 1; row <= rows; row++)
        for (int diagonal = -most, left = UNREACHED_COST; diagonal <= most; diagonal++) {
            const int column = row + diagonal;
            int cost = min(costs[diagonal + 1], left) + GAP_COST;

            if (column > 0 && column <= room)
                cost = min(cost,
                           costs[diagonal] + (cell_fits(scan, pattern, &way, row - 1, column - 1) ? 0 : MISMATCH_COST));
            costs[diagonal] = left = column >= 0 && column <= room ? min(cost, UNREACHED_COST) : UNREACHED_COST;
        }
    spend(scan, rows * (2 * most + 1));
    for (int diagonal = -most; diagonal <= most; diagonal++)
        if (costs[diagonal] < least && may_stop(scan, pattern, &way, rows + diagonal)) {
            least = costs[diagonal];
            best = diagonal;
        }
    return best;
}

INLINE bool has_better_neighbour(struct scan *scan, const struct pattern *pattern, uint border, int step, uint edits,
                                 int *cells)
{
    return fewest_edits_from(scan, pattern, border + 1, step, edits - 1, cells) != NO_MATCH ||
           fewest_edits_from(scan, pattern, border - 1, step, edits - 1, cells) != NO_MATCH;
}

/* Reports the site that starts at `start` in the current record, if there is one. */
INLINE void verify_edits(struct scan *scan, const struct pattern *pattern, uint start, int *cells)
{
    const uint edits = fewest_edits_from(scan, pattern, start, FORWARDS, scan->launch.max_gaps, cells);

    if (edits == 0)
        report(scan, pattern->number, start, 0, 0);
    if (edits == 0 || edits == NO_MATCH || has_better_neighbour(scan, pattern, start, FORWARDS, edits, cells))
        return;
    const int change = best_length_change(scan, pattern, start, FORWARDS, edits, cells);
    const uint end = start + pattern->length + change;
    if (!has_better_neighbour(scan, pattern, end, BACKWARDS, edits, cells) &&
        best_length_change(scan, pattern, end, BACKWARDS, edits, cells) == change)
        report(scan, pattern->number, start, edits, change);
}

#endif
