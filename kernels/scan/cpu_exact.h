/* The exact sweep of scan/cpu.cl.
 *
 * Zero is stored as the type's minimum, so saturation is the floor of a local alignment, and a lane that reaches the
 * type's maximum has overflowed. For a semiglobal alignment the top border starts `bias` above the floor, far enough
 * that the floor is never met, and only the last row counts. */
#define SEMIGLOBAL (SWEEP == SWEEP_SEMIGLOBAL)

/* H of the matrix's left border after `rows` rows. */
INLINE scores left_border(struct parameters parameters, uint rows)
{
    const uint gap = rows ? parameters.gap_open + (rows - 1) * parameters.gap_extend : 0;

    return (scores)((score)((uint)FLOOR + (SEMIGLOBAL ? parameters.bias - gap : 0)));
}

/* `edge` holds H and E of the column last done, and `border` H and F between this segment and its neighbours. */
INLINE scores sweep(global const uchar *letters, const uint2 *spans, global const uchar *restrict codes,
                    struct segment segment, global const char_vector *tables, global scores *restrict edge,
                    global scores *restrict border, struct parameters parameters)
{
    const scores open = (scores)((score)parameters.gap_open), extend = (scores)((score)parameters.gap_extend);
    const scores top = left_border(parameters, 0);
    scores best = (scores)(FLOOR), profile[LETTER_CODES * COLUMNS];
    char_vector columns[TRANSPOSED];

    for (uint i = 0; i < segment.rows; i++) {
        edge[2 * i] = left_border(parameters, segment.rows_before + i + 1);
        edge[2 * i + 1] = (scores)(FLOOR);
    }
    for (uint j = 0; j < spans[0].y; j += COLUMNS) {
        scores diagonal[COLUMNS], f[COLUMNS];

        if (j % TRANSPOSED == 0)
            load_columns(letters, spans, j, columns);
        build_profile(columns + j % TRANSPOSED, tables, segment.letters, profile);
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            diagonal[c] = parameters.reads_border ? border[2 * (j + c)] : top;
            f[c] = parameters.reads_border ? border[2 * (j + c) + 1] : SUBTRACT(top, open);
        }
        for (size_t i = 0; i < segment.rows; i++) {
            const scores *substitution = profile + codes[i] * COLUMNS;
            scores left = edge[2 * i], e = edge[2 * i + 1];
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                /* E is left out of `opened`: that shortens the chain of dependencies, and a gap in one sequence next
                 * to a gap in the other scores the same in either order. */
                const scores h = MAX(ADD(diagonal[c], substitution[c]), f[c]);
                const scores opened = SUBTRACT(h, open);

                if (!SEMIGLOBAL)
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
        for (int c = 0; c < COLUMNS; c++) {
            if (parameters.writes_border) {
                border[2 * (j + c)] = diagonal[c];
                border[2 * (j + c) + 1] = f[c];
            } else if (SEMIGLOBAL) {
                best = MAX(best, MAX(diagonal[c], edge[2 * segment.rows - 2]));
            }
        }
    }
    return best;
}
