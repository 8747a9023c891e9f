/* A phase of a job is a row of units, and a shard is a range of them on one device; see kinds/kind.h. */
#pragma once

#include "base/bytes.h"
#include "device/worker.h"

struct range {
    uint64_t first, count;
};

#define PHASE_RATE_CLASSES 32

struct phase {
    uint32_t step;       /* The kind's own label for what this phase does. */
    uint32_t rate_class; /* Phases of one kind and class run at about the same cost a second on a device. */
    uint64_t units;      /* 0: the job is done. */
    struct bytes input;  /* What the shards need from earlier phases. Freed by the caller of plan(). */
};

struct shard {
    const struct phase *phase;
    struct range range;
    struct worker *worker;
    double deadline;      /* On clock_seconds(). Work that goes on much past it should pause. */
    struct bytes partial; /* The result; kept across pauses. */
    /* What run() keeps across a pause, if anything. A paused shard comes back, to any worker of the same device.
     * Whatever ends the shard, `discard(resume)` is called if `resume` is set. */
    void *resume;
    void (*discard)(void *resume);
    double progress; /* From 0 to 1. */
    uint64_t memory; /* Bytes that `resume` holds, for a kind that has state_memory(). */
};
