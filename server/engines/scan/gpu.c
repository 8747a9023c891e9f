/* The host's side of kernels/scan/gpu.cl: queries laid end to end in streams of rows, and cut into strips. */
#include <stdio.h>
#include <stdlib.h>

#include "engines/scan/pass.h"
#include "engines/scan/select.h"
#include "kernels/scan/layout.h"

#define WARP 32
#define GROUPS (WARP / STRIP_LANES)
/* What a step costs a lane beyond its rows, in rows. */
#define STEP_OVERHEAD_ROWS 6
#define SHORT_QUERY_ROWS 120
#define OPTIONS_SIZE 160
/* A screen has half as many gap states to keep in registers. */
#define MOST_LANE_ROWS 40
#define LOW_LANE_ROWS 20 /* With so few, twice as many warps fit, and are needed to hide the latencies. */
#define MOST_SCREEN_LANE_ROWS 48
/* Strips that need nothing of each other share a launch, up to so many, and so many letters for each compute unit. */
#define MOST_STRIPS 8
#define LAUNCH_LETTERS 1000000

/* How the kernel is built for a device. A lane's rows are a multiple of `row_step`. */
struct shape {
    uint32_t most_rows, row_step, warps_in_group, warps_per_unit;
};

/* Where one half of a lane's registers stands in its query. */
struct gap_costs {
    int64_t open, extend;
};

struct register_costs {
    uint32_t open, extend;
};

/* The defaults for protein, for its profiles, and for DNA. */
enum { PROTEIN_COSTS, PROFILE_COSTS, DNA_COSTS };
static const struct gap_costs usual_costs[] = { { 12, 1 }, { 24, 2 }, { 7, 2 } };

struct build {
    int packing, sweep;
    struct gap_costs costs;
};

struct lane_rows {
    const struct scan_query *query; /* NULL if idle. */
    int64_t first_row;              /* Rows before 0 and past the query's end are padding. */
};

static struct shape shape_for(const struct device *device)
{
    if (device->has_ptx)
        return (struct shape){ .most_rows = MOST_LANE_ROWS, .row_step = 4, .warps_in_group = 4, .warps_per_unit = 12 };
    return (struct shape){
        .most_rows = 16, .row_step = 16, .warps_in_group = 1, .warps_per_unit = device->is_cpu ? 1 : 16
    };
}

static uint32_t slice_rows(const struct device *device)
{
    return shape_for(device).most_rows * STRIP_LANES;
}

/* A sum wraps only after a cell has passed the limit, and that cell stays in the best score. */
static uint32_t highest_exact(const struct scoring *scoring, unsigned bits)
{
    const int64_t most = ((int64_t)1 << (bits - 1)) - 1;

    if (scoring->best > most / 2 || scoring->worst < -most || scoring->gap_open > most / 2)
        return 0;
    return (uint32_t)(bits == 32 ? most : most - MAX(scoring->best, 0));
}

/* What opening a gap costs beyond extending one. */
static int64_t opening_of(const struct scoring *scoring)
{
    return (int64_t)scoring->gap_open - scoring->gap_extend;
}

static bool has_one_gap_state(const struct scoring *scoring)
{
    return scoring_allows_one_gap(scoring) && (int64_t)scoring->gap_open - scoring->worst <= INT8_MAX;
}

/* A screen's profile holds doubled scores in bytes, and the low half of a register counts in them. */
static uint32_t highest_bound(const struct scan_pass *pass)
{
    const struct scoring *scoring = pass->scoring;
    const int64_t extend = scoring->gap_extend, added = 2 * extend - opening_of(scoring);
    const int64_t best = MAX(scoring->best, 0), worst = MIN(scoring->worst, 0);
    const int64_t excess = SCREEN_ZERO + (MOST_SCREEN_LANE_ROWS * STRIP_LANES + SCREEN_PERIOD + 8) * extend;

    if (pass->mode != MODE_LOCAL || pass->bits != 16 || 2 * (best + added) > INT8_MAX ||
        2 * (worst + added) < INT8_MIN || excess > INT16_MAX / 4)
        return 0;
    return (uint32_t)(INT16_MAX / 2 - excess - 4 * best - 2 * scoring->gap_open);
}

