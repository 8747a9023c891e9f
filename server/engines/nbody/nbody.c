/* The host side of kernels/nbody/nbody.cl. A launch holds many passes of a small system, one pass of a larger one, or
 * part of a pass of a very large one. */
#include "engines/nbody/nbody.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/nbody/layout.h"

#define GPU_GROUP_SIZE (GPU_GROUP_WARPS * GPU_WARP)
#define GPU_BLOCK_BYTES (GPU_WARP * GPU_ITEM_BYTES)
#define SMALL_SYSTEM 256 /* Up to this many bodies, a pass takes one work-group less time than a launch would. */
#define MOST_PASSES_IN_LAUNCH 4096
#define MOST_LAUNCHES_UNCHECKED 128
#define SAMPLED_BODIES (1 << 16) /* What the device holds of the trajectory, unless one sample is larger. */

struct nbody_run {
    const struct nbody_system *system;
    uint64_t first_pass, pass, end_pass;
    uint32_t next_body;          /* Within `pass`. */
    struct buffer *positions[2]; /* A pass reads the one of its parity. */
    struct buffer *velocities, *samples;
};

/* How a system lies on a device. */
struct layout {
    const char *options;
    size_t group_size;
    uint32_t block;             /* Bodies in a work-group. */
    uint64_t unit_interactions; /* What a compute unit does in about 10 ms. */
};

union real {
    float as_float;
    double as_double;
};

/* clang-format off */
#define ARG_REAL(system, value_) { .value = set_real(system, &(union real){ 0 }, value_), .size = nbody_real_size(system) }
/* clang-format on */

static const void *set_real(const struct nbody_system *system, union real *real, double value)
{
    nbody_set_real(system, real, 0, value);
    return real;
}

static struct layout layout_on(const struct device *device, const struct nbody_system *system)
{
    static const char *const options[2][2] = { { "-DGPU_FAMILY=0 -DDOUBLE=0", "-DGPU_FAMILY=0 -DDOUBLE=1" },
                                               { "-DGPU_FAMILY=1 -DDOUBLE=0", "-DGPU_FAMILY=1 -DDOUBLE=1" } };
    const bool is_gpu = device->family == FAMILY_GPU;
    const size_t vector_bytes = is_gpu ? 16 : device->vector_bytes;
    /* Most GPUs are many times slower in double precision. */
    const uint64_t interactions = device->is_cpu ? (vector_bytes << 19) / (system->is_double ? 4 : 1)
                                                 : (256u << 20) / (system->is_double ? 16 : 1);

    return (struct layout){ .options = options[is_gpu][system->is_double],
                            .group_size = is_gpu ? device_group_size(device, GPU_GROUP_SIZE) : 1,
                            .block = (is_gpu ? GPU_BLOCK_BYTES : vector_bytes) / nbody_real_size(system),
                            .unit_interactions = interactions };
}

/* How many of the `left` bodies one launch takes: whole blocks, enough to fill the device, and no small remainder at
 * the end. */
static uint32_t bodies_in_launch(const struct device *device, const struct layout *layout, uint32_t count,
                                 uint32_t left)
{
    const uint64_t most = device->compute_units * MAX(layout->unit_interactions / count, 2 * layout->block);

    return (uint32_t)MIN(round_up(divide_up(left, divide_up(left, most)), layout->block), left);
}

bool nbody_measure(struct worker *worker, const struct nbody_system *system, const void *snapshot, uint32_t first,
                   uint32_t count, struct bytes *measures, struct error *err)
{
    const struct layout layout = layout_on(worker_device(worker), system);
    const struct kernel_name kernel = { "nbody/nbody.cl", "nbody_measure", layout.options };
    const size_t taken = bodies_in_launch(worker_device(worker), &layout, system->count, count);
    const size_t size = 2 * taken * nbody_real_size(system);
    struct buffer *bodies, *results;
    const void *reals;

    if (!(bodies = scratch_upload(worker, snapshot, nbody_snapshot_size(system), err)) ||
        !(results = scratch_take(worker, size, err)))
        return false;

    const struct argument arguments[] = { ARG_BUFFER(bodies),
                                          ARG_VALUE(uint32_t, system->count),
                                          ARG_VALUE(uint32_t, first),
                                          ARG_VALUE(uint32_t, first + taken),
                                          ARG_REAL(system, system->softening * system->softening),
                                          ARG_BUFFER(results) };
    if (!worker_launch(worker, &kernel, divide_up(taken, layout.block), layout.group_size, arguments,
                       COUNT_OF(arguments), err) ||
        !(reals = buffer_fetch(worker, results, size, err)))
        return false;
    for (size_t i = 0; i < taken; i++) {
        const struct nbody_measure measure = { nbody_real_at(system, reals, 2 * i),
                                               nbody_real_at(system, reals, 2 * i + 1) };

        bytes_append(measures, &measure, sizeof measure);
    }
    return bytes_check(measures, err);
}

