/* Fills a tile on a GPU, in 32 bits. Built with ROWS, an even number up to 16, and PROFILES if the queries have
 * rows of scores.
 *
 * Each work-item of a warp keeps ROWS rows in registers and runs one column behind the one before it, which passes down
 * H, F and the target's letter. The tiles of a grid are a multiple of ROWS high, but for the last strip. */
#ifndef PAIRS_GPU_TILE_H
#define PAIRS_GPU_TILE_H

#include "gpu_warp.h"
#include "pairs/tile.h"

#define GROUP_WARPS (HAS_PTX ? 4 : 1)
#define TABLE_ROW 64
#ifndef PROFILES
#define PROFILES 0
#endif
#define ROW_WORDS ((ROWS + 3) / 4)

/* A CPU that stands in for a GPU keeps nothing in registers across barriers, and is slow to compile unrolled rows. */
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLLED 1
#define USES_BASES 1 /* It gains nothing here, but so the tests reach it. */
#else
#define UNROLLED ROWS
#define USES_BASES HAS_DPX
#endif

#define WARP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_WARPS * WARP, 1, 1)))
#define DECLARE_WARP(name)                                                                                             \
    WARP_EXCHANGE(exchange);                                                                                           \
    local int table[SCORING_ROW * TABLE_ROW];                                                                          \
    local int4 entries[GROUP_WARPS * WARP];                                                                            \
    uint own_scores[PROFILES ? LETTER_CODES * ROW_WORDS : 1];                                                          \
    struct warp name = begin_warp(scoring, scratch + get_global_id(0) / WARP * launch.scratch_bytes,                   \
                                  launch.most_operations, exchange, table, entries, own_scores)
#define WARP_FOR_EACH(ticket)                                                                                          \
    for (uint ticket = get_global_id(0) / WARP; ticket < launch.count; ticket += get_global_size(0) / WARP)

struct warp {
    global uchar *scratch;
    global uint2 *bits; /* Four a cell, by step and then lane. */
    local uint *exchange;
    local const int *table; /* Substitutions. */
    local int4 *entries;    /* What enters the first lane in each of the next steps. */
    uint *own_scores;       /* Of a profile: for each target letter, a byte for each of the lane's rows. */
};

/* Where a target letter's scores begin, in bytes. The skew gives each pair of A, C, G and T a bank of its own. */
INLINE uint table_offset(uint code)
{
    return (code * TABLE_ROW + (code & 6) * 4) * sizeof(int);
}

