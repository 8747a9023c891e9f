/* Pairs that fit one tile: sorted by kernel and size, and finished in one launch for each kernel. */
#include <stdlib.h>

#include "device/resident.h"
#include "engines/pairs/run.h"

#define MOST_PAIRS ((size_t)1 << 17)
#define MOST_OPERATIONS ((uint64_t)4 << 20)
#define SIZE_STEPS 32
#define KEYS_IN_ROUTE (SIZE_STEPS * SIZE_STEPS)
#define NOT_SHORT UINT16_MAX
#define MOST_TURNED_ROWS 64
#define MOST_TURNED_COLUMNS 65536 /* A grid needs memory for each row. */
#define MOST_QUEUE_ROWS (KEYS_IN_ROUTE * QUEUE_ROW_STEP)
#define MOST_QUEUE_CELLS (1 << 24)
/* In times the speed of tiles. The lanes empty as a launch ends, so launches are long unless small jobs wait. */
#define QUEUE_SPEED 5
#define LONG_QUEUE_LAUNCHES 4

struct batch {
    struct letter_source queries, targets;
    size_t first, end; /* In the run's pairs, long ones included. */
    size_t count;
    uint32_t tallest;
    uint16_t *keys;  /* From `first` on. */
    uint32_t *order; /* Indexes from `first`, by key. */
    uint32_t key_ends[ROUTE_COUNT * KEYS_IN_ROUTE];
};

static uint64_t piece_of(const struct sequence_set *set, const uint8_t *letters)
{
    return set ? (uint64_t)(letters - set->letters) / RESIDENT_PIECE_LETTERS : 0;
}

/* Falls as the length grows, so that the largest pairs start first: in steps of 16, and from 256 of a quarter. */
static unsigned size_step(uint32_t length)
{
    const unsigned top_bit = 31 - __builtin_clz(length);
    const unsigned step = length < 256 ? length / 16 : 4 * (top_bit - 4) + (length >> (top_bit - 2) & 3);

    return SIZE_STEPS - 1 - MIN(step, SIZE_STEPS - 1);
}

static uint32_t band_at(const struct pair_run *run, size_t index)
{
    return run->bands ? run->bands[index] : BAND_NONE;
}

static bool fits_tile(const struct pair_plan *plan, const struct pair *pair)
{
    return pair->query_length <= plan->sizes.tile_rows && pair->target_length <= plan->whole_columns;
}

/* Leaves a pair to the grids. They copy its letters, so a flat one can simply be turned. */
static void pass_over(struct pair_run *run, size_t index)
{
    struct pair *pair = &run->pairs[index];

    if (run->plan.may_transpose && !pair->is_reverse && pair->query_length <= MOST_TURNED_ROWS &&
        pair->target_length <= MOST_TURNED_COLUMNS)
        *pair = (struct pair){ pair->target, pair->query, pair->target_length, pair->query_length,
                               .mode = alignment_mode_transposed(pair->mode) };
    bytes_append(&run->long_pairs, &(uint64_t){ index }, sizeof(uint64_t));
}

static bool suits_queue(const struct pair_plan *plan, const struct pair *pair)
{
    return plan->has_queue && pair->mode == MODE_LOCAL && pair->query_length <= MOST_QUEUE_ROWS &&
           (uint64_t)pair->query_length * pair->target_length <= MOST_QUEUE_CELLS &&
           MAX(pair->query_length, pair->target_length) > plan->longest_packed;
}

static enum route route_of(const struct pair_plan *plan, const struct pair *pair, uint32_t band)
{
    const uint32_t rows = pair->query_length, longer = MAX(rows, pair->target_length);

    if (rows <= plan->longest_packed && plan->is_gpu && pair->mode == MODE_LOCAL)
        return ROUTE_HALVES_8 + (rows > 8 * GPU_HALVES_ROWS) + (rows > 16 * GPU_HALVES_ROWS);
    if (longer <= plan->longest_banded && band < longer)
        return ROUTE_BANDED_LANES;
    if (longer <= plan->longest_packed && !plan->is_gpu)
        return pair->mode == MODE_LOCAL ? ROUTE_LOCAL_LANES : ROUTE_LANES;
    return suits_queue(plan, pair) ? ROUTE_QUEUE : pair_plan_tile_route(plan, rows);
}

/* By kernel, rows and then the columns that a row has to fill. */
static uint16_t key_of(const struct pair_plan *plan, const struct pair *pair, uint32_t band)
{
    const enum route route = route_of(plan, pair, band);
    const uint32_t width = route == ROUTE_BANDED_LANES ? 4 * band + 1 : pair->target_length;

    if (route == ROUTE_QUEUE)
        return (route + 1) * KEYS_IN_ROUTE - divide_up(pair->query_length, QUEUE_ROW_STEP);
    return route * KEYS_IN_ROUTE + size_step(pair->query_length) * SIZE_STEPS + size_step(width);
}

