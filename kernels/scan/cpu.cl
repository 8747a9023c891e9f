/* Scores of queries against many targets on a CPU: a target in each vector lane, -DBITS=8, 16 or 32 wide.
 *
 * -DSWEEP picks exact local scores, those of the other modes, or a cheaper upper bound on either.
 * With -DPROFILE=1 each query row brings its own scores, a byte for each letter code, in place of its letter.
 * Targets are read where they lie and transposed on the way, which costs about as much as two rows of the matrix. */
#include "cpu_vectors.h"
#include "letters.h"
#include "scan/layout.h"

#if BITS == 8
typedef char score;
#define scores char_vector
#define FLOOR CHAR_MIN
#elif BITS == 16
typedef short score;
#define scores short_vector
#define FLOOR SHRT_MIN
#else
typedef int score;
#define scores int_vector
#define FLOOR INT_MIN
#endif

#define SCORE_BYTES (BITS / 8)
#define LANES (VECTOR_BYTES / SCORE_BYTES)
/* Columns that one sweep down the query keeps in registers. The host rounds lengths up to TRANSPOSED. */
#define COLUMNS (VECTOR_BYTES == 64 ? 8 : 4)
/* A row of the substitution table, in parts of the 16 bytes that one look-up covers. */
#define TABLE_PARTS (SCORING_ROW * SCORE_BYTES / 16)

#define ROW_BYTES (PROFILE ? SCORING_ROW : 2)
/* The part of a border that one block has. */
#define BLOCK_BORDER (2 * COLUMNS + 1)

#define ADD VECTOR_ADD_SATURATED
#define SUBTRACT VECTOR_SUBTRACT_SATURATED
#define MAX VECTOR_MAX

/* COLUMNS columns of a batch of spans. */
struct block {
    const scores *profile; /* What each query letter scores; or with PROFILE, where each column's score is in a row. */
    const uint2 *spans;
    uint column, shortest; /* The first of them, and the length of the shortest span. */
};

union lane_scores {
    scores vector;
    score lanes[LANES];
};

union lanes {
    char_vector vector;
    char16 sixteens[VECTOR_BYTES / 16];
    char bytes[VECTOR_BYTES];
};

/* For TRANSPOSED columns from `column`: in each byte of each lane, where that byte of its score is in a table row. */
INLINE void load_columns(global const uchar *letters, const uint2 *spans, uint column, char_vector *columns)
{
    union lanes rows[TRANSPOSED], remaining, byte_of_score;
    char_vector current[TRANSPOSED];

    for (int byte = 0; byte < VECTOR_BYTES; byte++) {
        const uint2 span = spans[byte / SCORE_BYTES];
        const uint skipped = min(column, span.y);

        rows[byte % 16].sixteens[byte / 16] = LOAD_SIXTEEN(letters + span.x + skipped);
        PREFETCH(letters + span.x + skipped + 4 * TRANSPOSED);
        remaining.bytes[byte] = min(span.y - skipped, (uint)TRANSPOSED);
        byte_of_score.bytes[byte] = byte % SCORE_BYTES;
    }
#pragma unroll
    for (int i = 0; i < TRANSPOSED; i++)
        current[i] = rows[i].vector;
    vector_transpose_sixteens(current);
#pragma unroll
    for (int i = 0; i < TRANSPOSED; i++) {
        const char_vector codes = current[i] == (char)'*' ? (char_vector)LETTER_STOP : current[i] & (char)31;
        const char_vector padded = codes & (remaining.vector > (char)i);

        columns[i] = PROFILE ? padded | (byte_of_score.vector != (char)(SCORE_BYTES - 1))
                             : padded * (char)SCORE_BYTES + byte_of_score.vector;
    }
}

INLINE uint lowest_letter(uint letters)
{
    return 31 - clz(letters & -letters);
}

#if PROFILE

struct row {
    const scores *indexes;
    char_vector low, high;
};