INLINE struct warp begin_warp(global const struct pair_scoring *scoring, global uchar *scratch, uint most_operations,
                              local uint *exchange, local int *table, local int4 *entries, uint *own_scores)
{
    const struct warp warp = { scratch,
                               (global uint2 *)(scratch + most_operations * sizeof(uint)),
                               exchange,
                               table,
                               entries + get_local_id(0) / WARP * WARP,
                               own_scores };

#pragma unroll UNROLLED
    for (uint first = 0; first < LETTER_CODES; first += GROUP_WARPS) {
        const uint query = first + get_local_id(0) / WARP, target = get_local_id(0) % WARP;

        table[table_offset(target) / sizeof(int) + query] = scoring->substitution[query][target];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return warp;
}

INLINE uint own_lane(void)
{
    return get_local_id(0) % WARP;
}

INLINE bool warp_leads(void)
{
    return own_lane() == 0;
}

/* The leader's walk. Its reads of the bits are over before anyone writes them again. */
INLINE struct pair_walk warp_share(struct warp *warp, struct pair_walk walk)
{
    warp_fence();
    walk.score = warp_from_lane(warp->exchange, walk.score, 0);
    walk.row = warp_from_lane(warp->exchange, walk.row, 0);
    walk.column = warp_from_lane(warp->exchange, walk.column, 0);
    return walk;
}

/* The largest of the three, and in local mode of 0. In PTX this is volatile to keep it after the last use of the H that
 * it replaces, which saves a register move for each cell. */
INLINE int best_of(int e, int f, int paired, const bool is_local)
{
#if HAS_DPX
    int best;

    if (is_local)
        __asm__ volatile("{.reg .b32 t; max.s32.relu t,%1,%2; max.s32.relu %0,t,%3;}"
                         : "=r"(best)
                         : "r"(e), "r"(f), "r"(paired));
    else
        __asm__ volatile("{.reg .b32 t; max.s32 t,%1,%2; max.s32 %0,t,%3;}" : "=r"(best) : "r"(e), "r"(f), "r"(paired));
    return best;
#else
    return max(max(e, f), is_local ? max(paired, 0) : paired);
#endif
}

/* `diagonal` plus the score of a pair of letters. Where a tile's query is plain bases, `target` has the scores against
 * the four bases in its bytes and `query` a 1 in one of them. Otherwise they add up to an offset into the table. */
INLINE int add_pair(const struct warp *warp, int diagonal, uint query, uint target, const bool has_bases)
{
    int sum = has_bases ? 0 : *(local const int *)((local const uchar *)warp->table + (query + target));
#if HAS_DPX
    if (has_bases)
        __asm__ volatile("dp4a.s32.s32 %0,%1,%2,%3;" : "=r"(sum) : "r"(query), "r"(target), "r"(diagonal));
    else
        __asm__ volatile("add.s32 %0,%0,%1;" : "+r"(sum) : "r"(diagonal));
    return sum;
#else
    const int4 products = convert_int4(as_char4(query)) * convert_int4(as_char4(target));

    return diagonal + (has_bases ? products.x + products.y + products.z + products.w : sum);
#endif
}

/* One lane's rows. Those of padding score 0 against every letter. */
struct lane_rows {
    int best[ROWS], deletion[ROWS]; /* H of the last column, and E of the next. */
    uint query[ROWS];               /* For add_pair(). */
    int diagonal, insertion;        /* H above the last column, and F below it. */
    uint first_row;
};

/* Where a lane's row lies in a left border, which is in the order that lets a warp read and write it in whole lines. */
INLINE uint border_index(const struct tile *tile, uint lane, uint r)
{
    return 1 + r * (tile->border_rows / ROWS) + lane;
}

/* Its loads are free of branches, so that all of them are under way at once. */
INLINE void read_left_border(struct lane_rows *own, const struct tile *tile)
{
    const uint lane = min(own_lane(), (tile->rows - 1) / ROWS), last = min(tile->rows - lane * ROWS, (uint)ROWS) - 1;

    if (tile->left) {
        own->diagonal = tile->left[lane ? border_index(tile, lane - 1, ROWS - 1) : 0].best;
#pragma unroll UNROLLED
        for (uint r = 0; r < ROWS; r++) {
            const int2 left = ((global const int2 *)tile->left)[border_index(tile, lane, min(r, last))];

            own->best[r] = left.x;
            own->deletion[r] = left.y;
        }
        return;
    }
    own->diagonal = matrix_border(tile, FREE_QUERY_START, tile->row + lane * ROWS).best;
#pragma unroll UNROLLED
    for (uint r = 0; r < ROWS; r++) {
        const struct border_cell left =
            matrix_border(tile, FREE_QUERY_START, tile->row + lane * ROWS + min(r, last) + 1);

        own->best[r] = left.best;
        own->deletion[r] = left.gap;
    }
}

/* Returns whether the whole tile's query is plain bases, if `may_have_bases`. */
INLINE bool begin_rows(struct lane_rows *own, struct warp *warp, const struct tile *tile, bool may_have_bases)
{
    uint codes = 0;

    own->first_row = own_lane() * ROWS;
    own->insertion = 0;
    read_left_border(own, tile);
#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        const uint code = query_code(&tile->sides, tile->row + min(own->first_row + r, tile->rows - 1));

        own->query[r] = own->first_row + r < tile->rows ? code : LETTER_PAD;
        codes |= 1u << code;
    }
#pragma unroll 1
    for (uint distance = 1; distance < WARP; distance *= 2)
        codes |= warp_from_lane(warp->exchange, codes, own_lane() ^ distance);
    const bool has_bases = may_have_bases && !(codes & ~tile->sides.scoring->base_codes);

#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        const uint code = own->query[r];

        own->query[r] = has_bases ? min(code, 1u) << 8 * base_of(code) : code * (uint)sizeof(int);
    }
    return has_bases;
}

INLINE void read_own_scores(struct warp *warp, const struct tile *tile)
{
#pragma unroll 1
    for (uint word = 0; word < LETTER_CODES * ROW_WORDS; word++) {
        const uint first = word % ROW_WORDS * 4;
        uint packed = 0;

#pragma unroll
        for (uint byte = 0; byte < 4; byte++) {
            const uint row = own_lane() * ROWS + first + byte;
            const uchar found = profile_row(&tile->sides, tile->row + min(row, tile->rows - 1))[word / ROW_WORDS];

            packed |= (row < tile->rows ? (uint)found : 0) << 8 * byte;
        }
        warp->own_scores[word] = packed;
    }
}

