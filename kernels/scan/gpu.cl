/* Scores of queries against many targets on a GPU. One launch covers a strip of 8 * ROWS query rows.
 *
 * Eight lanes sweep a target as a wavefront, each with ROWS rows in registers, and hand the strip's last row to the
 * next launch through `borders`. Any lane may start a new query, so short queries share a strip. -DPACKING says what a
 * register holds: 16-bit cells of TWO_TARGETS or of TWO_QUERIES, or ONE_CELL of 32 bits. Sums wrap; the host knows
 * from the best score whether they did. -DSWEEP picks the recurrence. In SWEEP_ENDS every score is raised by a bias, so
 * that the floor of zero is never met, and only a query's last row and a target's last column count.
 *
 * Warps take bundles of targets from a counter, longest first. A target so long that it would outlast the launch gets
 * a whole warp, whose lanes then hold a quarter of the rows each. -DBUNDLES says which of the two a build takes. */
#include "gpu_warp.h"
#include "letters.h"
#include "scan/layout.h"

#define ENDS (SWEEP == SWEEP_ENDS)
#define SCREEN (SWEEP == SWEEP_SCREEN)
#define TARGETS (PACKING == TWO_TARGETS ? 2 : 1) /* In one register. */
/* Steps whose letters and borders a warp stages in local memory at a time, so that no step waits for global memory. */
#define CHUNK 32
#define UNROLLED (HAS_PTX ? STEP_MULTIPLE : 1)

/* The profile is [letter][part][lane] of 16 bytes: the bank depends on the lane alone, so reads never conflict. */
#define ROWS_IN_PART (PACKING == TWO_TARGETS ? 16 : SCREEN ? 8 : 4)
#define PARTS ((ROWS + ROWS_IN_PART - 1) / ROWS_IN_PART)
#define LETTER_BYTES (PARTS * STRIP_LANES * 16)
#define PROFILE_SIZE (LETTER_CODES * PARTS * STRIP_LANES)

#if PACKING == ONE_CELL
#define cells_add(a, b) ((a) + (b))
#define cells_max(a, b) (uint) max((int)(a), (int)(b))
#define cells_max3(a, b, c) (uint) max(max((int)(a), (int)(b)), (int)(c))
#define cells_max3_or_zero(a, b, c) (uint) max((int)cells_max3(a, b, c), 0)
#define cells_add_max(a, b, c) (uint) max((int)((a) + (b)), (int)(c))
#define cells_add_max_or_zero(a, b, c) (uint) max((int)cells_add_max(a, b, c), 0)
#else
#define cells_add halves_add
#define cells_max halves_max
#define cells_max3 halves_max3
#define cells_max3_or_zero halves_max3_or_zero
#define cells_add_max halves_add_max
#define cells_add_max_or_zero halves_add_max_or_zero
#endif

struct warp_memory {
    local ushort *codes; /* [column][target]: where that letter's profile starts, in bytes. */
    local uint2 *edges;  /* [step][group]: H and F into the strip, replaced by those out of it. */
    local uint *exchange;
    local const uchar *code_of;
    local const uint4 *profile;
};

/* The four words of one part of a lane's profile, for the letter whose profile starts at `code`. */
struct part_words {
    uint at[4];
};

INLINE struct part_words load_part(local const uchar *lane_profile, uint code, int part)
{
    const uint4 words = ((local const uint4 *)(lane_profile + code))[part * STRIP_LANES];

    return (struct part_words){ { words.x, words.y, words.z, words.w } };
}

/* Where a row lies in a letter's profile, counted in rows. */
INLINE uint place_of_row(uint row)
{
    return row / ROWS_IN_PART * STRIP_LANES * ROWS_IN_PART + row % ROWS_IN_PART;
}

#if SCREEN
#include "scan/gpu_screen.h"
#else
#include "scan/gpu_exact.h"
#define top_excess(step, extend) 0
#define bottom_excess(width, step, extend) 0
#endif

