/* The host's side of kernels/scan/cpu.cl. */
#include <stdio.h>

#include "engines/scan/pass.h"
#include "kernels/scan/layout.h"

/* A sweep's two vectors a row should stay in the second-level cache. */
#define MOST_STRIP_ROWS 4096
#define LEAST_STRIP_ROWS 64
/* Vectors of cells that a launch gives each thread: about 8 ms. */
#define LAUNCH_VECTORS 6000000
#define LEAST_THREAD_BATCHES 4
#define MOST_SEGMENTS 64
/* Beside so many rows, reading a block's letters costs little. */
#define MOST_GROUP_ROWS 1024
#define TILE_SPREAD 16 /* More than any cell's row and column in its tile. */
#define BLOCK_GROWTH 6 /* In best pairs: about the most that a block's columns add to a score. */

/* What one launch sweeps. */
struct strip {
    struct segment segments[MOST_SEGMENTS];
    struct segment_group groups[MOST_SEGMENTS];
    size_t segment_count;
    uint32_t rows;
    struct bytes codes; /* For each row its letter's scaled code, or in a pass with profiles its scores. */
};

/* That makes runs of ten million letters or more, among which a screen rules out nearly all. */
static uint32_t slice_rows(const struct device *device)
{
    return 128 * MIN(device->compute_units, 8);
}

/* Each launch reads the letters anew, so it should have many rows and few columns; but several batches for each thread.
 */
static uint64_t pass_letters(const struct scan_pass *table, const struct span *spans, uint64_t rows,
                             const struct device *device)
{
    const uint64_t columns =
        MAX(LAUNCH_VECTORS / MIN(rows, MOST_GROUP_ROWS), (uint64_t)LEAST_THREAD_BATCHES * spans->length);

    return columns * device->compute_units * (device->vector_bytes * 8 / table->bits);
}

static uint32_t highest_exact(const struct scoring *scoring, unsigned bits)
{
    const int64_t most = ((int64_t)1 << (bits - 1)) - 1;

    return scoring->best <= most && scoring->worst >= -most && scoring->gap_open <= most ? (uint32_t)(2 * most) : 0;
}

/* Room below zero for a screen's lowest sum: a gap opened after the worst pair, at the start of a tile. Where sums
 * saturate, only the cells before a tile's first lie below. */
static int64_t screen_bias(const struct scan_pass *pass)
{
    const struct scoring *scoring = pass->scoring;

    return pass->has_profiles
               ? 2 * (int64_t)scoring->gap_extend
               : (int64_t)scoring->gap_open + MAX(-scoring->worst, 0) + (int64_t)TILE_SPREAD * scoring->gap_extend;
}

/* The highest score above its base that a screen holds. */
static int64_t screen_range(const struct scan_pass *pass)
{
    return UINT8_MAX - screen_bias(pass) - (int64_t)TILE_SPREAD * pass->scoring->gap_extend -
           (pass->has_profiles ? 1 : MAX(pass->scoring->best, 0));
}

/* How far a base stays below the best score, which must have room to grow in the next block. Too near, it would lift
 * chance alignments to the top, and then it stays at zero. */
static uint32_t most_kept(const struct scan_pass *pass)
{
    const int64_t range = screen_range(pass), kept = range - BLOCK_GROWTH * (int64_t)MAX(pass->scoring->best, 0);

    return 2 * kept >= range ? (uint32_t)kept : UINT8_MAX;
}

static uint32_t highest_bound(const struct scan_pass *pass)
{
    const struct scoring *scoring = pass->scoring;
    const bool fits = screen_range(pass) > INT8_MAX && highest_exact(scoring, 8) &&
                      scoring->best + 2 * (int64_t)scoring->gap_extend <= INT8_MAX;

    /* Outside local mode the lanes are proved to hold every score. They hold the bounds too, unless it pays to open a
     * gap that goes back a row, and to pair that row's letter again. */
    if (pass->mode != MODE_LOCAL)
        return pass->bits == 16 && scoring->best <= scoring->gap_open - scoring->gap_extend ? highest_exact(scoring, 16)
                                                                                            : 0;
    return fits && pass->bits == 8 ? SCREEN_OVERFLOW - 1 : 0;
}