/* `diagonal` plus the score of the lane's row `r` against a column. Of a profile, `words` holds the column's scores. */
INLINE int pair_row(const struct warp *warp, const struct lane_rows *own, int diagonal, int r, uint target,
                    const uint *words, const bool has_bases)
{
    return PROFILES ? diagonal + (char)(words[r / 4] >> r % 4 * 8)
                    : add_pair(warp, diagonal, own->query[r], target, has_bases);
}

/* Which form of the inner loop a tile takes. */
struct form {
    bool is_local, wants_ends, has_bases, keeps_bits;
};

/* Moves the rows one column on, and returns that column's bits. `entry` is H and F from above and the letter. */
INLINE uint2 advance(const struct warp *warp, struct lane_rows *own, const struct tile *tile, int4 entry,
                     const struct form form)
{
    uint bits[2] = { 0, 0 }, words[ROW_WORDS];

#pragma unroll
    for (uint word = 0; word < ROW_WORDS; word++)
        words[word] = PROFILES ? warp->own_scores[entry.z + word] : 0;
    int paired = pair_row(warp, own, own->diagonal, 0, entry.z, words, form.has_bases), f = entry.y;

    own->diagonal = entry.x;
#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        const int e = own->deletion[r];
        const int next_paired =
            r + 1 < ROWS ? pair_row(warp, own, own->best[r], (r + 1) % ROWS, entry.z, words, form.has_bases) : 0;
        const int opened = (own->best[r] = best_of(e, f, paired, form.is_local)) - tile->gap_open;

        if (form.keeps_bits) {
            /* A deletion goes on through a tie where stopping would lead into an insertion. */
            const bool inserts = f > max(paired, e);

            bits[r / 8] |= ((e > paired ? BIT_DELETION : 0u) | (inserts ? BIT_INSERTION : 0) |
                            (e - tile->gap_extend > opened - inserts ? BIT_DELETION_EXTENDS : 0) |
                            (f - tile->gap_extend > opened ? BIT_INSERTION_EXTENDS : 0))
                           << r % 8 * 4;
        }
        paired = next_paired;
        own->deletion[r] = max(e - tile->gap_extend, opened);
        f = max(f - tile->gap_extend, opened);
    }
    own->insertion = f;
    return (uint2)(bits[0], bits[1]);
}

INLINE void offer_peak(const struct lane_rows *own, const struct tile *tile, uint column, bool wants_ends,
                       struct pair_end *end)
{
    int peak = end->score;

#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r += 2)
        peak = max(max(peak, own->best[r]), own->best[r + 1]);
    if (wants_ends && peak > end->score) {
        uint row = 0;

#pragma unroll UNROLLED
        for (int r = ROWS - 1; r >= 0; r--)
            row = own->best[r] == peak ? r : row;
        end->row = tile->row + own->first_row + row + 1;
        end->column = tile->column + column + 1;
    }
    end->score = peak;
}

INLINE void offer_last_row(const struct lane_rows *own, const struct tile *tile, uint column, struct pair_end *end)
{
    int score = 0;

#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++)
        score = own->first_row + r + 1 == tile->rows ? own->best[r] : score;
    tile_offer(tile, end, score, tile->rows - 1, column);
}

/* With the letter itself, since looking it up would wait for the load. */
INLINE int4 entry_at(const struct tile *tile, uint column)
{
    const uint index = min(column, tile->columns - 1);
    const struct border_cell top = tile_top(tile, index);

    return (int4)(top.best, top.gap, tile->sides.target[tile->column + index], 0);
}

