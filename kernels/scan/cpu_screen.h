/* The screening sweep of scan/cpu.cl: an upper bound on each local score, for 4.5 instructions a cell in place
 * of 9.
 *
 * Four changes to the recurrence save them, and none can lower a score:
 * - One gap state G stands for both E and F, so a gap may turn a corner without being opened again.
 * - The matrix is cut into tiles, and a cell at row r and column c of its tile is stored (r + c) extensions too high.
 *   Extending a gap is then no subtraction at all; the excess is taken off once, at the tile's edge.
 * - The two rows of a patch hand one G to the next column, the lower one's, which is never less than the upper one's.
 * - G carries values down and to the right, so the floor is fed into it at the first cell of each patch, and the best
 *   score read from it at the last. Each takes the patch's most favourable cell.
 * The host adds two extensions to every substitution, and pads the query to whole tiles.
 *
 * Zero is stored `bias` above the type's minimum, and a score above `highest` shows that a sum may have wrapped. So
 * that high scores fit too, they count from a base for each lane, which follows the best score at a distance. The floor
 * rises with the base. That cannot lower a score either, and an alignment that keeps ahead of it gains nothing. */

/* A profile's finer units leave no room for sums to wrap in, so there they saturate, which fewer ports can do. */
#if PROFILE
#define PLUS ADD
#define MINUS SUBTRACT
#else
#define PLUS(a, b) ((a) + (b))
#define MINUS(a, b) ((a) - (b))
#endif

#define PATCH_ROWS 2
#define PATCH_COLUMNS 4
#define PATCH_SPREAD (PATCH_ROWS + PATCH_COLUMNS - 2)
/* Patches whose first cells have the same r + c share a floor and a best score. */
#define LEVELS ((TILE_ROWS - PATCH_ROWS + COLUMNS - PATCH_COLUMNS) / PATCH_ROWS + 1)

/* How zero is stored where r + c is `place`. */
INLINE scores zero_at(struct cpu_parameters parameters, int place)
{
    return (scores)((score)(FLOOR + (int)parameters.bias + place * (int)parameters.gap_extend));
}

/* The edge has H of each of a patch's rows, and then their G. Without holes more of it stays in the nearest cache. */
#define PATCH_EDGE (PATCH_ROWS + 1)
#define TILE_EDGE (TILE_ROWS / PATCH_ROWS * PATCH_EDGE)

/* How zero is stored in a tile's `k`th vector of the edge. */
INLINE scores edge_zero(struct cpu_parameters parameters, int k)
{
    return zero_at(parameters, k / PATCH_EDGE * PATCH_ROWS + (k % PATCH_EDGE > 0) + COLUMNS - 1);
}

INLINE void begin_edge(struct segment segment, global scores *edge, struct cpu_parameters parameters)
{
    for (uint tile = 0; tile < segment.rows / TILE_ROWS; tile++)
#pragma unroll
        for (int k = 0; k < TILE_EDGE; k++)
            edge[tile * TILE_EDGE + k] = edge_zero(parameters, k);
}

INLINE bool is_any_positive(scores values)
{
    return vector_sign_bits(values > (score)0) != 0;
}

/* Before each block. A border's last vector has how far the segment above raised its bases for it, and this one's must
 * be no lower. */
INLINE void raise_bases(struct findings *found, struct segment segment, global scores *edge, global scores *border,
                        struct cpu_parameters parameters)
{
    const scores above = parameters.reads_border ? border[2 * COLUMNS] : (scores)0;
    const scores excess = SUBTRACT(found->best.vector, (scores)((score)(FLOOR + (int)parameters.most_kept)));
    const union lane_scores rise = { MAX(MAX(excess, above - found->lead), (scores)0) };