/* Fetches what a chunk's steps need. Lane l of a group is at column step - l. */
INLINE void stage_chunk(const int width, struct warp_memory memory, global const uchar *letters, uint length,
                        global const uint2 *border, uint step, uint steps, uint2 fresh, uint continues, uint extend)
{
    const int groups = WARP / width, targets = groups * TARGETS;
    const uint lane = get_local_id(0) % WARP, first_column = step - (width - 1) + lane / targets;

#pragma unroll
    for (int i = 0; i < (CHUNK + width) * targets; i += WARP) {
        const uint column = first_column + i / targets;

        memory.codes[i + lane] = memory.code_of[column < length ? letters[column] : 0] * LETTER_BYTES;
    }
#pragma unroll
    for (int i = 0; i < CHUNK * groups; i += WARP) {
        const uint written_at = (step + width - 1) * groups + i + lane;
        const uint2 edge = continues && written_at < steps * groups ? border[written_at] : SCREEN ? fresh : (uint2)0;

        memory.edges[i + lane] =
            ((edge & continues) | (fresh & ~continues)) + top_excess(step + (i + lane) / groups, extend);
    }
}

INLINE void report(global uint *results, uint query, uint span, local const struct gpu_parameters *parameters,
                   uint score)
{
    if (query != NO_QUERY && span < parameters->span_count)
        atomic_max(results + (parameters->first_score + query * parameters->score_stride + span), score);
}

/* Puts a lane at the matrix's left border, which `left_border` has from the row above the lane's first. */
INLINE void start_rows(const int rows, global const uint *left_border, uint open, uint *diagonal, uint *h, uint *e)
{
    *diagonal = ENDS ? left_border[0] : 0;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        h[r] = ENDS && r < rows ? left_border[r + 1] : 0;
        e[r] = ENDS ? cells_add(h[r], open) : 0;
    }
}

/* The best of a lane's cells in a target's last column at which an alignment may end. */
INLINE uint best_of_last_column(const int rows, const uint *h, uint has_last_row, uint has_free_end)
{
    uint best = 0;

#pragma unroll
    for (int r = 0; r < ROWS; r += 2)
        if (r < rows)
            best = cells_max3(best, h[r], h[r + 1 < rows ? r + 1 : r]);
    return (best & has_free_end) | (h[rows - 1] & has_last_row & ~has_free_end);
}

