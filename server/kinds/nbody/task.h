/* An N-body job, as its parts share it: parse.c checks it, run.c works it out and render.c writes it. */
#pragma once

#include "engines/nbody/nbody.h"
#include "kinds/kind.h"

struct nbody_task {
    struct task task;
    struct nbody_system system;
    void *snapshot; /* At step 0. */
    double *masses; /* As given, before any rounding to single precision. */
};

struct nbody_state {
    uint32_t step; /* Of the latest phase. */
    uint64_t passes_done, batch_passes;
    void *snapshot;
    struct nbody_measure *measures; /* Of the latest snapshot that was measured. */
    double initial_energy, final_energy;
    struct bytes trajectory; /* Samples. */
};

/* The steps in the trajectory: 0 and every multiple of sample_every. */
static inline uint64_t nbody_sample_count(const struct nbody_system *system)
{
    return system->sample_every ? system->steps / system->sample_every + 1 : 0;
}

/* These are members of nbody_kind. The first leaves the task's cost unset. */
struct task *nbody_parse(const struct request *request, const struct limits *limits, struct error *err);
void nbody_destroy(struct task *task);
void nbody_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                  struct bytes *out);
