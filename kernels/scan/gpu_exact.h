/* The exact sweeps of scan/gpu.cl. */

struct substitutions {
    uint rows[PARTS * ROWS_IN_PART + 1];
};

/* What `rows` rows, from `first_row` of a lane of the strip, score against the group's letters. */
INLINE void look_up(const int rows, local const uchar *lane_profile, uint first_row, uint2 codes,
                    struct substitutions *found)
{
    if (rows == ROWS) {
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            const struct part_words a = load_part(lane_profile, codes.x, part),
                                    b = load_part(lane_profile, codes.y, part);
#pragma unroll
            for (int r = 0; r < ROWS_IN_PART; r++)
                found->rows[part * ROWS_IN_PART + r] =
                    TARGETS == 2 ? pick_bytes(a.at[r / 4], b.at[r / 4], 0xc480 + 0x1111 * (r % 4)) : a.at[r % 4];
        }
        return;
    }
#pragma unroll
    for (int r = 0; r < ROWS * STRIP_LANES / WARP; r++) {
        const uint at = place_of_row(first_row + r);

        found->rows[r] = TARGETS == 2 ? pick_bytes(lane_profile[codes.x + at], lane_profile[codes.y + at], 0xc480)
                                      : ((local const uint *)(lane_profile + codes.x))[at];
    }
}

#if SWEEP == SWEEP_ONE_GAP

/* One column of a lane's rows, with one gap state G for both E and F: a gap may turn a corner without being opened
 * again. That saves an instruction of each kind, and raises no score when no pair costs more than the two extensions
 * that would go round it.
 *
 * `e` and `f` hold G as the cells to the right and below see it. The profile, and so `matched` and `best`, are lower
 * by `open`, which here is what opening a gap costs beyond extending one. */
INLINE void score_column(const int rows, uint *matched, uint *h, uint *e, uint *f, uint *best, uint open, uint extend)
{
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        if (r < rows) {
            if (r + 1 < rows)
                matched[r + 1] = cells_add(h[r], matched[r + 1]);
            const uint g = cells_max3(e[r], *f, matched[r]);
            h[r] = cells_add_max_or_zero(matched[r], open, g);
            e[r] = *f = cells_add(g, extend);
            if (r % 2 || r + 1 == rows)
                *best = cells_max3(*best, matched[r], matched[r % 2 ? r - 1 : r]);
        }
    }
}

#elif ENDS

/* One column of a lane's rows. `matched` comes in as the substitutions, the first with its diagonal added. F is left
 * out of `opened`: that shortens the chain of dependencies, and two gaps that meet score the same in either order. */
INLINE void score_column(const int rows, uint *matched, uint *h, uint *e, uint *f, uint *best, uint open, uint extend)
{
    uint without_f = cells_max3_or_zero(matched[0], e[0], e[0]);

#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        if (r < rows) {
            const uint next = r + 1 < rows ? cells_add_max_or_zero(h[r], matched[r + 1], e[r + 1]) : 0;
            const uint opened = cells_add(without_f, open);

            h[r] = cells_max(without_f, *f);
            e[r] = cells_add_max(e[r], extend, opened);
            *f = cells_add_max(*f, extend, opened);
            without_f = next;
        }
    }
}

#else

/* One column of a lane's rows. `matched` comes in as the substitutions, the first with its diagonal added. */
INLINE void score_column(const int rows, uint *matched, uint *h, uint *e, uint *f, uint *best, uint open, uint extend)
{
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        if (r < rows) {
            /* Reading h[r] before it is overwritten saves a register move in each cell. */
            if (r + 1 < rows)
                matched[r + 1] = cells_add(h[r], matched[r + 1]);
            h[r] = cells_max3_or_zero(e[r], *f, matched[r]);
            const uint opened = cells_add(h[r], open);
            e[r] = cells_add_max(e[r], extend, opened);
            *f = cells_add_max(*f, extend, opened);
            /* A best local alignment ends in a pair. This second use of `matched` also keeps NVIDIA's assembler from
             * folding its sum into a maximum, which would move that sum onto the pipe that limits the kernel. */
            if (r % 2 || r + 1 == rows)
                *best = cells_max3(*best, matched[r], matched[r % 2 ? r - 1 : r]);
        }
    }
}

#endif
