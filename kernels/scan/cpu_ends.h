/* The sweep of scan/cpu.cl for the modes in which an alignment ends in the last row or the last column.
 *
 * Zero is stored `bias` above the type's minimum, and the host has proved that no H meets either end of the type. With
 * no floor to keep, a cell can be stored too high by an extension for each column of its block, and too low by one for
 * each row below it. Extending a gap is then no subtraction at all. The host adds two extensions to every substitution.
 */

INLINE uint gap_cost(struct cpu_parameters parameters, uint length)
{
    return length ? parameters.gap_open + (length - 1) * parameters.gap_extend : 0;
}

INLINE scores extensions(struct cpu_parameters parameters, uint count)
{
    return (scores)((score)(count * parameters.gap_extend));
}

/* How a border cell that costs `cost` is stored, with so many rows below it, at column `c` of its block. */
INLINE scores stored(struct cpu_parameters parameters, uint cost, uint rows_below, uint c)
{
    return (scores)((score)((uint)FLOOR + parameters.bias - cost + (c - rows_below) * parameters.gap_extend));
}

INLINE scores top_border(struct segment segment, uint first_column, uint c, struct cpu_parameters parameters)
{
    return stored(parameters, segment.mode & FREE_TARGET_START ? 0 : gap_cost(parameters, first_column + c),
                  segment.rows + segment.rows_after, c);
}

INLINE scores opening(struct cpu_parameters parameters)
{
    return (scores)((score)(parameters.gap_open - parameters.gap_extend));
}

INLINE scores left_border(struct segment segment, uint row, struct cpu_parameters parameters)
{
    const uint cost = segment.mode & FREE_QUERY_START ? 0 : gap_cost(parameters, segment.rows_before + row + 1);

    return stored(parameters, cost, segment.rows + segment.rows_after - row - 1, 0);
}

/* The edge has a row's H, and after it its gap. In a screen two rows share the gap, and H keeps the excess of a block's
 * last column, which the first column's substitutions take off. */
#define ROWS_PER_GAP (SWEEP == SWEEP_ENDS_SCREEN ? 2 : 1)
#define EDGE_EXCESS (SWEEP == SWEEP_ENDS_SCREEN ? COLUMNS : 0)
#define EDGE_OF(row) ((row) + (row) / ROWS_PER_GAP)

INLINE void begin_edge(struct segment segment, global scores *edge, struct cpu_parameters parameters)
{
    for (uint i = 0; i < segment.rows; i++) {
        edge[EDGE_OF(i)] = left_border(segment, i, parameters) + extensions(parameters, EDGE_EXCESS);
        edge[EDGE_OF(i) + 1] = SUBTRACT(left_border(segment, i, parameters), opening(parameters));
    }
}

#if SWEEP == SWEEP_ENDS_SCREEN

/* One or two rows of an upper bound, for 4 instructions a cell in place of 6. As in cpu_screen.h, one gap state stands
 * for both E and F, and two rows hand on one. */
INLINE void screen_rows(struct block block, global const uchar *restrict codes, size_t i, const int count,
                        global scores *restrict edge, scores *diagonal, scores *above, scores *column_bests,
                        struct cpu_parameters parameters)
{
    const scores open = opening(parameters), block_width = extensions(parameters, COLUMNS);
    const size_t last = i + count - 1;
    const struct row upper_row = row_at(block, codes, i), lower_row = row_at(block, codes, last);
    scores upper_left = edge[0], lower_left = edge[count - 1], g = edge[count];

#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const scores incoming = MAX(above[c], g), upper = ADD(diagonal[c], substitution(upper_row, c));
        const scores lower = count == 2 ? ADD(upper_left, substitution(lower_row, c)) : upper;

        above[c] = g = MAX(SUBTRACT(MAX(upper, lower), open), incoming);
        diagonal[c] = lower_left;
        upper_left = MAX(upper, incoming);
        lower_left = MAX(lower, g);
        if (column_bests && count == 2)
            column_bests[c] = MAX(ADD(column_bests[c], extensions(parameters, 1)), upper_left);
        if (column_bests)
            column_bests[c] = MAX(ADD(column_bests[c], extensions(parameters, 1)), lower_left);
    }
    edge[0] = upper_left;
    edge[count - 1] = lower_left;
    edge[count] = SUBTRACT(g, block_width);
}

