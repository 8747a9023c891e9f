#include "engines/forward/forward.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "kernels/forward/layout.h"

/* A launch takes no further box once it has so many cells, or bytes. */
#define CPU_LAUNCH_CELLS 4000000
#define GPU_LAUNCH_CELLS 200000000
#define LAUNCH_BYTES (16 << 20)

/* The next results, from `first` to `end`, and the boxes among them. */
struct launch {
    size_t first, end;
    size_t boxes, bytes, vectors;
};

static uint32_t rows_of(const struct alignment *alignment)
{
    return alignment->query_end - alignment->query_begin;
}

static uint32_t columns_of(const struct alignment *alignment)
{
    return alignment->target_end - alignment->target_begin;
}

static bool is_summed(const struct profile_model *model, const struct alignment *alignment)
{
    return alignment->score > 0 && alignment->score * model->lambda <= FORWARD_MOST_NATS &&
           MAX(rows_of(alignment), columns_of(alignment)) <= FORWARD_MOST_LETTERS;
}

static struct launch plan_launch(const struct profile_model *model, const struct alignment_list *results, size_t first,
                                 const struct worker *worker)
{
    const uint64_t most_cells = worker_device(worker)->is_cpu ? CPU_LAUNCH_CELLS : GPU_LAUNCH_CELLS;
    struct launch launch = { first, first, .bytes = sizeof(struct forward_model) };

    for (uint64_t cells = 0;
         launch.end < alignment_list_count(results) && cells < most_cells && launch.bytes < LAUNCH_BYTES;) {
        const struct alignment *alignment = alignment_list_at(results, launch.end++);
        const size_t vectors = divide_up(columns_of(alignment), FORWARD_LANES);

        if (!is_summed(model, alignment))
            continue;
        launch.boxes++;
        launch.bytes += sizeof(struct forward_box) + (size_t)rows_of(alignment) * SCORING_ROW + vectors * FORWARD_LANES;
        launch.vectors += vectors;
        cells += (uint64_t)rows_of(alignment) * columns_of(alignment);
    }
    return launch;
}

static void fill_model(const struct profile_model *model, struct forward_model *tables)
{
    *tables = (struct forward_model){ .longer_insertion = (float)PROFILE_LONGER_INSERTION,
                                      .deletion_at = PROFILE_DELETION,
                                      .insertion_at = PROFILE_INSERTION,
                                      .longer_deletion_at = PROFILE_LONGER_DELETION };
    for (int32_t score = model->scoring.worst; score <= model->scoring.best; score++)
        tables->odds[(uint8_t)score] = (float)exp(model->lambda * score);
    for (int32_t level = PROFILE_LEAST_GAP_LEVEL; level <= 0; level++) {
        tables->opening[(uint8_t)level] = (float)profile_opening_chance(level);
        tables->staying[(uint8_t)level] = (float)profile_staying_chance(level);
    }
}

static void fill_input(const struct profile_model *model, const struct pair *pairs,
                       const struct alignment_list *results, const struct launch *launch, struct forward_model *tables)
{
    struct forward_box *box = (struct forward_box *)(tables + 1);
    uint8_t *input = (uint8_t *)tables;
    uint32_t offset = (uint32_t)(sizeof *tables + launch->boxes * sizeof *box), vectors = 0;

    fill_model(model, tables);
    for (size_t i = launch->first; i < launch->end; i++) {
        const struct alignment *alignment = alignment_list_at(results, i);
        const uint32_t rows = rows_of(alignment), columns = columns_of(alignment);

        if (!is_summed(model, alignment))
            continue;
        *box++ = (struct forward_box){ offset, offset + rows * SCORING_ROW, rows, columns, vectors };
        memcpy(input + offset, pairs[i].scores + (size_t)alignment->query_begin * SCORING_ROW,
               (size_t)rows * SCORING_ROW);
        offset += rows * SCORING_ROW;
        for (uint32_t column = 0; column < round_up(columns, FORWARD_LANES); column++)
            input[offset++] =
                column < columns ? letter_code(pairs[i].target[alignment->target_begin + column]) : LETTER_PAD;
        vectors += (uint32_t)divide_up(columns, FORWARD_LANES);
    }
}

/* The sums of the launch's boxes. */
static const float *run_launch(const struct profile_model *model, const struct pair *pairs,
                               const struct alignment_list *results, const struct launch *launch, struct worker *worker,
                               struct error *err)
{
    const struct device *device = worker_device(worker);
    const bool is_gpu = device->family == FAMILY_GPU;
    const struct kernel_name kernel = { "forward/forward.cl", "forward", is_gpu ? "-DGPU_FAMILY=1" : "-DGPU_FAMILY=0" };
    struct buffer *input = scratch_take(worker, launch->bytes, err);
    struct buffer *columns =
        input ? scratch_zeroed(worker, launch->vectors * FORWARD_LANES * FORWARD_COLUMN_BYTES, err) : NULL;
    struct buffer *sums = columns ? scratch_take(worker, launch->boxes * sizeof(float), err) : NULL;
    void *staged = sums ? buffer_stage(worker, input, err) : NULL;
    const struct argument arguments[] = { ARG_BUFFER(input), ARG_BUFFER(columns), ARG_BUFFER(sums) };

    if (!staged)
        return NULL;
    fill_input(model, pairs, results, launch, staged);
    return buffer_send(worker, input, launch->bytes, err) &&
                   worker_launch(worker, &kernel, launch->boxes,
                                 is_gpu ? device_group_size(device, FORWARD_GPU_ITEMS) : 1, arguments,
                                 COUNT_OF(arguments), err)
               ? buffer_fetch(worker, sums, launch->boxes * sizeof(float), err)
               : NULL;
}

/* A sum that overflowed is infinite or no number, and counts as the largest float. */
static float nats_of(float sum)
{
    return (float)log((double)fminf(sum, FLT_MAX) / FORWARD_START);
}

enum step forward_step(const struct profile_model *model, const struct pair *pairs, struct pair_run *run, size_t *done,
                       struct worker *worker, double deadline, struct error *err)
{
    const enum step traced = *done ? STEP_DONE : pair_run_step(run, worker, deadline, err);

    if (traced != STEP_DONE)
        return traced;
    struct alignment_list *results = pair_run_results(run);
    const size_t mark = worker_mark(worker);

    do {
        const struct launch launch = plan_launch(model, results, *done, worker);
        const float *sums = launch.boxes ? run_launch(model, pairs, results, &launch, worker, err) : NULL;

        if (launch.boxes && !sums)
            return STEP_FAILED;
        for (; *done < launch.end; ++*done) {
            struct alignment *alignment = alignment_list_at(results, *done);

            alignment->forward_nats =
                sums && is_summed(model, alignment) ? nats_of(*sums++) : (float)(alignment->score * model->lambda);
        }
        worker_rewind(worker, mark);
    } while (*done < alignment_list_count(results) && clock_seconds() < deadline);
    return *done < alignment_list_count(results) ? STEP_PAUSED : STEP_DONE;
}
