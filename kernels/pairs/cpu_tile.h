/* Fills a tile on a CPU, with the lanes inside the pair. Built with SCORE_BITS of 16 or 32.
 *
 * A column is striped: lane l of segment s is row l * segments + s. One pass over the segments finishes a column and
 * begins the next, as far as that needs no insertions. A prefix scan over the lanes then gives the F that enters each
 * lane, so the time does not depend on the letters. The scan leaves out most insertions that follow a deletion, since
 * the two gaps score the same in the other order, which is also the one that ties choose. */
#ifndef PAIRS_CPU_TILE_H
#define PAIRS_CPU_TILE_H

#include "cpu_vectors.h"
#include "pairs/tile.h"

#if SCORE_BITS == 16
#define LANES SHORT_LANES
typedef short score;
#define SCORES short_vector
#else
#define LANES INT_LANES
typedef int score;
#define SCORES int_vector
#endif
typedef SCORES scores;

#define SPREAD(value) ((scores)((score)(value)))
#define WARP_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1)))
#define DECLARE_WARP(name)                                                                                             \
    struct warp name = { scratch + get_global_id(0) * launch.scratch_bytes, launch.most_operations }
#define WARP_FOR_EACH(ticket) for (uint ticket; (ticket = draw_ticket(output, launch.count)) < launch.count;)

struct warp {
    global uchar *scratch;
    uint most_operations;
    uint segments;      /* Of the last tile filled. */
    global uchar *bits; /* Likewise; a byte a cell. */
};

INLINE bool warp_leads(void)
{
    return true;
}

INLINE struct pair_walk warp_share(struct warp *warp, struct pair_walk walk)
{
    return walk;
}

/* Standard OpenCL C cannot index a vector. */
union lanes {
    scores all;
    score at[LANES];
};

/* Each lane from the one `distance` before it, which must be a literal; the first ones from `fill`. */
#if VECTOR_BYTES > 16
#define SOURCE_1(lane, distance) ((lane) < (distance) ? (lane) : LANES + (lane) - (distance))
#define SOURCE_2(lane, distance) SOURCE_1(lane, distance), SOURCE_1((lane) + 1, distance)
#define SOURCE_4(lane, distance) SOURCE_2(lane, distance), SOURCE_2((lane) + 2, distance)
#define SOURCE_8(lane, distance) SOURCE_4(lane, distance), SOURCE_4((lane) + 4, distance)
#define SOURCE_16(lane, distance) SOURCE_8(lane, distance), SOURCE_8((lane) + 8, distance)
#define SOURCE_32(lane, distance) SOURCE_16(lane, distance), SOURCE_16((lane) + 16, distance)
#if LANES == 32
#define SOURCES SOURCE_32
#elif LANES == 16
#define SOURCES SOURCE_16
#else
#define SOURCES SOURCE_8
#endif
#define SHIFT_LANES(values, fill, distance) __builtin_shufflevector(fill, values, SOURCES(0, distance))
#else
#define SHIFT_LANES shift_lanes

INLINE scores shift_lanes(scores values, scores fill, const int distance)
{
    const union lanes own = { values };
    union lanes shifted = { fill };

#pragma unroll
    for (int lane = distance; lane < LANES; lane++)
        shifted.at[lane] = own.at[lane - distance];
    return shifted.all;
}
#endif

/* A shuffle's type keeps its operand's address space, which the builtin maximum rejects. */
INLINE scores larger(scores a, scores b)
{
    return VECTOR_MAX(a, b);
}

/* Calls `step` with each power of two below LANES. */
#define FOR_EACH_DISTANCE(step)                                                                                        \
    do {                                                                                                               \
        step(1);                                                                                                       \
        step(2);                                                                                                       \
        if (LANES > 4)                                                                                                 \
            step(4);                                                                                                   \
        if (LANES > 8)                                                                                                 \
            step(8);                                                                                                   \
        if (LANES > 16)                                                                                                \
            step(16);                                                                                                  \
    } while (0)

