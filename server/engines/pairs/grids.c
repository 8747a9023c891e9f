/* Pairs of several tiles, many at a time.
 *
 * A sweep fills grids by anti-diagonals, a launch for each, and finds the ends. For a traceback it also keeps as many
 * of the tiles' borders as fit in memory. Where it kept them all, a walk fills the tiles on the path again, with bits.
 * Where it did not, the block between kept borders that holds the walk is swept as a grid of the next level. */
#include <stdlib.h>

#include "engines/pairs/run.h"

#define MOST_PAIRS 16384
#define MOST_QUEUED_SWEEPS 128
#define MOST_TILES_IN_WALK 32

struct long_pair {
    size_t index;
    size_t first_level; /* In the batch's `levels`. */
    unsigned depth;     /* The current level. */
    bool needs_sweep;
    struct pair_outcome outcome;
    struct bytes operations; /* Last one first. */
};

/* The grids being swept, and how far they have come. */
struct sweep {
    struct bytes grids; /* struct pair_grid */
    struct buffer *jobs, *strip_grids, *output;
    uint32_t strips, diagonal, diagonals;
    size_t first_live, live_end; /* Grids outside these are finished. */
};

struct grid_batch {
    enum route route;
    struct bytes pairs;  /* struct long_pair */
    struct bytes levels; /* struct pair_grid */
    uint32_t rows, columns;
    double cells;
    bool has_ends;
    struct buffer *scoring, *letters, *borders;
    struct sweep sweep;
    /* A target too long to copy whole has a batch to itself, and passes through this buffer. */
    struct buffer *window;
    uint64_t window_size, window_begin, window_end;
};

#define FOR_EACH_PAIR(pair, batch)                                                                                     \
    for (struct long_pair * (pair) = BYTES_ITEMS(&(batch)->pairs, struct long_pair);                                   \
         (pair) < BYTES_ITEMS(&(batch)->pairs, struct long_pair) + BYTES_COUNT(&(batch)->pairs, struct long_pair);     \
         (pair)++)

static struct pair_grid *current_grid(const struct grid_batch *batch, const struct long_pair *pair)
{
    return BYTES_ITEMS(&batch->levels, struct pair_grid) + pair->first_level + pair->depth;
}

static void set_extent(struct pair_grid *grid, uint32_t rows, uint32_t columns)
{
    grid->rows = rows;
    grid->columns = columns;
    grid->down = divide_up(rows, grid->tile_rows);
    grid->across = divide_up(columns, grid->tile_columns);
}

static uint32_t diagonals_of(const struct pair_grid *grid)
{
    return grid->down + grid->across - 1;
}

/* Narrow tiles keep more strips at work at once and leave less to fill again; wide ones need fewer launches. */
static struct pair_grid whole_grid(const struct pair_run *run, const struct pair *pair)
{
    const struct pair_sizes *sizes = &run->plan.sizes;
    const uint64_t strips = divide_up(pair->query_length, sizes->tile_rows);
    const uint64_t columns = MIN(pair->target_length / (strips * (run->detail == PAIR_CIGAR ? 16 : 2)),
                                 MIN(sizes->wide_columns, sizes->launch_cells / pair->query_length));
    const bool is_low = pair_plan_tile_route(&run->plan, pair->query_length) == ROUTE_LOW_TILES;
    struct pair_grid grid = {
        .job = pair_job_of(pair),
        .top = BORDER_NONE,
        .left = BORDER_NONE,
        .tile_rows = divide_up(pair->query_length, strips),
        .tile_columns = MIN(MAX(columns, sizes->narrow_columns), pair->target_length),
        .spacing = UINT32_MAX,
    };

    if (run->plan.is_gpu)
        grid.tile_rows = round_up(grid.tile_rows, is_low ? GPU_LOW_ROWS : GPU_ROWS);
    else
        grid.tile_rows = MIN(round_up(grid.tile_rows, WARP_LANES), sizes->tile_rows);
    set_extent(&grid, pair->query_length, pair->target_length);
    return grid;
}

