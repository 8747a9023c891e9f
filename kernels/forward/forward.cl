/* The Forward algorithm: the sum of the odds of all local alignments in a box. With M, I and D for the paths that end
 * in a pair, an insertion and a deletion, and X for those that are ready for the next pair:
 *
 *   M[i][j] = (X[i-1][j-1] + start) * odds[i][j]
 *   I[i][j] = M[i][j-1] * insertion[i] + I[i][j-1] * longer insertion
 *   D[i][j] = M[i-1][j] * deletion[i-1] + D[i-1][j] * longer deletion[i-1]
 *   X[i][j] = each of the three, times the chance that is left to it
 *
 * A work-group takes a box, and each of its ITEMS a row at a time, one vector behind the row above. Every device does
 * the same additions and multiplications in the same order, so all give the same bits. */
#pragma OPENCL FP_CONTRACT OFF

#include "vendor.h"

#include "forward/layout.h"
#include "group_size.h"
#include "letters.h"

#if GPU_FAMILY
#define ITEMS FITTED_GROUP(FORWARD_GPU_ITEMS)
#else
#define ITEMS 1
#endif

struct columns {
    float8 ready, deleted; /* X, and the next row's D. */
    float8 sum;            /* Of M, in the rows so far. */
};

struct row {
    global const uchar *scores;
    float deletion, insertion, longer_deletion;
    float ready, paired, inserted; /* X above, M and I, in the column before the vector. */
};

INLINE struct row begin_row(global const struct forward_model *model, global const uchar *scores)
{
    return (struct row){ .scores = scores,
                         .deletion = model->opening[scores[model->deletion_at]],
                         .insertion = model->opening[scores[model->insertion_at]],
                         .longer_deletion = model->staying[scores[model->longer_deletion_at]] };
}

INLINE float8 shifted(float first, float8 vector)
{
    return (float8)(first, vector.s012, vector.s3456);
}

/* Each lane gains the one before it times `decay`, all along the vector. */
INLINE float8 running_sums(float8 terms, float decay)
{
    terms += shifted(0.0f, terms) * decay;
    terms += (float8)((float2)(0.0f), terms.s01, terms.s2345) * (decay * decay);
    return terms + (float8)((float4)(0.0f), terms.lo) * ((decay * decay) * (decay * decay));
}

INLINE void fill_vector(global const struct forward_model *model, float longer_insertion, struct row *row,
                        global const uchar *codes, global struct columns *columns)
{
#define ODDS(lane) model->odds[row->scores[codes[lane]]]
    const float8 odds = (float8)(ODDS(0), ODDS(1), ODDS(2), ODDS(3), ODDS(4), ODDS(5), ODDS(6), ODDS(7));
    const float8 above = columns->ready, deleted = columns->deleted;
    const float8 paired = (shifted(row->ready, above) + FORWARD_START) * odds;
    const float8 inserted =
        running_sums(shifted(row->paired * row->insertion + row->inserted * longer_insertion, paired * row->insertion),
                     longer_insertion);

    columns->ready = paired * (1.0f - row->deletion - row->insertion) + deleted * (1.0f - row->longer_deletion) +
                     inserted * (1.0f - longer_insertion);
    columns->deleted = paired * row->deletion + deleted * row->longer_deletion;
    columns->sum += paired;
    row->ready = above.s7;
    row->paired = paired.s7;
    row->inserted = inserted.s7;
}

INLINE void wait_for_items(void)
{
#if ITEMS > 1
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

/* `input` begins with the model and the boxes. `all_columns` holds zeros. */
kernel void forward(global const uchar *input, global struct columns *all_columns, global float *sums)
{
    global const struct forward_model *model = (global const struct forward_model *)input;
    const struct forward_box box = ((global const struct forward_box *)(model + 1))[get_group_id(0)];
    const uint item = get_local_id(0), vectors = (box.columns + FORWARD_LANES - 1) / FORWARD_LANES;
    const uint period = max(vectors, (uint)ITEMS), steps = (box.rows + ITEMS - 1) / ITEMS * period + ITEMS - 1;
    const float longer_insertion = model->longer_insertion;
    global struct columns *columns = all_columns + box.first_vector;
    struct row row = { 0 };
    uint index = item, vector = -item; /* It wraps round to 0 when the item's turn comes. */

    for (uint step = 0; step < steps; step++) {
        if (index < box.rows && vector < vectors) {
            if (vector == 0)
                row = begin_row(model, input + box.scores + index * SCORING_ROW);
            fill_vector(model, longer_insertion, &row, input + box.codes + vector * FORWARD_LANES, columns + vector);
        }
        if (++vector == period) {
            vector = 0;
            index += ITEMS;
        }
        wait_for_items();
    }
    if (item == 0) {
        float sum = 0.0f;

        for (uint column = 0; column < box.columns; column++)
            sum += ((global const float *)&columns[column / FORWARD_LANES].sum)[column % FORWARD_LANES];
        sums[get_group_id(0)] = sum;
    }
}
