/* The screening sweep of scan/gpu.cl: the upper bound of cpu_screen.h, for 2.1 instructions on the pipe of maxima and
 * one on that of products, for the two cells of a register. Reading their operands limits it as much as the pipes do.
 *
 * - One gap state G stands for both E and F, and two rows hand one G to the next column.
 * - A cell is stored an extension too high for each row and each step before it, so extending a gap is no subtraction.
 * - The floor is fed into G at the first cell of each patch of PATCH_ROWS rows and two steps, and the best score read
 *   from it at the last.
 * - Every cell is positive, so one dot product can add a byte of the profile to each half of a register. Its factors
 *   are 1 and 2^15, so the profile holds doubled scores, and the low half counts in doubled units.
 * The profile is also two extensions higher, and lower by `open`: what opening a gap costs beyond extending one. */
#define PATCH_ROWS 4
#define ROWS_IN_WORD (ROWS_IN_PART / 4)

/* Words of the profile for a column's rows, for the letter of each target. */
struct substitutions {
    uint first[PARTS * ROWS_IN_PART], second[PARTS * ROWS_IN_PART];
};

INLINE void look_up(const int rows, local const uchar *lane_profile, uint first_row, uint2 codes,
                    struct substitutions *found)
{
    if (rows == ROWS) {
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            const struct part_words a = load_part(lane_profile, codes.x, part),
                                    b = load_part(lane_profile, codes.y, part);
#pragma unroll
            for (int r = 0; r < ROWS_IN_PART; r++) {
                found->first[part * ROWS_IN_PART + r] = a.at[r / ROWS_IN_WORD];
                found->second[part * ROWS_IN_PART + r] = b.at[r / ROWS_IN_WORD];
            }
        }
        return;
    }
#pragma unroll
    for (int r = 0; r < ROWS * STRIP_LANES / WARP; r++) {
        const uint at = place_of_row(first_row + r);

        found->first[r] =
            TARGETS == 2 ? lane_profile[codes.x + at] : ((local const ushort *)(lane_profile + codes.x))[at];
        found->second[r] = TARGETS == 2 ? lane_profile[codes.y + at] : 0;
    }
}

INLINE uint add_substitution(const int rows, uint diagonal, const struct substitutions *found, int r)
{
    const int place = rows == ROWS ? r % ROWS_IN_WORD : 0;

    const uint bytes =
        TARGETS == 1 ? found->first[r] : pick_bytes(found->first[r], found->second[r], place < 2 ? 0x5140 : 0x7362);

    return add_byte_products(diagonal, 0x80000001, bytes, place % 2);
}

/* One column of a lane's rows. `zero` is how the first of them stores zero, and `f` and every second `e` hold G. */
INLINE void screen_column(const int rows, bool is_second_step, const struct substitutions *found, uint diagonal,
                          uint *h, uint *e, uint *f, uint *best, uint zero, uint open, uint extend)
{
    const uint patch_height = PATCH_ROWS * extend;
    uint upper = add_substitution(rows, diagonal, found, 0), floor = zero, column_best = 0;

#pragma unroll
    for (int r = 0; r < ROWS; r += 2) {
        if (r < rows) {
            const uint lower = r + 1 < rows ? add_substitution(rows, h[r], found, r + 1) : upper;
            const uint next = r + 2 < rows ? add_substitution(rows, h[r + 1], found, r + 2) : 0;
            const uint incoming = !is_second_step && r % PATCH_ROWS == 0 ? halves_max3(e[r], *f, floor += patch_height)
                                                                         : halves_max(e[r], *f);

            e[r] = *f = halves_max3(incoming, upper, lower);
            h[r] = halves_add_max(upper, open, incoming);
            h[r + 1] = halves_add_max(lower, open, *f);
            if (is_second_step && ((r + 2) % PATCH_ROWS == 0 || r + 2 >= rows))
                column_best = r < PATCH_ROWS ? *f : halves_add_max(column_best, patch_height, *f);
            upper = next;
        }
    }
    if (is_second_step)
        *best = halves_max3(*best, *best, column_best - (zero - extend + (rows - 1) / PATCH_ROWS * patch_height));
}

/* What is added to a strip's top border as it is staged, and taken off its bottom border, at that step. */
INLINE uint top_excess(uint step, uint extend)
{
    return (step % SCREEN_PERIOD - 1) * extend;
}

INLINE uint bottom_excess(const int width, uint step, uint extend)
{
    return (ROWS * STRIP_LANES - width + step % SCREEN_PERIOD) * extend;
}