static int sweep_of(const struct scan_pass *pass)
{
    if (pass->mode == MODE_LOCAL)
        return pass->is_screen ? SWEEP_SCREEN : scoring_allows_one_gap(pass->scoring) ? SWEEP_ONE_GAP : SWEEP_LOCAL;
    return pass->is_screen ? SWEEP_ENDS_SCREEN : SWEEP_ENDS;
}

static struct kernel_name kernel_for(unsigned bits, int sweep, bool has_profiles, char options[static 64])
{
    snprintf(options, 64, "-DBITS=%u -DSWEEP=%d -DPROFILE=%d", bits, sweep, has_profiles);
    return (struct kernel_name){ "scan/cpu.cl", "scan", options };
}

/* For each query letter its row of scores, each 16 bytes of it repeated across a vector. Padding scores lowest, or
 * in a screen, which does not saturate, 0. */
static struct buffer *upload_tables(const struct scan_pass *pass, struct worker *worker, struct error *err)
{
    const size_t vector_bytes = worker_device(worker)->vector_bytes, score_bytes = pass->bits / 8;
    const size_t row_bytes = SCORING_ROW * score_bytes, size = LETTER_CODES * row_bytes / 16 * vector_bytes;
    struct buffer *buffer = scratch_take(worker, size, err);
    uint8_t *tables = buffer ? buffer_stage(worker, buffer, err) : NULL;

    if (!tables)
        return NULL;
    for (size_t letter = 0; letter < LETTER_CODES; letter++) {
        uint8_t row[SCORING_ROW * sizeof(int32_t)];

        for (size_t code = 0; code < SCORING_ROW; code++) {
            uint32_t score = (uint32_t)pass->scoring->substitution[letter][code];

            if (pass->is_screen || pass->mode != MODE_LOCAL)
                score += 2 * (uint32_t)pass->scoring->gap_extend;
            if (sweep_of(pass) != SWEEP_SCREEN && code == LETTER_PAD)
                score = 1u << (pass->bits - 1);
            for (size_t byte = 0; byte < score_bytes; byte++)
                row[code * score_bytes + byte] = (uint8_t)(score >> 8 * byte);
        }
        for (size_t part = 0; part < row_bytes; part += 16)
            for (size_t copy = 0; copy < vector_bytes; copy += 16, tables += 16)
                memcpy(tables, row + part, 16);
    }
    return buffer_send(worker, buffer, size, err) ? buffer : NULL;
}

/* Counts the columns of all batches, and notes where each batch's border begins if `starts` is given. */
static uint64_t count_columns(const struct scan_pass *pass, size_t lanes, uint32_t *starts)
{
    uint64_t columns = 0;

    for (size_t first = 0; first < pass->span_count; first += lanes) {
        if (starts)
            starts[first / lanes] = (uint32_t)(columns / TRANSPOSED * BORDER_VECTORS);
        columns += round_up(pass->spans[first].length, TRANSPOSED);
    }
    return columns;
}

static bool create_borders(struct scan_pass *pass, struct worker *worker, size_t lanes, struct error *err)
{
    const size_t size = divide_up(pass->span_count, lanes) * sizeof(uint32_t);
    uint32_t *starts = (pass->border_starts = buffer_create(worker, size, err))
                           ? buffer_stage(worker, pass->border_starts, err)
                           : NULL;

    return starts &&
           (pass->borders = buffer_create(worker,
                                          count_columns(pass, lanes, starts) / TRANSPOSED * BORDER_VECTORS *
                                              worker_device(worker)->vector_bytes,
                                          err)) &&
           buffer_send(worker, pass->border_starts, size, err);
}

/* The group that the strip's newest segment goes into. */
static struct segment_group *group_for(struct strip *strip, struct cpu_parameters *parameters)
{
    const uint32_t index = (uint32_t)strip->segment_count - 1;
    const struct segment *newest = &strip->segments[index];
    struct segment_group *group = &strip->groups[MAX(parameters->group_count, 1) - 1];
    uint32_t rows = index ? newest->first_code + newest->rows - strip->segments[group->first_segment].first_code : 0;