INLINE void store_bytes(global uchar *address, scores values)
{
#if VECTOR_BYTES > 16
    typedef uchar narrowed __attribute__((ext_vector_type(LANES)));

    *(global narrowed *)address = __builtin_convertvector(values, narrowed);
#elif SCORE_BITS == 16
    *(global uchar8 *)address = convert_uchar8(values);
#else
    *(global uchar4 *)address = convert_uchar4(values);
#endif
}

INLINE ulong true_bytes(scores comparison)
{
    return vector_sign_bits(VECTOR_AS(char_vector, comparison));
}

/* The corner at `index` 0, and then the cell left of each row. */
INLINE struct border_cell tile_left(const struct tile *tile, uint index)
{
    return tile->left ? tile->left[index] : matrix_border(tile, FREE_QUERY_START, tile->row + index);
}

/* The current column. In 16 bits, scores are kept relative to the tile's corner. */
struct stripes {
    global scores *paired, *deletion; /* The score of ending in a pair (or in nothing, if local), and E. */
    global scores *last_row;          /* H and the next F, of the segment with the tile's last row. */
    global scores *profiles;          /* By the target's letter, each built on first use. */
    global scores *codes;             /* The query's, in the top byte of each lane. */
    global scores *end_column;        /* `paired` of the column with a local alignment's best end so far. */
    uint segments, last_segment, last_lane, built_profiles;
    uint whole_scans; /* Still to be done unasked, which keeps that branch predictable. */
    int base;
    scores floor;
    scores insertion; /* F in segment 0. */
    scores peak;      /* Each lane's largest `paired`. */
};

#define CODE_SHIFT (SCORE_BITS - 8)

INLINE void build_profile(const struct stripes *stripes, global const struct pair_scoring *scoring, uint code,
                          global scores *profile)
{
    if (VECTOR_BYTES > 16 && scoring->has_byte_scores) {
        const char_vector low = vector_load_table((global const char *)scoring->byte_scores[code]);
        const char_vector high = vector_load_table((global const char *)scoring->byte_scores[code] + 16);

        for (uint segment = 0; segment < stripes->segments; segment++) {
            const char_vector codes = VECTOR_AS(char_vector, stripes->codes[segment]);
            const char_vector found = vector_look_up(low, codes + (char)0x70) | vector_look_up(high, codes - (char)16);

            profile[segment] = VECTOR_AS(SCORES, found) >> CODE_SHIFT;
        }
        return;
    }
#pragma clang loop vectorize(disable) unroll_count(4)
    for (uint i = 0; i < stripes->segments * LANES; i++)
        ((global score *)profile)[i] = scoring->substitution[((global score *)stripes->codes)[i] >> CODE_SHIFT][code];
}

/* The same from a query's own rows. Padding scores 0 on either side. */
INLINE void stripe_profile_rows(const struct stripes *stripes, const struct tile *tile, uint code,
                                global scores *profile)
{
    global const char *row = profile_row(&tile->sides, tile->row) + code;

    for (uint segment = 0; segment < stripes->segments; segment++)
        profile[segment] = SPREAD(0);
    for (uint lane = 0, left = code == LETTER_PAD ? 0 : tile->rows; left; lane++) {
        global score *striped = (global score *)profile + lane;
        const uint count = min(left, stripes->segments);

#pragma clang loop vectorize(disable) unroll(disable)
        for (size_t segment = 0; segment < count; segment++, row += SCORING_ROW)
            striped[segment * LANES] = *row;
        left -= count;
    }
}

INLINE global const scores *profile_of(struct stripes *stripes, const struct tile *tile, uint code)
{
    global scores *profile = stripes->profiles + code * stripes->segments;

    if (!(stripes->built_profiles >> code & 1)) {
        stripes->built_profiles |= 1u << code;
        if (tile->sides.scoring->has_profiles)
            stripe_profile_rows(stripes, tile, code, profile);
        else
            build_profile(stripes, tile->sides.scoring, code, profile);
    }
    return profile;
}

/* `reach` is each lane's best score to open an insertion from, less the extensions down to its last row. The next
 * column waits for this, so each round takes four distances at once. A local insertion that falls to 0 goes no further.
 */
