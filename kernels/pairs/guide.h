/* The guide: a good path through a pair, found quickly, that the mode allows. It is a chain of exact runs with one gap
 * at most between two. Nothing here bears on a result; a poor guide only proves fewer anchors.
 *
 * A path's loss over some rows is the sum of their letters' best scores, less what the path scores there. */
#ifndef PAIRS_GUIDE_H
#define PAIRS_GUIDE_H

#include "pairs/seeds.h"

#define NEAR_DIAGONALS 16
#define NEAR_SEEDS 4
#define FIRST_SEEDS 32
#define CHAIN_LOOKBACK 8

INLINE int equal_letters_from(const struct seeded_pair *pair, int row, int column)
{
    for (int length = 0;; length += VECTOR_BYTES) {
        const char_vector pattern = VECTOR_LOAD_BYTES(pair->pattern.symbols + row + length);
        const char_vector text = VECTOR_LOAD_BYTES(pair->text.symbols + column + length);
        const ulong stops = vector_sign_bits((pattern != text) | pattern);

        if (stops)
            return length + 63 - clz(stops & -stops);
    }
}

INLINE bool are_equal_letters(const struct seeded_pair *pair, int row, int column)
{
    const uint symbol = pair->pattern.symbols[row];

    return symbol == pair->text.symbols[column] && symbol < SYMBOL_NOT_PLAIN;
}

INLINE bool is_borne_out(const struct seeded_pair *pair, int seed)
{
    const uint hit = pair->seeds[seed].hit;

    return ((int)(hit - 1) >= 0) & (pair->seeds[seed + 1].hit == hit + pair->seed_length);
}

/* That of one of the first seeds, if the next bears it out; or else the main one. */
INLINE int first_diagonal(const struct seeded_pair *pair)
{
    for (int seed = 0; seed < min(pair->seed_count, FIRST_SEEDS); seed++)
        if (is_borne_out(pair, seed))
            return pair->seeds[seed].hit - 1 - seed * pair->seed_length;
    return 0;
}

/* Where the text has a seed on that diagonal or the next on either side; negative if it does not. */
INLINE int column_beside(const struct seeded_pair *pair, int row, int diagonal)
{
    for (int column = max(row + diagonal - 1, 0); column <= min(row + diagonal + 1, pair->text.length); column++)
        if (equal_letters_from(pair, row, column) >= pair->seed_length)
            return column;
    return -1;
}

/* Extends each seed that has a hit near the last run, or one that the next seed bears out. Runs share no row. Returns
 * their count. */
INLINE int find_runs(const struct seeded_pair *pair)
{
    const int seed_length = pair->seed_length;
    int count = 0, last_diagonal = first_diagonal(pair), last_end = 0;

    for (int seed = 0; seed < pair->seed_count; seed++) {
        const uint hit = pair->seeds[seed].hit;
        int row = seed * seed_length, column = hit - 1;

        if ((hit == HIT_MANY) & (row - last_end < NEAR_SEEDS * seed_length))
            column = column_beside(pair, row, last_diagonal);
        if (!((column >= 0) & ((abs(column - row - last_diagonal) <= NEAR_DIAGONALS) | is_borne_out(pair, seed))))
            continue;
        const int end = row + equal_letters_from(pair, row, column);

        if (end < row + seed_length)
            continue;
        while (row > last_end && column > 0 && are_equal_letters(pair, row - 1, column - 1))
            row--, column--;
        pair->runs[count].row = row;
        pair->runs[count].column = column;
        pair->runs[count++].length = end - row;
        last_diagonal = column - row;
        last_end = end;
        seed = (end - 1) / seed_length;
    }
    return count;
}

/* The letters that `run` must give up to begin after `before` in the text. */
INLINE int overlap_of(global const struct exact_run *before, global const struct exact_run *run)
{
    return max(before->column + before->length - run->column, 0);
}

/* Links each run to the best one before it, and returns the last of the best chain. Scores count letters. */
INLINE int link_runs(global struct exact_run *runs, int count)
{
    int last = 0;

    for (int i = 0; i < count; i++) {
        const int diagonal = runs[i].column - runs[i].row;
        int gain = 0, link = -1;

        for (int before = i - 1; before >= max(i - CHAIN_LOOKBACK, 0); before--) {
            const int overlap = overlap_of(runs + before, runs + i);
            const int offered =
                runs[before].chain_score - overlap - (int)abs(runs[before].column - runs[before].row - diagonal) / 2;

            if (offered > gain && overlap < runs[i].length)
                gain = offered, link = before;
            if (link == last && diagonal == runs[last].column - runs[last].row)
                break;
        }
        runs[i].chain_score = gain + runs[i].length;
        runs[i].link = link;
        last = runs[i].chain_score > runs[last].chain_score ? i : last;
    }
    return last;
}