static int sweep_of(const struct scan_pass *pass)
{
    return pass->mode != MODE_LOCAL                               ? SWEEP_ENDS
           : pass->is_screen                                      ? SWEEP_SCREEN
           : pass->bits == 16 && has_one_gap_state(pass->scoring) ? SWEEP_ONE_GAP
                                                                  : SWEEP_LOCAL;
}

static uint32_t most_rows_of(const struct device *device, int sweep)
{
    return device->has_ptx && sweep == SWEEP_SCREEN ? MOST_SCREEN_LANE_ROWS : shape_for(device).most_rows;
}

/* Builds are made for each height of the last strip only where that is likely to matter. Outside local mode a query's
 * padding is chosen for the rows of its first lane, so there all strips must be alike. */
static uint32_t row_step_of(const struct device *device, int packing, int sweep)
{
    const struct shape shape = shape_for(device);

    return packing == ONE_CELL || sweep == SWEEP_ENDS ? shape.most_rows : shape.row_step;
}

/* `value` in each cell of a register. */
static uint32_t spread(int packing, int sweep, int64_t value)
{
    return packing == ONE_CELL ? (uint32_t)value : (uint16_t)value * (sweep == SWEEP_SCREEN ? 0x10002u : 0x10001u);
}

/* The costs of opening and of extending, as the kernel adds them. */
static struct register_costs register_costs_of(struct gap_costs costs, int packing, int sweep)
{
    const bool has_one_gap = sweep == SWEEP_SCREEN || sweep == SWEEP_ONE_GAP;

    return (struct register_costs){ spread(packing, sweep, has_one_gap ? costs.open - costs.extend : -costs.open),
                                    spread(packing, sweep, sweep == SWEEP_SCREEN ? costs.extend : -costs.extend) };
}

/* A constant in an instruction saves a read of a register, so the usual gap costs have builds of their own. */
static bool has_own_builds(const struct device *device, struct gap_costs costs)
{
    for (size_t i = 0; device->has_ptx && i < COUNT_OF(usual_costs); i++)
        if (costs.open == usual_costs[i].open && costs.extend == usual_costs[i].extend)
            return true;
    return false;
}

static struct kernel_name kernel_for(const struct device *device, struct build build, uint32_t rows, int bundles,
                                     char options[static OPTIONS_SIZE])
{
    const struct register_costs costs = register_costs_of(build.costs, build.packing, build.sweep);
    /* With 168 registers, twelve warps fit a multiprocessor. */
    const int length = snprintf(options, OPTIONS_SIZE, "-DPACKING=%d -DROWS=%u -DSWEEP=%d -DBUNDLES=%d -DWARPS=%u%s",
                                build.packing, rows, build.sweep, bundles, shape_for(device).warps_in_group,
                                device->has_ptx ? " -cl-nv-maxrregcount=168" : "");

    if (has_own_builds(device, build.costs))
        snprintf(options + length, OPTIONS_SIZE - (size_t)length, " -DOPEN=%uu -DEXTEND=%uu", costs.open, costs.extend);
    return (struct kernel_name){ "scan/gpu.cl", "scan", options };
}

