/* What the files of the device layer share, and nothing above it sees. */
#pragma once

#include <CL/cl.h>
#include <pthread.h>

#include "device/worker.h"

/* False for a failed call, with `err` naming the call and the status. */
MUST_USE bool opencl_check(cl_int status, const char *call, struct error *err);

/* Where resident.c keeps a copy. */
enum residence { ON_DEVICE, IN_PINNED_MEMORY, RESIDENCE_COUNT };

struct open_device {
    struct device device; /* First, so that a pointer to it is a pointer to the whole. */
    cl_device_id id;
    cl_context context;
    cl_command_queue mapping_queue; /* Maps pinned memory, which belongs to no one worker. */
    bool is_pocl;
    _Atomic bool needs_probe;
    bool checks_bounds; /* A simulator that reports overruns, so buffers are made no larger than asked. */

    pthread_mutex_t lock; /* Guards the three members below. */
    struct program *programs;
    struct buffer *spare_buffers; /* The most recently released first. */
    uint64_t spare_bytes;

    struct resident *residents; /* Guarded by resident.c. */
    uint64_t resident_bytes[RESIDENCE_COUNT];
};

/* Asks the compiler for `vector_bytes`, unless that is known. No other build may come first. */
MUST_USE bool device_probe(struct open_device *device, struct error *err);

struct buffer {
    struct open_device *device;
    cl_mem memory;
    size_t capacity;
    void *host; /* The buffer itself where the device shares memory, or else a pinned mirror made on first use. */
    size_t host_capacity;
    cl_mem pinned;
    struct buffer *next_spare;
};

struct worker {
    struct open_device *device;
    cl_command_queue queue;
    bool has_queued_work, is_hurried;
    struct worker_kernel *kernels;
    struct hold *holds;
    size_t hold_count, hold_capacity;
};

/* Has `release(object)` called when a rewind passes this point, or at once on failure. */
MUST_USE bool worker_hold(struct worker *worker, void (*release)(void *object), void *object, struct error *err);
/* Checks a call that queued a command. */
MUST_USE bool worker_queued(struct worker *worker, cl_int status, const char *call, struct error *err);

/* A read-only buffer over the host's own memory, for a device that shares it. */
struct buffer *buffer_wrap(struct open_device *device, const void *data, size_t size, struct error *err);
/* A buffer that is only its pinned mirror. */
struct buffer *buffer_pin(struct open_device *device, size_t size, struct error *err);
void buffer_destroy(struct buffer *buffer);
void buffers_drop_spares(struct open_device *device, uint64_t kept_bytes);

void residents_drop_device(struct open_device *device);