    found->lead = ADD(found->lead - above, rise.vector);
    if (is_any_positive(rise.vector)) {
        for (int lane = 0; lane < LANES; lane++)
            found->bases[lane] = (found->bases[lane] + rise.lanes[lane]) |
                                 (found->best.lanes[lane] - FLOOR > (int)parameters.highest ? SCREEN_OVERFLOW : 0);
        found->best.vector = SUBTRACT(found->best.vector, rise.vector);
        for (size_t i = 0; i < segment.rows / TILE_ROWS * TILE_EDGE; i += TILE_EDGE)
#pragma unroll
            for (int k = 0; k < TILE_EDGE; k++)
                edge[i + k] = MAX(SUBTRACT(edge[i + k], rise.vector), edge_zero(parameters, k));
    }
    if (parameters.reads_border && is_any_positive(found->lead)) {
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            border[2 * c] = MAX(SUBTRACT(border[2 * c], found->lead), zero_at(parameters, (c ? c : COLUMNS) - 2));
            border[2 * c + 1] = MAX(SUBTRACT(border[2 * c + 1], found->lead), zero_at(parameters, c - 1));
        }
    }
    if (parameters.writes_border)
        border[2 * COLUMNS] = rise.vector;
}

INLINE scores add_substitution(scores diagonal, struct row row, int c, scores tile_width)
{
    return PLUS(PROFILE && c == 0 ? MINUS(diagonal, tile_width) : diagonal, substitution(row, c));
}

/* `edge` holds the column last done, and `border` H and G between this segment and its neighbours. */
INLINE scores sweep(struct block block, struct segment segment, global const uchar *restrict codes,
                    global scores *restrict edge, global scores *restrict border, struct cpu_parameters parameters)
{
    const scores open = (scores)((score)(parameters.gap_open - parameters.gap_extend));
    const scores tile_height = (scores)((score)(TILE_ROWS * parameters.gap_extend));
    const scores tile_width = (scores)((score)(COLUMNS * parameters.gap_extend));
    scores floors[LEVELS], bests[LEVELS], diagonal[COLUMNS], above[COLUMNS];

#pragma unroll
    for (int level = 0; level < LEVELS; level++)
        floors[level] = bests[level] = zero_at(parameters, level * PATCH_ROWS + PATCH_SPREAD);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        diagonal[c] = parameters.reads_border ? border[2 * c] : zero_at(parameters, (c ? c : COLUMNS) - 2);
        above[c] = parameters.reads_border ? border[2 * c + 1] : zero_at(parameters, c - 1);
    }
    for (size_t i = 0; i < segment.rows; i += TILE_ROWS, edge += TILE_EDGE) {
#pragma unroll
        for (int top = 0; top < TILE_ROWS; top += PATCH_ROWS) {
            global scores *patch_edge = edge + top / PATCH_ROWS * PATCH_EDGE;
            const struct row rows[PATCH_ROWS] = { row_at(block, codes, i + top), row_at(block, codes, i + top + 1) };
            scores lefts[PATCH_ROWS] = { patch_edge[0], patch_edge[1] }, g = MINUS(patch_edge[2], tile_width);
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                const int level = top / PATCH_ROWS + c / PATCH_COLUMNS * PATCH_COLUMNS / PATCH_ROWS;
                const scores incoming = MAX(c % PATCH_COLUMNS ? above[c] : MAX(above[c], floors[level]), g);
                const scores upper = add_substitution(diagonal[c], rows[0], c, tile_width);
                const scores lower = add_substitution(lefts[0], rows[1], c, tile_width);

                above[c] = g = MAX(MINUS(MAX(upper, lower), open), incoming);
                diagonal[c] = lefts[1];
                lefts[0] = MAX(upper, incoming);
                lefts[1] = MAX(lower, g);
                if ((c + 1) % PATCH_COLUMNS == 0)
                    bests[level] = MAX(bests[level], g);
            }
            patch_edge[0] = lefts[0];
            patch_edge[1] = lefts[1];
            patch_edge[2] = g;
        }
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            diagonal[c] = MINUS(diagonal[c], tile_height);
            above[c] = MINUS(above[c], tile_height);
        }
    }
#pragma unroll
    for (int c = 0; c < COLUMNS && parameters.writes_border; c++) {
        border[2 * c] = diagonal[c];
        border[2 * c + 1] = above[c];
    }

    scores best = (scores)(FLOOR);
#pragma unroll
    for (int level = 0; level < LEVELS; level++)
        best = MAX(best, PLUS(bests[level] - (zero_at(parameters, level * PATCH_ROWS) - (scores)(FLOOR)), open));
    return best;
}