/* Picks what a register holds, and deals the queries out to its one or two streams of rows. */
static bool plan_streams(struct scan_pass *pass, struct error *err)
{
    const struct scoring *scoring = pass->scoring;
    uint64_t rows[2] = { 0, 0 };
    size_t first_count = 0, second_count = 0;

    if (!(pass->order = allocate(pass->query_count, sizeof *pass->order, err)))
        return false;
    for (uint32_t query = 0; query < pass->query_count; query++) {
        const bool is_second = rows[1] < rows[0];

        rows[is_second] += pass->queries[query].length;
        pass->order[is_second ? pass->query_count - ++second_count : first_count++] = query;
    }
    /* Two targets cost 9 instructions for the 7 of two queries, and need scores and padding that fit a byte. */
    const bool fits_bytes = scoring->best <= INT8_MAX && scoring->worst >= INT8_MIN &&
                            (pass->mode == MODE_LOCAL || -scoring->gap_open >= INT8_MIN);
    if (pass->bits == 32)
        pass->packing = ONE_CELL;
    else
        pass->packing = fits_bytes && 9 * (rows[0] + rows[1]) < 14 * MAX(rows[0], rows[1]) ? TWO_TARGETS : TWO_QUERIES;
    pass->ends[0] = pass->packing == TWO_QUERIES ? first_count : pass->query_count;
    pass->ends[1] = pass->query_count;
    pass->cursors[1].query = pass->ends[0];
    return true;
}

/* A query is padded to whole lanes: below in local mode, where padding cannot raise the best score, and otherwise
 * above, since its last row must be a lane's last. There a row of padding also holds the matrix's top border, if that
 * is needed.
 */
static uint64_t rows_above(const struct scan_pass *pass, const struct scan_query *query, uint32_t lane_rows)
{
    return pass->mode == MODE_LOCAL
               ? 0
               : round_up(query->length + (pass->mode != MODE_SEMIGLOBAL), lane_rows) - query->length;
}

/* Many short queries fill lower lanes better. */
static uint32_t choose_most_rows(const struct scan_pass *pass, const struct device *device)
{
    const struct shape shape = shape_for(device);
    uint32_t chosen = most_rows_of(device, sweep_of(pass));
    uint64_t least_cost = UINT64_MAX;

    if (pass->query_count <= 2 * STRIP_LANES || pass->packing == ONE_CELL)
        return chosen;
    for (uint32_t rows = chosen; rows > 0; rows -= shape.row_step) {
        uint64_t cost = 0;

        for (const struct scan_query *query = pass->queries; query < pass->queries + pass->query_count; query++) {
            if (query->length > SHORT_QUERY_ROWS)
                return chosen;
            cost += divide_up(query->length + rows_above(pass, query, rows), rows) * (rows + STEP_OVERHEAD_ROWS);
        }
        chosen = cost < least_cost ? rows : chosen;
        least_cost = MIN(cost, least_cost);
    }
    return chosen;
}

/* Whether what is left of both streams fits one strip of `rows` rows a lane. */
static bool rest_fits(const struct scan_pass *pass, uint32_t rows)
{
    for (int half = 0; half < 2; half++) {
        uint64_t lanes = 0;

        for (struct row_cursor at = pass->cursors[half]; at.query < pass->ends[half];
             at = (struct row_cursor){ at.query + 1, 0 }) {
            const struct scan_query *query = &pass->queries[pass->order[at.query]];

            if ((lanes += divide_up(rows_above(pass, query, rows) + query->length - at.row, rows)) > STRIP_LANES)
                return false;
        }
    }
    return true;
}

static size_t targets_in_register(const struct scan_pass *pass)
{
    return pass->packing == TWO_TARGETS ? 2 : 1;
}

static size_t count_longer(const struct scan_pass *pass, uint64_t length)
{
    size_t count = 0;

    while (count < pass->span_count && pass->spans[count].length > length)
        count += targets_in_register(pass);
    return MIN(count, pass->span_count);
}

/* A bundle is the spans that one warp sweeps at once. A whole warp sweeps a span about three times as fast, and is
 * worth it for one that might end after the rest: warps do not get equal shares of a multiprocessor. It does less for
 * its instructions, though, so where many spans are that long only those that would surely be late get one. */