static uint64_t samples_held(const struct nbody_system *system)
{
    return system->sample_every ? MAX(SAMPLED_BODIES / system->count, 1) : 0;
}

/* After step 0, up to the step that `passes` passes reach. */
static uint64_t samples_after(const struct nbody_system *system, uint64_t passes)
{
    return system->sample_every ? MIN(passes, system->steps) / system->sample_every : 0;
}

static bool fill(struct worker *worker, struct buffer *buffer, const void *data, size_t size, struct error *err)
{
    void *staged = buffer_stage(worker, buffer, err);

    if (staged)
        memcpy(staged, data, size);
    return staged && buffer_send(worker, buffer, size, err);
}

struct nbody_run *nbody_run_create(struct worker *worker, const struct nbody_system *system, const void *snapshot,
                                   uint64_t first_pass, uint64_t pass_count, struct error *err)
{
    const size_t size = nbody_sample_size(system);
    struct nbody_run *run = allocate(1, sizeof *run, err);

    if (!run)
        return NULL;
    *run = (struct nbody_run){ system, first_pass, first_pass, .end_pass = first_pass + pass_count };
    if ((run->positions[0] = buffer_create(worker, size, err)) &&
        (run->positions[1] = buffer_create(worker, size, err)) &&
        (run->velocities = buffer_create(worker, size, err)) &&
        (run->samples = buffer_create(worker, samples_held(system) * size, err)) &&
        fill(worker, run->positions[first_pass % 2], snapshot, size, err) &&
        fill(worker, run->velocities, (const uint8_t *)snapshot + size, size, err))
        return run;
    worker_rewind(worker, worker_mark(worker)); /* Waits for a copy that may be under way. */
    nbody_run_destroy(run);
    return NULL;
}

/* The passes between two looks at the fault: about a launch's worth of work, whose samples fit on the device. */
static uint32_t passes_to_check(const struct nbody_run *run, const struct device *device, const struct layout *layout)
{
    const struct nbody_system *system = run->system;
    const bool is_small = system->count <= SMALL_SYSTEM;
    const uint64_t interactions = layout->unit_interactions * (is_small ? 1 : device->compute_units);
    uint64_t passes = interactions / (round_up(system->count, layout->block) * system->count);

    passes = MIN(passes, is_small ? MOST_PASSES_IN_LAUNCH : MOST_LAUNCHES_UNCHECKED);
    if (system->sample_every)
        passes = MIN(passes, samples_held(system) * system->sample_every);
    return (uint32_t)MIN(MAX(passes, 1), run->end_pass - run->pass);
}

static bool launch_passes(const struct nbody_run *run, struct worker *worker, const struct layout *layout,
                          const struct passes *passes, struct buffer *fault, struct error *err)
{
    const struct nbody_system *system = run->system;
    const struct kernel_name kernel = { "nbody/nbody.cl", "nbody_advance", layout->options };
    const size_t groups = passes->count > 1 ? 1 : divide_up(passes->end_body - passes->first_body, layout->block);
    const struct argument arguments[] = { ARG_BUFFER(run->positions[passes->first % 2]),
                                          ARG_BUFFER(run->positions[(passes->first + 1) % 2]),
                                          ARG_BUFFER(run->velocities),
                                          ARG_STRUCT(*passes),
                                          ARG_REAL(system, system->dt),
                                          ARG_REAL(system, system->softening * system->softening),
                                          ARG_REAL(system, nbody_most(system)),
                                          ARG_BUFFER(run->samples),
                                          ARG_BUFFER(fault) };

    return worker_launch(worker, &kernel, groups, layout->group_size, arguments, COUNT_OF(arguments), err);
}