    if (!index || rows > MOST_GROUP_ROWS || group->segment_count == MOST_GROUP_SEGMENTS) {
        group = &strip->groups[parameters->group_count++];
        *group = (struct segment_group){ .first_segment = index };
        rows = newest->rows;
    }
    group->segment_count++;
    parameters->edge_rows = MAX(parameters->edge_rows, rows);
    return group;
}

/* In a profile, columns of padding score 0, and so do the rows that a screen adds past the query's end. */
static void add_row(const struct scan_pass *pass, const struct scan_query *query, uint32_t row, struct strip *strip,
                    struct segment_group *group)
{
    const int32_t added = sweep_of(pass) == SWEEP_SCREEN ? 2 * pass->scoring->gap_extend : 0;
    const uint8_t letter = row < query->length ? scan_query_code(query, row) : LETTER_PAD;

    strip->rows++;
    group->letters |= 1u << letter;
    if (!pass->has_profiles) {
        bytes_append(&strip->codes, &(uint16_t){ letter * CODE_SCALE }, sizeof(uint16_t));
        return;
    }
    int32_t scores[SCORING_ROW] = { 0 };
    int8_t narrow[SCORING_ROW];
    if (row < query->length)
        scan_query_row(pass->scoring, query, row, scores);
    scores[LETTER_PAD] = 0;
    for (size_t code = 0; code < SCORING_ROW; code++)
        narrow[code] = (int8_t)(scores[code] + added);
    bytes_append(&strip->codes, narrow, sizeof narrow);
}

/* Takes the next rows: whole queries, up to about `wanted_rows`, or one strip of a query of more than `most_rows`. */
static void take_segments(struct scan_pass *pass, uint64_t wanted_rows, uint32_t most_rows, struct strip *strip,
                          struct cpu_parameters *parameters)
{
    struct row_cursor *cursor = &pass->cursors[0];

    do {
        const struct scan_query *query = &pass->queries[cursor->query];
        const uint32_t left = query->length - cursor->row,
                       even_share = (uint32_t)divide_up(left, divide_up(left, most_rows));
        const uint32_t rows = MIN(left, (uint32_t)round_up(even_share, TILE_ROWS));
        const uint32_t padded_rows = sweep_of(pass) == SWEEP_SCREEN ? (uint32_t)round_up(rows, TILE_ROWS) : rows;

        if (rows < left && strip->segment_count)
            break;
        strip->segments[strip->segment_count++] =
            (struct segment){ strip->rows,
                              padded_rows,
                              cursor->row,
                              left - rows,
                              (uint32_t)cursor->query,
                              alignment_mode_on_strand(pass->mode, query->is_reverse) };
        struct segment_group *group = group_for(strip, parameters);
        for (uint32_t row = 0; row < padded_rows; row++)
            add_row(pass, query, cursor->row + row, strip, group);
        pass->rows_done += rows;
        parameters->reads_border = cursor->row > 0;
        parameters->writes_border = rows < left;
        *cursor = rows < left ? (struct row_cursor){ cursor->query, cursor->row + rows }
                              : (struct row_cursor){ cursor->query + 1, 0 };
    } while (!parameters->reads_border && !parameters->writes_border && cursor->query < pass->query_count &&
             strip->segment_count < MOST_SEGMENTS &&
             strip->rows + pass->queries[cursor->query].length / 2 <= wanted_rows);
}

static enum step launch(struct scan_pass *pass, struct worker *worker, struct error *err)
{
    const struct device *device = worker_device(worker);
    const size_t lanes = device->vector_bytes * 8 / pass->bits;
    const uint64_t columns = count_columns(pass, lanes, NULL);
    const uint64_t wanted_rows = (uint64_t)LAUNCH_VECTORS * device->compute_units / MAX(columns, 1);
    /* A strip is bounded by all the columns together, and by the longest span, which one core sweeps alone. Taller ones
     * are faster, so they are short only when the slice is. */
    const uint64_t fitting_rows = pass->is_hurried ? MIN(2 * wanted_rows, 2 * LAUNCH_VECTORS / pass->spans[0].length)
                                                   : MIN(8 * wanted_rows, 4 * LAUNCH_VECTORS / pass->spans[0].length);
    const uint32_t most_rows = (uint32_t)MIN(MAX(fitting_rows, LEAST_STRIP_ROWS), MOST_STRIP_ROWS);
    struct cpu_parameters parameters = { .first_score = pass->first_score,
                                         .score_stride = pass->score_stride,
                                         .first_span = pass->first_span,
                                         .span_count = (uint32_t)pass->span_count,
                                         .gap_open = (uint32_t)pass->scoring->gap_open,
                                         .gap_extend = (uint32_t)pass->scoring->gap_extend,
                                         .bias =
                                             sweep_of(pass) == SWEEP_SCREEN ? (uint32_t)screen_bias(pass) : pass->bias,
                                         .most_kept = most_kept(pass),
                                         .highest = (uint32_t)screen_range(pass) };
    struct strip strip = { 0 };
    struct buffer *group_buffer, *segment_buffer, *code_buffer, *tables, *edges, *counter;
    char options[64];

