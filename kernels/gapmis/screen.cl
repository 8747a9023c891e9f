/* Each query's best target under single-gap alignment, by score alone. Built with SCORE_BITS of 16 or 32.
 *
 * A group of queries lies across the lanes of a vector, or of a warp, and meets one target at a time. Its profile
 * holds the score of each query position against each letter, so a cell is one load, one sum and one maximum:
 *     R = max(R + s, D)
 * where R belongs to one gap length and D is the score so far without a gap. Rows past a query's end score 0. That
 * admits gaps in the text which hang over the end, but each scores no more than the shorter gap that stops at it. */
#include "letters.h"

#include "gapmis/layout.h"

#if GPU_FAMILY
#include "gpu_warp.h"
#else
#include "cpu_vectors.h"
#define WARP 1 /* Work-items that share a group of queries. */
#endif

#if SCORE_BITS == 16
typedef short score;
#define LEAST_SCORE SHRT_MIN
#else
typedef int score;
#define LEAST_SCORE INT_MIN
#endif

#if GPU_FAMILY && SCORE_BITS == 16

#define LANES 2 /* Queries in a work-item. */
typedef uint word;
typedef short2 scores;
#define SCORES_OF(value) as_short2(value)
#define ADD halves_add
#define ADD_MAX halves_add_max
#define SCORES_MAX max

#else

#if GPU_FAMILY
#define LANES 1
#define SCORES_MAX max
typedef int scores;
#else
#define LANES (VECTOR_BYTES * 8 / SCORE_BITS)
#define SCORES_MAX VECTOR_MAX
#if SCORE_BITS == 16
typedef short_vector scores;
#else
typedef int_vector scores;
#endif
#endif

typedef scores word;
#define SCORES_OF(value) (value)
#define ADD(a, b) ((a) + (b))
#define ADD_MAX(a, b, c) SCORES_MAX((a) + (b), c)

#endif

#define GROUP_QUERIES (LANES * WARP)
#define CHUNK SCREEN_CHUNK /* A short last sweep takes half as many gap lengths. */
#define NO_SCORE ((scores)LEAST_SCORE)

/* A group of queries against one target. */
struct comparison {
    global const word *profile; /* [letter code][row][WARP], from this work-item's word on. */
    uint plane_words;
    global const uchar *text;
    int longest;  /* Of the queries. */
    scores spare; /* By how much the target is longer than each query. */
};

union lanes {
    scores whole;
    score lane[LANES];
};

/* A work-group for each row of each group of queries. Queries are padded with code 0, which scores 0. */
kernel void gapmis_profile(global const uchar *queries, global const int *substitution, struct screen_shape shape,
                           global scores *profiles)
{
    const uint item = get_local_id(0), group = get_group_id(0) / shape.rows, row = get_group_id(0) % shape.rows;
    uint table_rows[LANES];

    for (int i = 0; i < LANES; i++)
        table_rows[i] = (queries[(group * GROUP_QUERIES + item * LANES + i) * shape.rows + row] & 31) * SCORING_ROW;
    for (uint code = 0; code < LETTER_CODES; code++) {
        union lanes entry;

        if (!(shape.target_codes >> code & 1))
            continue;
#pragma unroll
        for (int i = 0; i < LANES; i++)
            entry.lane[i] = substitution[table_rows[i] + code];
        profiles[((group * LETTER_CODES + code) * shape.rows + row) * WARP + item] = entry.whole;
    }
}

/* Where the profile scores the text's letter `column` against `row`. */
INLINE global const word *profile_at(const struct comparison *comparison, int column, int row)
{
    return comparison->profile + ((comparison->text[column] & 31) * comparison->plane_words + row * WARP);
}

INLINE scores less_gap_cost(word sum, int length, const struct screen_shape *shape)
{
    return SCORES_OF(sum) - (score)(shape->gap_open + (length - 1) * shape->gap_extend);
}

/* The best score with a gap in the text of `first` to first + count - 1 letters. Walks along the text. */
INLINE scores gaps_in_text(const struct comparison *comparison, const struct screen_shape *shape, int first,
                           const int count)
{
    word ungapped = 0, gapped[CHUNK] = { 0 };
    scores best = NO_SCORE;

    for (int column = 0; column < comparison->longest - first; column++) {
        global const word *diagonal = profile_at(comparison, column, column), *shifted = diagonal + first * WARP;

        ungapped = ADD(ungapped, *diagonal);
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            if (i < count)
                gapped[i] = ADD_MAX(gapped[i], shifted[i * WARP], ungapped);
    }
#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        if (i < count && first + i <= shape->max_gap)
            best = SCORES_MAX(best, less_gap_cost(gapped[i], first + i, shape));
    return best;
}

/* The same for gaps in the pattern, or none. Walks along the queries; `window` slides over the text's letters, and
 * the rows are unrolled so that sliding is only a renaming of registers. */
