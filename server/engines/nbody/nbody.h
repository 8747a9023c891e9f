/* N-body gravity on a device. docs/nbody.md has the definition.
 *
 * Reals are floats or doubles, as the system says. A snapshot is an array of them: x, y, z and mass for each body, and
 * then the velocity and a zero for each. A sample of the trajectory is the first half of a snapshot. Each call that
 * launches does a bounded amount of work, and leaves its scratch buffers for the caller to rewind. */
#pragma once

#include "base/bytes.h"
#include "device/worker.h"

#define NBODY_MOST_BODIES (1 << 28)

struct nbody_system {
    uint32_t count;
    bool is_double, is_leapfrog;
    double dt, softening;
    uint64_t steps, sample_every;
};

/* The largest coordinate, speed or softening: beyond it a squared distance could overflow, and a force vanish. */
static inline double nbody_most(const struct nbody_system *system)
{
    return system->is_double ? 1e150 : 1e18;
}

static inline size_t nbody_real_size(const struct nbody_system *system)
{
    return system->is_double ? sizeof(double) : sizeof(float);
}

static inline size_t nbody_sample_size(const struct nbody_system *system)
{
    return 4 * nbody_real_size(system) * system->count;
}

static inline size_t nbody_snapshot_size(const struct nbody_system *system)
{
    return 2 * nbody_sample_size(system);
}

static inline double nbody_real_at(const struct nbody_system *system, const void *reals, size_t index)
{
    return system->is_double ? ((const double *)reals)[index] : ((const float *)reals)[index];
}

static inline void nbody_set_real(const struct nbody_system *system, void *reals, size_t index, double value)
{
    if (system->is_double)
        ((double *)reals)[index] = value;
    else
        ((float *)reals)[index] = (float)value;
}

/* A pass computes every force once. Leapfrog needs one more than it has steps, for its last kick. */
static inline uint64_t nbody_passes(const struct nbody_system *system)
{
    return system->steps + (system->is_leapfrog && system->steps);
}

struct nbody_measure {
    double potential;           /* The sum of m / s over the other bodies. */
    double inverse_tau_squared; /* Of the body's collision time. */
};

/* Appends a struct nbody_measure to `measures` for some of the `count` bodies from `first` on, one at least. */
MUST_USE bool nbody_measure(struct worker *worker, const struct nbody_system *system, const void *snapshot,
                            uint32_t first, uint32_t count, struct bytes *measures, struct error *err);

/* A series of passes, whose bodies stay on one device. */
struct nbody_run;

/* Borrows `system`. Between leapfrog's passes, a snapshot's velocities lag half a step behind. */
struct nbody_run *nbody_run_create(struct worker *worker, const struct nbody_system *system, const void *snapshot,
                                   uint64_t first_pass, uint64_t pass_count, struct error *err);
/* Appends to `out` the samples that it reaches, and when done the last snapshot. An overflow is ERROR_INVALID. */
enum step nbody_run_step(struct nbody_run *run, struct worker *worker, struct bytes *out, struct error *err);
double nbody_run_progress(const struct nbody_run *run);
void nbody_run_destroy(struct nbody_run *run); /* Accepts NULL. */

/* Compiles the double-precision kernels ahead of their first use, by running them on one body. */
MUST_USE bool nbody_prepare_double(struct worker *worker, struct error *err);
