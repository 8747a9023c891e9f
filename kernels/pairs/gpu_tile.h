/* Fills a tile on a GPU, in 32 bits. Built with ROWS, an even number up to 16.
 *
 * Each work-item of a warp keeps ROWS rows in registers and runs one column behind the one before it, which hands down
 * H, F and the target's letter. A tile with a bottom border has a multiple of ROWS rows. */
#ifndef PAIRS_GPU_TILE_H
#define PAIRS_GPU_TILE_H

#include "gpu_warp.h"
#include "pairs/tile.h"

#define GROUP_WARPS (HAS_PTX ? 4 : 1)
#define TABLE_ROW 64

/* A CPU that stands in for a GPU keeps nothing in registers across barriers, and is slow to compile unrolled rows. */
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLLED 1
#else
#define UNROLLED ROWS
#endif

#define CREW_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_WARPS * WARP, 1, 1)))
#define CREW(name)                                                                                                     \
    WARP_EXCHANGE(exchange);                                                                                           \
    local int table[LETTER_CODES * TABLE_ROW];                                                                         \
    local int4 entries[GROUP_WARPS * WARP];                                                                            \
    struct crew name = begin_crew(scoring, scratch + get_global_id(0) / WARP * launch.scratch_bytes,                   \
                                  launch.most_operations, exchange, table, entries)
#define CREW_FOR_EACH(ticket)                                                                                          \
    for (uint ticket = get_global_id(0) / WARP; ticket < launch.count; ticket += get_global_size(0) / WARP)

struct crew {
    global uchar *scratch;
    global uint2 *bits; /* Four a cell, by step and then lane. */
    local uint *exchange;
    local const int *table; /* Substitutions. */
    local int4 *entries;    /* What enters the first lane in each of the next steps. */
};

/* Where a target letter's scores begin, in bytes. The skew gives each pair of A, C, G and T a bank of its own. */
INLINE uint table_offset(uint code)
{
    return (code * TABLE_ROW + (code & 6) * 4) * sizeof(int);
}

INLINE struct crew begin_crew(global const struct pair_scoring *scoring, global uchar *scratch, uint most_operations,
                              local uint *exchange, local int *table, local int4 *entries)
{
    const struct crew crew = { scratch, (global uint2 *)(scratch + most_operations * sizeof(uint)), exchange, table,
                               entries + get_local_id(0) / WARP * WARP };

    for (uint i = get_local_id(0); i < LETTER_CODES * SCORING_ROW; i += GROUP_WARPS * WARP) {
        const uint query = i / SCORING_ROW, target = i % SCORING_ROW;

        if (target < LETTER_CODES)
            table[table_offset(target) / sizeof(int) + query] = scoring->substitution[query][target];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return crew;
}

INLINE uint own_lane(void)
{
    return get_local_id(0) % WARP;
}

INLINE bool crew_leads(void)
{
    return own_lane() == 0;
}

/* The leader's walk. Its reads of the bits are over before anyone writes them again. */
INLINE struct pair_walk crew_share(struct crew *crew, struct pair_walk walk)
{
    warp_fence();
    walk.score = warp_from_lane(crew->exchange, walk.score, 0);
    walk.row = warp_from_lane(crew->exchange, walk.row, 0);
    walk.column = warp_from_lane(crew->exchange, walk.column, 0);
    return walk;
}

INLINE int max3_or_zero(int a, int b, int c)
{
#if HAS_DPX
    __asm__("{.reg .b32 t; max.s32.relu t,%0,%1; max.s32.relu %0,t,%2;}" : "+r"(a) : "r"(b), "r"(c));
    return a;
#else
    return max(max(a, b), max(c, 0));
#endif
}

/* One lane's rows. Those of padding score 0 against every letter. */
struct band {
    int best[ROWS], deletion[ROWS];        /* H of the last column, and E of the next. */
    local const uchar *substitution[ROWS]; /* To which a target letter's offset is added. */
    int diagonal, insertion;               /* H above the last column, and F below it. */
    uint first_row;
};

INLINE void begin_band(struct band *band, const struct crew *crew, const struct tile *tile)
{
    band->first_row = own_lane() * ROWS;
    band->diagonal = band->first_row < tile->rows ? tile_left(tile, band->first_row).best : 0;
    band->insertion = 0;
#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        struct border_cell left = { 0, 0 };
        uint code = LETTER_PAD;

        if (band->first_row + r < tile->rows) {
            left = tile_left(tile, band->first_row + r + 1);
            code = query_code(&tile->sides, tile->row + band->first_row + r);
        }
        band->best[r] = left.best;
        band->deletion[r] = left.gap;
        band->substitution[r] = (local const uchar *)(crew->table + code);
    }
}

