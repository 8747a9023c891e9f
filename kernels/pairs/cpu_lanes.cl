/* Many short pairs on a CPU, one in each 16-bit lane, under a scoring of matches and mismatches. Pairs with a letter
 * outside the classes are declined. A launch's pairs are all local, or none is; neighbours should be alike in size. */
#include "cpu_vectors.h"
#include "pairs/common.h"

#define LANES SHORT_LANES
#define BLOCK 4 /* Columns that go down the rows together; their bits fill a lane. */
#define NEVER SHRT_MAX
#define SPREAD(value) ((short_vector)((short)(value)))

#if VECTOR_BYTES > 16
typedef ushort unsigned_scores __attribute__((ext_vector_type(LANES)));
#else
#define as_unsigned_scores as_ushort8
#endif

union lanes {
    short_vector all;
    short at[LANES];
};

struct batch {
    global short_vector *query, *target; /* Classes, by row and by column. */
    global short_vector *edge;           /* For each row, H of the last column and E of the next. */
    global short_vector *bits;           /* By block and then row. */
    uint rows, columns, fewest_rows, fewest_columns, any_mode;
    union lanes query_length, target_length, mode, is_declined;
    union lanes score, row, column; /* The best ends so far. */
};

/* Writes the classes of `count` letters, `stride` apart, down one lane. Returns whether one has none. */
INLINE bool write_classes(global short *lane, global const uchar *letters, int stride, uint count, uint padded_count,
                          const short *classes)
{
    short seen = 0;

#pragma clang loop vectorize(disable) unroll_count(4)
    for (uint i = 0; i < count; i++, letters += stride)
        seen |= lane[i * LANES] = classes[*letters];
    for (uint i = count; i < padded_count; i++)
        lane[i * LANES] = classes[0];
    return seen < 0;
}

/* By the letter itself. Padding, at 0, and letters that never match differ between the sides. */
struct class_tables {
    short query[2][128], target[128];
};

INLINE short class_value(global const struct pair_scoring *scoring, uint code, short unmatched)
{
    const uint letter_class = code == LETTER_PAD ? CLASS_NEVER_SAME : scoring->letter_class[code];

    return letter_class == CLASS_NONE ? -1 : letter_class == CLASS_NEVER_SAME ? unmatched : letter_class;
}

INLINE void fill_class_tables(struct class_tables *tables, global const struct pair_scoring *scoring)
{
    for (uint letter = 0; letter < 128; letter++) {
        tables->query[0][letter] = class_value(scoring, letter_code(letter), 100);
        tables->query[1][letter] = class_value(scoring, scoring->codes[1][letter], 100);
        tables->target[letter] = class_value(scoring, letter_code(letter), 101);
    }
}

/* Spare lanes repeat the last pair. */
INLINE void load_batch(struct batch *batch, global const uchar *queries, global const uchar *targets,
                       global const struct pair_job *jobs, uint count, const struct class_tables *tables,
                       global short_vector *memory)
{
    batch->rows = batch->columns = batch->any_mode = 0;
    batch->fewest_rows = batch->fewest_columns = NEVER;
    for (global const struct pair_job *job = jobs; job < jobs + count; job++) {
        batch->rows = max(batch->rows, job->query_length);
        batch->columns = max(batch->columns, (job->target_length + BLOCK - 1) / BLOCK * BLOCK);
        batch->fewest_rows = min(batch->fewest_rows, job->query_length);
        batch->fewest_columns = min(batch->fewest_columns, job->target_length);
        batch->any_mode |= job->mode;
    }
    batch->query = memory;
    batch->target = batch->query + batch->rows;
    batch->edge = batch->target + batch->columns;
    batch->bits = batch->edge + 2 * batch->rows;
    for (uint lane = 0; lane < LANES; lane++) {
        const struct pair_job job = jobs[min(lane, count - 1)];
        global const uchar *first = queries + job.query + (job.is_reverse ? job.query_length - 1 : 0);

        batch->query_length.at[lane] = job.query_length;
        batch->target_length.at[lane] = job.target_length;
        batch->mode.at[lane] = job.mode;
        batch->is_declined.at[lane] = write_classes((global short *)batch->query + lane, first, job.is_reverse ? -1 : 1,
                                                    job.query_length, batch->rows, tables->query[job.is_reverse]) +
                                      write_classes((global short *)batch->target + lane, targets + job.target, 1,
                                                    job.target_length, batch->columns, tables->target);
    }
}

struct costs {
    short_vector match, mismatch, open, extend;
    int gap_open, gap_extend;
};

INLINE short_vector has_flag(const struct batch *batch, uint flag)
{
    return (batch->mode.all & SPREAD(flag)) != SPREAD(0);
}

INLINE short_vector border(const struct batch *batch, const struct costs *costs, uint free_start, uint length)
{
    return has_flag(batch, free_start) ? SPREAD(0)
                                       : SPREAD(border_score(false, length, costs->gap_open, costs->gap_extend));
}

