/* Local scores of many short DNA pairs on a GPU, two in the 16-bit halves of each register.
 *
 * A run of `launch.width` work-items sweeps two pairs as a wavefront, with ROWS rows in each. A target letter's scores
 * against A, C, G and T are the four bytes of a word, so one byte permutation looks up both halves. Pairs with any
 * other letter in the query are declined. Built with an odd ROWS. */
#include "gpu_warp.h"
#include "pairs/common.h"

#define GROUP_WARPS (HAS_PTX ? 4 : 1)
#define OTHER_LETTER 0x100
#define PAD_SELECTOR 0x88 /* The sign of a score, twice: 0 or -1. */

/* By the letter itself. */
struct tables {
    uint scores[128];
    ushort selectors[2][128]; /* For pick_bytes(): a byte and then its sign. The second are of the complement. */
};

INLINE uint selector_of(global const struct pair_scoring *scoring, uint code)
{
    return scoring->base_codes >> code & 1 ? 0x80 + base_of(code) * 0x11 : OTHER_LETTER;
}

INLINE void fill_tables(local struct tables *tables, global const struct pair_scoring *scoring)
{
    for (uint letter = get_local_id(0); letter < 128; letter += GROUP_WARPS * WARP) {
        const uint code = letter_code(letter);

        tables->scores[letter] = scoring->base_scores[code];
        tables->selectors[0][letter] = selector_of(scoring, code);
        tables->selectors[1][letter] = selector_of(scoring, scoring->codes[1][letter]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint selector_at(local const struct tables *tables, const struct sides *sides, uint row)
{
    const uint length = sides->job.query_length, is_reverse = sides->job.is_reverse;

    return row < length ? tables->selectors[is_reverse][sides->query[is_reverse ? length - 1 - row : row]]
                        : PAD_SELECTOR;
}

/* Before and after the target this is 0, the letter of padding, which scores 0. */
INLINE uint target_letter(const struct sides *sides, uint column)
{
    return column < sides->job.target_length ? sides->target[column] : 0;
}

/* Returns the best scores in this work-item's rows. */
INLINE uint sweep(local uint *exchange, local const struct tables *tables, const struct sides *low,
                  const struct sides *high, const uint *selectors, uint width, uint steps)
{
    const uint lane = get_local_id(0) & (width - 1), from_above = lane ? ~0u : 0;
    const uint open = (ushort)-low->scoring->gap_open * 0x10001u, extend = (ushort)-low->scoring->gap_extend * 0x10001u;
    uint best[ROWS], deletion[ROWS], insertion = 0, diagonal = 0, peak = 0;
    uint low_letter = target_letter(low, -lane), high_letter = target_letter(high, -lane);

#pragma unroll
    for (int r = 0; r < ROWS; r++)
        best[r] = deletion[r] = 0;
#pragma unroll(1 + HAS_PTX)
    for (uint step = 0; step < steps; step++) {
        const uint low_scores = tables->scores[low_letter], high_scores = tables->scores[high_letter];
        uint paired = halves_add(diagonal, pick_bytes(low_scores, high_scores, selectors[0]));

        low_letter = target_letter(low, step + 1 - lane);
        high_letter = target_letter(high, step + 1 - lane);
        diagonal = warp_from_previous(exchange, best[ROWS - 1], WARP) & from_above;
        insertion = warp_from_previous(exchange, insertion, WARP) & from_above;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const uint cell = halves_max3_or_zero(deletion[r], insertion, paired), opened = halves_add(cell, open);

            if (r + 1 < ROWS)
                paired = halves_add(best[r], pick_bytes(low_scores, high_scores, selectors[(r + 1) % ROWS]));
            best[r] = cell;
            deletion[r] = halves_add_max(deletion[r], extend, opened);
            insertion = halves_add_max(insertion, extend, opened);
            if (r % 2 == 0)
                peak = halves_max3(peak, cell, best[r ? r - 1 : 0]);
        }
    }
    return peak;
}

/* The larger halves among each run of `width` work-items. */
INLINE uint highest_halves(local uint *exchange, uint halves, uint width)
{
    for (uint distance = 1; distance < width; distance *= 2)
        halves = halves_max3(halves, halves, warp_from_lane(exchange, halves, get_local_id(0) % WARP ^ distance));
    return halves;
}

kernel __attribute__((reqd_work_group_size(GROUP_WARPS * WARP, 1, 1))) void
score_halves(PAIR_PARAMETERS(struct pair_job))
{
    WARP_EXCHANGE(exchange);
    local struct tables tables;
    const uint lane = get_local_id(0) % launch.width, first = get_global_id(0) / launch.width * 2;
    const struct sides low = sides_of(scoring, queries, targets, jobs[min(first, launch.count - 1)]);
    const struct sides high = sides_of(scoring, queries, targets, jobs[min(first + 1, launch.count - 1)]);
    uint selectors[ROWS], seen = 0;

    fill_tables(&tables, scoring);
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const uint low_selector = selector_at(&tables, &low, lane * ROWS + r);
        const uint high_selector = selector_at(&tables, &high, lane * ROWS + r);

        seen |= low_selector | high_selector << 16;
        selectors[r] = (low_selector & 255) | (high_selector | 0x44) << 8;
    }
    const uint columns = highest_halves(exchange, max(low.job.target_length, high.job.target_length), WARP);
    const uint peak = sweep(exchange, &tables, &low, &high, selectors, launch.width, (columns + launch.width) & ~1u);
    /* A declined pair takes the highest score there is. */
    const uint declined = (seen / OTHER_LETTER & 0x10001) * SHRT_MAX;
    const int score = highest_halves(exchange, peak | declined, launch.width) >> 16 * (lane % 2) & 0xffff;

    if (lane < 2 && first + lane < launch.count)
        outcomes_of(output)[first + lane].end.score = score == SHRT_MAX ? SCORE_NONE : score;
}
