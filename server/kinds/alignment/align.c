/* What an align request asks for, and what it will cost. */
#include "kinds/alignment/align.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/alignment/alphabet.h"
#include "kinds/alignment/calibration_phase.h"
#include "seq/composition.h"

#define ZIP_STRIDE 256
/* What a row costs beyond its cells. */
#define ROW_CELLS 2000

static double zip_cells_between(const struct alignment_inputs *inputs, uint64_t first, uint64_t end)
{
    double cells = 0;

    for (uint64_t row = first; row < end; row++)
        cells += (double)(int64_t)(sequence_length(inputs->queries, row) * sequence_length(inputs->targets, row));
    return cells;
}

/* On one strand. */
static double cells_before(const struct align_task *task, uint64_t row)
{
    const struct sequence_set *queries = task->inputs.queries, *targets = task->inputs.targets;

    if (task->is_zip)
        return task->zip_cells[row / ZIP_STRIDE] + zip_cells_between(&task->inputs, row - row % ZIP_STRIDE, row);

    const struct row_indexes at = align_row_indexes(task, row);
    const double earlier = (double)queries->starts[at.query] * (double)targets->letter_count;

    return earlier + (at.target ? (double)sequence_length(queries, at.query) * (double)targets->starts[at.target] : 0);
}

/* A row's cells as a multiple of its lengths' product. A frame has a third of the letters. */
static unsigned strands_of(const struct align_task *task)
{
    return align_row_pairs(task) / (task->query_reading.genetic_code ? 3 : 1) /
           (task->target_reading.genetic_code ? 3 : 1);
}

static double align_cost(const struct task *base, const struct phase *phase, uint64_t units)
{
    const struct align_task *task = (const struct align_task *)base;

    if (phase && phase->step == ALIGN_CALIBRATE)
        return calibration_cells() * (double)units;
    return strands_of(task) * cells_before(task, units) + ROW_CELLS * (double)units;
}

/* A pair with a short query keeps only one core or warp at work, however long its target, so a shard wants many. */
static double align_stretch(const struct task *base, const struct phase *phase, uint64_t first,
                            const struct device *device)
{
    const struct align_task *task = (const struct align_task *)base;
    const uint64_t query_length = sequence_length(task->inputs.queries, align_row_indexes(task, first).query);
    const uint64_t rows_at_once = device->compute_units * (device->is_cpu ? 2048 : 8192);
    const double cells_in_slice = device->compute_units * (device->is_cpu ? 3e8 : 2e8);
    const struct range wanted = { first, MIN(divide_up(rows_at_once, MAX(query_length, 512)), phase->units - first) };

    return MAX(task_range_cost(base, phase, wanted) / cells_in_slice, 1);
}

/* Even an empty alignment needs a frame that has a letter. */
static bool choose_reading(const struct align_task *task, const struct sequence_set *set, size_t side,
                           struct reading *reading, struct error *err)
{
    const struct translation translation = task->inputs.translation;

    *reading = (struct reading){ .frames = 1 };
    if (!(side ? translation.of_target : translation.of_query))
        return true;
    reading->genetic_code = translation.genetic_code;
    reading->frames = task->options.both_strands ? FRAMES : FRAMES / 2;
    for (uint64_t i = 0; i < set->count; i++)
        if (!frame_length(sequence_length(set, i), 1))
            return error_at(err, ERROR_INVALID, side_pointers[side],
                            "%s: record %" PRIu64 " (%.60s) is to be translated, but is shorter than a codon",
                            side_names[side], i + 1, sequence_id(set, i));
    return true;
}

static bool read_pairing(struct align_task *task, const json_t *fields, const struct limits *limits, struct error *err)
{
    static const char *const names[] = { "all", "zip", NULL };
    const uint64_t queries = task->inputs.queries->count, targets = task->inputs.targets->count;
    int choice = 0;

    if (!field_choice(fields, "pairing", names, &choice, err))
        return false;
    task->is_zip = choice;
    if (task->is_zip && queries != targets)
        return error_at(
            err, ERROR_INVALID, "/pairing",
            "pairing is zip, which needs as many queries as targets, but query has %" PRIu64 " and target has %" PRIu64
            ": %s record %" PRIu64 " (%s) has no partner",
            queries, targets, queries > targets ? "query" : "target", MIN(queries, targets) + 1,
            sequence_id(queries > targets ? task->inputs.queries : task->inputs.targets, MIN(queries, targets)));
    task->rows = task->is_zip ? queries : queries * targets;
    return check_limit(limits, max_result_rows, task->rows, "/pairing", "the number of pairs of a query and a target",
                       err);
}