static void plan_bundles(struct scan_pass *pass, const struct device *device)
{
    const size_t targets = targets_in_register(pass),
                 warps = (size_t)device->compute_units * shape_for(device).warps_per_unit;
    const uint64_t letters = spans_estimate_letters(pass->spans, pass->span_count),
                   steps_per_warp = letters / (targets * GROUPS * warps), least_steps = pass->spans[0].length / 3;
    size_t long_spans = count_longer(pass, MAX(steps_per_warp / 2, least_steps));

    if (spans_estimate_letters(pass->spans, long_spans) > letters / 8)
        long_spans = count_longer(pass, MAX(steps_per_warp, least_steps));
    pass->long_bundles = (uint32_t)divide_up(long_spans, targets);
    pass->bundle_count = pass->long_bundles + (uint32_t)divide_up(pass->span_count - long_spans, targets * GROUPS);
}

static bool create_borders(struct scan_pass *pass, struct worker *worker, struct error *err)
{
    const size_t size = pass->bundle_count * sizeof(uint32_t);
    uint32_t *starts = (pass->border_starts = buffer_create(worker, size, err))
                           ? buffer_stage(worker, pass->border_starts, err)
                           : NULL;
    uint64_t edges = 0;

    if (!starts)
        return false;
    for (size_t bundle = 0, first = 0; bundle < pass->bundle_count; bundle++) {
        const size_t groups = bundle < pass->long_bundles ? 1 : GROUPS;

        starts[bundle] = (uint32_t)edges;
        edges += round_up(pass->spans[first].length + WARP / groups - 1, STEP_MULTIPLE) * groups;
        first += targets_in_register(pass) * groups;
    }
    return buffer_send(worker, pass->border_starts, size, err) &&
           (pass->borders = buffer_create(worker, edges * 2 * sizeof(uint32_t), err));
}

/* The bits of a register that one of its streams has. */
static uint32_t mask_of(const struct scan_pass *pass, int half)
{
    return pass->packing != TWO_QUERIES ? UINT32_MAX : 0xffffU << 16 * half;
}

/* Gives the lane the stream's next rows. The cursor counts the padding above a query too. */
static struct lane_rows take_rows(struct scan_pass *pass, int half, uint32_t rows, struct strip_lane *lane)
{
    struct row_cursor *cursor = &pass->cursors[half];

    lane->queries[half] = NO_QUERY;
    if (cursor->query == pass->ends[half])
        return (struct lane_rows){ 0 };

    const uint32_t index = pass->order[cursor->query];
    const struct scan_query *query = &pass->queries[index];
    const struct lane_rows taken = { query, (int64_t)cursor->row - (int64_t)rows_above(pass, query, rows) };
    const bool has_last_row = taken.first_row + rows >= query->length;

    lane->queries[half] = index;
    lane->continues |= cursor->row > 0 ? mask_of(pass, half) : 0;
    lane->has_last_row |= has_last_row ? mask_of(pass, half) : 0;
    lane->has_free_end |=
        alignment_mode_on_strand(pass->mode, query->is_reverse) & FREE_QUERY_END ? mask_of(pass, half) : 0;
    pass->rows_done += (uint64_t)(MIN(taken.first_row + rows, query->length) - MAX(taken.first_row, 0));
    *cursor = has_last_row ? (struct row_cursor){ cursor->query + 1, 0 }
                           : (struct row_cursor){ cursor->query, cursor->row + rows };
    return taken;
}

/* In the profile. */
static size_t row_bytes_of(const struct scan_pass *pass)
{
    return pass->packing == TWO_TARGETS ? 1 : pass->is_screen ? 2 : 4;
}

static size_t profile_parts(const struct scan_pass *pass, uint32_t rows)
{
    return divide_up(rows * row_bytes_of(pass), 16);
}

