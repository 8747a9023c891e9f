/* What the host and the pair kernels both know: the records they exchange, and where a grid keeps its borders.
 * This file is C and OpenCL C at once; the host includes engines/pairs/pairs.h before it.
 *
 * Rows follow the query and columns the target. Cell (row, column) has used up that many letters of each, so row 0 and
 * column 0 are the matrix's borders. In Gotoh's terms a cell has H, the best score of any path into it; E, of those
 * that end in a deletion; and F, of those that end in an insertion. */
#ifndef PAIRS_SHARED_H
#define PAIRS_SHARED_H

#ifdef VENDOR_H
#define uint16_t ushort
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

/* As in server/seq/alignment.h. */
enum { FREE_QUERY_START = 1, FREE_QUERY_END = 2, FREE_TARGET_START = 4, FREE_TARGET_END = 8, MODE_LOCAL = 31 };
enum { OPERATION_SAME, OPERATION_DIFFERENT, OPERATION_INSERTION, OPERATION_DELETION };
#define SHARED INLINE
#else
#define SHARED static inline
#endif

/* Lets a letter stand in for its row or column of the matrix in the kernels for many short pairs. */
#define CLASS_NEVER_SAME 30 /* It scores `mismatch` against every letter that has a class, itself included. */
#define CLASS_NONE 31

/* For cpu_queue.cl, the exclusive or of a query letter's base class and a target letter's gives their place in
 * `class_scores`. A base has its digit, and letters that all score as N does share one more class on each side. */
#define BASE_CLASS_QUERY_N 4
#define BASE_CLASS_TARGET_N 8
#define BASE_CLASS_NONE 0x40
/* Padding scores 0: against a letter through the top bit, and against itself at a place that no letters have. */
#define BASE_CLASS_QUERY_PAD 0x80
#define BASE_CLASS_TARGET_PAD 0x8f
#define QUEUE_ROW_STEP 4 /* Its pairs are sorted by their rows, rounded up to this. */

/* Tables go by letter code. */
struct pair_scoring {
    int substitution[SCORING_ROW][SCORING_ROW];
    int gap_open, gap_extend;
    int match, mismatch; /* Of letters in the same class, and in different ones. */
    uint32_t base_codes; /* A bit for each of A, C, G, T and U, if `base_scores` holds their scores; else 0. */
    uint32_t base_scores[SCORING_ROW]; /* A target letter's scores against A, C, T and G, a byte each. */
    uint32_t
        has_profiles; /* Each query's letters are followed by a row of scores for each, in place of the matrix's. */
    uint32_t has_byte_scores;
    signed char byte_scores[SCORING_ROW][SCORING_ROW]; /* [target][query], if every score fits. */
    unsigned char codes[2][128];                       /* By the letter itself: its code, and that of its complement. */
    unsigned char identity[SCORING_ROW];               /* Equal where an aligned pair is `=`. */
    unsigned char letter_class[SCORING_ROW];
    unsigned char query_classes[SCORING_ROW], target_classes[SCORING_ROW];
    signed char class_scores[16];
};

struct pair_job {
    uint64_t query, target; /* Offsets into the buffers of letters. */
    uint32_t query_length, target_length;
    uint16_t mode, is_reverse;
    uint16_t is_transposed; /* The query lies among the targets, and the target among the queries. */
    uint16_t band;          /* No optimal path strays further from the diagonal. Only global pairs have one. */
};

#define BAND_NONE 0x7fff

struct pair_end {
    int score;
    uint32_t row, column;
};

#define SCORE_NONE (-2147483647 - 1)

/* A path being traced backwards. */
struct pair_walk {
    int score; /* What the steps not yet taken must earn. */
    uint32_t row, column;
    uint32_t gap; /* The last step's kind if that was a gap, or else 0. */
};

struct pair_outcome {
    struct pair_end end; /* SCORE_NONE from a kernel that declines the pair. */
    struct pair_walk walk;
    uint32_t first_operation, operation_count; /* Those of this launch, last one first. */
};

/* A launch's output: this, the outcomes, and then the operations. Both counters start at 0. */
struct pair_output {
    uint32_t next_ticket, operation_count;
};

struct pair_launch {
    uint64_t scratch_bytes;   /* For each warp: room for `most_operations`, then the kernel's own. */
    uint64_t target_origin;   /* Of grids: the offset at which the buffer of targets begins. */
    uint32_t most_operations; /* A multiple of 32. */
    uint32_t first, count;    /* The jobs, grids or strips to work on. */
    uint32_t outcome_count;
    uint32_t wants_ends; /* Without it, only the score of a local alignment's end is right. */
    uint32_t diagonal;   /* Of a sweep: a tile's row and column add up to this. */
    uint32_t most_tiles; /* That one walk may cross in this launch. */
    uint32_t width;      /* Work-items that share a register's two pairs. */
};