INLINE void scan_insertions(struct stripes *stripes, const struct tile *tile, scores reach, int from_above,
                            const bool is_local)
{
    /* Only lanes of padding lie far enough apart for the cap to matter. */
#define COST(lanes) SPREAD(min((long)tile->gap_extend * stripes->segments * (lanes), 1000000000L))
#define ENTERING(distance) (SHIFT_LANES(opened, above, distance) - COST((distance)-1))
#define PASSING(distance) (SHIFT_LANES(insertion, insertion, distance) - COST(distance))
    const scores opened = reach - SPREAD(tile->gap_open), above = SPREAD(from_above - stripes->base);
    scores insertion = larger(larger(ENTERING(1), ENTERING(2)), larger(ENTERING(3), ENTERING(4)));

    if (is_local && !stripes->whole_scans && true_bytes(insertion - COST(4) > stripes->floor))
        stripes->whole_scans = 32;
    if (LANES > 4 && (!is_local || stripes->whole_scans)) {
        stripes->whole_scans -= is_local;
        if (LANES == 8)
            insertion = larger(insertion, PASSING(4));
        else
            insertion = larger(larger(insertion, PASSING(4)), larger(PASSING(8), PASSING(12)));
        if (LANES > 16)
            insertion = larger(insertion, PASSING(16));
    }
    stripes->insertion = insertion;
}

/* Rows of padding get the code that scores 0 against every letter. */
INLINE void stripe_query(const struct stripes *stripes, const struct tile *tile)
{
    const struct pair_job *job = &tile->sides.job;
    global const uchar *codes = tile->sides.scoring->codes[job->is_reverse];
    global const uchar *letter = tile->sides.query + (job->is_reverse ? job->query_length - 1 - tile->row : tile->row);
    const long step = job->is_reverse ? -1 : 1;

    for (uint segment = 0; segment < stripes->segments; segment++)
        stripes->codes[segment] = SPREAD(LETTER_PAD);
    for (uint lane = 0, left = tile->rows; left; lane++) {
        global score *striped = (global score *)stripes->codes + lane;
        const uint count = min(left, stripes->segments);

#pragma clang loop vectorize(disable) unroll(disable)
        for (size_t segment = 0; segment < count; segment++, letter += step)
            striped[segment * LANES] = codes[*letter] << CODE_SHIFT;
        left -= count;
    }
}

/* Leaves H of the row above in `paired`. */
INLINE void stripe_left_border(const struct stripes *stripes, const struct tile *tile)
{
    if (!tile->left && tile->sides.job.mode & FREE_QUERY_START) {
        for (uint segment = 0; segment < stripes->segments; segment++) {
            stripes->paired[segment] = SPREAD(0);
            stripes->deletion[segment] = SPREAD(-tile->gap_open);
        }
        return;
    }
    for (uint lane = 0, row = 0; lane < LANES; lane++)
        for (uint at = lane; at < stripes->segments * LANES; at += LANES, row++) {
            const bool is_real = row < tile->rows;

            ((global score *)stripes->paired)[at] = is_real ? tile_left(tile, row).best - stripes->base : 0;
            ((global score *)stripes->deletion)[at] = is_real ? tile_left(tile, row + 1).gap - stripes->base : 0;
        }
}

/* Lays out the scratch memory and begins the first column. */
INLINE struct stripes begin_stripes(struct warp *warp, const struct tile *tile)
{
    const uint segments = (tile->rows + LANES - 1) / LANES;
    global scores *memory = (global scores *)(warp->scratch + warp->most_operations * sizeof(uint));
    struct stripes stripes = { .last_row = memory,
                               .paired = memory + 2,
                               .deletion = memory + 2 + segments,
                               .codes = memory + 2 + 2 * segments,
                               .end_column = memory + 2 + 3 * segments,
                               .profiles = memory + 2 + 4 * segments,
                               .segments = segments,
                               .last_segment = (tile->rows - 1) % segments,
                               .last_lane = (tile->rows - 1) / segments,
                               .base = SCORE_BITS == 16 ? tile_left(tile, 0).best : 0 };

    warp->segments = segments;
    warp->bits = (global uchar *)(stripes.profiles + LETTER_CODES * segments);
    stripe_query(&stripes, tile);
    stripe_left_border(&stripes, tile);

    global const scores *profile = profile_of(&stripes, tile, letter_code(tile->sides.target[tile->column]));
    scores reach = stripes.deletion[0];

    stripes.floor = stripes.peak = SPREAD(max(-stripes.base, SHRT_MIN));
    for (uint segment = 0; segment < segments; segment++) {
        scores paired = stripes.paired[segment] + profile[segment];

        if (tile->sides.job.mode == MODE_LOCAL)
            paired = VECTOR_MAX(paired, stripes.floor);
        stripes.paired[segment] = paired;
        stripes.peak = VECTOR_MAX(stripes.peak, paired);
        reach = VECTOR_MAX(reach - SPREAD(tile->gap_extend), paired);
    }
    scan_insertions(&stripes, tile, reach, tile_top(tile, 0).gap, false);
    return stripes;
}