static uint64_t kept_top_cells(const struct pair_grid *grid)
{
    return (uint64_t)((grid->down - 1) / grid->spacing) * grid->across * grid->tile_columns;
}

static uint64_t kept_cells(const struct pair_grid *grid)
{
    return kept_top_cells(grid) + (uint64_t)((grid->across - 1) / grid->spacing) * grid->down * (grid->tile_rows + 1);
}

/* The closest spacing that fits, or else the widest that still cuts the grid. */
static void choose_spacing(struct pair_grid *grid, uint64_t most_bytes)
{
    grid->spacing = 1;
    while (kept_cells(grid) * sizeof(struct border_cell) > most_bytes &&
           2 * (uint64_t)grid->spacing < MAX(grid->down, grid->across))
        grid->spacing *= 2;
}

/* Adds a pair's levels, each as large as it can come to be, and gives them their borders from `*cells` on. */
static void add_levels(const struct pair_run *run, struct grid_batch *batch, struct pair_grid grid, uint64_t *cells)
{
    grid.passing = *cells;
    *cells = grid_passing_slot(&grid, grid.down, 0);
    while (run->detail == PAIR_CIGAR) {
        choose_spacing(&grid, run->plan.sizes.checkpoint_bytes);
        grid.kept_tops = *cells;
        grid.kept_lefts = *cells + kept_top_cells(&grid);
        *cells += kept_cells(&grid);
        if (grid.spacing == 1)
            break;
        bytes_append(&batch->levels, &grid, sizeof grid);
        grid.down = MIN(grid.down, grid.spacing);
        grid.across = MIN(grid.across, grid.spacing);
    }
    bytes_append(&batch->levels, &grid, sizeof grid);
}