INLINE void sweep_rows(struct block block, uint rows, global const uchar *restrict codes, global scores *restrict edge,
                       scores *diagonal, scores *f, scores *column_bests, struct cpu_parameters parameters)
{
#pragma unroll 2
    for (size_t i = 0; i + 1 < rows; i += 2, edge += 3)
        screen_rows(block, codes, i, 2, edge, diagonal, f, column_bests, parameters);
    if (rows % 2)
        screen_rows(block, codes, rows - 1, 1, edge, diagonal, f, column_bests, parameters);
}

#else

/* With `column_bests`, each becomes the best H of its column, stored as a cell of the last row would be. */
INLINE void sweep_rows(struct block block, uint rows, global const uchar *restrict codes, global scores *restrict edge,
                       scores *diagonal, scores *f, scores *column_bests, struct cpu_parameters parameters)
{
    const scores open = opening(parameters), block_width = extensions(parameters, COLUMNS);

    for (size_t i = 0; i < rows; i++) {
        const struct row row = row_at(block, codes, i);
        scores left = edge[2 * i], e = edge[2 * i + 1];
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            /* E is left out of `opened`, as in the local sweep. */
            const scores h = MAX(ADD(diagonal[c], substitution(row, c)), f[c]);
            const scores opened = SUBTRACT(h, open);

            diagonal[c] = left;
            left = MAX(h, e);
            e = MAX(e, opened);
            f[c] = MAX(f[c], opened);
            if (column_bests)
                column_bests[c] = MAX(ADD(column_bests[c], extensions(parameters, 1)), left);
        }
        edge[2 * i] = SUBTRACT(left, block_width);
        edge[2 * i + 1] = SUBTRACT(e, block_width);
    }
}

#endif

/* Of `values`, one for each column of the block, each lane's at its span's last column; else the floor. */
INLINE scores at_last_columns(struct block block, const scores *values)
{
    union lane_scores remaining;
    scores found = (scores)(FLOOR);

    for (int lane = 0; lane < LANES; lane++)
        remaining.lanes[lane] = min(block.spans[lane].y - min(block.spans[lane].y, block.column), (uint)COLUMNS + 1);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const scores is_last = remaining.vector == (score)(c + 1);

        found = (values[c] & is_last) | (found & ~is_last);
    }
    return found;
}

/* `edge` holds H and E of the column last done, and `border` H and F between this segment and its neighbours. */
INLINE scores sweep(struct block block, struct segment segment, global const uchar *restrict codes,
                    global scores *restrict edge, global scores *restrict border, struct cpu_parameters parameters)
{
    const bool has_last_column = block.column + COLUMNS >= block.shortest;
    scores best = (scores)(FLOOR), diagonal[COLUMNS], f[COLUMNS], ends[COLUMNS];

#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const scores above = top_border(segment, block.column, c + 1, parameters);

        diagonal[c] = parameters.reads_border ? border[2 * c]
                                              : top_border(segment, block.column, c, parameters) +
                                                    extensions(parameters, c ? 0 : EDGE_EXCESS);
        f[c] = parameters.reads_border ? border[2 * c + 1] : SUBTRACT(above, opening(parameters));
        ends[c] = parameters.reads_border ? (scores)(FLOOR) : above;
    }
    if (has_last_column && segment.mode & FREE_QUERY_END) {
        sweep_rows(block, segment.rows, codes, edge, diagonal, f, ends, parameters);
#pragma unroll
        for (int c = 0; c < COLUMNS; c++)
            ends[c] = SUBTRACT(ends[c], extensions(parameters, c + 1)) + extensions(parameters, segment.rows_after);
        best = at_last_columns(block, ends);
    } else {
        sweep_rows(block, segment.rows, codes, edge, diagonal, f, 0, parameters);
    }

    if (parameters.writes_border) {
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            border[2 * c] = diagonal[c];
            border[2 * c + 1] = f[c];
        }
        return best;
    }
    /* The last row. Past a span's end it only falls. */
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
        ends[c] = c + 1 < COLUMNS ? SUBTRACT(diagonal[(c + 1) % COLUMNS], extensions(parameters, c + 1))
                                  : SUBTRACT(edge[EDGE_OF(segment.rows - 1)], extensions(parameters, EDGE_EXCESS));
    if (!(segment.mode & FREE_TARGET_END))
        return has_last_column ? MAX(best, at_last_columns(block, ends)) : best;
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
        best = MAX(best, ends[c]);
    return MAX(best, SUBTRACT(diagonal[0], extensions(parameters, EDGE_EXCESS)));
}