/* Finishes one segment of the column, moves E and F on, and returns H. */
INLINE scores finish_segment(struct stripes *stripes, uint segment, scores open, scores extend, scores *deletion,
                             global uchar *bits, const bool keeps_bits)
{
    const scores paired = stripes->paired[segment], e = stripes->deletion[segment], f = stripes->insertion;
    const scores across = VECTOR_MAX(paired, e), best = VECTOR_MAX(across, f), opened = best - open;

    stripes->deletion[segment] = *deletion = VECTOR_MAX(e - extend, opened);
    stripes->insertion = VECTOR_MAX(f - extend, across - open); /* The same as from `opened`, and ready sooner. */
    if (keeps_bits) {
        const scores inserts = f > across;

        /* A true comparison is -1: a deletion goes on through a tie where stopping would lead into an insertion. */
        store_bytes(bits + segment * LANES, ((e > paired) & SPREAD(BIT_DELETION)) | (inserts & SPREAD(BIT_INSERTION)) |
                                                ((e - extend > opened + inserts) & SPREAD(BIT_DELETION_EXTENDS)) |
                                                ((f - extend > opened) & SPREAD(BIT_INSERTION_EXTENDS)));
    }
    if (segment == stripes->last_segment) {
        stripes->last_row[0] = best;
        stripes->last_row[1] = stripes->insertion;
    }
    return best;
}

/* Finishes `column` and begins the next. After the last one it pairs with padding, which leaves in `paired` the H of
 * the row above: the right border. */
INLINE void advance(struct stripes *stripes, const struct tile *tile, uint column, global uchar *bits,
                    const bool is_local, const bool keeps_bits)
{
    const bool is_last = column + 1 == tile->columns;
    const uint code = is_last ? LETTER_PAD : letter_code(tile->sides.target[tile->column + column + 1]);
    global const scores *profile = profile_of(stripes, tile, code);
    const scores open = SPREAD(tile->gap_open), extend = SPREAD(tile->gap_extend);
    scores reach, deletion, peak = stripes->floor;
    scores best = finish_segment(stripes, 0, open, extend, &reach, bits, keeps_bits);

    for (uint segment = 1; segment < stripes->segments; segment++) {
        const scores paired = is_local ? VECTOR_MAX(best + profile[segment], stripes->floor) : best + profile[segment];

        best = finish_segment(stripes, segment, open, extend, &deletion, bits, keeps_bits);
        stripes->paired[segment] = paired;
        reach = VECTOR_MAX(reach - extend, paired);
        peak = VECTOR_MAX(peak, paired);
    }
    scores paired = SHIFT_LANES(best, SPREAD(tile_top(tile, column).best - stripes->base), 1) + profile[0];

    if (is_local) {
        paired = VECTOR_MAX(paired, stripes->floor);
        stripes->peak = VECTOR_MAX(peak, paired);
    }
    stripes->paired[0] = paired;
    reach = VECTOR_MAX(reach, paired - SPREAD((stripes->segments - 1) * tile->gap_extend));
    scan_insertions(stripes, tile, reach, tile_top(tile, column + !is_last).gap, is_local);
}

/* A local alignment's first best cell is always one that ends in a pair. Its row is left to find_end_row(). */
INLINE void take_peak(const struct stripes *stripes, const struct tile *tile, uint column, bool wants_ends,
                      struct pair_end *end)
{
    scores folded = stripes->peak;

#define FOLD(distance) folded = larger(folded, SHIFT_LANES(folded, folded, distance))
    FOR_EACH_DISTANCE(FOLD);
    const union lanes highest = { folded };

