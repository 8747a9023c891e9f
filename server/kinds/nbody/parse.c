#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/nbody/task.h"

#define MOST_STEPS 1000000000000

struct located_body {
    double position[3];
    size_t index;
};

static const char *precision_name(const struct nbody_system *system)
{
    return system->is_double ? "double" : "single";
}

static double largest_real(const struct nbody_system *system)
{
    return system->is_double ? DBL_MAX : FLT_MAX;
}

static bool read_choices(struct nbody_system *system, const json_t *fields, struct error *err)
{
    static const char *const integrators[] = { "single-step", "leapfrog", NULL };
    static const char *const precisions[] = { "single", "double", NULL };
    int is_leapfrog = true, is_double = true;

    if (!field_choice(fields, "integrator", integrators, &is_leapfrog, err) ||
        !field_choice(fields, "precision", precisions, &is_double, err))
        return false;
    system->is_leapfrog = is_leapfrog;
    system->is_double = is_double;
    return true;
}

static bool read_numbers(struct nbody_system *system, const json_t *fields, struct error *err)
{
    int64_t steps = 0, sample_every = 0;

    if (!field_integer(fields, "steps", 0, MOST_STEPS, &steps, err) ||
        !field_integer(fields, "sample_every", 0, MOST_STEPS, &sample_every, err) ||
        !field_number(fields, "dt", &system->dt, err) || !field_number(fields, "softening", &system->softening, err))
        return false;
    system->steps = (uint64_t)steps;
    system->sample_every = (uint64_t)sample_every;
    if (!field_get(fields, "steps"))
        return error_at(err, ERROR_INVALID, "/steps", "steps is required: a whole number, 0 or more");
    if (steps && !field_get(fields, "dt"))
        return error_at(err, ERROR_INVALID, "/dt", "dt is required: the time that one step takes");
    if (fabs(system->dt) > largest_real(system))
        return error_at(err, ERROR_INVALID, "/dt", "dt is %g, which overflows single precision", system->dt);
    if (system->softening < 0 || system->softening > nbody_most(system))
        return error_at(err, ERROR_INVALID, "/softening", "softening is %g; in %s precision it must be from 0 to %g",
                        system->softening, precision_name(system), nbody_most(system));
    return true;
}

/* Points an error at a body, or at one of its fields, and names it at the start of the message. */
static bool blame_body(size_t index, const char *field, struct error *err)
{
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "/bodies/%zu%s%s", index, *field ? "/" : "", field);
    return error_at(err, err->code, pointer, "bodies[%zu]%s%s %s", index, *field ? "." : "", field, err->message);
}

static bool read_mass(struct nbody_task *job, const json_t *field, size_t index, struct error *err)
{
    const double mass = json_number_value(field);

    if (!json_is_number(field))
        return error_set(err, ERROR_INVALID, "must be a number, 0 or more");
    if (mass < 0)
        return error_set(err, ERROR_INVALID, "is %g; a mass cannot be negative", mass);
    if (mass > largest_real(&job->system))
        return error_set(err, ERROR_INVALID, "is %g, which overflows single precision", mass);
    job->masses[index] = mass;
    nbody_set_real(&job->system, job->snapshot, 4 * index + 3, mass);
    return true;
}

/* `slot` counts the snapshot's groups of four reals. */
static bool read_vector(struct nbody_task *job, const json_t *field, size_t slot, struct error *err)
{
    const struct nbody_system *system = &job->system;

    for (size_t axis = 0; axis < 3; axis++) {
        const json_t *number = json_array_get(field, axis);
        const double value = json_number_value(number);

        if (json_array_size(field) != 3 || !json_is_number(number))
            return error_set(err, ERROR_INVALID, "must be an array of three numbers");
        if (fabs(value) > nbody_most(system))
            return error_set(err, ERROR_INVALID,
                             "holds %g, whose square could overflow; the most in %s precision is %g", value,
                             precision_name(system), nbody_most(system));
        nbody_set_real(system, job->snapshot, 4 * slot + axis, value);
    }
    return true;
}

static bool check_body_fields(const json_t *body, size_t index, struct error *err)
{
    static const char *const known[] = { "mass", "position", "velocity", "collision_time", NULL };
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "/bodies/%zu", index);
    return fields_check_known(body, pointer, known, err);
}