static void store_score(uint8_t *cell, size_t bytes, uint32_t score)
{
    if (bytes == 1)
        *cell = (uint8_t)score;
    else if (bytes == 2)
        memcpy(cell, &(uint16_t){ (uint16_t)score }, 2);
    else
        memcpy(cell, &score, 4);
}

/* Writes one half of one lane into the zeroed profile. Columns of padding score lowest, and rows of padding 0; but
 * where the target's start is not free, those above score lowest, so that a gap from the left border makes the top
 * border. */
static void write_profile(const struct scan_pass *pass, struct lane_rows taken, int half, uint32_t rows,
                          uint8_t *lane_profile)
{
    const struct scoring *scoring = pass->scoring;
    const int sweep = sweep_of(pass);
    const size_t row_bytes = row_bytes_of(pass), score_bytes = row_bytes / (pass->packing == TWO_QUERIES ? 2 : 1);
    const size_t letter_bytes = profile_parts(pass, rows) * STRIP_LANES * 16;
    const bool has_one_gap = sweep == SWEEP_SCREEN || sweep == SWEEP_ONE_GAP;
    const int64_t added = (pass->is_screen ? 2 * scoring->gap_extend : 0) - (has_one_gap ? opening_of(scoring) : 0);
    /* G has no floor, and under the lowest score of all it would sink until it wrapped. */
    const uint32_t padding = has_one_gap ? (uint32_t)INT8_MIN : 1u << (8 * score_bytes - 1);

    for (int64_t row = pass->mode & FREE_TARGET_START ? MAX(0, -taken.first_row) : 0; row < rows; row++) {
        const int64_t in_query = taken.first_row + row;
        const bool is_letter = in_query >= 0 && in_query < taken.query->length;
        const size_t at = (size_t)row * row_bytes;
        uint8_t *cell = lane_profile + at / 16 * STRIP_LANES * 16 + at % 16 + (size_t)half * score_bytes;
        int32_t scores[SCORING_ROW] = { 0 };

        if (is_letter)
            scan_query_row(scoring, taken.query, (uint32_t)in_query, scores);
        for (size_t code = 0; code < LETTER_CODES; code++, cell += letter_bytes)
            store_score(cell, score_bytes,
                        code == LETTER_PAD || in_query < 0 ? padding
                                                           : (uint32_t)(scores[code] + added) << pass->is_screen);
    }
}

/* H of the matrix's left border, from the row above the lane's first. */
static void write_left_border(const struct scan_pass *pass, struct lane_rows taken, int half, uint32_t rows,
                              uint32_t *border)
{
    const bool is_free = alignment_mode_on_strand(pass->mode, taken.query->is_reverse) & FREE_QUERY_START;

    for (int64_t i = 0; i <= rows; i++) {
        const int64_t cost = is_free ? 0 : scoring_gap_cost(pass->scoring, (uint64_t)MAX(taken.first_row + i, 0));

        border[i] |= spread(pass->packing, SWEEP_ENDS, pass->bias - cost) & mask_of(pass, half);
    }
}

static size_t profile_offset(void)
{
    return round_up(sizeof(struct gpu_parameters), 16);
}

static size_t border_offset(const struct scan_pass *pass, uint32_t rows)
{
    return profile_offset() + LETTER_CODES * profile_parts(pass, rows) * STRIP_LANES * 16;
}

static size_t strip_bytes(const struct scan_pass *pass, uint32_t rows)
{
    return border_offset(pass, rows) + STRIP_LANES * (rows + 1) * sizeof(uint32_t);
}

static bool has_rows_left(const struct scan_pass *pass)
{
    return pass->cursors[0].query < pass->ends[0] || pass->cursors[1].query < pass->ends[1];
}

/* Whether a query goes on in the next strip. */
static bool is_inside_query(const struct scan_pass *pass)
{
    return pass->cursors[0].row > 0 || pass->cursors[1].row > 0;
}

