/* A kind of job that launches nothing, for testing what runs jobs. It sleeps for its cost, fails on demand, and checks
 * that each unit is merged exactly once. Its `results` is a sum over all units of all phases. */
#pragma once

#include <stdatomic.h>

#include "kinds/kind.h"

#define FAKE_DEVICES 4
#define FAKE_UNIT_COST 1e4

/* What is true of the devices, by index. Tests may change it while jobs run. */
struct fake_world {
    _Atomic double units_per_second[FAKE_DEVICES]; /* 0: takes no time. */
    void (*_Atomic spend)(double seconds);         /* NULL to sleep. */
    _Atomic int failures_to_come[FAKE_DEVICES];    /* So many slices fail, self-tests' too. */
    _Atomic int wrong_answers_to_come[FAKE_DEVICES];
    _Atomic int paused_shards, most_paused_shards, live_tasks, warm_ups, joints;
};
extern struct fake_world fake_world;

/* What a test sees of one job, and how it holds it back. */
struct fake_probe {
    _Atomic bool is_held;    /* Slices wait while this is set. */
    _Atomic bool is_hurried; /* The worker of the latest slice was. */
    _Atomic int slices_begun, slices_running;
    _Atomic uint64_t units_run[FAKE_DEVICES];
};

struct fake_spec {
    uint64_t units;
    unsigned phases; /* 0 for 1. */
    unsigned pauses; /* Of each shard. */
    double stretch;
    uint64_t memory;
    uint64_t poisoned_unit; /* Counted from 1; a shard that holds it fails with `poison`. */
    enum error_code poison;
    unsigned unfit_devices; /* A bit for each that runs_on() rules out. */
    bool fails_to_merge, fails_to_plan;
    unsigned team; /* Jobs of one team, unless it is 0, can run together. */
    bool fails_when_joined, fails_to_split;
    uint64_t block_units;
    size_t padding;           /* Spaces after `results`. */
    struct fake_probe *probe; /* May be NULL. */
};

extern const struct job_kind fake_kind;

struct task *fake_task(const struct fake_spec *spec);
uint64_t fake_answer(const struct fake_spec *spec);

/* `count` devices that are all the first real one under different indexes; they last as long as the program. Resets
 * the world. */
const struct device_list *fake_devices(size_t count);
