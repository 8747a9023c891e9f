/* A rectangle of one pair's matrix, which one warp fills. On a CPU a warp is one work-item, with vectors. */
#ifndef PAIRS_TILE_H
#define PAIRS_TILE_H

#include "pairs/common.h"

struct tile {
    struct sides sides;
    uint row, column; /* The corner, which lies just outside. */
    uint rows, columns;
    uint border_rows; /* That its left and right borders have room for. */
    int gap_open, gap_extend;
    global const struct border_cell *top, *left; /* Null along the matrix's own borders. */
    global struct border_cell *bottom, *right;   /* Null where nothing reads them. */
};

INLINE struct tile tile_of_pair(struct sides sides)
{
    const struct tile tile = { .sides = sides,
                               .rows = sides.job.query_length,
                               .columns = sides.job.target_length,
                               .gap_open = sides.scoring->gap_open,
                               .gap_extend = sides.scoring->gap_extend };

    return tile;
}

INLINE global struct border_cell *border_at(global struct border_cell *borders, ulong offset)
{
    return offset == BORDER_NONE ? 0 : borders + offset;
}

/* The `turn`th tile of a strip, without the borders that it writes. */
INLINE struct tile tile_of_grid(struct sides sides, const struct pair_grid *grid, global struct border_cell *borders,
                                uint strip, uint turn)
{
    struct tile tile = tile_of_pair(sides);

    tile.row = grid->row + strip * grid->tile_rows;
    tile.column = grid->column + turn * grid->tile_columns;
    tile.rows = min(grid->tile_rows, grid->rows - strip * grid->tile_rows);
    tile.columns = min(grid->tile_columns, grid->columns - turn * grid->tile_columns);
    tile.border_rows = grid->tile_rows;
    tile.top = border_at(borders, grid_top(grid, strip, turn));
    tile.left = border_at(borders, grid_left(grid, strip, turn));
    return tile;
}

INLINE struct border_cell matrix_border(const struct tile *tile, uint free_start, uint length)
{
    const int best = border_score(tile->sides.job.mode & free_start, length, tile->gap_open, tile->gap_extend);
    const struct border_cell cell = { best, best - tile->gap_open };

    return cell;
}

/* The cell above the tile's `index`th column. */
INLINE struct border_cell tile_top(const struct tile *tile, uint index)
{
    return tile->top ? tile->top[index] : matrix_border(tile, FREE_TARGET_START, tile->column + index + 1);
}

/* From which of its columns on a mode other than local may end in the tile's last row; past them all for none. */
INLINE uint tile_first_ending_column(const struct tile *tile)
{
    const struct pair_job *job = &tile->sides.job;

    if (tile->row + tile->rows < job->query_length)
        return tile->columns;
    return job->mode & FREE_TARGET_END ? 0 : job->target_length - 1 - tile->column;
}

/* Whether such a mode may end anywhere in the tile's last column. */
INLINE bool tile_ends_in_last_column(const struct tile *tile)
{
    const struct pair_job *job = &tile->sides.job;

    return job->mode != MODE_LOCAL && job->mode & FREE_QUERY_END && tile->column + tile->columns == job->target_length;
}

/* Offers the tile's cell at these indexes as the end. */
INLINE void tile_offer(const struct tile *tile, struct pair_end *end, int score, uint row, uint column)
{
    const struct pair_end offered = { score, tile->row + row + 1, tile->column + column + 1 };

    *end = end_better(*end, offered);
}

#endif
