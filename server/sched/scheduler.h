/* Runs jobs on the devices of this machine: admission, fair shares, shards and the pool of workers. Thread-safe.
 *
 * docs/scheduling.md gives the rules. Callbacks run on the scheduler's threads or inside the call that caused them,
 * never under a lock of the scheduler's, so they may call anything here but scheduler_drain() and scheduler_destroy().
 * They hold up a worker, so they should be quick. */
#pragma once

#include "base/reservation.h"
#include "kinds/kind.h"

struct scheduler;
struct job;
struct result_stream;

/* A device that has had no work for so long gives back the memory that it kept for the next job. */
#define SCHEDULER_IDLE_SECONDS 10

struct scheduler_options {
    unsigned workers_per_device;         /* 0 for 2. */
    uint64_t max_waiting_jobs;           /* Admitted and not yet finished. 0 for no limit. */
    uint64_t max_memory;                 /* Of jobs and reservations. 0 for scheduler_default_memory(). */
    bool is_shared;                      /* By several keys, so each gets only a fair share of those two. */
    const char *node;                    /* This machine's name in `stats.devices`. NULL for the host name. */
    const struct job_kind *const *kinds; /* Those to self-test and warm up; ends in NULL. NULL for kinds_all(). */
    double slice_seconds;                /* How long a shard runs between choices. 0 for 20 ms. */
    double retry_seconds;                /* The first wait before a failed device is tested again. 0 for 1 s. */
    bool is_for_one_job; /* Warms nothing up, and fails the job as soon as each device has failed one self-test. */
};

/* Half of the memory that the machine, or the process's control group, allows. */
uint64_t scheduler_default_memory(void);

/* Borrows `devices`, which must outlive the scheduler. Returns at once, while the self-tests run. Jobs that are
 * submitted meanwhile wait for them. */
struct scheduler *scheduler_create(const struct device_list *devices, const struct scheduler_options *options,
                                   struct error *err);
/* Refuses new jobs from now on, and waits up to `seconds` for the admitted ones. True if none is left. */
bool scheduler_drain(struct scheduler *scheduler, double seconds);
/* Ends every unfinished job with ERROR_UNAVAILABLE, and returns after their callbacks. Accepts NULL. Jobs, result
 * streams and reservations that are still held may be read and released afterwards, but before the devices close. */
void scheduler_destroy(struct scheduler *scheduler);

/* True when some device works, and the scheduler is not draining.
 * Otherwise `err` is ERROR_UNAVAILABLE and says why. */
MUST_USE bool scheduler_check_ready(struct scheduler *scheduler, struct error *err);

/* The owner's share of the budget, for memory that is not a job's, such as a body in flight. Borrowed. */
struct memory_budget *scheduler_memory(struct scheduler *scheduler, const char *owner, struct error *err);
/* The share for what is cached and belongs to no key. When memory is short, `evict_one` is called to give some of it
 * back, and is false if all is in use. */
struct memory_budget *scheduler_cache_memory(struct scheduler *scheduler, bool (*evict_one)(void *context),
                                             void *context);
/* What scheduler_admit() would say to a job of no size, so that a body can be refused before it is read. */
MUST_USE bool scheduler_check_room(struct scheduler *scheduler, const char *owner, struct error *err);

struct submission {
    struct task *task; /* Taken over, on failure too. */
    struct request
        request;           /* What `task` was parsed from. Taken over, on failure too. If empty, no other node helps. */
    const char *owner;     /* The name of the API key, for fair shares; NULL without keys. Copied. */
    uint64_t input_memory; /* What `request` holds on the heap. Counted with `task->memory` until the job is freed. */
    bool is_recovered;     /* Accepted before a restart, so it waits for room and is not refused for lack of it. */
    uint64_t least_memory; /* To reserve from the start: job_memory_wanted() of an earlier run, or 0. */
    uint64_t tag;          /* For scheduler_sole_tag(). */
    /* Optional. Called once, before the job's first step. */
    void (*on_start)(struct job *job, void *context);
    /* Optional. Called exactly once for an admitted job, however it ends, when nothing of it runs any more. It may
     * come before job_start() or scheduler_submit() returns. `job` is borrowed. */
    void (*on_finish)(struct job *job, void *context);
    void *context;
};

/* Gives the job its place in the queue and its memory, and returns a reference for the caller to release. It runs
 * after job_start(); job_cancel() gives the place back. Refusals: ERROR_BUSY (queue or memory full for now),
 * ERROR_LIMIT (larger than its owner's whole share of memory) and ERROR_UNAVAILABLE (draining, or no device works). */
struct job *scheduler_admit(struct scheduler *scheduler, struct submission *submission, struct error *err);
void job_start(struct job *job);
/* scheduler_admit() and job_start(). */
struct job *scheduler_submit(struct scheduler *scheduler, struct submission *submission, struct error *err);

struct job *job_retain(struct job *job);
void job_release(struct job *job); /* Accepts NULL. Does not cancel. */

/* Ends the job as JOB_CANCELLED within a slice, unless it has ended already. Does not block. */
void job_cancel(struct job *job);
/* Likewise, but as JOB_FAILED with `reason`, such as a deadline. */
void job_fail(struct job *job, const struct error *reason);

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED };

/* These take no lock. */
enum job_state job_state(const struct job *job);
double job_progress(const struct job *job); /* Never falls; 1 only after success. */
const struct task *job_task(const struct job *job);
/* Why a job is JOB_FAILED or JOB_CANCELLED (ERROR_CANCELLED); NULL in any other state. */
const struct error *job_error(const struct job *job);

/* A job fails with ERROR_BUSY if its results outgrow the memory that is free. This is what a new run should start with.
 */
uint64_t job_memory_wanted(const struct job *job);

/* The tag of the one job that has started and not ended; 0 if there are none or several. Async-signal-safe. */
uint64_t scheduler_sole_tag(const struct scheduler *scheduler);

/* The result of a job that succeeded, as data or as text. Each retains `job`, and several may read it at once. */
void job_result(struct job *job, enum result_format format, struct result *result);
struct result_stream *job_open_result(struct job *job, const struct output *output, struct error *err);

enum device_health { DEVICE_TESTING, DEVICE_READY, DEVICE_FAILED };

struct device_status {
    const struct device *device;
    enum device_health health;
    char error[512];       /* Its latest failure, kept after it recovers; "" if it has had none. */
    bool is_warming;       /* Kernels that the self-test does not reach are still being built, whenever no job runs. */
    uint32_t failed_kinds; /* A bit for each of the options' kinds that is out on this device, while others run. */
    unsigned workers;
    uint64_t shards, failures;
    double cells;        /* The cost of its finished shards: cells, or what stands for them in the job's kind. */
    double busy_seconds; /* While at least one of its workers ran a shard. */
};

struct scheduler_status {
    size_t device_count;
    uint64_t jobs_queued, jobs_running; /* Now. */
    uint64_t jobs_succeeded, jobs_failed, jobs_cancelled, jobs_refused;
    uint64_t jobs_joined; /* Those that succeeded by running together with others. */
    uint64_t memory_held, memory_budget;
    uint64_t memory_cached; /* The part of `memory_held` that belongs to datasets. */
    bool is_draining;
};

void scheduler_status(struct scheduler *scheduler, struct scheduler_status *status);
/* `index` counts the devices of the list that the scheduler was created with. */
void scheduler_device_status(struct scheduler *scheduler, size_t index, struct device_status *status);