INLINE void fill_columns(struct warp *warp, struct lane_rows *own, const struct tile *tile, struct pair_end *end,
                         const struct form form)
{
    const uint lane = own_lane(), last_lane = (tile->rows - 1) / ROWS, steps = tile->columns + last_lane;
    const uint columns = lane <= last_lane ? tile->columns : 0;
    const uint first_ending_column = lane == last_lane ? tile_first_ending_column(tile) : columns;
    const bool writes_bottom = lane == last_lane && tile->bottom;
    int4 entry = (int4)(0), coming = entry_at(tile, lane);

    for (uint first_step = 0; first_step < steps; first_step += WARP) {
        const uint count = min(steps - first_step, (uint)WARP), code = letter_code(coming.z);

        coming.z = PROFILES         ? code * ROW_WORDS
                   : form.has_bases ? tile->sides.scoring->base_scores[code]
                                    : table_offset(code);
        warp_fence();
        warp->entries[lane] = coming;
        warp_fence();
        coming = entry_at(tile, first_step + WARP + lane);
        for (uint step = 0; step < count; step++) {
            const uint column = first_step + step - lane;

            entry.x = warp_from_previous(warp->exchange, own->best[ROWS - 1], WARP);
            entry.y = warp_from_previous(warp->exchange, own->insertion, WARP);
            entry.z = warp_from_previous(warp->exchange, entry.z, WARP);
            if (lane == 0)
                entry = warp->entries[step];
            if (column < columns) {
                const uint2 bits = advance(warp, own, tile, entry, form);

                if (form.keeps_bits)
                    warp->bits[(first_step + step) * WARP + lane] = bits;
                if (writes_bottom)
                    ((global int2 *)tile->bottom)[column] = (int2)(own->best[ROWS - 1], own->insertion);
                if (form.is_local)
                    offer_peak(own, tile, column, form.wants_ends, end);
                else if (column >= first_ending_column)
                    offer_last_row(own, tile, column, end);
            }
        }
    }
}

INLINE void read_last_column(const struct lane_rows *own, const struct tile *tile, struct pair_end *end)
{
    const bool may_end = tile_ends_in_last_column(tile);

    if (tile->right && warp_leads())
        ((global int2 *)tile->right)[0] = (int2)(own->diagonal, 0);
#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        const uint row = own->first_row + r;

        if (tile->right && row < tile->rows)
            ((global int2 *)tile->right)[border_index(tile, own_lane(), r)] = (int2)(own->best[r], own->deletion[r]);
        if (may_end && row < tile->rows)
            tile_offer(tile, end, own->best[r], row, tile->columns - 1);
    }
}

/* With PTX each form gets a loop of its own. The portable loop has barriers, which are safest outside any branch. */
INLINE void fill_in_form(struct warp *warp, struct lane_rows *own, const struct tile *tile, struct pair_end *end,
                         bool wants_ends, const bool has_bases, const bool keeps_bits)
{
    const bool is_local = PROFILES || tile->sides.job.mode == MODE_LOCAL;

    if (!HAS_PTX)
        fill_columns(warp, own, tile, end, (struct form){ is_local, wants_ends, has_bases, keeps_bits });
    else if (is_local && !wants_ends)
        fill_columns(warp, own, tile, end, (struct form){ true, false, has_bases, keeps_bits });
    else if (is_local)
        fill_columns(warp, own, tile, end, (struct form){ true, true, has_bases, keeps_bits });
    else
        fill_columns(warp, own, tile, end, (struct form){ false, true, has_bases, keeps_bits });
}

/* Returns to every lane the better of `end`, which must lie left of the tile, and the ends inside it. */
INLINE struct pair_end warp_fill(struct warp *warp, const struct tile *tile, struct pair_end end, bool wants_ends,
                                 const bool keeps_bits)
{
    struct lane_rows own;
    const bool has_bases = begin_rows(&own, warp, tile, USES_BASES && !keeps_bits && !PROFILES);

    if (PROFILES)
        read_own_scores(warp, tile);
    if (HAS_DPX && has_bases)
        fill_in_form(warp, &own, tile, &end, wants_ends, true, keeps_bits);
    else
        fill_in_form(warp, &own, tile, &end, wants_ends, !HAS_DPX && has_bases, keeps_bits);
    read_last_column(&own, tile, &end);
#pragma unroll 1
    for (uint distance = 1; distance < WARP; distance *= 2) {
        const uint other = own_lane() ^ distance;
        const struct pair_end theirs = { warp_from_lane(warp->exchange, end.score, other),
                                         warp_from_lane(warp->exchange, end.row, other),
                                         warp_from_lane(warp->exchange, end.column, other) };

        end = end_better(end, theirs);
    }
    warp_fence();
    return end;
}

INLINE uint warp_bits(const struct warp *warp, uint row, uint column)
{
    const uint lane = row / ROWS, r = row % ROWS;

    return ((global const uint *)(warp->bits + (column + lane) * WARP + lane))[r / 8] >> r % 8 * 4;
}

#endif