/* A result's bodies can be sent back as they are, so `collision_time` is accepted and ignored. */
static bool read_body(struct nbody_task *job, const json_t *body, size_t index, struct error *err)
{
    const json_t *mass = field_get(body, "mass"), *position = field_get(body, "position");
    const json_t *velocity = field_get(body, "velocity");
    const size_t found = (mass != NULL) + (position != NULL) + (velocity != NULL);

    if (!json_is_object(body)) {
        error_set(err, ERROR_INVALID, "must be an object with mass, position and velocity");
        return blame_body(index, "", err);
    }
    return (found == json_object_size(body) || check_body_fields(body, index, err)) &&
           (read_mass(job, mass, index, err) || blame_body(index, "mass", err)) &&
           (read_vector(job, position, index, err) || blame_body(index, "position", err)) &&
           (!velocity || read_vector(job, velocity, job->system.count + index, err) ||
            blame_body(index, "velocity", err));
}

static bool size_job(struct nbody_task *job, const json_t *bodies, const struct limits *limits, struct error *err)
{
    struct nbody_system *system = &job->system;
    const double count = (double)json_array_size(bodies), samples = (double)nbody_sample_count(system);

    if (count < 1 || count > NBODY_MOST_BODIES)
        return error_at(err, ERROR_INVALID, "/bodies",
                        "bodies must be an array of 1 to %d objects with mass, position and velocity",
                        NBODY_MOST_BODIES);
    system->count = (uint32_t)count;
    job->task.formats = FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_TSV);
    job->task.work = count * (count - 1) * (double)system->steps;
    if (!check_limit(limits, max_result_rows, count, "/bodies", "the number of bodies", err) ||
        !check_limit(limits, max_result_rows, count * samples, "/sample_every",
                     "the number of positions in the trajectory", err) ||
        !check_limit(limits, max_cells, count * (count - 1) * (double)MAX(system->steps, 1), "/steps",
                     "the number of interactions", err))
        return false;
    /* A snapshot is in the task, the state, a phase, a shard and twice on the device; samples in the state and a shard.
     */
    job->task.memory = 6 * nbody_snapshot_size(system) + 2 * nbody_sample_count(system) * nbody_sample_size(system) +
                       system->count * (sizeof(double) + 2 * sizeof(struct nbody_measure));
    return true;
}

static bool read_bodies(struct nbody_task *job, const json_t *bodies, struct error *err)
{
    if (!(job->snapshot = allocate(1, nbody_snapshot_size(&job->system), err)) ||
        !(job->masses = allocate(job->system.count, sizeof *job->masses, err)))
        return false;
    for (size_t i = 0; i < job->system.count; i++)
        if (!read_body(job, json_array_get(bodies, i), i, err))
            return false;
    return true;
}

static int compare_positions(const struct located_body *a, const struct located_body *b)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (a->position[axis] != b->position[axis])
            return COMPARE(a->position[axis], b->position[axis]);
    return 0;
}

static int compare_located(const void *first, const void *second)
{
    const struct located_body *a = first, *b = second;
    const int order = compare_positions(a, b);

    return order ? order : COMPARE(a->index, b->index);
}

/* Positions are compared as the kernels will see them, since rounding to single precision can join two. */
static bool check_apart(const struct nbody_task *job, struct error *err)
{
    const struct nbody_system *system = &job->system;
    struct located_body *bodies = allocate(system->count, sizeof *bodies, err);
    size_t next = 1;

    if (!bodies)
        return false;
    for (size_t i = 0; i < system->count; i++) {
        bodies[i].index = i;
        for (size_t axis = 0; axis < 3; axis++)
            bodies[i].position[axis] = nbody_real_at(system, job->snapshot, 4 * i + axis);
    }
    qsort(bodies, system->count, sizeof *bodies, compare_located);
    while (next < system->count && compare_positions(&bodies[next - 1], &bodies[next]) != 0)
        next++;
    if (next < system->count) {
        error_set(err, ERROR_INVALID,
                  "is the same point as that of bodies[%zu]%s, so the force between them is infinite; move one or "
                  "give softening above 0",
                  bodies[next - 1].index, system->is_double ? "" : " in single precision");
        blame_body(bodies[next].index, "position", err);
    }
    free(bodies);
    return next >= system->count;
}

struct task *nbody_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    const json_t *bodies = field_get(request->fields, "bodies");
    struct nbody_task *job = allocate(1, sizeof *job, err);

    if (!job)
        return NULL;
    if (read_choices(&job->system, request->fields, err) && read_numbers(&job->system, request->fields, err) &&
        size_job(job, bodies, limits, err) && read_bodies(job, bodies, err) &&
        (job->system.softening > 0 || check_apart(job, err)))
        return &job->task;
    nbody_destroy(&job->task);
    return NULL;
}

void nbody_destroy(struct task *task)
{
    struct nbody_task *job = (struct nbody_task *)task;

    free(job->snapshot);
    free(job->masses);
    warnings_free(&task->warnings);
    free(job);
}