    take_segments(pass, wanted_rows, most_rows, &strip, &parameters);
    bool ok =
        bytes_check(&strip.codes, err) &&
        (!parameters.writes_border || pass->borders || create_borders(pass, worker, lanes, err)) &&
        (group_buffer = scratch_upload(worker, strip.groups, parameters.group_count * sizeof *strip.groups, err)) &&
        (segment_buffer = scratch_upload(worker, strip.segments, strip.segment_count * sizeof *strip.segments, err)) &&
        (code_buffer = scratch_upload(worker, strip.codes.data, strip.codes.size, err)) &&
        (tables = upload_tables(pass, worker, err)) &&
        (edges = scratch_take(worker, (size_t)device->compute_units * 2 * parameters.edge_rows * device->vector_bytes,
                              err)) &&
        (counter = scratch_zeroed(worker, sizeof(uint32_t), err));
    bytes_free(&strip.codes);
    if (ok) {
        const struct kernel_name name = kernel_for(pass->bits, sweep_of(pass), pass->has_profiles, options);
        const struct argument arguments[] = {
            ARG_BUFFER(pass->letters),  ARG_BUFFER(pass->span_buffer), ARG_BUFFER(group_buffer),
            ARG_BUFFER(segment_buffer), ARG_BUFFER(code_buffer),       ARG_BUFFER(tables),
            ARG_BUFFER(edges),          ARG_BUFFER(pass->borders),     ARG_BUFFER(pass->border_starts),
            ARG_BUFFER(pass->scores),   ARG_BUFFER(counter),           ARG_STRUCT(parameters),
        };

        ok = worker_launch(worker, &name, device->compute_units, 1, arguments, COUNT_OF(arguments), err);
    }
    return !ok ? STEP_FAILED : pass->cursors[0].query < pass->query_count ? STEP_PAUSED : STEP_DONE;
}

/* POCL compiles a kernel at its first launch, so each is launched on nothing. */
static bool warm_up(struct worker *worker, unsigned index)
{
    static const struct {
        unsigned bits;
        int sweep;
    } builds[] = {
        { 8, SWEEP_SCREEN },       { 8, SWEEP_ONE_GAP }, { 8, SWEEP_LOCAL }, { 16, SWEEP_LOCAL }, { 16, SWEEP_ONE_GAP },
        { 16, SWEEP_ENDS_SCREEN }, { 16, SWEEP_ENDS },   { 8, SWEEP_ENDS },  { 32, SWEEP_LOCAL },
    };
    const struct cpu_parameters nothing = { 0 };
    struct error err;
    char options[64];

    if (index >= COUNT_OF(builds))
        return false;
    const struct kernel_name name = kernel_for(builds[index].bits, builds[index].sweep, false, options);
    const struct argument arguments[12] = {
        [10] = ARG_BUFFER(scratch_zeroed(worker, sizeof(uint32_t), &err)), [11] = ARG_STRUCT(nothing)
    };
    return arguments[10].buffer &&
           worker_launch(worker, &name, worker_device(worker)->compute_units, 1, arguments, COUNT_OF(arguments), &err);
}

const struct scan_family scan_cpu_family = {
    .narrowest_bits = 8,
    .slice_rows = slice_rows,
    .pass_letters = pass_letters,
    .highest_exact = highest_exact,
    .highest_bound = highest_bound,
    .launch = launch,
    .warm_up = warm_up,
};
