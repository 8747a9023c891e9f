/* The exact local sweep of scan/cpu.cl.
 *
 * Zero is stored as the type's minimum, so saturation is the floor of a local alignment, and a lane that reaches the
 * type's maximum has overflowed. */

INLINE void begin_edge(struct segment segment, global scores *edge, struct cpu_parameters parameters)
{
    for (uint i = 0; i < 2 * segment.rows; i++)
        edge[i] = (scores)(FLOOR);
}

/* `edge` holds H and E of the column last done, and `border` H and F between this segment and its neighbours. */
INLINE scores sweep(struct block block, struct segment segment, global const uchar *restrict codes,
                    global scores *restrict edge, global scores *restrict border, struct cpu_parameters parameters)
{
    const scores open = (scores)((score)parameters.gap_open), extend = (scores)((score)parameters.gap_extend);
    scores best = (scores)(FLOOR), diagonal[COLUMNS], f[COLUMNS];

#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        diagonal[c] = parameters.reads_border ? border[2 * c] : (scores)(FLOOR);
        f[c] = parameters.reads_border ? border[2 * c + 1] : (scores)(FLOOR);
    }
    for (size_t i = 0; i < segment.rows; i++) {
        const struct row row = row_at(block, codes, i);
        scores left = edge[2 * i], e = edge[2 * i + 1];
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            /* E is left out of `opened`: that shortens the chain of dependencies, and a gap in one sequence next to a
             * gap in the other scores the same in either order. */
            const scores h = MAX(ADD(diagonal[c], substitution(row, c)), f[c]);
            const scores opened = SUBTRACT(h, open);

            best = MAX(best, h);
            diagonal[c] = left;
            left = MAX(h, e);
            e = MAX(SUBTRACT(e, extend), opened);
            f[c] = MAX(SUBTRACT(f[c], extend), opened);
        }
        edge[2 * i] = left;
        edge[2 * i + 1] = e;
    }
#pragma unroll
    for (int c = 0; c < COLUMNS && parameters.writes_border; c++) {
        border[2 * c] = diagonal[c];
        border[2 * c + 1] = f[c];
    }
    return best;
}
