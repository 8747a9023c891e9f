/* A batch of short pairs on a CPU, one in each 16-bit lane, under a scoring of matches and mismatches. Its pairs are
 * all local, or none is. */
#ifndef PAIRS_CPU_LANES_H
#define PAIRS_CPU_LANES_H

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
    global short_vector *corner;         /* For each column of the corner, H above the one before it, and F. */
    uint corner_start;                   /* The rows and columns that were filled in 8 bits. */
    uint rows, columns, fewest_rows, fewest_columns, any_mode;
    uint band; /* The widest. */
    union lanes query_length, target_length, mode, is_reverse, is_declined;
    union lanes score, row, column; /* The best ends so far. */
};

/* Classes by letter code, for vector_look_up(): the first 16 codes and the rest. */
struct class_table {
    char_vector halves[2];
};

struct class_tables {
    struct class_table query, complement, target;
};

/* Padding, and letters that are never the same, get `unmatched`, which differs between the sides. No class is -1. */
INLINE struct class_table class_table_of(global const struct pair_scoring *scoring, bool is_complement, char unmatched)
{
    union {
        struct class_table table;
        char at[2][BYTE_LANES];
    } filled;

    for (uint i = 0; i < 2 * BYTE_LANES; i++) {
        const uint code = scoring->codes[is_complement][i / BYTE_LANES * 16 + i % 16];
        const uint found = code == LETTER_PAD ? CLASS_NEVER_SAME : scoring->letter_class[code];

        filled.at[i / BYTE_LANES][i % BYTE_LANES] = found == CLASS_NONE         ? -1
                                                    : found == CLASS_NEVER_SAME ? unmatched
                                                                                : found;
    }
    return filled.table;
}

INLINE short_vector classes_of(const struct class_table *table, short_vector letters)
{
    const char_vector bytes = VECTOR_AS(char_vector, letters);
    const char_vector codes = bytes == (char)'*' ? (char_vector)(LETTER_STOP) : bytes & (char)31;

    return VECTOR_AS(short_vector, vector_look_up(table->halves[0], codes + (char)0x70) |
                                       vector_look_up(table->halves[1], codes - (char)16));
}

/* Writes a sequence down one lane, two letters into every other vector, and pads it to `padded` letters. */
INLINE void write_letters(global ushort *lane, global const uchar *letters, uint count, uint padded, bool is_reverse)
{
    size_t i = 0;

    if (is_reverse)
#pragma clang loop vectorize(disable) unroll_count(4)
        for (; i + 1 < count; i += 2)
            lane[i * LANES] = letters[count - 1 - i] | letters[count - 2 - i] << 8;
    else
#pragma clang loop vectorize(disable) unroll_count(4)
        for (; i + 1 < count; i += 2)
            lane[i * LANES] = letters[i] | letters[i + 1] << 8;
    for (; i < padded; i += 2)
        lane[i * LANES] = i < count ? letters[is_reverse ? 0 : i] : 0;
}

/* Turns what write_letters() left into a vector of classes for each letter. Marks the lanes where one has none. */
INLINE void spread_classes(struct batch *batch, global short_vector *letters, uint padded,
                           const struct class_table *table, const struct class_table *reverse_table)
{
    for (uint i = 0; i < padded; i += 2) {
        const short_vector two =
            batch->is_reverse.all ? classes_of(reverse_table, letters[i]) : classes_of(table, letters[i]);

        batch->is_declined.all |= two & SPREAD(0x8080);
        letters[i] = two & SPREAD(0xff);
        letters[i + 1] = two >> 8;
    }
}

/* Sets the sizes that hold all of `jobs`, and that no end has been found. */
INLINE void begin_batch(struct batch *batch, global const struct pair_job *jobs, uint count)
{
    batch->rows = batch->columns = batch->any_mode = batch->band = 0;
    batch->fewest_rows = batch->fewest_columns = NEVER;
    for (global const struct pair_job *job = jobs; job < jobs + count; job++) {
        batch->rows = max(batch->rows, job->query_length);
        batch->columns = max(batch->columns, (job->target_length + BLOCK - 1) / BLOCK * BLOCK);
        batch->fewest_rows = min(batch->fewest_rows, job->query_length);
        batch->fewest_columns = min(batch->fewest_columns, job->target_length);
        batch->any_mode |= job->mode;
        batch->band = max(batch->band, (uint)job->band);
    }
    batch->score.all = SPREAD(batch->any_mode == MODE_LOCAL ? 0 : SHRT_MIN);
    batch->row.all = batch->column.all = SPREAD(0);
}