    end->score = highest.at[LANES - 1] + stripes->base;
    end->column = tile->column + column + 1;
#pragma clang loop unroll(disable)
    for (uint segment = 0; wants_ends && segment < stripes->segments; segment++)
        stripes->end_column[segment] = VECTOR_MAX(stripes->paired[segment], stripes->floor); /* No call of memcpy(). */
}

INLINE uint find_end_row(const struct stripes *stripes, int end_score)
{
    uint first = UINT_MAX;

    for (uint segment = 0; segment < stripes->segments; segment++) {
        const ulong found = true_bytes(stripes->end_column[segment] == SPREAD(end_score - stripes->base));

        if (found)
            first = min(first, (uint)((63 - clz(found & -found)) / sizeof(score)) * stripes->segments + segment);
    }
    return first;
}

INLINE struct border_cell last_row_cell(const struct stripes *stripes)
{
    global const score *lane = (global const score *)stripes->last_row + stripes->last_lane;
    const struct border_cell cell = { lane[0] + stripes->base, lane[LANES] + stripes->base };

    return cell;
}

INLINE void fill_columns(struct stripes *stripes, const struct tile *tile, global uchar *bits, bool wants_ends,
                         struct pair_end *end, const bool is_local, const bool keeps_bits)
{
    const uint first_ending_column = tile_first_ending_column(tile);

    for (uint column = 0; column < tile->columns; column++, bits += stripes->segments * LANES) {
        if (is_local) {
            const int to_beat = end->score - stripes->base;

            if (true_bytes(stripes->peak > SPREAD(SCORE_BITS == 16 ? clamp(to_beat, SHRT_MIN, SHRT_MAX) : to_beat)))
                take_peak(stripes, tile, column, wants_ends, end);
        }
        advance(stripes, tile, column, bits, is_local, keeps_bits);
        if (tile->bottom)
            tile->bottom[column] = last_row_cell(stripes);
        if (!is_local && column >= first_ending_column)
            tile_offer(tile, end, last_row_cell(stripes).best, tile->rows - 1, column);
    }
    if (is_local && wants_ends && end->column > tile->column)
        end->row = tile->row + find_end_row(stripes, end->score) + 1;
}

INLINE void read_last_column(const struct stripes *stripes, const struct tile *tile, struct pair_end *end)
{
    const bool may_end = tile_ends_in_last_column(tile);

    if (!tile->right && !may_end)
        return;
    for (uint lane = 0, row = 0; row < tile->rows; lane++)
        for (uint at = lane; at < stripes->segments * LANES && row < tile->rows; at += LANES, row++) {
            const int above = ((global const score *)stripes->paired)[at] + stripes->base;

            if (tile->right) {
                tile->right[row].best = above;
                tile->right[row + 1].gap = ((global const score *)stripes->deletion)[at] + stripes->base;
            }
            if (may_end && row)
                tile_offer(tile, end, above, row - 1, tile->columns - 1);
        }
    if (tile->right)
        tile->right[tile->rows].best = last_row_cell(stripes).best;
    if (may_end)
        tile_offer(tile, end, last_row_cell(stripes).best, tile->rows - 1, tile->columns - 1);
}

/* Returns the better of `end`, which must lie left of the tile, and the ends inside it. */
INLINE struct pair_end warp_fill(struct warp *warp, const struct tile *tile, struct pair_end end, bool wants_ends,
                                 const bool keeps_bits)
{
    struct stripes stripes = begin_stripes(warp, tile);

    if (tile->sides.job.mode == MODE_LOCAL)
        fill_columns(&stripes, tile, warp->bits, wants_ends, &end, true, keeps_bits);
    else
        fill_columns(&stripes, tile, warp->bits, wants_ends, &end, false, keeps_bits);
    read_last_column(&stripes, tile, &end);
    return end;
}

INLINE uint warp_bits(const struct warp *warp, uint row, uint column)
{
    return warp->bits[(column * warp->segments + row % warp->segments) * LANES + row / warp->segments];
}

#endif