/* Queues the next stretch of work, and moves the run's position past it. */
static bool queue_passes(struct nbody_run *run, struct worker *worker, struct buffer *fault, struct error *err)
{
    const struct nbody_system *system = run->system;
    const struct device *device = worker_device(worker);
    const struct layout layout = layout_on(device, system);
    const uint32_t wanted = passes_to_check(run, device, &layout);
    const uint32_t left = system->count - run->next_body;
    struct passes passes = {
        .first = run->pass,
        .steps = system->steps,
        .sample_every = system->sample_every,
        .first_sample = samples_after(system, run->pass) + 1,
        .count = system->count <= SMALL_SYSTEM ? wanted : 1,
        .body_count = system->count,
        .first_body = run->next_body,
        .end_body = run->next_body + (wanted > 1 ? left : bodies_in_launch(device, &layout, system->count, left)),
        .is_leapfrog = system->is_leapfrog,
    };

    for (; passes.since_check < wanted; passes.since_check += passes.count, passes.first += passes.count)
        if (!launch_passes(run, worker, &layout, &passes, fault, err))
            return false;
    run->next_body = passes.end_body % system->count;
    if (run->next_body == 0)
        run->pass += wanted;
    return true;
}

/* `fault` is what the kernel left after the passes from `first_pass` on. */
static bool check_fault(const struct nbody_system *system, uint64_t first_pass, uint32_t fault, struct error *err)
{
    const uint64_t pass = first_pass + (~fault >> 1) / system->count;
    const uint32_t body = (~fault >> 1) % system->count;
    const char *precision = system->is_double ? "double" : "single";

    if (!fault)
        return true;
    if (~fault & 1)
        return error_at(err, ERROR_INVALID, "/dt",
                        "the run overflows in step %" PRIu64 ": the position or velocity of bodies[%" PRIu32
                        "] passes %g, the most in %s precision; use a smaller dt, more softening or other units",
                        MIN(pass + 1, system->steps), body, nbody_most(system), precision);
    return error_at(err, ERROR_INVALID, "/softening",
                    "the run overflows after step %" PRIu64 ": the force on bodies[%" PRIu32
                    "] is infinite in %s precision, since it is at or too near another body; use more softening",
                    pass, body, precision);
}

static bool append_fetched(struct worker *worker, struct buffer *buffer, size_t size, struct bytes *out,
                           struct error *err)
{
    const void *fetched = buffer_fetch(worker, buffer, size, err);

    if (fetched)
        bytes_append(out, fetched, size);
    return fetched != NULL;
}

enum step nbody_run_step(struct nbody_run *run, struct worker *worker, struct bytes *out, struct error *err)
{
    const struct nbody_system *system = run->system;
    const size_t size = nbody_sample_size(system);
    const uint64_t first_pass = run->pass;
    struct buffer *fault = scratch_zeroed(worker, sizeof(uint32_t), err);
    const uint32_t *fetched;

    if (!fault || !queue_passes(run, worker, fault, err) ||
        !(fetched = buffer_fetch(worker, fault, sizeof *fetched, err)) ||
        !check_fault(system, first_pass, *fetched, err))
        return STEP_FAILED;

    const uint64_t samples = samples_after(system, run->pass) - samples_after(system, first_pass);
    if (samples && !append_fetched(worker, run->samples, samples * size, out, err))
        return STEP_FAILED;
    if (run->pass < run->end_pass)
        return STEP_PAUSED;
    return append_fetched(worker, run->positions[run->pass % 2], size, out, err) &&
                   append_fetched(worker, run->velocities, size, out, err)
               ? STEP_DONE
               : STEP_FAILED;
}

double nbody_run_progress(const struct nbody_run *run)
{
    const double passes = (double)(run->pass - run->first_pass) + (double)run->next_body / run->system->count;

    return passes / (double)(run->end_pass - run->first_pass);
}

void nbody_run_destroy(struct nbody_run *run)
{
    if (!run)
        return;
    buffer_release(run->positions[0]);
    buffer_release(run->positions[1]);
    buffer_release(run->velocities);
    buffer_release(run->samples);
    free(run);
}

bool nbody_prepare_double(struct worker *worker, struct error *err)
{
    static const struct nbody_system system = { .count = 1, .is_double = true, .steps = 1 };
    static const double snapshot[8] = { 0 };
    struct nbody_run *run = nbody_run_create(worker, &system, snapshot, 0, 1, err);
    struct bytes out = { 0 };
    const bool ok = run && nbody_run_step(run, worker, &out, err) == STEP_DONE &&
                    nbody_measure(worker, &system, snapshot, 0, 1, &out, err);

    worker_rewind(worker, 0);
    nbody_run_destroy(run);
    bytes_free(&out);
    return ok;
}