static void write_strip(struct scan_pass *pass, uint32_t rows, void *strip)
{
    const struct scoring *scoring = pass->scoring;
    const int sweep = sweep_of(pass);
    struct gpu_parameters *parameters = memset(strip, 0, strip_bytes(pass, rows));
    uint32_t *left_border = (uint32_t *)strip + border_offset(pass, rows) / sizeof(uint32_t);
    *parameters = (struct gpu_parameters){
        .first_score = pass->first_score,
        .score_stride = pass->score_stride,
        .first_span = pass->first_span,
        .span_count = (uint32_t)pass->span_count,
        .long_bundles = pass->long_bundles,
        .bundle_count = pass->bundle_count,
        .least_best = spread(pass->packing, sweep, sweep == SWEEP_ONE_GAP ? -opening_of(scoring) : 0),
        .top = spread(pass->packing, sweep,
                      pass->is_screen                  ? SCREEN_ZERO
                      : pass->mode & FREE_TARGET_START ? pass->bias
                                                       : 0),
        .has_free_target_end = pass->mode & FREE_TARGET_END,
    };
    for (size_t index = 0; index < STRIP_LANES; index++) {
        struct strip_lane *lane = &parameters->lanes[index];

        for (int half = 0; half < 2; half++) {
            const struct lane_rows taken = take_rows(pass, half, rows, lane);

            if (taken.query)
                write_profile(pass, taken, half, rows, (uint8_t *)strip + profile_offset() + 16 * index);
            if (taken.query && pass->mode != MODE_LOCAL)
                write_left_border(pass, taken, half, rows, left_border + index * (rows + 1));
        }
        if (pass->packing == TWO_TARGETS)
            lane->queries[1] = lane->queries[0];
    }
    parameters->writes_border = is_inside_query(pass);
}

/* What one launch sweeps. */
struct strips {
    struct buffer *buffer;
    uint32_t count, rows;
};

/* One strip alone leaves the device waiting for the longest span, unless the spans are many. */
static bool upload_strips(struct scan_pass *pass, struct strips *strips, struct worker *worker, struct error *err)
{
    const uint64_t fitting = (uint64_t)LAUNCH_LETTERS * worker_device(worker)->compute_units /
                             spans_estimate_letters(pass->spans, pass->span_count);
    const size_t size = strip_bytes(pass, strips->rows), most = pass->borders ? 1 : MIN(MAX(fitting, 1), MOST_STRIPS);
    uint8_t *staged =
        (strips->buffer = scratch_take(worker, most * size, err)) ? buffer_stage(worker, strips->buffer, err) : NULL;

    if (!staged)
        return false;
    do
        write_strip(pass, strips->rows, staged + size * strips->count++);
    while (strips->count < most && has_rows_left(pass) && !is_inside_query(pass));
    return buffer_send(worker, strips->buffer, strips->count * size, err) &&
           (pass->borders || !is_inside_query(pass) || create_borders(pass, worker, err));
}

static bool launch_bundles(const struct scan_pass *pass, struct strips strips, int bundles, struct worker *worker,
                           struct error *err)
{
    const struct device *device = worker_device(worker);
    const struct shape shape = shape_for(device);
    const struct build build = { pass->packing,
                                 sweep_of(pass),
                                 { pass->scoring->gap_open, pass->scoring->gap_extend } };
    const struct register_costs costs = register_costs_of(build.costs, build.packing, build.sweep);
    const size_t count = (bundles & LONG_BUNDLES ? pass->long_bundles : 0) +
                         (bundles & SHORT_BUNDLES ? pass->bundle_count - pass->long_bundles : 0);
    const size_t unit_warps = shape.warps_per_unit * (device->has_ptx && strips.rows <= LOW_LANE_ROWS ? 2 : 1);
    const size_t warps = MIN(count, MAX(device->compute_units * unit_warps / strips.count, 1));
    char options[OPTIONS_SIZE];

