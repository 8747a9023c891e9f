/* The exact local sweeps of scan/cpu.cl. A lane that reaches the type's maximum has overflowed. */
#define ONE_GAP (SWEEP == SWEEP_ONE_GAP)
#include "cpu_local_cell.h"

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
            const scores paired = ADD(diagonal[c], substitution(row, c));

            best = MAX(best, paired);
            diagonal[c] = left;
            left = score_local_cell(paired, &e, f + c, open, extend);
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