/* Takes pairs until a launch is full or their letters lie in another piece, and counts each key. */
static void select_pairs(struct pair_run *run, struct batch *batch, size_t end, bool is_hurried)
{
    const unsigned queue_speed = QUEUE_SPEED * (is_hurried ? 1 : LONG_QUEUE_LAUNCHES);
    const struct pair_plan *plan = &run->plan;
    const struct pair *first = &run->pairs[batch->first];
    uint64_t cells = 0, letters = 0, operations = 0;

    batch->queries = (struct letter_source){ run->query_set, piece_of(run->query_set, first->query) };
    batch->targets = (struct letter_source){ run->target_set, piece_of(run->target_set, first->target) };
    for (batch->end = batch->first; batch->end < end; batch->end++) {
        const struct pair *pair = &run->pairs[batch->end];
        uint16_t *key = &batch->keys[batch->end - batch->first];

        if (run->is_split && run->is_split[batch->end]) {
            *key = NOT_SHORT;
            continue;
        }
        if (!fits_tile(plan, pair) && !suits_queue(plan, pair)) {
            pass_over(run, batch->end);
            *key = NOT_SHORT;
            continue;
        }
        if (cells >= plan->sizes.launch_cells || letters >= plan->sizes.letter_bytes || operations >= MOST_OPERATIONS ||
            piece_of(run->query_set, pair->query) != batch->queries.piece ||
            piece_of(run->target_set, pair->target) != batch->targets.piece)
            break;
        const uint64_t own_cells = (uint64_t)(pair->query_length + WARP_LANES) * pair->target_length;

        cells += suits_queue(plan, pair) ? own_cells / queue_speed : own_cells;
        letters += (run->query_set ? 0 : pair_query_bytes(pair)) + (run->target_set ? 0 : pair->target_length);
        operations += run->detail == PAIR_CIGAR ? pair_most_operations(pair) : 0;
        *key = key_of(plan, pair, band_at(run, batch->end));
        batch->key_ends[*key]++;
        batch->tallest = MAX(batch->tallest, pair->query_length);
        batch->count++;
    }
}

static void sort_pairs(struct batch *batch)
{
    for (uint32_t key = 0, total = 0; key < COUNT_OF(batch->key_ends); key++) {
        total += batch->key_ends[key];
        batch->key_ends[key] = total - batch->key_ends[key];
    }
    for (uint32_t i = 0; i < batch->end - batch->first; i++)
        if (batch->keys[i] != NOT_SHORT)
            batch->order[batch->key_ends[batch->keys[i]]++] = i;
}

/* On a CPU a column costs as much as some hundred more rows. */
static struct pair_job with_fewest_columns(struct pair_job job)
{
    if (job.is_reverse || job.target_length <= job.query_length)
        return job;
    return (struct pair_job){ .query = job.target,
                              .target = job.query,
                              .query_length = job.target_length,
                              .target_length = job.query_length,
                              .mode = alignment_mode_transposed(job.mode),
                              .is_transposed = true,
                              .band = job.band };
}

/* Sends the jobs and their letters, and adds up the operations that they may have. */
static bool send_jobs(const struct pair_run *run, struct worker *worker, const struct batch *batch,
                      const uint32_t *order, struct pair_call *call, uint64_t *operations, struct error *err)
{
    const size_t size = call->launch.count * sizeof(struct pair_job);
    struct pair_job *jobs =
        (call->jobs = scratch_take(worker, size, err)) ? buffer_stage(worker, call->jobs, err) : NULL;
    struct letter_pack pack = { 0 };

    if (!jobs)
        return false;
    /* Copies, which the compiler need not read again after each store. */
    const struct letter_source queries = batch->queries, targets = batch->targets;
    const struct pair *pairs = run->pairs + batch->first;
    uint32_t rows = 0, columns = 0;

    for (uint32_t i = 0, count = call->launch.count; i < count; i++) {
        const struct pair *pair = &pairs[order[i]];
        struct pair_job job = pair_job_of(pair);

        job.query = pair->scores ? letter_pack_add_query(&pack, pair)
                                 : letter_source_place(&queries, &pack, pair->query, pair->query_length);
        job.target = letter_source_place(&targets, &pack, pair->target, pair->target_length);
        if (call->route == ROUTE_BANDED_LANES)
            job.band = band_at(run, batch->first + order[i]);
        if (call->route == ROUTE_TILES && run->plan.may_transpose)
            job = with_fewest_columns(job);
        rows = MAX(rows, job.query_length);
        columns = MAX(columns, job.target_length);
        jobs[i] = job;
        if (run->detail == PAIR_CIGAR) {
            call->launch.most_operations = MAX(call->launch.most_operations, pair_most_operations(pair));
            *operations += pair_most_operations(pair);
        }
    }
    call->rows = rows;
    call->columns = columns;

    struct buffer *copies = scratch_take(worker, pack.size, err);
    const bool ok = letter_pack_send(&pack, worker, copies, err) && buffer_send(worker, call->jobs, size, err) &&
                    (call->queries = letter_source_buffer(worker, &batch->queries, copies, err)) &&
                    (call->targets = letter_source_buffer(worker, &batch->targets, copies, err));

    bytes_free(&pack.spans);
    return ok;
}