    if (count == 0)
        return true;
    struct buffer *counters = scratch_zeroed(worker, strips.count * sizeof(uint32_t), err);
    const struct kernel_name name = kernel_for(device, build, strips.rows, bundles, options);
    const struct argument arguments[] = {
        ARG_BUFFER(pass->letters),
        ARG_BUFFER(pass->span_buffer),
        ARG_BUFFER(strips.buffer),
        ARG_BUFFER(pass->borders),
        ARG_BUFFER(pass->border_starts),
        ARG_BUFFER(pass->scores),
        ARG_BUFFER(counters),
        ARG_VALUE(uint32_t, strips.count),
        ARG_VALUE(uint32_t, strip_bytes(pass, strips.rows) / 16),
        ARG_VALUE(uint32_t, costs.open),
        ARG_VALUE(uint32_t, costs.extend),
    };
    return counters && worker_launch(worker, &name, strips.count * divide_up(warps, shape.warps_in_group),
                                     shape.warps_in_group * WARP, arguments, COUNT_OF(arguments), err);
}

static enum step launch(struct scan_pass *pass, struct worker *worker, struct error *err)
{
    const struct device *device = worker_device(worker);

    if (!pass->order) {
        if (!plan_streams(pass, err))
            return STEP_FAILED;
        plan_bundles(pass, device);
        pass->most_rows = choose_most_rows(pass, device);
    }

    const uint32_t row_step = row_step_of(device, pass->packing, sweep_of(pass));
    struct strips strips = { .rows = MIN(row_step, pass->most_rows) };
    while (strips.rows < pass->most_rows && !rest_fits(pass, strips.rows))
        strips.rows += row_step;

    /* With barriers in place of shuffles, POCL takes several times as long to compile both sweeps in one kernel. */
    const bool ok = upload_strips(pass, &strips, worker, err) &&
                    (device->has_ptx ? launch_bundles(pass, strips, ALL_BUNDLES, worker, err)
                                     : launch_bundles(pass, strips, LONG_BUNDLES, worker, err) &&
                                           launch_bundles(pass, strips, SHORT_BUNDLES, worker, err));
    return !ok ? STEP_FAILED : has_rows_left(pass) ? STEP_PAUSED : STEP_DONE;
}

static bool warm_up(struct worker *worker, unsigned index)
{
    const struct gap_costs protein = usual_costs[PROTEIN_COSTS], dna = usual_costs[DNA_COSTS];
    const struct build builds[] = {
        { TWO_TARGETS, SWEEP_SCREEN, protein }, { TWO_QUERIES, SWEEP_SCREEN, protein },
        { TWO_QUERIES, SWEEP_ONE_GAP, dna },    { TWO_TARGETS, SWEEP_LOCAL, protein },
        { TWO_QUERIES, SWEEP_LOCAL, protein },  { TWO_TARGETS, SWEEP_ENDS, protein },
        { TWO_QUERIES, SWEEP_ENDS, protein },   { TWO_QUERIES, SWEEP_ENDS, dna },
        { ONE_CELL, SWEEP_LOCAL, protein },
    };
    const struct device *device = worker_device(worker);
    struct error err;
    char options[OPTIONS_SIZE];

    if (index-- == 0)
        return select_warm_up(worker, &err);
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        for (uint32_t rows = most_rows_of(device, builds[i].sweep); rows > 0;
             rows -= row_step_of(device, builds[i].packing, builds[i].sweep)) {
            if (index-- == 0) {
                const struct kernel_name name =
                    kernel_for(device, builds[i], rows, device->has_ptx ? ALL_BUNDLES : SHORT_BUNDLES, options);

                return worker_build(worker, &name, &err);
            }
        }
    }
    return false;
}

const struct scan_family scan_gpu_family = {
    .narrowest_bits = 16,
    .slice_rows = slice_rows,
    .highest_exact = highest_exact,
    .highest_bound = highest_bound,
    .launch = launch,
    .warm_up = warm_up,
};
