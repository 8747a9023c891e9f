/* The plain reference for N-body gravity: the definition's formulas in double precision, one pair at a time. */
#pragma once

#include "base/common.h"

struct oracle_body {
    double mass, position[3], velocity[3];
};

struct oracle_system {
    struct oracle_body *bodies;
    size_t count;
    double softening;
};

void oracle_nbody_step(struct oracle_system *system, double dt, bool is_leapfrog);
double oracle_nbody_energy(const struct oracle_system *system);
/* Infinite if the body meets no other. */
double oracle_nbody_collision_time(const struct oracle_system *system, size_t body);
