/* Each query's best target under single-gap alignment, by score alone, in 16 bits.
 *
 * A group of queries lies across the lanes of a vector, or of a warp, and meets one target at a time. Its profile
 * holds the score of each query position against each letter, so a cell is one load, one sum and one maximum:
 *     R = max(R + s, D)
 * where R belongs to one gap length and D is the score so far without a gap. Rows past a query's end score 0. That
 * admits gaps in the text which hang over the end, but each scores no more than the shorter gap that stops at it. */
#include "letters.h"

#if GPU_FAMILY

#include "gpu_warp.h"

#define LANES 2   /* Queries in a work-item. */
#define TEAM WARP /* Work-items that share a group of queries. */
typedef uint word;
typedef short2 scores;
#define SCORES_OF(value) as_short2(value)
#define ADD halves_add
#define ADD_MAX halves_add_max
#define SCORES_MAX max

#else

#include "cpu_vectors.h"

#define LANES SHORT_LANES
#define TEAM 1
typedef short_vector word;
typedef short_vector scores;
#define SCORES_OF(value) (value)
#define ADD(a, b) ((a) + (b))
#define ADD_MAX(a, b, c) VECTOR_MAX((a) + (b), c)
#define SCORES_MAX VECTOR_MAX

#endif

#define GROUP_QUERIES (LANES * TEAM)
#define CHUNK 10 /* Gap lengths that one sweep keeps in registers; a short last sweep takes half as many. */
#define NO_SCORE ((scores)SHRT_MIN)

/* As in server/engines/gapmis/screen.c. */
struct screen_shape {
    uint query_count, target_count;
    uint rows, columns; /* Bytes from one query, and from one target, to the next. */
    uint run;           /* Targets in a piece of work. */
    uint target_codes;  /* A bit for each letter code that the targets hold. */
    int max_gap, gap_open, gap_extend;
};

/* A group of queries against one target. */
struct meeting {
    global const word *profile; /* [letter code][row][TEAM], from this work-item's word on. */
    uint plane_words;
    global const uchar *text;
    int longest;  /* Of the queries. */
    scores spare; /* By how much the target is longer than each query. */
};

union lanes {
    scores whole;
    short lane[LANES];
};

/* A work-group for each row of each group of queries. Queries are padded with code 0, which scores 0. */
kernel void gapmis_profile(global const uchar *queries, global const int *substitution, struct screen_shape shape,
                           global scores *profiles)
{
    const uint member = get_local_id(0), group = get_group_id(0) / shape.rows, row = get_group_id(0) % shape.rows;
    uint table_rows[LANES];

    for (int i = 0; i < LANES; i++)
        table_rows[i] = (queries[(group * GROUP_QUERIES + member * LANES + i) * shape.rows + row] & 31) * SCORING_ROW;
    for (uint code = 0; code < LETTER_CODES; code++) {
        union lanes entry;

        if (!(shape.target_codes >> code & 1))
            continue;
#pragma unroll
        for (int i = 0; i < LANES; i++)
            entry.lane[i] = substitution[table_rows[i] + code];
        profiles[((group * LETTER_CODES + code) * shape.rows + row) * TEAM + member] = entry.whole;
    }
}

/* Where the profile scores the text's letter `column` against `row`. */
INLINE global const word *profile_at(const struct meeting *meeting, int column, int row)
{
    return meeting->profile + ((meeting->text[column] & 31) * meeting->plane_words + row * TEAM);
}

INLINE scores less_gap_cost(word sum, int length, const struct screen_shape *shape)
{
    return SCORES_OF(sum) - (short)(shape->gap_open + (length - 1) * shape->gap_extend);
}

/* The best score with a gap in the text of `first` to first + count - 1 letters. Walks along the text. */
INLINE scores gaps_in_text(const struct meeting *meeting, const struct screen_shape *shape, int first, const int count)
{
    word ungapped = 0, gapped[CHUNK] = { 0 };
    scores best = NO_SCORE;

    for (int column = 0; column < meeting->longest - first; column++) {
        global const word *diagonal = profile_at(meeting, column, column), *shifted = diagonal + first * TEAM;

        ungapped = ADD(ungapped, *diagonal);
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            if (i < count)
                gapped[i] = ADD_MAX(gapped[i], shifted[i * TEAM], ungapped);
    }
#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        if (i < count && first + i <= shape->max_gap)
            best = SCORES_MAX(best, less_gap_cost(gapped[i], first + i, shape));
    return best;
}

/* The same for gaps in the pattern, or none. Walks along the queries; `window` slides over the text's letters, and
 * the rows are unrolled so that sliding is only a renaming of registers. */
