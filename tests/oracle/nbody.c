#include "tests/oracle/nbody.h"

#include <math.h>
#include <stdlib.h>

static double distance(const double a[3], const double b[3], double softening)
{
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2) + pow(softening, 2));
}

/* Three numbers for each body, for the caller to free. */
static double *accelerations(const struct oracle_system *system)
{
    const struct oracle_body *bodies = system->bodies;
    double *result = calloc(3 * system->count, sizeof *result);

    if (!result)
        abort();
    for (size_t i = 0; i < system->count; i++) {
        for (size_t j = 0; j < system->count; j++) {
            const double s = distance(bodies[i].position, bodies[j].position, system->softening);

            for (int axis = 0; axis < 3 && j != i; axis++)
                result[3 * i + axis] +=
                    bodies[j].mass * (bodies[j].position[axis] - bodies[i].position[axis]) / (s * s * s);
        }
    }
    return result;
}

/* x += v drift + a drift^2 / 2, then v += a kick. */
static void move(struct oracle_system *system, double drift, double kick)
{
    double *a = accelerations(system);

    for (size_t i = 0; i < system->count; i++) {
        struct oracle_body *body = &system->bodies[i];

        for (int axis = 0; axis < 3; axis++) {
            body->position[axis] += body->velocity[axis] * drift + a[3 * i + axis] * drift * drift / 2;
            body->velocity[axis] += a[3 * i + axis] * kick;
        }
    }
    free(a);
}

void oracle_nbody_step(struct oracle_system *system, double dt, bool is_leapfrog)
{
    move(system, dt, is_leapfrog ? dt / 2 : dt);
    if (is_leapfrog)
        move(system, 0, dt / 2);
}

double oracle_nbody_energy(const struct oracle_system *system)
{
    static const double rest[3] = { 0 };
    const struct oracle_body *bodies = system->bodies;
    double energy = 0;

    for (size_t i = 0; i < system->count; i++) {
        energy += bodies[i].mass * pow(distance(bodies[i].velocity, rest, 0), 2) / 2;
        for (size_t j = i + 1; j < system->count; j++)
            energy -=
                bodies[i].mass * bodies[j].mass / distance(bodies[i].position, bodies[j].position, system->softening);
    }
    return energy;
}

double oracle_nbody_collision_time(const struct oracle_system *system, size_t body)
{
    const struct oracle_body *own = &system->bodies[body];
    double soonest = INFINITY;

    for (const struct oracle_body *other = system->bodies; other < system->bodies + system->count; other++) {
        const double s = distance(own->position, other->position, system->softening);
        const double u = distance(own->velocity, other->velocity, 0), mass = own->mass + other->mass;

        if (other != own && u > 0)
            soonest = fmin(soonest, s / u);
        if (other != own && mass > 0)
            soonest = fmin(soonest, sqrt(s * s * s / mass));
    }
    return soonest;
}
