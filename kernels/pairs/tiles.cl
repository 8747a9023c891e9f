/* Alignment of any pair in any mode, tile by tile. A family's header says how a crew fills one tile. */
#if defined(ROWS)
#include "pairs/gpu_tile.h"
#elif defined(SCORE_BITS)
#include "pairs/cpu_tile.h"
#else
#error "ROWS or SCORE_BITS is required"
#endif

/* Walks on through a tile whose bits the crew has just written. Only the leader's trail gets the operations. */
INLINE void walk_tile(struct crew *crew, const struct tile *tile, struct trail *trail)
{
    while (crew_leads() && !walk_is_out(trail->walk, tile->sides.job.mode, tile->row, tile->column))
        trail_step(trail, &tile->sides,
                   crew_bits(crew, trail->walk.row - tile->row - 1, trail->walk.column - tile->column - 1));
    trail->walk = crew_share(crew, trail->walk);
}

/* Fills a pair that is one tile, and returns its end. */
INLINE struct pair_end fill_pair(struct crew *crew, const struct tile *tile, bool wants_ends, const bool keeps_bits)
{
    const struct pair_end end = crew_fill(crew, tile, end_initial(tile->sides.job.mode), wants_ends, keeps_bits);

    return end_with_borders(end, &tile->sides.job, tile->gap_open, tile->gap_extend);
}

CREW_KERNEL void score_pairs(PAIR_PARAMETERS(struct pair_job))
{
    CREW(crew);

    CREW_FOR_EACH(index)
    {
        const struct tile tile = tile_of_pair(sides_of(scoring, queries, targets, jobs[index]));
        const struct pair_end end = fill_pair(&crew, &tile, launch.wants_ends, false);

        if (crew_leads())
            outcomes_of(output)[index].end = end;
    }
}

CREW_KERNEL void trace_pairs(PAIR_PARAMETERS(struct pair_job))
{
    CREW(crew);

    CREW_FOR_EACH(index)
    {
        const struct tile tile = tile_of_pair(sides_of(scoring, queries, targets, jobs[index]));
        const struct pair_end end = fill_pair(&crew, &tile, true, true);
        struct trail trail = trail_from(walk_from(end), crew.scratch);

        walk_tile(&crew, &tile, &trail);
        if (crew_leads()) {
            outcomes_of(output)[index].end = end;
            trail_publish(&trail, output, launch.outcome_count, index);
        }
    }
}

/* Moves each strip one tile on. Its outcome holds its best end so far. */
CREW_KERNEL void sweep_grids(PAIR_PARAMETERS(struct pair_grid))
{
    CREW(crew);

    CREW_FOR_EACH(ticket)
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
            crew_fill(&crew, &tile, turn ? *best : end_initial(grid.job.mode), launch.wants_ends, false);

        if (crew_leads())
            *best = end;
    }
}

/* Takes each outcome's walk through some tiles of a grid that has kept all its borders. */
CREW_KERNEL void trace_grids(PAIR_PARAMETERS(struct pair_grid))
{
    CREW(crew);

    CREW_FOR_EACH(index)
    {
        const struct pair_grid grid = jobs[index];
        const struct sides sides = sides_of(scoring, queries, targets - launch.target_origin, grid.job);
        const struct pair_end unbeaten = { INT_MAX, 0, 0 };
        struct trail trail = trail_from(outcomes_of(output)[index].walk, crew.scratch);

        for (uint crossed = 0;
             crossed < launch.most_tiles && !walk_is_out(trail.walk, grid.job.mode, grid.row, grid.column); crossed++) {
            struct tile tile = tile_of_grid(sides, &grid, borders, (trail.walk.row - grid.row - 1) / grid.tile_rows,
                                            (trail.walk.column - grid.column - 1) / grid.tile_columns);

            tile.rows = trail.walk.row - tile.row;
            tile.columns = trail.walk.column - tile.column;
            crew_fill(&crew, &tile, unbeaten, false, true);
            walk_tile(&crew, &tile, &trail);
        }
        if (crew_leads())
            trail_publish(&trail, output, launch.outcome_count, index);
    }
}