/* One bundle: the spans from `first`, each swept by `width` lanes. */
INLINE void sweep(const int width, struct warp_memory memory, global const uchar *letters, global const uint2 *spans,
                  uint first, global uint2 *border, global const uint *left_border, global uint *results,
                  local const struct gpu_parameters *parameters, uint open, uint extend)
{
    const int groups = WARP / width, targets = groups * TARGETS, rows = ROWS * STRIP_LANES / width;
    const uint lane = get_local_id(0) % WARP, group = lane / width, place = lane % width;
    const uint strip_lane = place * STRIP_LANES / width, first_row = place * rows % ROWS;
    const uint staged_span = first + lane % targets,
               steps = (spans[first].y + width - 1 + STEP_MULTIPLE - 1) / STEP_MULTIPLE * STEP_MULTIPLE;
    const uint2 span = staged_span < parameters->span_count ? spans[staged_span] : (uint2)0;
    const uint2 fresh = (uint2)(parameters->top, ENDS     ? cells_add(parameters->top, open)
                                                 : SCREEN ? parameters->top
                                                          : 0);
    const uint continues = first_row ? ~0u : parameters->lanes[strip_lane].continues, kept = place ? continues : 0;
    uint2 edge = fresh & ~continues;
    uint h[ROWS], e[ROWS], diagonal, f = 0, best = parameters->least_best;

    /* A lane sees padding until it reaches its first column. Under SWEEP_ENDS it then starts anew. That, and reaching a
     * target's last column, are its events: rare steps, after which there is more to do. */
    const uint has_last_row = first_row + rows == ROWS ? parameters->lanes[strip_lane].has_last_row : 0;
    const uint counts_last_row = parameters->has_free_target_end ? has_last_row : 0;
    const uint own_span = first + group * TARGETS, other_span = own_span + TARGETS - 1;
    const int own_end = (int)(ENDS && own_span < parameters->span_count ? spans[own_span].y : 0) + (int)place - 1;
    const int other_end = (int)(ENDS && other_span < parameters->span_count ? spans[other_span].y : 0) + (int)place - 1;
    int event = place ? (int)place - 1 : other_end >= 0 ? other_end : own_end;

    left_border += strip_lane * (ROWS + 1) + first_row;
    start_rows(rows, left_border, open, &diagonal, h, e);
    if (ENDS)
        best = h[rows - 1] & counts_last_row;
#if SCREEN
    uint zero = parameters->top + place * (rows - 1) * extend;
    edge.x = (zero - extend) & ~continues;
    diagonal = zero - 2 * extend;
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        h[r] = zero + (r - 1) * extend;
#endif

    for (uint step = 0; step < steps; step += CHUNK) {
        const uint chunk_steps = min((uint)CHUNK, steps - step);

        stage_chunk(width, memory, letters + span.x, span.y, border, step, steps, fresh, parameters->lanes[0].continues,
                    extend);
        warp_fence();
        local const ushort *codes = memory.codes + (width - 1 - place) * targets + group * TARGETS;
        local uint2 *edges = memory.edges + group;
        uint2 next_codes = (uint2)(codes[0], codes[TARGETS - 1]);

#pragma unroll 1
        for (uint done = 0; done < chunk_steps; done += UNROLLED) {
#pragma unroll
            for (int unrolled = 0; unrolled < UNROLLED; unrolled++) {
                const uint above_left = diagonal;
                struct substitutions found;

                look_up(rows, (local const uchar *)(memory.profile + strip_lane), first_row, next_codes, &found);
                codes += targets;
                next_codes = (uint2)(codes[0], codes[TARGETS - 1]);
                if (place == 0)
                    edge = *edges;
                diagonal = (warp_from_previous(memory.exchange, h[rows - 1], width) & kept) | edge.x;
                f = (warp_from_previous(memory.exchange, f, width) & kept) | edge.y;
#if SCREEN
                screen_column(rows, (UNROLLED > 1 ? unrolled : done) % 2, &found, above_left, h, e, &f, &best, zero,
                              open, extend);
                zero += extend;
                edge.x += extend & ~continues;
#else
                found.rows[0] = cells_add(above_left, found.rows[0]);
                score_column(rows, found.rows, h, e, &f, &best, open, extend);
#endif
                if (place == width - 1)
                    *edges = (uint2)(h[rows - 1], f);
                edges += groups;
                if (!ENDS)
                    continue;

                const int now = step + done + unrolled;
                best = cells_max3(best, best, h[rows - 1] & counts_last_row);
                if (now != event)
                    continue;
                if (now < (int)place) {
                    start_rows(rows, left_border, open, &diagonal, h, e);
                    best = h[rows - 1] & counts_last_row;
                } else {
                    const uint ended =
                        TARGETS == 1 ? ~0u : (now == own_end ? 0xffffu : 0) | (now == other_end ? 0xffff0000u : 0);

                    best = cells_max3(
                        best, best,
                        ended & best_of_last_column(rows, h, has_last_row, parameters->lanes[strip_lane].has_free_end));
                }
                event = now < other_end ? other_end : own_end;
            }
        }
        warp_fence();
#pragma unroll
        for (int i = 0; i < CHUNK * groups; i += WARP)
            if (parameters->writes_border && i + lane < chunk_steps * groups)
                border[step * groups + i + lane] =
                    memory.edges[i + lane] - bottom_excess(width, step + (i + lane) / groups, extend);
#if SCREEN
        if ((step + CHUNK) % SCREEN_PERIOD == 0) {
            const uint excess = SCREEN_PERIOD * extend;
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                h[r] -= excess;
                e[r] -= excess;
            }
            diagonal -= excess;
            f -= excess;
            zero -= excess;
            edge.x -= excess & ~continues;
        }
#endif
    }

    if (SCREEN || SWEEP == SWEEP_ONE_GAP)
        best = cells_add(best, open);
    local const uint *queries = parameters->lanes[strip_lane].queries;
    report(results, queries[0], own_span, parameters, PACKING == ONE_CELL ? best : (best & 0xffff) >> SCREEN);
    if (PACKING != ONE_CELL)
        report(results, queries[1], other_span, parameters, best >> 16);
}

