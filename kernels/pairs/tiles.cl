/* Alignment of any pair in any mode, tile by tile. A family's header says how a warp fills one tile. */
#if defined(ROWS)
#include "pairs/gpu_tile.h"
#elif defined(SCORE_BITS)
#include "pairs/cpu_tile.h"
#else
#error "ROWS or SCORE_BITS is required"
#endif

/* Walks on through a tile whose bits the warp has just written. Only the leader's traceback gets the operations. */
INLINE void walk_tile(struct warp *warp, const struct tile *tile, struct traceback *traceback)
{
    while (warp_leads() && !walk_is_out(traceback->walk, tile->sides.job.mode, tile->row, tile->column))
        traceback_step(traceback, &tile->sides,
                       warp_bits(warp, traceback->walk.row - tile->row - 1, traceback->walk.column - tile->column - 1));
    traceback->walk = warp_share(warp, traceback->walk);
}

/* Fills a pair that is one tile, and returns its end. */
INLINE struct pair_end fill_pair(struct warp *warp, const struct tile *tile, bool wants_ends, const bool keeps_bits)
{
    const struct pair_end end = warp_fill(warp, tile, end_initial(tile->sides.job.mode), wants_ends, keeps_bits);

    return end_with_borders(end, &tile->sides.job, tile->gap_open, tile->gap_extend);
}

WARP_KERNEL void score_pairs(PAIR_PARAMETERS(struct pair_job))
{
    DECLARE_WARP(warp);

    WARP_FOR_EACH(index)
    {
        const struct tile tile = tile_of_pair(sides_of(scoring, queries, targets, jobs[index]));
        const struct pair_end end = fill_pair(&warp, &tile, launch.wants_ends, false);

        if (warp_leads())
            outcomes_of(output)[index].end = end;
    }
}

WARP_KERNEL void trace_pairs(PAIR_PARAMETERS(struct pair_job))
{
    DECLARE_WARP(warp);

    WARP_FOR_EACH(index)
    {
        const struct tile tile = tile_of_pair(sides_of(scoring, queries, targets, jobs[index]));
        const struct pair_end end = fill_pair(&warp, &tile, true, true);
        struct traceback traceback = traceback_from(walk_from(end), warp.scratch);

        walk_tile(&warp, &tile, &traceback);
        if (warp_leads()) {
            outcomes_of(output)[index].end = end;
            traceback_publish(&traceback, output, launch.outcome_count, index);
        }
    }
}

/* Moves each strip one tile on. Its outcome holds its best end so far. */
WARP_KERNEL void sweep_grids(PAIR_PARAMETERS(struct pair_grid))
{
    DECLARE_WARP(warp);

    WARP_FOR_EACH(ticket)
    {
        const uint index = launch.first + ticket;
        const struct pair_grid grid = jobs[strip_grids[index]];
        const uint strip = index - grid.first_strip, turn = launch.diagonal - strip;
        global struct pair_end *best = &outcomes_of(output)[index].end;

        if (turn >= grid.across)
            continue;
        struct tile tile = tile_of_grid(sides_of(scoring, queries, targets - launch.target_origin, grid.job), &grid,
                                        borders, strip, turn);

        if (strip + 1 < grid.down)
            tile.bottom = borders + grid_top(&grid, strip + 1, turn);
        if (turn + 1 < grid.across)
            tile.right = borders + grid_left(&grid, strip, turn + 1);
        const struct pair_end end =
            warp_fill(&warp, &tile, turn ? *best : end_initial(grid.job.mode), launch.wants_ends, false);

        if (warp_leads())
            *best = end;
    }
}

/* Takes each outcome's walk through some tiles of a grid that has kept all its borders. */
WARP_KERNEL void trace_grids(PAIR_PARAMETERS(struct pair_grid))
{
    DECLARE_WARP(warp);

    WARP_FOR_EACH(index)
    {
        const struct pair_grid grid = jobs[index];
        const struct sides sides = sides_of(scoring, queries, targets - launch.target_origin, grid.job);
        const struct pair_end unbeaten = { INT_MAX, 0, 0 };
        struct traceback traceback = traceback_from(outcomes_of(output)[index].walk, warp.scratch);

        for (uint crossed = 0;
             crossed < launch.most_tiles && !walk_is_out(traceback.walk, grid.job.mode, grid.row, grid.column);
             crossed++) {
            struct tile tile = tile_of_grid(sides, &grid, borders, (traceback.walk.row - grid.row - 1) / grid.tile_rows,
                                            (traceback.walk.column - grid.column - 1) / grid.tile_columns);

            tile.rows = traceback.walk.row - tile.row;
            tile.columns = traceback.walk.column - tile.column;
            warp_fill(&warp, &tile, unbeaten, false, true);
            walk_tile(&warp, &tile, &traceback);
        }
        if (warp_leads())
            traceback_publish(&traceback, output, launch.outcome_count, index);
    }
}