static double cells_outside_band(const struct pair *pair, uint32_t band)
{
    const uint64_t below = pair->query_length - MIN(pair->query_length, band + 1);
    const uint64_t above = pair->target_length - MIN(pair->target_length, band + 1);

    return (double)(below * (below + 1) + above * (above + 1)) / 2;
}

/* Aligns the first `*count` pairs of `order`. Those that the kernel declines are left at its front, and counted. */
static bool align_on_route(struct pair_run *run, struct worker *worker, const struct batch *batch, enum route route,
                           uint32_t *order, uint32_t *count, struct error *err)
{
    struct pair_call call = {
        .route = route,
        .task = run->detail == PAIR_CIGAR ? TASK_TRACE_PAIRS : TASK_SCORE_PAIRS,
        .most_count = *count,
        .launch = { .count = *count, .outcome_count = *count, .wants_ends = run->detail != PAIR_SCORE },
    };
    const struct pair_outcome *outcomes;
    uint64_t most_operations = 0;

    if (!*count)
        return true;
    if (!(call.scoring = scratch_upload(worker, &run->plan.scoring, sizeof run->plan.scoring, err)) ||
        !send_jobs(run, worker, batch, order, &call, &most_operations, err) ||
        !(call.output = scratch_take(worker, pair_output_size(*count, most_operations), err)) ||
        !buffer_zero(worker, call.output, sizeof(struct pair_output), err) ||
        !pair_call_launch(run, worker, &call, err) ||
        !(outcomes = pair_call_fetch(worker, &call, most_operations, err)))
        return false;

    const uint32_t *operations = (const uint32_t *)(outcomes + call.launch.count);
    *count = 0;
    for (uint32_t i = 0; i < call.launch.count; i++) {
        const size_t index = batch->first + order[i];

        if (outcomes[i].end.score == SCORE_NONE) {
            order[(*count)++] = order[i];
            continue;
        }
        if (route == ROUTE_BANDED_LANES)
            run->skipped_cells += cells_outside_band(&run->pairs[index], band_at(run, index));
        if (run->detail == PAIR_CIGAR)
            pair_run_record(run, index, &outcomes[i], operations + outcomes[i].first_operation,
                            outcomes[i].operation_count);
        else
            pair_run_record(run, index, &outcomes[i], NULL, 0);
    }
    return true;
}

/* Any pair can go this way. One that came for the queue may need a grid. */
static bool align_in_tiles(struct pair_run *run, struct worker *worker, const struct batch *batch, uint32_t *order,
                           uint32_t count, struct error *err)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (fits_tile(&run->plan, &run->pairs[batch->first + order[i]]))
            order[kept++] = order[i];
        else
            pass_over(run, batch->first + order[i]);
    }
    return align_on_route(run, worker, batch, pair_plan_tile_route(&run->plan, batch->tallest), order, &kept, err);
}

static bool align_batch(struct pair_run *run, struct worker *worker, struct batch *batch, struct error *err)
{
    const uint32_t fewest = run->plan.sizes.fewest_for_lanes;
    uint32_t begin = 0;

    if (batch->count < fewest)
        return align_in_tiles(run, worker, batch, batch->order, batch->count, err);
    for (enum route route = 0; route < ROUTE_COUNT; route++) {
        const uint32_t end = batch->key_ends[(route + 1) * KEYS_IN_ROUTE - 1];
        uint32_t count = end - begin;

        if (((route != ROUTE_QUEUE || count >= fewest) &&
             !align_on_route(run, worker, batch, route, batch->order + begin, &count, err)) ||
            !align_in_tiles(run, worker, batch, batch->order + begin, count, err))
            return false;
        begin = end;
    }
    return true;
}

bool pair_run_next_batch(struct pair_run *run, struct worker *worker, struct error *err)
{
    const size_t most = MIN(run->count - run->next, MOST_PAIRS);
    struct batch batch = { .first = run->next, .order = malloc(most * (sizeof *batch.order + sizeof *batch.keys)) };

    if (!batch.order)
        return error_no_memory(err);
    batch.keys = (uint16_t *)(batch.order + most);
    select_pairs(run, &batch, run->next + most, worker_is_hurried(worker));
    sort_pairs(&batch);
    run->next = batch.end;
    const bool ok = align_batch(run, worker, &batch, err) && bytes_check(&run->long_pairs, err);

    free(batch.order);
    return ok;
}