/* Moves the band one column on, and returns that column's bits. `entry` is H and F from above and the letter. */
INLINE uint2 advance(struct band *band, const struct tile *tile, int4 entry, const bool is_local, const bool keeps_bits)
{
    int paired = band->diagonal + *(local const int *)(band->substitution[0] + entry.z), f = entry.y;
    uint bits[2] = { 0, 0 };

    band->diagonal = entry.x;
#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        const int e = band->deletion[r];
        const int best = is_local ? max3_or_zero(e, f, paired) : max(max(e, f), paired), opened = best - tile->gap_open;

        if (keeps_bits) {
            /* A deletion goes on through a tie where stopping would lead into an insertion. */
            const bool inserts = f > max(paired, e);

            bits[r / 8] |= ((e > paired ? BIT_DELETION : 0u) | (inserts ? BIT_INSERTION : 0) |
                            (e - tile->gap_extend > opened - inserts ? BIT_DELETION_EXTENDS : 0) |
                            (f - tile->gap_extend > opened ? BIT_INSERTION_EXTENDS : 0))
                           << r % 8 * 4;
        }
        /* Reading H before it is overwritten saves a register move for each cell. */
        if (r + 1 < ROWS)
            paired = band->best[r] + *(local const int *)(band->substitution[(r + 1) % ROWS] + entry.z);
        band->best[r] = best;
        band->deletion[r] = max(e - tile->gap_extend, opened);
        f = max(f - tile->gap_extend, opened);
    }
    band->insertion = f;
    return (uint2)(bits[0], bits[1]);
}

INLINE void offer_peak(const struct band *band, const struct tile *tile, uint column, bool wants_ends,
                       struct pair_end *end)
{
    int peak = end->score;

#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r += 2)
        peak = max(max(peak, band->best[r]), band->best[r + 1]);
    if (wants_ends && peak > end->score) {
        uint row = 0;

#pragma unroll UNROLLED
        for (int r = ROWS - 1; r >= 0; r--)
            row = band->best[r] == peak ? r : row;
        end->row = tile->row + band->first_row + row + 1;
        end->column = tile->column + column + 1;
    }
    end->score = peak;
}

INLINE void offer_last_row(const struct band *band, const struct tile *tile, uint column, struct pair_end *end)
{
    int score = 0;

#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++)
        score = band->first_row + r + 1 == tile->rows ? band->best[r] : score;
    tile_offer(tile, end, score, tile->rows - 1, column);
}

INLINE int4 entry_at(const struct tile *tile, uint column)
{
    if (column >= tile->columns)
        return (int4)(0);
    const struct border_cell top = tile_top(tile, column);

    return (int4)(top.best, top.gap, table_offset(letter_code(tile->sides.target[tile->column + column])), 0);
}