/* Each column gets an index into the first half of a row, and one into the second; one of the two is negative. */
INLINE void build_profile(const char_vector *columns, global const char_vector *tables, uint letters, scores *profile)
{
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const char_vector is_high = (columns[c] & (char)16) != (char)0;

        profile[c] = VECTOR_AS(scores, VECTOR_BYTES == 64 ? columns[c] : columns[c] | is_high);
        profile[COLUMNS + c] = VECTOR_AS(scores, columns[c] | ~is_high);
    }
}

INLINE struct row row_at(struct block block, global const uchar *codes, size_t i)
{
    global const char *row = (global const char *)codes + i * ROW_BYTES;

    return (struct row){ block.profile, vector_load_table(row), vector_load_table(row + 16) };
}

/* The score is looked up into a lane's top byte. AVX-512 merges the second look-up under a mask, at no cost. */
INLINE scores substitution(struct row row, int c)
{
    const char_vector index = VECTOR_AS(char_vector, row.indexes[c]), low = vector_look_up(row.low, index);
    const char_vector found = VECTOR_BYTES == 64
                                  ? ((index & (char)16) != (char)0 ? vector_look_up(row.high, index) : low)
                                  : low | vector_look_up(row.high, VECTOR_AS(char_vector, row.indexes[COLUMNS + c]));

    return VECTOR_AS(scores, found) >> (score)(BITS - 8);
}

#else

struct row {
    const scores *substitutions;
};

INLINE struct row row_at(struct block block, global const uchar *codes, size_t i)
{
    const size_t offset = (size_t)((global const ushort *)codes)[i] * (COLUMNS * VECTOR_BYTES / CODE_SCALE);

    return (struct row){ (const scores *)((const char *)block.profile + offset) };
}

INLINE scores substitution(struct row row, int c)
{
    return row.substitutions[c];
}

/* profile[letter * COLUMNS + c] is what that query letter scores against column c. */
INLINE void build_profile(const char_vector *columns, global const char_vector *tables, uint letters, scores *profile)
{
#pragma unroll 1
    for (int first = 0; first < COLUMNS; first += 4) {
        char_vector indexes[4][TABLE_PARTS];
#pragma unroll
        for (int c = 0; c < 4; c++)
#pragma unroll
            for (int part = 0; part < TABLE_PARTS; part++)
                indexes[c][part] = columns[first + c] | ((columns[first + c] & (char)0xf0) != (char)(16 * part));

        for (uint rest = letters; rest; rest &= rest - 1) {
            const uint letter = lowest_letter(rest);
#pragma unroll
            for (int c = 0; c < 4; c++) {
                char_vector found = 0;
#pragma unroll
                for (int part = 0; part < TABLE_PARTS; part++)
                    found |= vector_look_up(tables[letter * TABLE_PARTS + part], indexes[c][part]);
                profile[letter * COLUMNS + first + c] = VECTOR_AS(scores, found);
            }
        }
    }
}

/* In a screen, the first column's diagonal comes from the block before, and its excess comes off here. */
INLINE void adjust_profile(scores *profile, uint letters, struct cpu_parameters parameters)
{
    const scores excess = (scores)((score)(COLUMNS * parameters.gap_extend));

    for (uint rest = letters; rest; rest &= rest - 1) {
        scores *first = profile + lowest_letter(rest) * COLUMNS;

        *first = SWEEP == SWEEP_SCREEN ? *first - excess : SUBTRACT(*first, excess);
    }
}

#endif

/* What a segment has found so far. A screen's scores count from a base for each lane; see cpu_screen.h. */
struct findings {
    union lane_scores best;
#if SWEEP == SWEEP_SCREEN
    scores lead; /* Of the bases over those of the segment above. */
    uint bases[LANES];
#endif
};

#if SWEEP == SWEEP_SCREEN
#include "scan/cpu_screen.h"
#elif SWEEP == SWEEP_ENDS || SWEEP == SWEEP_ENDS_SCREEN
#include "scan/cpu_ends.h"
#else
#include "scan/cpu_local.h"
#endif

