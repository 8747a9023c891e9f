/* The phases of an N-body job: measure, advance, advance, ..., measure.
 *
 * In a measuring phase a unit is a body. An advancing phase is one unit, a batch of passes that stays on one device.
 * Batches start short and double, so that a first choice of device is soon put right and a failure loses little. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/nbody/task.h"

#define FIRST_BATCH_COST 0x1p30
#define LARGEST_BATCH_COST 0x1p39
#define LEAST_PASS_COST 256
#define MEASURE_COST 1.5       /* Of an interaction, against one in a pass. */
#define FULL_SPEED_BODIES 4096 /* Fewer run at a rate of their own, held back by the wait between passes. */

enum { STEP_MEASURE_START, STEP_ADVANCE, STEP_MEASURE_END, STEP_FINISH };

/* A phase's input. */
struct batch {
    uint64_t first_pass, pass_count;
    uint8_t snapshot[];
};

static const struct nbody_system *system_of(const struct task *task)
{
    return &((const struct nbody_task *)task)->system;
}

static double pass_cost(const struct nbody_system *system)
{
    return MAX((double)system->count * system->count, LEAST_PASS_COST);
}

static double nbody_cost(const struct task *task, const struct phase *phase, uint64_t units)
{
    const struct nbody_system *system = system_of(task);

    if (phase->step == STEP_ADVANCE)
        return (double)(units * BYTES_ITEMS(&phase->input, struct batch)->pass_count) * pass_cost(system);
    return (double)units * system->count * MEASURE_COST;
}

static struct task *parse_and_cost(const struct request *request, const struct limits *limits, struct error *err)
{
    struct task *task = nbody_parse(request, limits, err);

    if (task) {
        const struct nbody_system *system = system_of(task);
        const double measure = nbody_cost(task, &(struct phase){ .step = STEP_MEASURE_START }, system->count);

        task->cost = (double)nbody_passes(system) * pass_cost(system) + (system->steps ? 2 : 1) * measure;
    }
    return task;
}

static bool nbody_runs_on(const struct task *task, const struct device *device, struct error *err)
{
    return device->has_double || !system_of(task)->is_double ||
           error_at(err, ERROR_INVALID, "/precision", "%s has no double precision; give precision \"single\"",
                    device->name);
}

static bool start_state(const struct nbody_task *job, struct nbody_state *state, struct error *err)
{
    const struct nbody_system *system = &job->system;

    if (!(state->snapshot = allocate(1, nbody_snapshot_size(system), err)) ||
        !(state->measures = allocate(system->count, sizeof *state->measures, err)))
        return false;
    memcpy(state->snapshot, job->snapshot, nbody_snapshot_size(system));
    if (system->sample_every)
        bytes_append(&state->trajectory, job->snapshot, nbody_sample_size(system));
    return bytes_check(&state->trajectory, err);
}

static bool refuse_measure(const struct nbody_system *system, const struct nbody_state *state, uint32_t body,
                           struct error *err)
{
    return error_at(err, ERROR_INVALID, "/bodies",
                    "the energy or collision time of bodies[%" PRIu32 "] overflows %s precision at step %" PRIu64
                    ", since it is too near another body, too heavy or too fast; use more softening or other units",
                    body, system->is_double ? "double" : "single", state->passes_done ? system->steps : 0);
}

/* Each pair's potential is in the measures of both of its bodies. */
static bool sum_energy(const struct nbody_system *system, const struct nbody_state *state, double *energy,
                       struct error *err)
{
    *energy = 0;
    for (uint32_t body = 0; body < system->count; body++) {
        const double mass = nbody_real_at(system, state->snapshot, 4 * (size_t)body + 3);
        double speed_squared = 0;

        for (size_t axis = 0; axis < 3; axis++) {
            const double speed = nbody_real_at(system, state->snapshot, 4 * (size_t)(system->count + body) + axis);

            speed_squared += speed * speed;
        }
        *energy += mass * (speed_squared - state->measures[body].potential) / 2;
        if (!isfinite(*energy) || !isfinite(state->measures[body].inverse_tau_squared))
            return refuse_measure(system, state, body, err);
    }
    return true;
}

static uint64_t next_batch_passes(const struct nbody_system *system, const struct nbody_state *state)
{
    const double wanted = MAX(2 * (double)state->batch_passes, FIRST_BATCH_COST / pass_cost(system));
    const double passes = ceil(MIN(wanted, LARGEST_BATCH_COST / pass_cost(system)));

    return MIN((uint64_t)passes, nbody_passes(system) - state->passes_done);
}

/* Takes stock of the phase that has ended, and sets the step that follows it. */
static bool choose_step(const struct nbody_task *job, struct nbody_state *state, struct error *err)
{
    const struct nbody_system *system = &job->system;

    if (!state->snapshot)
        return start_state(job, state, err);
    if (state->step != STEP_ADVANCE && !sum_energy(system, state, &state->final_energy, err))
        return false;
    if (state->step == STEP_MEASURE_START)
        state->initial_energy = state->final_energy;
    if (state->passes_done < nbody_passes(system))
        state->step = STEP_ADVANCE;
    else
        state->step = state->step == STEP_ADVANCE ? STEP_MEASURE_END : STEP_FINISH;
    return true;
}