/* Leaves only the chain that ends in `last`, and returns its length. */
INLINE int keep_chain(global struct exact_run *runs, int last)
{
    int first = -1, count = 0;

    for (int i = last; i >= 0;) {
        const int before = runs[i].link;

        runs[i].link = first;
        first = i;
        i = before;
    }
    for (int i = first; i >= 0; i = runs[count++].link) {
        const int overlap = count ? overlap_of(runs + count - 1, runs + i) : 0;

        runs[count].row = runs[i].row + overlap;
        runs[count].column = runs[i].column + overlap;
        runs[count].length = runs[i].length - overlap;
        runs[count].link = runs[i].link;
    }
    return count;
}

INLINE int score_at(const struct seeded_pair *pair, int row, int column)
{
    return pair->scoring
        ->substitution[pair->pattern.symbols[row] % SCORING_ROW][pair->text.symbols[column] % SCORING_ROW];
}

INLINE long best_of_rows(const struct seeded_pair *pair, int row, int end_row)
{
    long best = 0;

#pragma clang loop vectorize(disable) unroll(disable)
    for (; row < end_row; row++)
        best += pair->scoring->best[pair->pattern.symbols[row] % SCORING_ROW];
    return best;
}

/* The best score from one cell to another with one gap at most. */
INLINE long bridge_score(const struct seeded_pair *pair, int row, int column, int end_row, int end_column)
{
    const int pairs = min(end_row - row, end_column - column), gap = abs_diff(end_row - row, end_column - column);
    long before_gap = 0, after_gap = 0;

#pragma clang loop vectorize(disable) unroll(disable)
    for (int i = 0; i < pairs; i++) {
        before_gap += score_at(pair, row + i, column + i);
        after_gap = max(after_gap + score_at(pair, end_row - pairs + i, end_column - pairs + i), before_gap);
    }
    return after_gap - (gap ? pair->gap_open + (gap - 1L) * pair->gap_extend : 0);
}

/* The guide's score up to a cell: from the matrix's corner, or along the diagonal from a free start. */
INLINE long lead_score(const struct seeded_pair *pair, int row, int column)
{
    const int pairs = min(row, column);
    const bool is_free = row > column ? pair->pattern.has_free_start : pair->text.has_free_start;
    const long score = bridge_score(pair, is_free ? row - pairs : 0, is_free ? column - pairs : 0, row, column);

    return pair->is_local ? max(score, 0L) : score;
}

/* Likewise from a cell on. */
INLINE long tail_score(const struct seeded_pair *pair, int row, int column)
{
    const int rows = pair->pattern.length - row, columns = pair->text.length - column, pairs = min(rows, columns);
    const bool is_free = rows > columns ? pair->pattern.has_free_end : pair->text.has_free_end;
    const long score =
        bridge_score(pair, row, column, row + (is_free ? pairs : rows), column + (is_free ? pairs : columns));

    return pair->is_local ? max(score, 0L) : score;
}

/* Leaves the guide in `runs`, and after it a record with the whole loss. Returns the count of runs; 0 for a pair that
 * is not worth it. */
INLINE int find_guide(const struct seeded_pair *pair)
{
    global struct exact_run *runs = pair->runs;
    int count = find_runs(pair);

    if (!count)
        return 0;
    const int last = link_runs(runs, count);

    if (runs[last].chain_score < pair->pattern.length / 4)
        return 0;
    count = keep_chain(runs, last);
    runs[0].loss = best_of_rows(pair, 0, runs[0].row) - lead_score(pair, runs[0].row, runs[0].column);
    runs[count].row = pair->pattern.length;
    for (global struct exact_run *run = runs; run < runs + count; run++) {
        const int row = run->row + run->length, column = run->column + run->length;
        const long score = run + 1 < runs + count ? bridge_score(pair, row, column, run[1].row, run[1].column)
                                                  : tail_score(pair, row, column);

        run[1].loss = run->loss + best_of_rows(pair, row, run[1].row) - score;
    }
    return count;
}

#endif