static bool count_cells(struct align_task *task, const struct limits *limits, struct error *err)
{
    if (task->is_zip) {
        if (!(task->zip_cells = allocate(task->rows / ZIP_STRIDE + 1, sizeof *task->zip_cells, err)))
            return false;
        for (uint64_t i = 0; i < task->rows / ZIP_STRIDE; i++)
            task->zip_cells[i + 1] =
                task->zip_cells[i] + zip_cells_between(&task->inputs, i * ZIP_STRIDE, (i + 1) * ZIP_STRIDE);
    }
    task->task.work = strands_of(task) * cells_before(task, task->rows);
    task->task.cost = align_cost(&task->task, NULL, task->rows);
    return check_limit(limits, max_cells, task->task.work, "/target",
                       "the number of cells (query letters times target letters)", err);
}

/* What the rows take without their CIGARs, whose size is known only as they come. */
static uint64_t least_row_bytes(const struct align_task *task)
{
    return task->rows * (task->options.detail == DETAIL_SCORE ? sizeof(int32_t) : sizeof(struct align_record));
}

static uint64_t memory_of(const struct align_task *task)
{
    return least_row_bytes(task) + frames_memory(task->inputs.queries, task->query_reading) +
           frames_memory(task->inputs.targets, task->target_reading) +
           pair_run_memory(task->options.detail == DETAIL_SCORE ? PAIR_SCORE : PAIR_CIGAR,
                           task->inputs.queries->longest, task->inputs.targets->longest);
}

/* The task's memory stands for the rows that are yet to come. */
static uint64_t align_state_memory(const struct task *base, const void *job_state)
{
    const struct align_task *task = (const struct align_task *)base;
    const struct align_state *state = job_state;

    return state->row_bytes - MIN(state->row_bytes, least_row_bytes(task) / task->rows * state->merged_rows) +
           state->pieces.capacity;
}

static void prepare_statistics(struct align_task *task)
{
    struct statistics statistics;
    const char *reason;

    if (task->options.chooses_strand) {
        const struct scoring_terms terms =
            default_terms(SEQUENCE_DNA, composition_codes(task->inputs.queries->histogram));

        scoring_build(&task->default_scoring, SEQUENCE_DNA, &terms);
    }
    if (task->options.mode == MODE_LOCAL && task->options.detail != DETAIL_SCORE)
        task->statistics_state = statistics_look_up(&task->inputs.scoring, &statistics, &reason);
    if (task->statistics_state == STATISTICS_TO_SIMULATE)
        task->task.cost += calibration_cells();
}

void align_assess(const struct align_task *task, const struct align_state *state, struct hit *hit)
{
    const struct alignment *alignment = &hit->alignment;

    hit->bits = hit->evalue = NAN;
    if (task->statistics_state == STATISTICS_NONE)
        return;

    const uint64_t query_length = sequence_length(task->inputs.queries, alignment->query_index);
    const uint64_t length =
        sequence_length(task->inputs.targets, alignment->target_index) / (hit->target_frame ? 3 : 1);
    const struct database_size size = { length * align_row_pairs(task), align_row_pairs(task), length, length };
    const struct search_space space =
        search_space_of(&state->statistics, query_length / (hit->query_frame ? 3 : 1), size);

    hit->bits = bit_score(&state->statistics, alignment->score, 0);
    hit->evalue = evalue_of(&space, alignment->score, 0, length);
}

static void align_destroy(struct task *base)
{
    struct align_task *task = (struct align_task *)base;

    alignment_inputs_clear(&task->inputs);
    warnings_free(&base->warnings);
    free(task->zip_cells);
    free(task);
}