/* Fills `found`, one for each of the group's segments. */
INLINE void sweep_group(global const uchar *letters, const uint2 *spans, uint shortest, struct segment_group group,
                        global const struct segment *segments, global const uchar *codes,
                        global const char_vector *tables, global scores *edge, global scores *border,
                        struct cpu_parameters parameters, struct findings *found)
{
    const uint first_code = segments[0].first_code;
    scores profile[(PROFILE ? 2 : LETTER_CODES) * COLUMNS];
    char_vector columns[TRANSPOSED];

    for (uint s = 0; s < group.segment_count; s++) {
        begin_edge(segments[s], edge + 2 * (segments[s].first_code - first_code), parameters);
        found[s] = (struct findings){ .best.vector = (scores)(FLOOR) };
    }
    for (uint j = 0; j < spans[0].y; j += COLUMNS) {
        if (j % TRANSPOSED == 0)
            load_columns(letters, spans, j, columns);
        build_profile(columns + j % TRANSPOSED, tables, group.letters, profile);
#if (SWEEP == SWEEP_SCREEN || SWEEP == SWEEP_ENDS_SCREEN) && !PROFILE
        adjust_profile(profile, group.letters, parameters);
#endif
        for (uint s = 0; s < group.segment_count; s++) {
            const struct segment segment = segments[s];
            global scores *own_edge = edge + 2 * (segment.first_code - first_code);
            global scores *own_border = border + j / COLUMNS * BLOCK_BORDER;

#if SWEEP == SWEEP_SCREEN
            raise_bases(found + s, segment, own_edge, own_border, parameters);
#endif
            const scores best = sweep((struct block){ profile, spans, j, shortest }, segment,
                                      codes + segment.first_code * ROW_BYTES, own_edge, own_border, parameters);
            found[s].best.vector = MAX(found[s].best.vector, best);
        }
    }
}

INLINE uint score_of(const struct findings *found, uint lane, struct cpu_parameters parameters)
{
    const uint score = (uint)found->best.lanes[lane] - (uint)FLOOR;

#if SWEEP == SWEEP_SCREEN
    return (found->bases[lane] + score) | (score > parameters.highest ? SCREEN_OVERFLOW : 0);
#else
    return score;
#endif
}

/* Work-items take pairs of a batch of LANES spans (offset and length, longest first) and a group from `next_item`.
 * `results` holds the distance from the floor, by query and then span, and only ever rises. */
kernel void scan(global const uchar *letters, global const uint2 *all_spans, global const struct segment_group *groups,
                 global const struct segment *segments, global const uchar *codes, global const char_vector *tables,
                 global scores *edges, global scores *borders, global const uint *border_starts, global uint *results,
                 global uint *next_item, struct cpu_parameters parameters)
{
    const uint item_count = (parameters.span_count + LANES - 1) / LANES * parameters.group_count;
    global scores *edge = edges + get_global_id(0) * 2 * parameters.edge_rows;

    for (uint item; (item = atomic_inc(next_item)) < item_count;) {
        const uint batch = item / parameters.group_count, first = batch * LANES;
        const uint count = min((uint)LANES, parameters.span_count - first);
        const struct segment_group group = groups[item % parameters.group_count];
        global scores *border = borders;
        uint2 spans[LANES];
        struct findings found[MOST_GROUP_SEGMENTS];

        for (uint lane = 0; lane < LANES; lane++)
            spans[lane] = lane < count ? all_spans[parameters.first_span + first + lane] : (uint2)0;
        if (parameters.reads_border || parameters.writes_border)
            border += border_starts[batch];
        sweep_group(letters, spans, spans[count - 1].y, group, segments + group.first_segment, codes, tables, edge,
                    border, parameters, found);

        for (uint s = 0; s < group.segment_count; s++) {
            global uint *result = results + parameters.first_score +
                                  segments[group.first_segment + s].query * parameters.score_stride + first;

            for (uint lane = 0; lane < count; lane++)
                result[lane] = max(result[lane], score_of(found + s, lane, parameters));
        }
    }
}