static int compare_keys(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* By kernel, and then those with the most launches first, so that a batch's pairs finish together. */
static void sort_long_pairs(struct pair_run *run)
{
    uint64_t *keys = BYTES_ITEMS(&run->long_pairs, uint64_t);

    for (size_t i = 0; i < BYTES_COUNT(&run->long_pairs, uint64_t); i++) {
        const struct pair *pair = &run->pairs[keys[i]];
        const struct pair_grid grid = whole_grid(run, pair);

        keys[i] |= (uint64_t)pair_plan_tile_route(&run->plan, pair->query_length) << 63 |
                   (uint64_t)(INT32_MAX - MIN(diagonals_of(&grid), INT32_MAX)) << 32;
    }
    qsort(keys, BYTES_COUNT(&run->long_pairs, uint64_t), sizeof *keys, compare_keys);
}

/* Takes long pairs until a launch or the memory is full, and returns the cells that their borders need. */
static uint64_t select_pairs(struct pair_run *run, struct grid_batch *batch, struct letter_pack *pack)
{
    const struct pair_sizes *sizes = &run->plan.sizes;
    uint64_t border_cells = 0, launch_cells = 0;

    for (size_t count = 0; run->next_long < BYTES_COUNT(&run->long_pairs, uint64_t); count++, run->next_long++) {
        const struct long_pair added = { .index = (uint32_t)BYTES_ITEMS(&run->long_pairs, uint64_t)[run->next_long],
                                         .first_level = BYTES_COUNT(&batch->levels, struct pair_grid),
                                         .needs_sweep = true };
        const struct pair *pair = &run->pairs[added.index];
        const enum route route = pair_plan_tile_route(&run->plan, pair->query_length);
        const bool needs_window = pair->target_length > 8 * sizes->letter_bytes;
        struct pair_grid grid = whole_grid(run, pair);

        if (count && (count == MOST_PAIRS || route != batch->route || needs_window || batch->window_size ||
                      launch_cells >= sizes->launch_cells || pack->size >= 8 * sizes->letter_bytes ||
                      border_cells * sizeof(struct border_cell) >= sizes->checkpoint_bytes))
            break;
        grid.job.query = letter_pack_add_query(pack, pair);
        if (needs_window)
            batch->window_size = sizes->letter_bytes + (uint64_t)MAX(grid.down, MOST_TILES_IN_WALK) * grid.tile_columns;
        else
            grid.job.target = letter_pack_add(pack, pair->target, pair->target_length);
        add_levels(run, batch, grid, &border_cells);
        bytes_append(&batch->pairs, &added, sizeof added);
        launch_cells += (uint64_t)MIN(grid.down, grid.across) * (grid.tile_rows + WARP_LANES) * grid.tile_columns;
        batch->route = route;
        batch->rows = MAX(batch->rows, grid.tile_rows);
        batch->columns = MAX(batch->columns, grid.tile_columns);
        batch->cells += pair_cells(pair);
    }
    return border_cells;
}

static struct buffer *upload_lasting(struct worker *worker, struct buffer **buffer, const void *data, size_t size,
                                     struct error *err)
{
    void *staged = (*buffer = buffer_create(worker, size, err)) ? buffer_stage(worker, *buffer, err) : NULL;

    if (staged && size)
        memcpy(staged, data, size);
    return staged && buffer_send(worker, *buffer, size, err) ? *buffer : NULL;
}

static bool open_batch(struct pair_run *run, struct worker *worker, struct error *err)
{
    struct grid_batch *batch = run->grids = allocate(1, sizeof *batch, err);
    struct letter_pack pack = { 0 };

    if (!batch)
        return false;
    if (run->next_long == 0)
        sort_long_pairs(run);
    const uint64_t border_cells = select_pairs(run, batch, &pack);
    const bool ok = bytes_check(&batch->pairs, err) && bytes_check(&batch->levels, err) &&
                    letter_pack_send(&pack, worker, batch->letters = buffer_create(worker, pack.size, err), err) &&
                    upload_lasting(worker, &batch->scoring, &run->plan.scoring, sizeof run->plan.scoring, err) &&
                    (batch->borders = buffer_create(worker, border_cells * sizeof(struct border_cell), err)) &&
                    (!batch->window_size || (batch->window = buffer_create(worker, batch->window_size, err)));

    bytes_free(&pack.spans);
    return ok;
}

static struct pair_call call_for(const struct grid_batch *batch, enum pair_task task)
{
    return (struct pair_call){ .route = batch->route,
                               .task = task,
                               .rows = batch->rows,
                               .columns = batch->columns,
                               .scoring = batch->scoring,
                               .queries = batch->letters,
                               .targets = batch->window ? batch->window : batch->letters,
                               .borders = batch->borders };
}

/* If the batch has a window, makes it hold the columns of `grid` from tile `first_turn` up to `end_turn`. */
static bool move_window(const struct pair_run *run, struct worker *worker, const struct pair_grid *grid,
                        uint64_t first_turn, uint64_t end_turn, struct pair_call *call, struct error *err)
{
    struct grid_batch *batch = run->grids;
    const uint64_t begin = grid->column + first_turn * grid->tile_columns;
    const uint64_t end = grid->column + MIN(end_turn * grid->tile_columns, grid->columns);

    if (batch->window && (begin < batch->window_begin || end > batch->window_end)) {
        const struct pair *pair = &run->pairs[BYTES_ITEMS(&batch->pairs, struct long_pair)->index];
        uint8_t *staged = worker_finish(worker, err) ? buffer_stage(worker, batch->window, err) : NULL;

        if (!staged)
            return false;
        batch->window_begin = begin < batch->window_begin ? end - MIN(end, batch->window_size) : begin;
        batch->window_end = MIN(batch->window_begin + batch->window_size, pair->target_length);
        memcpy(staged, pair->target + batch->window_begin, batch->window_end - batch->window_begin);
        if (!buffer_send(worker, batch->window, batch->window_end - batch->window_begin, err))
            return false;
    }
    call->launch.target_origin = batch->window_begin;
    return true;
}

static void clear_sweep(struct sweep *sweep)
{
    bytes_free(&sweep->grids);
    buffer_release(sweep->jobs);
    buffer_release(sweep->strip_grids);
    buffer_release(sweep->output);
    *sweep = (struct sweep){ 0 };
}

/* Sets up a sweep of every grid that waits for one; there may be none. */
static bool begin_sweep(struct grid_batch *batch, struct worker *worker, struct error *err)
{
    struct sweep *sweep = &batch->sweep;
    struct bytes strip_grids = { 0 };

    FOR_EACH_PAIR(pair, batch)
    {
        struct pair_grid *grid = current_grid(batch, pair);

        if (!pair->needs_sweep)
            continue;
        pair->needs_sweep = false;
        grid->first_strip = sweep->strips;
        bytes_append(&sweep->grids, grid, sizeof *grid);
        for (uint32_t strip = 0; strip < grid->down; strip++)
            bytes_append(&strip_grids, &(uint32_t){ sweep->live_end }, sizeof(uint32_t));
        sweep->live_end++;
        sweep->strips += grid->down;
        sweep->diagonals = MAX(sweep->diagonals, diagonals_of(grid));
    }
    const bool ok =
        !sweep->strips || (bytes_check(&sweep->grids, err) && bytes_check(&strip_grids, err) &&
                           upload_lasting(worker, &sweep->jobs, sweep->grids.data, sweep->grids.size, err) &&
                           upload_lasting(worker, &sweep->strip_grids, strip_grids.data, strip_grids.size, err) &&
                           (sweep->output = buffer_create(worker, pair_output_size(sweep->strips, 0), err)) &&
                           buffer_zero(worker, sweep->output, sizeof(struct pair_output), err));

    bytes_free(&strip_grids);
    return ok;
}

/* Launches the next diagonal, over the strips from the first to the last that have a tile on it. */
static bool launch_diagonal(const struct pair_run *run, struct worker *worker, struct pair_call *call,
                            struct error *err)
{
    struct sweep *sweep = &run->grids->sweep;
    const struct pair_grid *grids = BYTES_ITEMS(&sweep->grids, struct pair_grid);
    const uint32_t diagonal = sweep->diagonal++;

    while (diagonals_of(&grids[sweep->first_live]) <= diagonal)
        sweep->first_live++;
    while (diagonals_of(&grids[sweep->live_end - 1]) <= diagonal)
        sweep->live_end--;
    const struct pair_grid *first = &grids[sweep->first_live], *last = &grids[sweep->live_end - 1];

    call->launch.diagonal = diagonal;
    call->launch.first = first->first_strip + diagonal - MIN(diagonal, first->across - 1);
    call->launch.count = last->first_strip + MIN(diagonal + 1, last->down) - call->launch.first;
    return move_window(run, worker, first, diagonal - MIN(diagonal, first->down - 1), diagonal + 1, call, err) &&
           pair_call_launch(run, worker, call, err);
}

static void take_ends(struct grid_batch *batch, const struct scoring *scoring, const struct pair_outcome *strips)
{
    FOR_EACH_PAIR(pair, batch)
    {
        const struct pair_grid *grid = current_grid(batch, pair);
        struct pair_end end = end_initial(grid->job.mode);

        for (uint32_t strip = 0; strip < grid->down; strip++)
            end = end_better(end, strips[grid->first_strip + strip].end);
        pair->outcome.end = end_with_borders(end, &grid->job, scoring->gap_open, scoring->gap_extend);
        pair->outcome.walk = walk_from(pair->outcome.end);
    }
    batch->has_ends = true;
}

/* Runs about a launch's worth of diagonals. */
static bool continue_sweep(struct pair_run *run, struct worker *worker, struct error *err)
{
    struct grid_batch *batch = run->grids;
    struct sweep *sweep = &batch->sweep;
    struct pair_call call = call_for(batch, TASK_SWEEP_GRIDS);
    uint64_t cells = 0;

    call.jobs = sweep->jobs;
    call.strip_grids = sweep->strip_grids;
    call.output = sweep->output;
    call.most_count = call.launch.outcome_count = sweep->strips;
    call.launch.wants_ends = run->detail != PAIR_SCORE && !batch->has_ends;
    for (unsigned queued = 0; sweep->diagonal < sweep->diagonals; queued++) {
        if (queued == MOST_QUEUED_SWEEPS || cells >= run->plan.sizes.launch_cells)
            return worker_finish(worker, err);
        if (!launch_diagonal(run, worker, &call, err))
            return false;
        /* A launch with few tiles takes as long as one that fills the device. */
        cells += (uint64_t)MAX(call.launch.count, worker_device(worker)->compute_units) * batch->rows * batch->columns;
    }
    const struct pair_outcome *strips = pair_call_fetch(worker, &call, 0, err);

    if (!strips)
        return false;
    if (!batch->has_ends)
        take_ends(batch, run->scoring, strips);
    clear_sweep(sweep);
    return true;
}

static bool has_left(const struct pair_grid *grid, struct pair_walk walk)
{
    return walk_is_out(walk, grid->job.mode, grid->row, grid->column);
}

/* Makes the block of `grid` that holds the walk the grid of the next level, which follows it in memory. */
static void enter_block(struct pair_grid *grid, struct pair_walk walk)
{
    const uint32_t strip = (walk.row - grid->row - 1) / grid->tile_rows / grid->spacing * grid->spacing;
    const uint32_t turn = (walk.column - grid->column - 1) / grid->tile_columns / grid->spacing * grid->spacing;
    struct pair_grid *block = grid + 1;

    block->top = grid_top(grid, strip, turn);
    block->left = grid_left(grid, strip, turn);
    block->row = grid->row + strip * grid->tile_rows;
    block->column = grid->column + turn * grid->tile_columns;
    set_extent(block, walk.row - block->row, walk.column - block->column);
}

/* Brings each walk to the level where it can go on. Returns whether any is unfinished. */
static bool settle_levels(struct grid_batch *batch)
{
    bool is_any_unfinished = false;

    FOR_EACH_PAIR(pair, batch)
    {
        while (pair->depth && has_left(current_grid(batch, pair), pair->outcome.walk))
            pair->depth--;
        struct pair_grid *grid = current_grid(batch, pair);

        if (has_left(grid, pair->outcome.walk))
            continue;
        is_any_unfinished = true;
        if (grid->spacing > 1) {
            enter_block(grid, pair->outcome.walk);
            pair->depth++;
            pair->needs_sweep = true;
        }
    }
    return is_any_unfinished;
}

/* Sends every pair's grid and walk, and returns the operations that they may find. A finished walk finds none. */
static bool send_walks(const struct pair_run *run, struct worker *worker, struct pair_call *call, uint64_t *operations,
                       struct error *err)
{
    const size_t count = call->launch.count;
    struct pair_grid *grids = NULL;
    struct pair_output *output = NULL;

    FOR_EACH_PAIR(pair, run->grids)
    {
        const struct pair_grid *grid = current_grid(run->grids, pair);
        const uint64_t most = MIN(pair_most_operations(&run->pairs[pair->index]),
                                  (uint64_t)call->launch.most_tiles * (grid->tile_rows + grid->tile_columns));

        call->launch.most_operations = MAX(call->launch.most_operations, most);
        *operations += most;
    }
    if (!(call->jobs = scratch_take(worker, count * sizeof *grids, err)) ||
        !(call->output = scratch_take(worker, pair_output_size(count, *operations), err)) ||
        !(grids = buffer_stage(worker, call->jobs, err)) || !(output = buffer_stage(worker, call->output, err)))
        return false;

    struct pair_outcome *outcome = (struct pair_outcome *)(output + 1);
    *output = (struct pair_output){ 0 };
    FOR_EACH_PAIR(pair, run->grids)
    {
        *grids++ = *current_grid(run->grids, pair);
        *outcome++ = pair->outcome;
    }
    return buffer_send(worker, call->jobs, count * sizeof *grids, err) &&
           buffer_send(worker, call->output, pair_output_size(count, 0), err);
}

static bool continue_walks(struct pair_run *run, struct worker *worker, struct error *err)
{
    struct grid_batch *batch = run->grids;
    const struct long_pair *first = BYTES_ITEMS(&batch->pairs, struct long_pair);
    const struct pair_grid *grid = current_grid(batch, first);
    const uint32_t count = BYTES_COUNT(&batch->pairs, struct long_pair);
    const uint64_t tiles = run->plan.sizes.launch_cells / 2 / ((uint64_t)count * batch->rows * batch->columns);
    const uint64_t end_turn = divide_up(first->outcome.walk.column - grid->column, grid->tile_columns);
    struct pair_call call = call_for(batch, TASK_TRACE_GRIDS);
    const struct pair_outcome *outcome;
    uint64_t most_operations = 0;

    call.most_count = call.launch.count = call.launch.outcome_count = count;
    call.launch.most_tiles = MAX(MIN(tiles, MOST_TILES_IN_WALK), 1);
    if (!move_window(run, worker, grid, end_turn - MIN(end_turn, call.launch.most_tiles), end_turn, &call, err) ||
        !send_walks(run, worker, &call, &most_operations, err) || !pair_call_launch(run, worker, &call, err) ||
        !(outcome = pair_call_fetch(worker, &call, most_operations, err)))
        return false;

    const uint32_t *operations = (const uint32_t *)(outcome + count);
    FOR_EACH_PAIR(pair, batch)
    {
        pair->outcome.walk = outcome->walk;
        bytes_append(&pair->operations, operations + outcome->first_operation,
                     outcome->operation_count * sizeof *operations);
        if (!bytes_check(&pair->operations, err))
            return false;
        outcome++;
    }
    return true;
}

static void close_batch(struct pair_run *run)
{
    FOR_EACH_PAIR(pair, run->grids)
    {
        pair_run_record(run, pair->index, &pair->outcome, BYTES_ITEMS(&pair->operations, uint32_t),
                        BYTES_COUNT(&pair->operations, uint32_t));
    }
    grid_batch_destroy(run->grids);
    run->grids = NULL;
}

bool pair_run_advance_grids(struct pair_run *run, struct worker *worker, struct error *err)
{
    if (!run->grids && !open_batch(run, worker, err))
        return false;
    struct grid_batch *batch = run->grids;

    if (!batch->sweep.strips && !begin_sweep(batch, worker, err))
        return false;
    if (!(batch->sweep.strips ? continue_sweep(run, worker, err) : continue_walks(run, worker, err)))
        return false;
    if (!batch->sweep.strips && (run->detail != PAIR_CIGAR || !settle_levels(batch)))
        close_batch(run);
    return true;
}

double grid_batch_progress(const struct grid_batch *batch)
{
    /* The traceback is a small share of the work. */
    return 0.95 * batch->cells * (batch->has_ends ? 1 : (double)batch->sweep.diagonal / MAX(batch->sweep.diagonals, 1));
}

void grid_batch_destroy(struct grid_batch *batch)
{
    if (!batch)
        return;
    FOR_EACH_PAIR(pair, batch)
    {
        bytes_free(&pair->operations);
    }
    clear_sweep(&batch->sweep);
    buffer_release(batch->scoring);
    buffer_release(batch->letters);
    buffer_release(batch->borders);
    buffer_release(batch->window);
    bytes_free(&batch->pairs);
    bytes_free(&batch->levels);
    free(batch);
}