INLINE scores gaps_in_pattern(const struct meeting *meeting, const struct screen_shape *shape, int first,
                              const int count)
{
    global const word *window[CHUNK];
    word ungapped = 0, gapped[CHUNK] = { 0 };

#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        window[i] = profile_at(meeting, first + i, i);
    for (int top = 0; top < meeting->longest; top += CHUNK) {
#pragma unroll
        for (int down = 0; down < CHUNK; down++) {
            const int row = top + down;

            ungapped = ADD(ungapped, *profile_at(meeting, row, row));
#pragma unroll
            for (int i = 0; i < CHUNK; i++)
                if (i < count)
                    gapped[i] = ADD_MAX(gapped[i], window[(down + i) % CHUNK][-i * TEAM], ungapped);
            window[down] = profile_at(meeting, first + row + CHUNK, row + CHUNK);
        }
    }

    scores best = SCORES_OF(ungapped);
#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        if (i < count && first + i <= shape->max_gap)
            best = meeting->spare >= (short)(first + i) ? SCORES_MAX(best, less_gap_cost(gapped[i], first + i, shape))
                                                        : best;
    return best;
}

/* NO_SCORE for a query that is longer than the target. */
INLINE scores best_of_meeting(const struct meeting *meeting, const struct screen_shape *shape, int most_spare)
{
    const int most_in_text = min(shape->max_gap, meeting->longest);
    const int most_in_pattern = max(min(shape->max_gap, most_spare), 1); /* One sweep at least, for no gap. */
    scores best = NO_SCORE;

    for (int first = 1; first <= most_in_text; first += CHUNK)
        best = SCORES_MAX(best, most_in_text - first < CHUNK / 2 ? gaps_in_text(meeting, shape, first, CHUNK / 2)
                                                                 : gaps_in_text(meeting, shape, first, CHUNK));
    for (int first = 1; first <= most_in_pattern; first += CHUNK)
        best = SCORES_MAX(best, most_in_pattern - first < CHUNK / 2 ? gaps_in_pattern(meeting, shape, first, CHUNK / 2)
                                                                    : gaps_in_pattern(meeting, shape, first, CHUNK));
    return meeting->spare >= (short)0 ? best : NO_SCORE;
}

/* A key orders by score, then by the earlier target, and is 0 for none. */
INLINE void offer_keys(global uint *keys, scores best, scores best_target)
{
    const union lanes score = { best }, target = { best_target };

    for (int i = 0; i < LANES; i++)
        if (score.lane[i] != SHRT_MIN)
            atomic_max(keys + i, (uint)(score.lane[i] - SHRT_MIN) << 16 | (ushort)~target.lane[i]);
}

/* Queries come in order of length, and fill whole groups. A piece of work is one group and one run of targets. */
kernel void gapmis_screen(global const word *profiles, global const short *query_lengths, global const uchar *targets,
                          global const short *target_lengths, struct screen_shape shape, global uint *keys,
                          global uint *pieces_taken)
{
    const uint runs = (shape.target_count + shape.run - 1) / shape.run;
    const uint pieces = shape.query_count / GROUP_QUERIES * runs, member = get_global_id(0) % TEAM;

#if GPU_FAMILY
    for (uint piece = get_global_id(0) / TEAM; piece < pieces; piece += get_global_size(0) / TEAM) {
#else
    for (uint piece = atomic_inc(pieces_taken); piece < pieces; piece = atomic_inc(pieces_taken)) {
#endif
        const uint group = piece / runs, first = piece % runs * shape.run;
        global const short *lengths = query_lengths + group * GROUP_QUERIES;
        struct meeting meeting = { .profile = profiles + group * LETTER_CODES * shape.rows * TEAM + member,
                                   .plane_words = shape.rows * TEAM,
                                   .longest = lengths[GROUP_QUERIES - 1] };
        scores best = NO_SCORE, best_target = 0;

        for (uint target = first; target < min(first + shape.run, shape.target_count); target++) {
            const int most_spare = target_lengths[target] - lengths[0];

            if (most_spare < 0)
                continue;
            meeting.text = targets + target * shape.columns;
            meeting.spare = target_lengths[target] - ((global const scores *)lengths)[member];

            const scores score = best_of_meeting(&meeting, &shape, most_spare);
            best_target = score > best ? (scores)(short)target : best_target;
            best = SCORES_MAX(best, score);
        }
        offer_keys(keys + group * GROUP_QUERIES + member * LANES, best, best_target);
    }
}