/* In local mode this stops at 0, and through E and F so does H. */
INLINE short_vector open_gap(short_vector best, const struct costs *costs, bool is_local)
{
    if (!is_local)
        return best - costs->open;
    return VECTOR_AS(short_vector, VECTOR_SUBTRACT_SATURATED(VECTOR_AS(unsigned_scores, best),
                                                             VECTOR_AS(unsigned_scores, costs->open)));
}

struct block {
    short_vector letter[BLOCK], diagonal[BLOCK], insertion[BLOCK];
    short_vector score[BLOCK], row[BLOCK]; /* Each column's best end. */
    short_vector first_row[BLOCK];         /* Outside local mode: where its ends begin. */
};

/* Which cells are tried as ends. The last two are for local mode. */
enum tracking { TRACK_NOTHING, TRACK_ALLOWED, TRACK_SCORES, TRACK_ALL };

INLINE void fill_rows(struct batch *batch, struct block *block, const struct costs *costs, global short_vector *bits,
                      uint first, uint end, const enum tracking tracking, const bool keeps_bits)
{
    global const short_vector *query = batch->query;
    global short_vector *edge = batch->edge;

    for (size_t i = first; i < end; i++) {
        const short_vector letter = query[i], row = SPREAD(i + 1);
        short_vector left = edge[2 * i], e = edge[2 * i + 1], packed = SPREAD(0);

#pragma unroll
        for (int c = 0; c < BLOCK; c++) {
            const short_vector paired =
                block->diagonal[c] + (letter == block->letter[c] ? costs->match : costs->mismatch);
            /* Gaps open from all but E, which shortens the chain along the row. An insertion after a deletion scores
             * the same in the other order, and that is the one that ties choose. */
            const short_vector f = block->insertion[c], down = VECTOR_MAX(paired, f), best = VECTOR_MAX(down, e);
            const short_vector opened = open_gap(down, costs, tracking >= TRACK_SCORES);
            const short_vector next_e = e - costs->extend, next_f = f - costs->extend;

            if (keeps_bits) {
                /* A deletion goes on through a tie where stopping would lead into an insertion. */
                const short_vector inserts = f > VECTOR_MAX(paired, e);

                packed = e > paired ? packed + SPREAD(BIT_DELETION << 4 * c) : packed;
                packed = inserts ? packed + SPREAD(BIT_INSERTION << 4 * c) : packed;
                packed = next_e > opened + inserts ? packed + SPREAD(BIT_DELETION_EXTENDS << 4 * c) : packed;
                packed = next_f > opened ? packed + SPREAD(BIT_INSERTION_EXTENDS << 4 * c) : packed;
            }
            if (tracking == TRACK_SCORES) {
                block->score[0] = VECTOR_MAX(block->score[0], down);
            } else if (tracking != TRACK_NOTHING) {
                short_vector is_better = best > block->score[c];

                if (tracking == TRACK_ALLOWED)
                    is_better &= (row >= block->first_row[c]) & (row <= batch->query_length.all);
                block->score[c] = is_better ? best : block->score[c];
                block->row[c] = is_better ? row : block->row[c];
            }
            block->diagonal[c] = left;
            left = best;
            e = VECTOR_MAX(next_e, opened);
            block->insertion[c] = VECTOR_MAX(next_f, opened);
        }
        edge[2 * i] = left;
        edge[2 * i + 1] = e;
        if (keeps_bits)
            bits[i] = packed;
    }
}

/* Sets where a mode other than local may end in the block, and returns how many rows hold no end in any lane. */
INLINE uint allow_ends(const struct batch *batch, struct block *block, uint column)
{
    const bool has_last_column = column + BLOCK >= batch->fewest_columns;

#pragma unroll
    for (int c = 0; c < BLOCK; c++) {
        const short_vector at = SPREAD(column + c + 1), length = batch->target_length.all;
        const short_vector before = (at < length) & has_flag(batch, FREE_TARGET_END);
        const short_vector in_last = has_flag(batch, FREE_QUERY_END) ? SPREAD(1) : batch->query_length.all;

        block->first_row[c] = at == length ? in_last : before ? batch->query_length.all : SPREAD(NEVER);
    }
    if (has_last_column && batch->any_mode & FREE_QUERY_END)
        return 0;
    return has_last_column || batch->any_mode & FREE_TARGET_END ? batch->fewest_rows - 1 : batch->rows;
}