/* A pass of one strip has no borders. */
INLINE global uint2 *border_of(global uint2 *borders, global const uint *starts, uint bundle)
{
    return starts ? borders + starts[bundle] : borders;
}

INLINE uint draw_bundle(local uint *exchange, global uint *next_bundle)
{
    return warp_from_lane(exchange, get_local_id(0) % WARP ? 0 : atomic_inc(next_bundle), 0);
}

/* Each of `strip_count` strips, which the groups share out, holds the parameters, the profile and the left border (for
 * each lane, H from the row above its first), and has its own `next_bundle`. `results`, by query and then span, only
 * ever rises. `open` and `extend` are as registers hold them, with the sign that they are added with; a build may have
 * them as -DOPEN and -DEXTEND. */
kernel __attribute__((reqd_work_group_size(WARPS * WARP, 1, 1))) void
scan(global const uchar *restrict letters, global const uint2 *restrict spans, global const uint4 *restrict strip,
     global uint2 *borders, global const uint *restrict border_starts, global uint *results, global uint *next_bundle,
     uint strip_count, uint strip_size, uint open, uint extend)
{
    const uint warp = get_local_id(0) / WARP, parameter_size = (sizeof(struct gpu_parameters) + 15) / 16;
    local uint4 profile[PROFILE_SIZE];
    local struct gpu_parameters parameters;
    local uint2 edges[WARPS][CHUNK * WARP / STRIP_LANES];
    local ushort codes[WARPS][(CHUNK + STRIP_LANES) * WARP / STRIP_LANES * TARGETS];
    local uchar code_of[128];
    WARP_EXCHANGE(exchange);
    const struct warp_memory memory = { codes[warp], edges[warp], exchange, code_of, profile };

#ifdef OPEN
    open = OPEN;
    extend = EXTEND;
#endif
    strip += get_group_id(0) % strip_count * strip_size;
    next_bundle += get_group_id(0) % strip_count;
    for (uint i = get_local_id(0); i < PROFILE_SIZE; i += WARPS * WARP)
        profile[i] = strip[parameter_size + i];
    for (uint i = get_local_id(0); i < sizeof parameters / sizeof(uint); i += WARPS * WARP)
        ((local uint *)&parameters)[i] = ((global const uint *)strip)[i];
    for (uint i = get_local_id(0); i < sizeof code_of; i += WARPS * WARP)
        code_of[i] = letter_code(i);
    barrier(CLK_LOCAL_MEM_FENCE);

    global const uint *left_border = (global const uint *)(strip + parameter_size + PROFILE_SIZE);
    spans += parameters.first_span;
    const uint first_bundle = BUNDLES & LONG_BUNDLES ? 0 : parameters.long_bundles;
    uint bundle = first_bundle + draw_bundle(exchange, next_bundle);
#if BUNDLES & LONG_BUNDLES
    for (; bundle < parameters.long_bundles; bundle = draw_bundle(exchange, next_bundle))
        sweep(WARP, memory, letters, spans, bundle * TARGETS, border_of(borders, border_starts, bundle), left_border,
              results, &parameters, open, extend);
#endif
#if BUNDLES & SHORT_BUNDLES
    for (; bundle < parameters.bundle_count; bundle = first_bundle + draw_bundle(exchange, next_bundle)) {
        const uint first =
            (parameters.long_bundles + (bundle - parameters.long_bundles) * (WARP / STRIP_LANES)) * TARGETS;

        sweep(STRIP_LANES, memory, letters, spans, first, border_of(borders, border_starts, bundle), left_border,
              results, &parameters, open, extend);
    }
#endif
}
