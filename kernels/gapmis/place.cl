/* The best single-gap alignment of a pair, with the gap's place, for any lengths and scores.
 *
 * A diagonal is the text used less the pattern's length: negative for a gap in the text, positive for one in the
 * pattern. A strip is a run of one pair's diagonals, which lie across the lanes of a vector or of a work-group. The
 * two sides differ only in which sequence is shifted, so one sweep serves both, with the table transposed. */
#include "letters.h"

#include "gapmis/layout.h"

#if GPU_FAMILY

#define LANES 1 /* Diagonals in a work-item. */
#define WARP 32 /* Work-items that share a strip. */
typedef int ints;

#else

#include "cpu_vectors.h"

#define LANES INT_LANES
#define WARP 1
typedef int_vector ints;

#endif

union lanes {
    ints whole;
    int lane[LANES];
};

/* What one sweep reads: `fixed` is paired with `aligned` before the gap and with `shifted` after it. */
struct sweep {
    global const uchar *fixed, *aligned, *shifted;
    global const int *table; /* [fixed][other] */
};

struct diagonals {
    int ungapped;
    ints gapped, gap_position;
};

/* The entries of `row` for the next LANES letters. */
INLINE ints look_up(global const int *row, global const uchar *letters)
{
#if GPU_FAMILY
    return row[*letters & 31];
#elif VECTOR_BYTES == 16
    return (int4)(row[letters[0] & 31], row[letters[1] & 31], row[letters[2] & 31], row[letters[3] & 31]);
#else
    typedef uchar letter_vector __attribute__((ext_vector_type(LANES), aligned(1)));
    global const ints *parts = (global const ints *)row;
    const ints codes = __builtin_convertvector(*(global const letter_vector *)letters, ints);

#if VECTOR_BYTES == 64
    return __builtin_ia32_vpermi2vard512(parts[0], codes, parts[1]);
#else
#define FROM_PART(part) VECTOR_AS(ints, __builtin_ia32_permvarsi256(parts[part], codes))
    /* `?:` reads each lane's top bit. */
    const ints low = codes << 28 ? FROM_PART(1) : FROM_PART(0), high = codes << 28 ? FROM_PART(3) : FROM_PART(2);

    return codes << 27 ? high : low;
#endif
#endif
}

/* One more pair on each diagonal. Only a strictly better score moves the gap, which keeps it leftmost. */
INLINE struct diagonals extend(struct diagonals state, const struct sweep *sweep, int pair)
{
    global const int *row = sweep->table + (sweep->fixed[pair] & 31) * SCORING_ROW;

    state.ungapped += row[sweep->aligned[pair] & 31];
    state.gapped += look_up(row, sweep->shifted + pair);
    state.gap_position = state.ungapped > state.gapped ? (ints)(pair + 1) : state.gap_position;
    state.gapped = state.ungapped > state.gapped ? (ints)state.ungapped : state.gapped;
    return state;
}

/* The first lane has `pairs` pairs. With `is_tapered`, each further lane has one fewer. */
INLINE struct diagonals run_sweep(const struct sweep *sweep, int pairs, const bool is_tapered)
{
    struct diagonals state = { 0 };
    union lanes ends;
    int pair = 0;

#pragma unroll 4
    for (; pair < pairs - (is_tapered ? LANES - 1 : 0); pair++)
        state = extend(state, sweep, pair);
    for (int i = 0; i < LANES; i++)
        ends.lane[i] = pairs - i;
    for (; pair < pairs; pair++) {
        const struct diagonals next = extend(state, sweep, pair);

        state.ungapped = next.ungapped;
        state.gapped = pair < ends.whole ? next.gapped : state.gapped;
        state.gap_position = pair < ends.whole ? next.gap_position : state.gap_position;
    }
    return state;
}

INLINE struct gapmis_placement better(struct gapmis_placement a, struct gapmis_placement b)
{
    return b.score > a.score || (b.score == a.score && b.text_used < a.text_used) ? b : a;
}

/* The best of this work-item's share of the gaps of `first` to `last` letters on one side. */
INLINE struct gapmis_placement best_on_side(struct sweep sweep, int length, long first, long last,
                                            const bool is_in_text, int gap_open, int gap_extend)
{
    global const uchar *unshifted = sweep.shifted;
    struct gapmis_placement best = { INT_MIN };

    for (long shortest = first + get_local_id(0) * LANES; shortest <= last; shortest += WARP * LANES) {
        sweep.shifted = unshifted + shortest;

        const struct diagonals end = run_sweep(&sweep, is_in_text ? length - shortest : length, is_in_text);
        const union lanes gapped = { end.gapped }, gap_position = { end.gap_position };

        for (int i = 0; i < LANES && shortest + i <= last; i++) {
            const long gap = shortest + i, score = gapped.lane[i] - (gap ? gap_open + (gap - 1) * gap_extend : 0);

            /* A score below 32 bits loses to the alignment without a gap anyway. */
            if (score >= best.score)
                best = better(
                    best, (struct gapmis_placement){ score, length + (is_in_text ? -gap : gap), gap_position.lane[i] });
        }
    }
    return best;
}

INLINE struct gapmis_placement best_in_strip(struct gapmis_strip strip, global const uchar *letters,
                                             global const int *tables, int gap_open, int gap_extend)
{
    global const uchar *pattern = letters + strip.pattern, *text = letters + strip.text;
    const struct sweep in_text = { text, pattern, pattern, tables + SCORING_ROW * SCORING_ROW };
    const struct sweep in_pattern = { pattern, text, letters + strip.window, tables };
    const long first = strip.first_diagonal, last = first + strip.diagonal_count - 1;

    return better(best_on_side(in_text, strip.length, max(-last, 0L), -first, true, gap_open, gap_extend),
                  best_on_side(in_pattern, strip.length, max(first, 1L), last, false, gap_open, gap_extend));
}

/* `tables` holds the substitutions by [pattern][text], then by [text][pattern]. The GPU family runs a work-group for
 * each strip. */
kernel void gapmis_place(global const struct gapmis_strip *strips, uint strip_count, global const uchar *letters,
                         global const int *tables, int gap_open, int gap_extend,
                         global struct gapmis_placement *placements, global uint *strips_taken)
{
#if GPU_FAMILY
    local struct gapmis_placement shares[WARP];
    const uint lane = get_local_id(0), strip = get_group_id(0);

    shares[lane] = best_in_strip(strips[strip], letters, tables, gap_open, gap_extend);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        struct gapmis_placement best = shares[0];

        for (int i = 1; i < WARP; i++)
            best = better(best, shares[i]);
        placements[strip] = best;
    }
#else
    const uint run = clamp(strip_count / 256, 1u, 64u);

    for (uint first = atomic_add(strips_taken, run); first < strip_count; first = atomic_add(strips_taken, run))
        for (uint strip = first; strip < min(first + run, strip_count); strip++)
            placements[strip] = best_in_strip(strips[strip], letters, tables, gap_open, gap_extend);
#endif
}