INLINE void fill_block(struct batch *batch, const struct costs *costs, uint column, bool wants_ends,
                       const bool keeps_bits)
{
    global short_vector *bits = batch->bits + column / BLOCK * batch->rows;
    struct block block;

#pragma unroll
    for (int c = 0; c < BLOCK; c++) {
        block.letter[c] = batch->target[column + c];
        block.diagonal[c] = border(batch, costs, FREE_TARGET_START, column + c);
        block.insertion[c] =
            open_gap(border(batch, costs, FREE_TARGET_START, column + c + 1), costs, batch->any_mode == MODE_LOCAL);
        block.score[c] = SPREAD(SHRT_MIN);
        block.row[c] = SPREAD(0);
    }
    if (batch->any_mode != MODE_LOCAL) {
        const uint plain_rows = allow_ends(batch, &block, column);

        fill_rows(batch, &block, costs, bits, 0, plain_rows, TRACK_NOTHING, keeps_bits);
        fill_rows(batch, &block, costs, bits, plain_rows, batch->rows, TRACK_ALLOWED, keeps_bits);
    } else if (wants_ends) {
        fill_rows(batch, &block, costs, bits, 0, batch->rows, TRACK_ALL, keeps_bits);
    } else {
        fill_rows(batch, &block, costs, bits, 0, batch->rows, TRACK_SCORES, keeps_bits);
    }
#pragma unroll
    for (int c = 0; c < BLOCK; c++) {
        const short_vector is_better = block.score[c] > batch->score.all;

        batch->score.all = is_better ? block.score[c] : batch->score.all;
        batch->row.all = is_better ? block.row[c] : batch->row.all;
        batch->column.all = is_better ? SPREAD(column + c + 1) : batch->column.all;
    }
}

INLINE void fill_batch(struct batch *batch, global const struct pair_scoring *scoring, bool wants_ends,
                       const bool keeps_bits)
{
    const struct costs costs = { SPREAD(scoring->match),      SPREAD(scoring->mismatch), SPREAD(scoring->gap_open),
                                 SPREAD(scoring->gap_extend), scoring->gap_open,         scoring->gap_extend };

    batch->score.all = SPREAD(batch->any_mode == MODE_LOCAL ? 0 : SHRT_MIN);
    batch->row.all = batch->column.all = SPREAD(0);
    for (uint i = 0; i < batch->rows; i++) {
        batch->edge[2 * i] = border(batch, &costs, FREE_QUERY_START, i + 1);
        batch->edge[2 * i + 1] = open_gap(batch->edge[2 * i], &costs, batch->any_mode == MODE_LOCAL);
    }
    for (uint column = 0; column < batch->columns; column += BLOCK)
        fill_block(batch, &costs, column, wants_ends, keeps_bits);
}

INLINE struct pair_end end_of_lane(const struct batch *batch, const struct sides *sides, uint lane)
{
    const struct pair_end end = { batch->score.at[lane], batch->row.at[lane], batch->column.at[lane] };

    return end_with_borders(end, &sides->job, sides->scoring->gap_open, sides->scoring->gap_extend);
}

INLINE void walk_lane(const struct batch *batch, const struct sides *sides, uint lane, struct trail *trail)
{
    global const ushort *bits = (global const ushort *)batch->bits + lane;

    while (!walk_is_out(trail->walk, sides->job.mode, 0, 0)) {
        const uint row = trail->walk.row - 1, column = trail->walk.column - 1;

        trail_step(trail, sides, bits[(column / BLOCK * batch->rows + row) * LANES] >> column % BLOCK * 4);
    }
}

INLINE void align_batches(PAIR_PARAMETERS(struct pair_job), const bool traces)
{
    const uint batches = (launch.count + LANES - 1) / LANES;
    struct class_tables tables;
    struct batch batch;

    scratch += get_global_id(0) * launch.scratch_bytes;
    fill_class_tables(&tables, scoring);
    for (uint ticket; (ticket = draw_ticket(output, batches)) < batches;) {
        const uint first = ticket * LANES, count = min(launch.count - first, (uint)LANES);

        load_batch(&batch, queries, targets, jobs + first, count, &tables,
                   (global short_vector *)(scratch + launch.most_operations * sizeof(uint)));
        fill_batch(&batch, scoring, traces || launch.wants_ends, traces);
        for (uint lane = 0; lane < count; lane++) {
            const struct sides sides = sides_of(scoring, queries, targets, jobs[first + lane]);
            struct pair_end end = end_of_lane(&batch, &sides, lane);

            if (batch.is_declined.at[lane]) {
                end.score = SCORE_NONE;
            } else if (traces) {
                struct trail trail = trail_from(walk_from(end), scratch);

                walk_lane(&batch, &sides, lane, &trail);
                trail_publish(&trail, output, launch.outcome_count, first + lane);
            }
            outcomes_of(output)[first + lane].end = end;
        }
    }
}

kernel void score_lanes(PAIR_PARAMETERS(struct pair_job))
{
    align_batches(scoring, queries, targets, jobs, strip_grids, borders, scratch, output, launch, false);
}

kernel void trace_lanes(PAIR_PARAMETERS(struct pair_job))
{
    align_batches(scoring, queries, targets, jobs, strip_grids, borders, scratch, output, launch, true);
}
