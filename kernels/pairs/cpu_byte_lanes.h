/* Most of two local batches at once, in 8 bits.
 *
 * No cell scores more than `match` times the smaller of its row and column. So only a corner of the matrix can pass
 * 255, and just that is left for 16 bits: with 150 letters at +2, one cell in forty. The first batch has the low byte
 * of each 16-bit lane. A score of 0 is held as the least value, so that saturation is the floor. */
#ifndef PAIRS_CPU_BYTE_LANES_H
#define PAIRS_CPU_BYTE_LANES_H

#include "pairs/cpu_lanes.h"

#define BYTES(value) ((char_vector)((char)(value)))
#define BYTE_ZERO BYTES(CHAR_MIN)

INLINE short_vector join_bytes(short_vector low, short_vector high)
{
    return (low & SPREAD(0xff)) | high << 8;
}

INLINE short_vector byte_of(char_vector bytes, int batch)
{
    return VECTOR_AS(short_vector, VECTOR_AS(unsigned_scores, bytes) >> (ushort)(8 * batch)) & SPREAD(0xff);
}

INLINE short_vector score_of(char_vector bytes, int batch)
{
    return byte_of(bytes ^ BYTE_ZERO, batch);
}

struct byte_costs {
    char_vector match, mismatch, open, extend;
};

struct byte_block {
    char_vector letter[BLOCK], diagonal[BLOCK], insertion[BLOCK];
    char_vector score[BLOCK], row[BLOCK]; /* Each column's best end; without ends, the first is the block's. */
};

/* As in cpu_lanes.h, whose bits these are too. The edge is the first batch's, and the query lies in the second's. */
INLINE void fill_byte_rows(const struct batch *batches, struct byte_block *block, const struct byte_costs *costs,
                           uint column, uint rows, const bool wants_ends, const bool keeps_bits)
{
    global const char_vector *query = (global const char_vector *)batches[1].edge;
    global char_vector *edge = (global char_vector *)batches[0].edge;
    global short_vector *low_bits = batches[0].bits + column / BLOCK * batches->rows;
    global short_vector *high_bits = batches[1].bits + column / BLOCK * batches->rows;

    for (size_t i = 0; i < rows; i++) {
        char_vector left = edge[2 * i], e = edge[2 * i + 1], packed[2] = { BYTES(0), BYTES(0) };

#pragma unroll
        for (int c = 0; c < BLOCK; c++) {
            const char_vector paired =
                VECTOR_ADD_SATURATED(block->diagonal[c], query[i] == block->letter[c] ? costs->match : costs->mismatch);
            const char_vector f = block->insertion[c], down = VECTOR_MAX(paired, f);
            const char_vector opened = VECTOR_SUBTRACT_SATURATED(down, costs->open);
            const char_vector next_e = VECTOR_SUBTRACT_SATURATED(e, costs->extend);
            const char_vector next_f = VECTOR_SUBTRACT_SATURATED(f, costs->extend);

            if (keeps_bits) {
                const char_vector inserts = f > paired, to_beat = down + inserts;
                const char_vector deletion_extends = next_e > VECTOR_SUBTRACT_SATURATED(to_beat, costs->open);
                const int shift = c % 2 * 4;

                packed[c / 2] |= ((e > to_beat) & BYTES(BIT_DELETION << shift)) |
                                 (inserts & BYTES(BIT_INSERTION << shift)) |
                                 (deletion_extends & BYTES(BIT_DELETION_EXTENDS << shift)) |
                                 ((next_f > opened) & BYTES(BIT_INSERTION_EXTENDS << shift));
            }
            if (wants_ends)
                block->row[c] = down > block->score[c] ? BYTES(i + 1) : block->row[c];
            block->score[wants_ends ? c : 0] = VECTOR_MAX(block->score[wants_ends ? c : 0], down);
            block->diagonal[c] = left;
            left = VECTOR_MAX(down, e);
            e = VECTOR_MAX(next_e, opened);
            block->insertion[c] = VECTOR_MAX(next_f, opened);
        }
        edge[2 * i] = left;
        edge[2 * i + 1] = e;
        if (keeps_bits) {
            low_bits[i] = join_bytes(VECTOR_AS(short_vector, packed[0]), VECTOR_AS(short_vector, packed[1]));
            high_bits[i] = byte_of(packed[0], 1) | (VECTOR_AS(short_vector, packed[1]) & SPREAD(0xff00));
        }
    }
}