/* H of a cell on a tile's border, and the E or F that it passes on. */
struct border_cell {
    int best, gap;
};

#define BORDER_NONE ((uint64_t)-1)

/* A rectangle of one pair's matrix, cut into tiles; a row of tiles is a strip. A tile's top border has a cell for each
 * column, and its left border has the corner and then a cell for each row. Borders are offsets, in cells, into one
 * buffer. Those of every `spacing`th row and column of tiles are kept, and the rest pass through two slots a strip. */
struct pair_grid {
    struct pair_job job;
    uint64_t top, left; /* BORDER_NONE along the matrix's own borders. */
    uint64_t kept_tops, kept_lefts, passing;
    uint32_t row, column, rows, columns;
    uint32_t tile_rows, tile_columns;
    uint32_t down, across; /* Tiles. */
    uint32_t spacing;
    uint32_t first_strip;
};

SHARED uint64_t grid_passing_slot(const struct pair_grid *grid, uint32_t strip, uint32_t turn)
{
    return grid->passing + (2 * (uint64_t)strip + turn % 2) * (grid->tile_columns + grid->tile_rows + 1);
}

SHARED uint64_t grid_top(const struct pair_grid *grid, uint32_t strip, uint32_t turn)
{
    if (strip == 0)
        return grid->top == BORDER_NONE ? BORDER_NONE : grid->top + (uint64_t)turn * grid->tile_columns;
    if (strip % grid->spacing)
        return grid_passing_slot(grid, strip, turn);
    return grid->kept_tops + ((uint64_t)(strip / grid->spacing - 1) * grid->across + turn) * grid->tile_columns;
}

SHARED uint64_t grid_left(const struct pair_grid *grid, uint32_t strip, uint32_t turn)
{
    if (turn == 0)
        return grid->left == BORDER_NONE ? BORDER_NONE : grid->left + (uint64_t)strip * (grid->tile_rows + 1);
    if (turn % grid->spacing)
        return grid_passing_slot(grid, strip, turn) + grid->tile_columns;
    return grid->kept_lefts + ((uint64_t)(turn / grid->spacing - 1) * grid->down + strip) * (grid->tile_rows + 1);
}

/* H on the matrix's border, `length` letters from its corner. Unsigned, since padding may run out of range. */
SHARED int border_score(uint32_t is_free, uint32_t length, int gap_open, int gap_extend)
{
    return is_free || !length ? 0 : (int)(0 - (uint32_t)gap_open - (length - 1) * (uint32_t)gap_extend);
}

/* What the search for a pair's end starts from. */
SHARED struct pair_end end_initial(uint32_t mode)
{
    const struct pair_end end = { mode == MODE_LOCAL ? 0 : SCORE_NONE, 0, 0 };

    return end;
}

/* The higher score, then the smaller column, then the smaller row. */
SHARED struct pair_end end_better(struct pair_end a, struct pair_end b)
{
    if (a.score != b.score)
        return a.score > b.score ? a : b;
    return a.column < b.column || (a.column == b.column && a.row <= b.row) ? a : b;
}

/* Kernels try only inner cells. This adds the two on the borders where an alignment may end. */
SHARED struct pair_end end_with_borders(struct pair_end end, const struct pair_job *job, int gap_open, int gap_extend)
{
    if (job->mode & FREE_TARGET_END) {
        const int score = border_score(job->mode & FREE_QUERY_START, job->query_length, gap_open, gap_extend);
        const struct pair_end corner = { score, job->query_length, 0 };

        end = end_better(end, corner);
    }
    if (job->mode & FREE_QUERY_END) {
        const int score = border_score(job->mode & FREE_TARGET_START, job->target_length, gap_open, gap_extend);
        const struct pair_end corner = { score, 0, job->target_length };

        end = end_better(end, corner);
    }
    return end;
}

SHARED struct pair_walk walk_from(struct pair_end end)
{
    const struct pair_walk walk = { end.score, end.row, end.column, 0 };

    return walk;
}

/* Whether the walk has left the cells right of `column` and below `row`, or a local alignment's start is reached. */
SHARED bool walk_is_out(struct pair_walk walk, uint32_t mode, uint32_t row, uint32_t column)
{
    return walk.row <= row || walk.column <= column || (mode == MODE_LOCAL && walk.score == 0);
}

#endif