/* Spare lanes repeat the last pair. */
INLINE void load_batch(struct batch *batch, global const uchar *queries, global const uchar *targets,
                       global const struct pair_job *jobs, uint count, const struct class_tables *tables,
                       global short_vector *memory)
{
    batch->query = memory;
    batch->target = batch->query + batch->rows + 1;
    batch->edge = batch->target + batch->columns;
    batch->corner = batch->edge + 2 * batch->rows;
    batch->bits = batch->corner + 2 * batch->columns;
    batch->corner_start = 0;
    for (uint lane = 0; lane < LANES; lane++) {
        const struct pair_job job = jobs[min(lane, count - 1)];

        batch->query_length.at[lane] = job.query_length;
        batch->target_length.at[lane] = job.target_length;
        batch->mode.at[lane] = job.mode;
        batch->is_reverse.at[lane] = -job.is_reverse;
        write_letters((global ushort *)batch->query + lane, queries + job.query, job.query_length, batch->rows,
                      job.is_reverse);
        write_letters((global ushort *)batch->target + lane, targets + job.target, job.target_length, batch->columns,
                      false);
    }
    batch->is_declined.all = SPREAD(0);
    spread_classes(batch, batch->query, batch->rows, &tables->query, &tables->complement);
    spread_classes(batch, batch->target, batch->columns, &tables->target, &tables->target);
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

/* A cell's bits, in the top four of each lane. Its scores lie within 4096 of each other, so all four show the sign of a
 * difference, which is cheaper than a comparison. Here BIT_DELETION, which means that E is the best, comes first. */
INLINE short_vector cell_bits(short_vector paired, short_vector e, short_vector f, const struct costs *costs)
{
    const short_vector over_f = paired - f, over_e = VECTOR_MAX(paired, f - SPREAD(1)) - e;
    const short_vector saved = costs->open - costs->extend;

    return (over_e & SPREAD(BIT_DELETION << 12)) | (over_f & SPREAD(BIT_INSERTION << 12)) |
           ((over_e - saved) & SPREAD(BIT_DELETION_EXTENDS << 12)) |
           ((over_f - saved) & SPREAD(BIT_INSERTION_EXTENDS << 12));
}

INLINE short_vector shift_down(short_vector packed)
{
    return VECTOR_AS(short_vector, VECTOR_AS(unsigned_scores, packed) >> 4);
}

struct block {
    short_vector letter[BLOCK], diagonal[BLOCK], insertion[BLOCK];
    short_vector score[BLOCK], row[BLOCK]; /* Each column's best end; in local mode the first is the block's. */
    short_vector first_row[BLOCK];         /* Outside local mode: where its ends begin. */
};

/* Which cells are tried as ends. The last two are for local mode. Under TRACK_ALL every score is multiplied by
 * BLOCK, which leaves its low bits to rank the columns. */
enum tracking { TRACK_NOTHING, TRACK_ALLOWED, TRACK_SCORES, TRACK_ALL };

INLINE void fill_rows(struct batch *batch, struct block *block, const struct costs *costs, global short_vector *bits,
                      uint first, uint end, const enum tracking tracking, const bool keeps_bits)
{
    global const short_vector *query = batch->query;
    global short_vector *edge = batch->edge;

    for (size_t i = first; i < end; i++) {
        const short_vector letter = query[i], row = SPREAD(i + 1);
        short_vector left = edge[2 * i], e = edge[2 * i + 1], packed = SPREAD(0), peak = block->score[0];

#pragma unroll
        for (int c = 0; c < BLOCK; c++) {
            const short_vector paired =
                block->diagonal[c] + (letter == block->letter[c] ? costs->match : costs->mismatch);
            /* Gaps open from all but E, which shortens the chain along the row. An insertion after a deletion scores
             * the same in the other order, and that is the one that ties choose. */
            const short_vector f = block->insertion[c], down = VECTOR_MAX(paired, f), best = VECTOR_MAX(down, e);
            const short_vector opened = open_gap(down, costs, tracking >= TRACK_SCORES);
            const short_vector next_e = e - costs->extend, next_f = f - costs->extend;

            if (keeps_bits)
                packed = shift_down(packed) | cell_bits(paired, e, f, costs);
            if (tracking == TRACK_ALLOWED) {
                const short_vector is_better =
                    (best > block->score[c]) & (row >= block->first_row[c]) & (row <= batch->query_length.all);

                block->score[c] = is_better ? best : block->score[c];
                block->row[c] = is_better ? row : block->row[c];
            } else if (tracking != TRACK_NOTHING) {
                peak = VECTOR_MAX(peak, down + SPREAD(tracking == TRACK_ALL ? BLOCK - 1 - c : 0));
            }
            block->diagonal[c] = left;
            left = best;
            e = VECTOR_MAX(next_e, opened);
            block->insertion[c] = VECTOR_MAX(next_f, opened);
        }
        if (tracking == TRACK_ALL)
            block->row[0] = peak > block->score[0] ? row : block->row[0];
        if (tracking >= TRACK_SCORES)
            block->score[0] = peak;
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

INLINE void offer_ends(struct batch *batch, short_vector score, short_vector row, short_vector column)
{
    const short_vector is_better =
        (score > batch->score.all) | ((score == batch->score.all) & (column < batch->column.all));

    batch->score.all = is_better ? score : batch->score.all;
    batch->row.all = is_better ? row : batch->row.all;
    batch->column.all = is_better ? column : batch->column.all;
}

/* Narrows a block to the rows from `*first` up to `*end`, which hold its part of the band. The cells around those get
 * the scores of gaps from the band. So every score is that of some path, and those on an optimal path are right. */
INLINE void keep_to_band(struct batch *batch, struct block *block, const struct costs *costs, uint column, uint *first,
                         uint *end)
{
    global short_vector *edge = batch->edge;

    *end = min(column + BLOCK + batch->band, batch->rows);
    for (uint i = column ? column + batch->band : *end; i < *end; i++) {
        edge[2 * i] = edge[2 * i - 2] - costs->open;
        edge[2 * i + 1] = edge[2 * i] - costs->open;
    }
    if (column <= batch->band)
        return;
    *first = min(column - batch->band, *end);
    short_vector above = edge[2 * *first - 2];

#pragma unroll
    for (int c = 0; c < BLOCK; c++) {
        block->diagonal[c] = above;
        above -= costs->open;
        block->insertion[c] = above - costs->open;
    }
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
        if (batch->corner_start) {
            block.diagonal[c] = batch->corner[2 * (column + c)];
            block.insertion[c] = batch->corner[2 * (column + c) + 1];
        }
        block.score[c] = SPREAD(SHRT_MIN);
        block.row[c] = SPREAD(0);
    }
    if (batch->any_mode != MODE_LOCAL) {
        uint first = 0, end;

        keep_to_band(batch, &block, costs, column, &first, &end);
        const uint plain_end = clamp(allow_ends(batch, &block, column), first, end);

        fill_rows(batch, &block, costs, bits, first, plain_end, TRACK_NOTHING, keeps_bits);
        fill_rows(batch, &block, costs, bits, plain_end, end, TRACK_ALLOWED, keeps_bits);
#pragma unroll
        for (int c = 0; c < BLOCK; c++)
            offer_ends(batch, block.score[c], block.row[c], SPREAD(column + c + 1));
    } else if (wants_ends) {
        fill_rows(batch, &block, costs, bits, batch->corner_start, batch->rows, TRACK_ALL, keeps_bits);
        offer_ends(batch, block.score[0] >> 2, block.row[0], SPREAD(column + BLOCK) - (block.score[0] & SPREAD(3)));
    } else {
        fill_rows(batch, &block, costs, bits, batch->corner_start, batch->rows, TRACK_SCORES, keeps_bits);
        offer_ends(batch, block.score[0], SPREAD(0), SPREAD(0));
    }
}

/* Fills the corner, which is the whole matrix unless 8 bits have done the rest. */
INLINE void fill_batch(struct batch *batch, global const struct pair_scoring *scoring, bool wants_ends,
                       const bool keeps_bits)
{
    const int scale = batch->any_mode == MODE_LOCAL && wants_ends ? BLOCK : 1;
    const struct costs costs = { SPREAD(scale * scoring->match),
                                 SPREAD(scale * scoring->mismatch),
                                 SPREAD(scale * scoring->gap_open),
                                 SPREAD(scale * scoring->gap_extend),
                                 scoring->gap_open,
                                 scoring->gap_extend };

    for (uint i = 0; i < batch->rows && !batch->corner_start; i++) {
        batch->edge[2 * i] = border(batch, &costs, FREE_QUERY_START, i + 1);
        batch->edge[2 * i + 1] = open_gap(batch->edge[2 * i], &costs, batch->any_mode == MODE_LOCAL);
    }
    for (uint column = batch->corner_start; column < batch->columns && batch->corner_start < batch->rows;
         column += BLOCK)
        fill_block(batch, &costs, column, wants_ends, keeps_bits);
}

#endif