static struct task *align_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    static const struct input_rules rules = { .default_preset = "blast", .translates = true };
    struct align_task *task = allocate(1, sizeof *task, err);

    if (!task)
        return NULL;
    if (!alignment_inputs_parse(&task->inputs, request, limits, &rules, &task->task, err) ||
        !alignment_options_parse(&task->options, request, &task->inputs, false, &task->task.warnings, err) ||
        !choose_reading(task, task->inputs.queries, 0, &task->query_reading, err) ||
        !choose_reading(task, task->inputs.targets, 1, &task->target_reading, err) ||
        !read_pairing(task, request->fields, limits, err) || !count_cells(task, limits, err)) {
        align_destroy(&task->task);
        return NULL;
    }
    prepare_statistics(task);
    task->task.memory += memory_of(task);
    return &task->task;
}

/* A simulation is like any job that traces many short pairs. */
static uint32_t rate_class_of(const struct align_task *task, bool is_simulation)
{
    const bool has_long_rows = !is_simulation && task->task.work / (double)task->rows > 1e6;

    return (task->options.detail != DETAIL_SCORE) | (task->inputs.scoring.alphabet == SEQUENCE_DNA) << 1 |
           has_long_rows << 2 | (is_simulation || task->rows > 100) << 3;
}

static bool align_plan(const struct task *base, void *job_state, struct phase *next, struct error *err)
{
    const struct align_task *task = (const struct align_task *)base;
    struct align_state *state = job_state;

    (void)err;
    if (state->is_planned) {
        align_sort_pieces(state);
        return true;
    }
    if (task->statistics_state != STATISTICS_NONE && state->statistics.lambda == 0 &&
        calibration_look_up(&task->inputs.scoring, &state->statistics) == STATISTICS_TO_SIMULATE) {
        *next = (struct phase){ .step = ALIGN_CALIBRATE, .rate_class = rate_class_of(task, true), .units = 1 };
        return true;
    }
    state->is_planned = true;
    next->units = task->rows;
    next->rate_class = rate_class_of(task, false);
    return true;
}

static bool merge_shard(const struct task *base, void *job_state, const struct phase *phase, struct range range,
                        struct bytes *partial, struct error *err)
{
    const struct align_task *task = (const struct align_task *)base;
    struct align_state *state = job_state;

    if (phase->step == ALIGN_CALIBRATE)
        return calibration_merge(&task->inputs.scoring, partial, &state->statistics, err);

    const size_t bytes = partial->capacity;

    if (!align_merge(base, job_state, phase, range, partial, err))
        return false;
    state->merged_rows += range.count;
    state->row_bytes += bytes;
    return true;
}

static enum step run_shard(const struct task *base, struct shard *shard, struct error *err)
{
    if (shard->phase->step == ALIGN_CALIBRATE)
        return calibration_run(&((const struct align_task *)base)->inputs.scoring, shard, err);
    return align_run(base, shard, err);
}

static double align_computed_cells(const struct task *task, const void *state)
{
    (void)task;
    return ((const struct align_state *)state)->computed_cells;
}

static const struct field_spec fields[] = {
    ALIGNMENT_INPUT_FIELDS,
    ALIGNMENT_OPTION_FIELDS,
    TRANSLATION_FIELDS,
    { "pairing", FIELD_STRING, "HOW", "all (default) or zip" },
    { 0 },
};

const struct job_kind align_kind = {
    .name = "align",
    .summary = "Align each query with each target",
    .work_name = "cells",
    .fields = fields,
    .self_test = { "{\"query\":\"TTGACCTGAAGCTTAGC\",\"target\":\"CCGACCTGAGCTAAGCAA\"}",
                   "[{\"query\":\"query1\",\"target\":\"target1\",\"query_index\":0,\"target_index\":0,\"score\":16,"
                   "\"strand\":\"+\",\"query_start\":3,\"query_end\":17,\"target_start\":3,\"target_end\":16,"
                   "\"cigar\":\"6=1I4=1X3=\",\"length\":15,\"identities\":13,\"mismatches\":1,\"gaps\":1,"
                   "\"gap_opens\":1,\"query_length\":17,\"target_length\":18,\"positives\":13,"
                   "\"query_frame\":null,\"target_frame\":null}]" },
    .parse = align_parse,
    .destroy = align_destroy,
    .state_size = sizeof(struct align_state),
    .clear_state = align_clear_state,
    .state_memory = align_state_memory,
    .plan = align_plan,
    .cost = align_cost,
    .stretch = align_stretch,
    .run = run_shard,
    .merge = merge_shard,
    .report = align_report,
    .computed_cells = align_computed_cells,
    .warm_up = pairs_warm_up,
};