static bool nbody_plan(const struct task *task, void *opaque, struct phase *next, struct error *err)
{
    const struct nbody_system *system = system_of(task);
    struct nbody_state *state = opaque;

    if (!choose_step((const struct nbody_task *)task, state, err))
        return false;
    if (state->step == STEP_FINISH)
        return true;
    state->batch_passes = state->step == STEP_ADVANCE ? next_batch_passes(system, state) : 0;
    next->step = state->step;
    next->rate_class = system->is_double + 2 * (system->count < FULL_SPEED_BODIES);
    next->units = state->step == STEP_ADVANCE ? 1 : system->count;
    bytes_append(&next->input, &(struct batch){ state->passes_done, state->batch_passes }, sizeof(struct batch));
    bytes_append(&next->input, state->snapshot, nbody_snapshot_size(system));
    return true;
}

/* The measures so far say where a paused shard stands. */
static enum step measure_some(const struct nbody_system *system, struct shard *shard, struct error *err)
{
    const struct batch *batch = BYTES_ITEMS(&shard->phase->input, struct batch);
    size_t done = BYTES_COUNT(&shard->partial, struct nbody_measure);

    if (!nbody_measure(shard->worker, system, batch->snapshot, (uint32_t)(shard->range.first + done),
                       (uint32_t)(shard->range.count - done), &shard->partial, err))
        return STEP_FAILED;
    done = BYTES_COUNT(&shard->partial, struct nbody_measure);
    shard->progress = (double)done / (double)shard->range.count;
    return done < shard->range.count ? STEP_PAUSED : STEP_DONE;
}

static void discard_run(void *run)
{
    nbody_run_destroy(run);
}

static enum step advance_some(const struct nbody_system *system, struct shard *shard, struct error *err)
{
    const struct batch *batch = BYTES_ITEMS(&shard->phase->input, struct batch);

    if (!shard->resume) {
        shard->discard = discard_run;
        shard->resume =
            nbody_run_create(shard->worker, system, batch->snapshot, batch->first_pass, batch->pass_count, err);
        if (!shard->resume)
            return STEP_FAILED;
    }

    const enum step step = nbody_run_step(shard->resume, shard->worker, &shard->partial, err);
    shard->progress = nbody_run_progress(shard->resume);
    return step;
}

static enum step nbody_run(const struct task *task, struct shard *shard, struct error *err)
{
    enum step step;

    do {
        step = (shard->phase->step == STEP_ADVANCE ? advance_some : measure_some)(system_of(task), shard, err);
        worker_rewind(shard->worker, 0);
    } while (step == STEP_PAUSED && clock_seconds() < shard->deadline);
    return step;
}

static bool nbody_merge(const struct task *task, void *opaque, const struct phase *phase, struct range range,
                        struct bytes *partial, struct error *err)
{
    const size_t snapshot_size = nbody_snapshot_size(system_of(task));
    struct nbody_state *state = opaque;

    if (phase->step != STEP_ADVANCE) {
        memcpy(state->measures + range.first, partial->data, partial->size);
        return true;
    }
    bytes_append(&state->trajectory, partial->data, partial->size - snapshot_size);
    memcpy(state->snapshot, partial->data + partial->size - snapshot_size, snapshot_size);
    state->passes_done += state->batch_passes;
    return bytes_check(&state->trajectory, err);
}

static void nbody_clear_state(void *opaque)
{
    struct nbody_state *state = opaque;

    free(state->snapshot);
    free(state->measures);
    bytes_free(&state->trajectory);
}

/* Double precision is the default but not the self-test's, since a device without it must pass too. */
static bool nbody_warm_up(struct worker *worker, unsigned index)
{
    struct error err;

    return index == 0 && worker_device(worker)->has_double && nbody_prepare_double(worker, &err);
}

static const struct field_spec nbody_fields[] = {
    { "bodies", FIELD_JSON, "BODIES", "A JSON array of bodies" },
    { "dt", FIELD_NUMBER, "TIME", "The length of a step" },
    { "steps", FIELD_NUMBER, "N", "The number of steps" },
    { "softening", FIELD_NUMBER, "LENGTH", "Plummer softening (0)" },
    { "integrator", FIELD_STRING, "NAME", "leapfrog (default) or single-step" },
    { "precision", FIELD_STRING, "NAME", "double (default) or single" },
    { "sample_every", FIELD_NUMBER, "N", "Steps between samples of the trajectory (0: none)" },
    { 0 },
};

const struct job_kind nbody_kind = {
    .name = "nbody",
    .summary = "Move a JSON array of bodies under gravity",
    .work_name = "interactions",
    .fields = nbody_fields,
    .self_test = { "{\"bodies\":[{\"mass\":1,\"position\":[0,0,0]},{\"mass\":4,\"position\":[1,2,2]}],"
                   "\"softening\":4,\"dt\":1,\"steps\":1,\"integrator\":\"single-step\",\"precision\":\"single\"}",
                   "{\"bodies\":[{\"mass\":1,\"position\":[0.016,0.032,0.032],\"velocity\":[0.032,0.064,0.064],"
                   "\"collision_time\":4.946444},{\"mass\":4,\"position\":[0.996,1.992,1.992],"
                   "\"velocity\":[-0.008,-0.016,-0.016],\"collision_time\":4.946444}],"
                   "\"energy\":{\"initial\":-0.8,\"final\":-0.8000041},\"collision_time\":4.946444,\"trajectory\":[]}",
                   1e-5 },
    .parse = parse_and_cost,
    .destroy = nbody_destroy,
    .runs_on = nbody_runs_on,
    .state_size = sizeof(struct nbody_state),
    .clear_state = nbody_clear_state,
    .plan = nbody_plan,
    .cost = nbody_cost,
    .run = nbody_run,
    .merge = nbody_merge,
    .render = nbody_render,
    .warm_up = nbody_warm_up,
};