INLINE scores gaps_in_pattern(const struct comparison *comparison, const struct screen_shape *shape, int first,
                              const int count)
{
    global const word *window[CHUNK];
    word ungapped = 0, gapped[CHUNK] = { 0 };

#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        window[i] = profile_at(comparison, first + i, i);
    for (int top = 0; top < comparison->longest; top += CHUNK) {
#pragma unroll
        for (int down = 0; down < CHUNK; down++) {
            const int row = top + down;

            ungapped = ADD(ungapped, *profile_at(comparison, row, row));
#pragma unroll
            for (int i = 0; i < CHUNK; i++)
                if (i < count)
                    gapped[i] = ADD_MAX(gapped[i], window[(down + i) % CHUNK][-i * WARP], ungapped);
            window[down] = profile_at(comparison, first + row + CHUNK, row + CHUNK);
        }
    }

    scores best = SCORES_OF(ungapped);
#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        if (i < count && first + i <= shape->max_gap)
            best = comparison->spare >= (score)(first + i)
                       ? SCORES_MAX(best, less_gap_cost(gapped[i], first + i, shape))
                       : best;
    return best;
}

/* POCL 6.0 aborts in LLVM's instruction combiner if the GPU family's comparison is inlined. */
#if GPU_FAMILY && defined(POCL_DEVICE_ADDRESS_BITS)
#define COMPARISON_INLINING static __attribute__((noinline))
#else
#define COMPARISON_INLINING INLINE
#endif

/* NO_SCORE for a query that is longer than the target. */
COMPARISON_INLINING scores best_of_comparison(const struct comparison *comparison, const struct screen_shape *shape,
                                              int most_spare)
{
    const int most_in_text = min(shape->max_gap, comparison->longest);
    const int most_in_pattern = max(min(shape->max_gap, most_spare), 1); /* One sweep at least, for no gap. */
    scores best = NO_SCORE;

    for (int first = 1; first <= most_in_text; first += CHUNK)
        best = SCORES_MAX(best, most_in_text - first < CHUNK / 2 ? gaps_in_text(comparison, shape, first, CHUNK / 2)
                                                                 : gaps_in_text(comparison, shape, first, CHUNK));
    for (int first = 1; first <= most_in_pattern; first += CHUNK)
        best =
            SCORES_MAX(best, most_in_pattern - first < CHUNK / 2 ? gaps_in_pattern(comparison, shape, first, CHUNK / 2)
                                                                 : gaps_in_pattern(comparison, shape, first, CHUNK));
    return comparison->spare >= (score)0 ? best : NO_SCORE;
}

#if SCORE_BITS == 16

/* A key orders by score, then by the earlier target, and is 0 for none. */
typedef uint result;

INLINE void report(global uint *keys, const struct screen_shape *shape, uint run, uint query, score best, ushort target)
{
    if (best != LEAST_SCORE)
        atomic_max(keys + query, (uint)(best - LEAST_SCORE) << 16 | (ushort)~target);
}

#else

/* OpenCL 1.2 has no atomic operation that is wide enough for a key, so each run of targets has a row of results. */
typedef struct screen_best result;

INLINE void report(global result *results, const struct screen_shape *shape, uint run, uint query, score best,
                   uint target)
{
    results[run * shape->query_count + query] = (result){ best, target };
}

/* Leaves each query's best in the first row; of equals, the earliest. */
kernel void gapmis_best(global result *results, struct screen_shape shape)
{
    global result *own = results + get_global_id(0);
    result best = *own;

    for (uint run = 1; run * shape.run < shape.target_count; run++) {
        const result other = own[run * shape.query_count];

        best = other.score > best.score ? other : best;
    }
    *own = best;
}

#endif

/* Queries come in order of length, and fill whole groups. A task is one group and one run of targets. */
kernel void gapmis_screen(global const word *profiles, global const int *query_lengths, global const uchar *targets,
                          global const int *target_lengths, struct screen_shape shape, global result *results,
                          global uint *tasks_taken)
{
    const uint runs = (shape.target_count + shape.run - 1) / shape.run;
    const uint tasks = shape.query_count / GROUP_QUERIES * runs, item = get_global_id(0) % WARP;

#if GPU_FAMILY
    for (uint task = get_global_id(0) / WARP; task < tasks; task += get_global_size(0) / WARP) {
#else
    for (uint task = atomic_inc(tasks_taken); task < tasks; task = atomic_inc(tasks_taken)) {
#endif
        const uint group = task / runs, first = task % runs * shape.run;
        global const int *lengths = query_lengths + group * GROUP_QUERIES;
        struct comparison comparison = { .profile = profiles + group * LETTER_CODES * shape.rows * WARP + item,
                                         .plane_words = shape.rows * WARP,
                                         .longest = lengths[GROUP_QUERIES - 1] };
        union lanes own_lengths, best = { NO_SCORE }, best_target = { (scores)0 };

        for (int i = 0; i < LANES; i++)
            own_lengths.lane[i] = lengths[item * LANES + i];
        for (uint target = first; target < min(first + shape.run, shape.target_count); target++) {
            const int most_spare = target_lengths[target] - lengths[0];

            if (most_spare < 0)
                continue;
            comparison.text = targets + target * shape.columns;
            comparison.spare = (score)target_lengths[target] - own_lengths.whole;

            const scores found = best_of_comparison(&comparison, &shape, most_spare);
            best_target.whole = found > best.whole ? (scores)(score)target : best_target.whole;
            best.whole = SCORES_MAX(best.whole, found);
        }
        for (int i = 0; i < LANES; i++)
            report(results, &shape, task % runs, group * GROUP_QUERIES + item * LANES + i, best.lane[i],
                   best_target.lane[i]);
    }
}