/* Right of the corner's start it stops above the corner, and leaves that its top border. */
INLINE void fill_byte_block(struct batch *batches, const struct byte_costs *costs, uint column, bool wants_ends,
                            const bool keeps_bits)
{
    const bool is_above_corner = column >= batches->corner_start && batches->corner_start < batches->rows;
    const uint rows = is_above_corner ? batches->corner_start : batches->rows;
    struct byte_block block;

#pragma unroll
    for (int c = 0; c < BLOCK; c++) {
        block.letter[c] =
            VECTOR_AS(char_vector, join_bytes(batches[0].target[column + c], batches[1].target[column + c]));
        block.diagonal[c] = block.insertion[c] = block.score[c] = BYTE_ZERO;
        block.row[c] = BYTES(0);
    }
    if (wants_ends)
        fill_byte_rows(batches, &block, costs, column, rows, true, keeps_bits);
    else
        fill_byte_rows(batches, &block, costs, column, rows, false, keeps_bits);
    for (int b = 0; b < 2; b++) {
#pragma unroll
        for (int c = 0; c < BLOCK; c++) {
            offer_ends(&batches[b], score_of(block.score[c], b), byte_of(block.row[c], b), SPREAD(column + c + 1));
            if (is_above_corner) {
                batches[b].corner[2 * (column + c)] = score_of(block.diagonal[c], b) * SPREAD(wants_ends ? BLOCK : 1);
                batches[b].corner[2 * (column + c) + 1] =
                    score_of(block.insertion[c], b) * SPREAD(wants_ends ? BLOCK : 1);
            }
        }
    }
}

INLINE void begin_byte_rows(struct batch *batches)
{
    global char_vector *edge = (global char_vector *)batches[0].edge;

    for (uint i = 0; i < batches->rows; i++) {
        batches[1].edge[i] = join_bytes(batches[0].query[i], batches[1].query[i]);
        edge[2 * i] = edge[2 * i + 1] = BYTE_ZERO;
    }
}

/* Does nothing unless the batches, which have one size, are local and the scoring and the rows' numbers fit a byte. */
INLINE void fill_in_bytes(struct batch *batches, global const struct pair_scoring *scoring, bool wants_ends,
                          const bool keeps_bits)
{
    const struct byte_costs costs = { BYTES(scoring->match), BYTES(scoring->mismatch), BYTES(scoring->gap_open),
                                      BYTES(scoring->gap_extend) };
    const uint rows = batches->rows, corner_start = UCHAR_MAX / max(scoring->match, 1) / BLOCK * BLOCK;
    global char_vector *edge = (global char_vector *)batches[0].edge;

    if (batches->any_mode != MODE_LOCAL || !corner_start || scoring->mismatch < CHAR_MIN ||
        scoring->gap_open > CHAR_MAX || (wants_ends && rows > UCHAR_MAX))
        return;
    batches[0].corner_start = batches[1].corner_start = corner_start;
    begin_byte_rows(batches);
    for (uint column = 0; column < batches->columns; column += BLOCK)
        fill_byte_block(batches, &costs, column, wants_ends, keeps_bits);
    for (uint i = 2 * corner_start; i < 2 * rows; i++) {
        batches[1].edge[i] = score_of(edge[i], 1) * SPREAD(wants_ends ? BLOCK : 1);
        batches[0].edge[i] = score_of(edge[i], 0) * SPREAD(wants_ends ? BLOCK : 1);
    }
}

#endif
