/* Scores of queries against many targets on a CPU: a target in each vector lane, -DBITS=8, 16 or 32 wide.
 *
 * -DSWEEP picks exact local scores, those of the other modes, or in 8 bits a cheaper upper bound on the local ones.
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

#define ADD VECTOR_ADD_SATURATED
#define SUBTRACT VECTOR_SUBTRACT_SATURATED
#define MAX VECTOR_MAX

/* COLUMNS columns of a batch of spans. */
struct block {
    const scores *profile;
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
#pragma unroll
    for (int round = 0; round < 4; round++) {
        char_vector next[TRANSPOSED];
#pragma unroll
        for (int i = 0; i < TRANSPOSED / 2; i++) {
            next[2 * i] = vector_interleave_low(current[i], current[i + TRANSPOSED / 2]);
            next[2 * i + 1] = vector_interleave_high(current[i], current[i + TRANSPOSED / 2]);
        }
#pragma unroll
        for (int i = 0; i < TRANSPOSED; i++)
            current[i] = next[i];
    }
#pragma unroll
    for (int i = 0; i < TRANSPOSED; i++) {
        const char_vector codes = current[i] == (char)'*' ? (char_vector)LETTER_STOP : current[i] & (char)31;

        columns[i] = (codes & (remaining.vector > (char)i)) * (char)SCORE_BYTES + byte_of_score.vector;
    }
}

INLINE uint lowest_letter(uint letters)
{
    return 31 - clz(letters & -letters);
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

#if SWEEP == SWEEP_BOUND
#include "scan/cpu_screen.h"
#elif SWEEP == SWEEP_ENDS
#include "scan/cpu_ends.h"
#else
#include "scan/cpu_local.h"
#endif

/* Fills `bests`, one for each of the group's segments. */
INLINE void sweep_group(global const uchar *letters, const uint2 *spans, uint shortest, struct segment_group group,
                        global const struct segment *segments, global const uchar *codes,
                        global const char_vector *tables, global scores *edge, global scores *border,
                        struct cpu_parameters parameters, union lane_scores *bests)
{
    const uint first_code = segments[0].first_code;
    scores profile[LETTER_CODES * COLUMNS];
    char_vector columns[TRANSPOSED];

    for (uint s = 0; s < group.segment_count; s++) {
        begin_edge(segments[s], edge + 2 * (segments[s].first_code - first_code), parameters);
        bests[s].vector = (scores)(FLOOR);
    }
    for (uint j = 0; j < spans[0].y; j += COLUMNS) {
        if (j % TRANSPOSED == 0)
            load_columns(letters, spans, j, columns);
        build_profile(columns + j % TRANSPOSED, tables, group.letters, profile);
        adjust_profile(profile, group.letters, parameters);
        for (uint s = 0; s < group.segment_count; s++) {
            const struct segment segment = segments[s];
            const scores best =
                sweep((struct block){ profile, spans, j, shortest }, segment, codes + segment.first_code,
                      edge + 2 * (segment.first_code - first_code), border + 2 * j, parameters);

            bests[s].vector = MAX(bests[s].vector, best);
        }
    }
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
        union lane_scores bests[MOST_GROUP_SEGMENTS];

        for (uint lane = 0; lane < LANES; lane++)
            spans[lane] = lane < count ? all_spans[parameters.first_span + first + lane] : (uint2)0;
        if (parameters.reads_border || parameters.writes_border)
            border += 2 * (size_t)border_starts[batch];
        sweep_group(letters, spans, spans[count - 1].y, group, segments + group.first_segment, codes, tables, edge,
                    border, parameters, bests);

        for (uint s = 0; s < group.segment_count; s++) {
            global uint *result = results + parameters.first_score +
                                  segments[group.first_segment + s].query * parameters.score_stride + first;

            for (uint lane = 0; lane < count; lane++)
                result[lane] = max(result[lane], (uint)bests[s].lanes[lane] - (uint)FLOOR);
        }
    }
}
