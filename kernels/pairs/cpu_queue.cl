/* Local scores of DNA pairs of any length on a CPU, where most score little: a pair in each 8-bit lane, and a lane that
 * is free takes the next one. A launch's pairs come tallest first.
 *
 * A pair is declined if it reaches the top value, or has a letter without a class. Built with ONE_GAP of 0 or 1. */
#include "cpu_vectors.h"
#include "pairs/common.h"

#define scores char_vector
#include "cpu_local_cell.h"

#define LANES BYTE_LANES
#define BLOCK (VECTOR_BYTES == 64 ? 8 : 4) /* Columns that go down the rows together. */
#define BYTES(value) ((char_vector)((char)(value)))
#define ZERO CHAR_MIN
#define NO_JOB UINT_MAX
/* What a cell costs in a tile, in lanes. */
#define TILE_COST 5

union bytes {
    char_vector all;
    char16 sixteens[LANES / 16];
    char at[LANES];
};

/* H of the last column and E of the next. */
struct row {
    union bytes letter, h, e;
};

struct lanes {
    global struct row *rows;
    uint height; /* The rows that every lane sweeps. It only falls. */
    uint job[LANES];
    uint columns_left[LANES];
    global const uchar *target[LANES];
    union bytes best;
};

INLINE void sweep_block(struct lanes *lanes, const char_vector *letters, global const struct pair_scoring *scoring)
{
    const char_vector table = vector_load_table((global const char *)scoring->class_scores);
    const char_vector open = BYTES(scoring->gap_open), extend = BYTES(scoring->gap_extend);
    global struct row *const end = lanes->rows + lanes->height;
    char_vector best = lanes->best.all, diagonal[BLOCK], f[BLOCK];

#pragma unroll
    for (int c = 0; c < BLOCK; c++)
        diagonal[c] = f[c] = BYTES(ZERO);
#pragma unroll 2
    for (global struct row *row = lanes->rows; row < end; row++) {
        char_vector left = row->h.all, e = row->e.all;

#pragma unroll
        for (int c = 0; c < BLOCK; c++) {
            const char_vector paired =
                VECTOR_ADD_SATURATED(diagonal[c], vector_look_up(table, row->letter.all ^ letters[c]));

            best = VECTOR_MAX(best, paired);
            diagonal[c] = left;
            left = score_local_cell(paired, &e, f + c, open, extend);
        }
        row->h.all = left;
        row->e.all = e;
    }
    lanes->best.all = best;
}

/* Fills `columns` with the classes of each lane's next sixteen letters. A letter without one counts as an overflow. */
INLINE void load_columns(struct lanes *lanes, global const struct pair_scoring *scoring, char_vector *columns)
{
    global const char *classes = (global const char *)scoring->target_classes;
    union bytes letters[16];

    for (uint lane = 0; lane < LANES; lane++) {
        const uint count = min(lanes->columns_left[lane], 16u);

        if (count == 16)
            letters[lane % 16].sixteens[lane / 16] = LOAD_SIXTEEN(lanes->target[lane]);
        for (uint i = 0; count < 16 && i < 16; i++)
            letters[lane % 16].at[lane / 16 * 16 + i] = i < count ? lanes->target[lane][i] : LETTER_PAD;
        lanes->target[lane] += count;
        lanes->columns_left[lane] -= count;
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
        columns[i] = letters[i].all;
    vector_transpose_sixteens(columns);
#pragma unroll
    for (int i = 0; i < 16; i++) {
        const char_vector codes = columns[i] & (char)31;

        columns[i] = vector_look_up(vector_load_table(classes), codes + (char)0x70) |
                     vector_look_up(vector_load_table(classes + 16), codes - (char)16);
        lanes->best.all = columns[i] == (char)BASE_CLASS_NONE ? BYTES(CHAR_MAX) : lanes->best.all;
    }
}

/* False if the pair is declined. */
INLINE bool load_pair(struct lanes *lanes, uint lane, const struct sides *sides)
{
    global const uchar *classes = sides->scoring->query_classes;
    const uint length = sides->job.query_length;
    uint seen = 0;

    if (length > lanes->height)
        return false;
#pragma clang loop vectorize(disable)
    for (uint i = 0; i < lanes->height; i++) {
        const uchar letter = classes[i < length ? query_code(sides, i) : LETTER_PAD];

        seen |= letter;
        lanes->rows[i].letter.at[lane] = letter;
        lanes->rows[i].h.at[lane] = lanes->rows[i].e.at[lane] = ZERO;
    }
    lanes->best.at[lane] = ZERO;
    lanes->target[lane] = sides->target;
    lanes->columns_left[lane] = sides->job.target_length;
    return !(seen & BASE_CLASS_NONE);
}

INLINE void end_pair(struct lanes *lanes, uint lane, int score, global struct pair_output *output)
{
    outcomes_of(output)[lanes->job[lane]].end = (struct pair_end){ score, 0, 0 };
    lanes->job[lane] = NO_JOB;
    lanes->columns_left[lane] = 0;
}

/* Lowers the height to the tallest pair in hand. Returns whether the pairs would be done sooner here than in tiles. */
INLINE bool fit_lanes(struct lanes *lanes, global const struct pair_job *jobs)
{
    uint height = 0, most_columns = 0;
    ulong cells = 0;

    for (uint lane = 0; lane < LANES; lane++)
        if (lanes->job[lane] != NO_JOB) {
            height = max(height, jobs[lanes->job[lane]].query_length);
            most_columns = max(most_columns, lanes->columns_left[lane]);
            cells += (ulong)jobs[lanes->job[lane]].query_length * jobs[lanes->job[lane]].target_length;
        }
    lanes->height = min(lanes->height, (height + QUEUE_ROW_STEP - 1) / QUEUE_ROW_STEP * QUEUE_ROW_STEP);
    return cells * TILE_COST > (ulong)height * most_columns * LANES;
}

kernel void score_queue(PAIR_PARAMETERS(struct pair_job))
{
    struct lanes lanes = { (global struct row *)(scratch + get_global_id(0) * launch.scratch_bytes),
                           launch.scratch_bytes / sizeof(struct row) };
    char_vector columns[16];
    bool has_jobs = true;

    for (uint lane = 0; lane < LANES; lane++)
        lanes.job[lane] = NO_JOB;
    for (bool has_changed = true;; has_changed = false) {
        for (uint lane = 0; lane < LANES; lane++) {
            const bool overflows = lanes.best.at[lane] == CHAR_MAX;

            if (lanes.job[lane] != NO_JOB && (overflows || !lanes.columns_left[lane])) {
                end_pair(&lanes, lane, overflows ? SCORE_NONE : lanes.best.at[lane] - ZERO, output);
                has_changed = true;
            }
            for (uint job; lanes.job[lane] == NO_JOB && has_jobs &&
                           (has_jobs = (job = draw_ticket(output, launch.count)) < launch.count);) {
                const struct sides sides = sides_of(scoring, queries, targets, jobs[job]);

                lanes.job[lane] = job;
                if (!load_pair(&lanes, lane, &sides))
                    end_pair(&lanes, lane, SCORE_NONE, output);
            }
        }
        if (has_changed && !fit_lanes(&lanes, jobs) && !has_jobs)
            break;
        load_columns(&lanes, scoring, columns);
#pragma nounroll
        for (int first = 0; first < 16; first += BLOCK)
            sweep_block(&lanes, columns + first, scoring);
    }
    for (uint lane = 0; lane < LANES; lane++)
        if (lanes.job[lane] != NO_JOB)
            end_pair(&lanes, lane, SCORE_NONE, output);
}