INLINE void fill_columns(struct crew *crew, struct band *band, const struct tile *tile, struct pair_end *end,
                         bool wants_ends, bool is_local, const bool keeps_bits)
{
    const uint lane = own_lane(), last_lane = (tile->rows - 1) / ROWS, steps = tile->columns + last_lane;
    const uint columns = lane <= last_lane ? tile->columns : 0;
    const uint first_ending_column = lane == last_lane ? tile_first_ending_column(tile) : columns;
    const bool writes_bottom = lane == last_lane && tile->bottom;
    int4 entry = (int4)(0), coming = entry_at(tile, lane);

    for (uint first_step = 0; first_step < steps; first_step += WARP) {
        const uint count = min(steps - first_step, (uint)WARP);

        warp_fence();
        crew->entries[lane] = coming;
        warp_fence();
        coming = entry_at(tile, first_step + WARP + lane);
        for (uint step = 0; step < count; step++) {
            const uint column = first_step + step - lane;

            entry.x = warp_from_previous(crew->exchange, band->best[ROWS - 1], WARP);
            entry.y = warp_from_previous(crew->exchange, band->insertion, WARP);
            entry.z = warp_from_previous(crew->exchange, entry.z, WARP);
            if (lane == 0)
                entry = crew->entries[step];
            if (column < columns) {
                const uint2 bits = is_local ? advance(band, tile, entry, true, keeps_bits)
                                            : advance(band, tile, entry, false, keeps_bits);

                if (keeps_bits)
                    crew->bits[(first_step + step) * WARP + lane] = bits;
                if (writes_bottom)
                    ((global int2 *)tile->bottom)[column] = (int2)(band->best[ROWS - 1], band->insertion);
                if (is_local)
                    offer_peak(band, tile, column, wants_ends, end);
                else if (column >= first_ending_column)
                    offer_last_row(band, tile, column, end);
            }
        }
    }
}

INLINE void read_last_column(const struct band *band, const struct tile *tile, struct pair_end *end)
{
    const bool may_end = tile_ends_in_last_column(tile);

    if (tile->right && crew_leads())
        ((global int2 *)tile->right)[0] = (int2)(band->diagonal, 0);
#pragma unroll UNROLLED
    for (int r = 0; r < ROWS; r++) {
        const uint row = band->first_row + r;

        if (tile->right && row < tile->rows)
            ((global int2 *)tile->right)[row + 1] = (int2)(band->best[r], band->deletion[r]);
        if (may_end && row < tile->rows)
            tile_offer(tile, end, band->best[r], row, tile->columns - 1);
    }
}

/* Returns to every lane the better of `end`, which must lie left of the tile, and the ends inside it. */
INLINE struct pair_end crew_fill(struct crew *crew, const struct tile *tile, struct pair_end end, bool wants_ends,
                                 const bool keeps_bits)
{
    const bool is_local = tile->sides.job.mode == MODE_LOCAL;
    struct band band;

    begin_band(&band, crew, tile);
#if HAS_PTX
    /* A loop for each case is faster. The portable form has barriers in it, which are safest outside any branch. */
    if (is_local && !wants_ends)
        fill_columns(crew, &band, tile, &end, false, true, keeps_bits);
    else if (is_local)
        fill_columns(crew, &band, tile, &end, true, true, keeps_bits);
    else
        fill_columns(crew, &band, tile, &end, true, false, keeps_bits);
#else
    fill_columns(crew, &band, tile, &end, wants_ends, is_local, keeps_bits);
#endif
    read_last_column(&band, tile, &end);
#pragma unroll 1
    for (uint distance = 1; distance < WARP; distance *= 2) {
        const uint other = own_lane() ^ distance;
        const struct pair_end theirs = { warp_from_lane(crew->exchange, end.score, other),
                                         warp_from_lane(crew->exchange, end.row, other),
                                         warp_from_lane(crew->exchange, end.column, other) };

        end = end_better(end, theirs);
    }
    warp_fence();
    return end;
}

INLINE uint crew_bits(const struct crew *crew, uint row, uint column)
{
    const uint lane = row / ROWS, r = row % ROWS;

    return ((global const uint *)(crew->bits + (column + lane) * WARP + lane))[r / 8] >> r % 8 * 4;
}

#endif
