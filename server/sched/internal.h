/* What the files of the scheduler share. One lock guards every member that is not atomic or marked otherwise.
 *
 * Nothing slow happens under the lock. What must follow a change (waking a worker, freeing a paused shard, telling a
 * job's owner) is noted in the scheduler and done by scheduler_unlock(). */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "sched/pace.h"
#include "sched/remote.h"

#define MOST_DEVICES 64 /* The bits of a mask. */
#define MOST_KINDS 16
#define BAND_COUNT 14

/* An open shard: running, or paused until a worker of its device takes it up again. */
struct active_shard {
    struct shard shard; /* Belongs to the worker while `is_running`. */
    struct job *job;
    struct executor *executor;
    bool is_running;
    double progress;
    uint64_t memory;                                /* What its job has counted for it. */
    struct pace_sample sample;                      /* Its cost, and its time so far. */
    double total_cost_before, total_seconds_before; /* Its pace's, when it opened. */
    LIST_ENTRY(active_shard) link;
};
LIST_HEAD(active_shard_list, active_shard);

/* A thread of the pool, and the device's worker that it owns. */
struct worker_thread {
    struct executor *executor;
    pthread_t id;
    bool is_started;
    struct worker *worker; /* The thread's own. */
    uint64_t failures_seen;
    struct job *job;                    /* What it works on, or NULL. */
    double slice_began, slice_expected; /* On the device's share clock; `slice_expected` is 0 outside a slice. */
};

/* How a kind's self-tests have gone on a device. */
struct kind_on_device {
    struct error error;    /* Of the latest; ERROR_NONE if it passed. */
    unsigned failed_tests; /* In a row, while the device ran other kinds. */
    double retest_at;      /* While it is out. */
};

/* A device and its worker threads, as the scheduler sees them. */
struct executor {
    struct scheduler *scheduler;
    struct device *device;
    size_t index;
    struct device_status status;
    struct worker_thread *threads;
    pthread_cond_t wake;
    unsigned idle_workers;
    bool is_waking; /* A worker has been signalled and has not looked yet. */

    /* Advances by 1/n of real time while n slices run, so that a slice is charged for its part of the device. */
    double share_clock, share_clock_at;
    unsigned running_slices;
    /* Once tiny jobs meet long ones here, more are likely to come. Both of these cost long jobs a little speed. */
    double hurried_until;         /* Until then, long jobs pause sooner. */
    double worker_reserved_until; /* Until then, long jobs leave one worker idle for short ones. */
    double idle_at;               /* When it will count as idle; 0 once it does. */
    struct pace paces[MOST_KINDS][PHASE_RATE_CLASSES];

    size_t next_test; /* The kind to test next in this round of self-tests. */
    unsigned running_tests, failed_rounds, recent_failures;
    bool is_in_round, has_been_tested;
    struct kind_on_device kinds[MOST_KINDS];
    double retest_at;
    pthread_t warm_up_thread;
    bool has_warm_up_thread;
};

/* Owners share the machine, and an owner's bands of job size share its part, each by start-time fair queueing: the
 * lowest `tag` goes next, service adds to it, and one that was idle rejoins at the tag last served. */
struct band {
    TAILQ_HEAD(job_queue, job) jobs; /* In order of arrival. */
    double tag;
};

struct memory_share {
    struct memory_budget budget; /* First, so that a pointer to it is a pointer to the whole. */
    struct scheduler *scheduler;
    _Atomic uint64_t held; /* Changes under `memory_lock`. */
};

struct owner {
    char *name;
    struct band bands[BAND_COUNT];
    double tag, band_tag_served;
    uint64_t queued_jobs, admitted_jobs;
    struct memory_share memory;
    LIST_ENTRY(owner) link;
};

struct job_on_executor {
    uint64_t shards;
    bool is_unfit; /* By the kind's runs_on(). */
    unsigned strikes, shards_since_strike;
};

/* A device of another node that ran some of a job. */
struct contribution {
    char name[128], node[128];
    uint64_t device_index, shards;
};

enum job_stage {
    STAGE_ADMITTED,
    STAGE_PARKED, /* Started, and waiting for memory. */
    STAGE_TO_PLAN,
    STAGE_JOINED, /* A joint job runs in its place. */
    STAGE_PLANNING,
    STAGE_SHARDS,
    STAGE_ENDING, /* Its outcome is fixed; some steps have yet to come back. */
    STAGE_ENDED,
};

struct job {
    struct scheduler *scheduler;
    _Atomic unsigned references;
    struct submission submission; /* Never changes. */
    const struct task *task;
    size_t kind_slot;
    uint64_t number;

    /* Bytes. Once the job runs, these are under `state_lock`. */
    uint64_t fixed_memory;  /* Of its task and its request. */
    uint64_t phase_memory;  /* Of the phase's input and the open shards. */
    uint64_t least_memory;  /* What it starts with. */
    uint64_t memory;        /* What it has reserved. */
    uint64_t wanted_memory; /* What to start with next time, if it could not grow. */

    pthread_mutex_t state_lock; /* Keeps merges apart. */
    void *state;
    struct phase phase;
    uint64_t phase_number;
    struct bytes pending; /* Of struct range: what nobody has taken, the next one last. */
    double pending_cost, merged_cost;
    uint64_t unmerged_units;
    struct active_shard_list active_shards;

    enum job_stage stage;
    unsigned busy_steps; /* Plans, slices, merges and discards under way outside the lock. */
    enum job_state outcome;
    struct error error;
    double waiting_since; /* When it last had a step to give and none under way. */
    double started_at, seconds;
    _Atomic enum job_state public_state;
    _Atomic double progress;

    struct owner *owner;
    struct band *band; /* NULL while it is in no queue. */
    double served_seconds, expected_seconds;
    TAILQ_ENTRY(job) in_band;
    TAILQ_ENTRY(job) in_scheduler; /* Among the unfinished, then among those to be told. */

    bool is_internal;     /* A joint job or a part: it takes no place in the queue, and is not counted. */
    struct bytes members; /* Of a joint job: struct job *, each retained. */

    /* A part is a range of another node's job: it borrows task and phase, and collects results instead of merging. */
    bool is_part, is_announced;
    double part_seconds, part_cost;
    struct bytes collected;
    double remote_rate, remote_cost;
    struct bytes contributions;

    struct job_on_executor executors[];
};

struct scheduler {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* Health, and the last job's end. */
    /* One for its creator, one for each job and one for each reserved byte, since all may outlive its threads. */
    _Atomic uint64_t references;
    struct scheduler_options options;
    char node[128];
    struct executor *executors;
    size_t executor_count;
    struct {
        const struct job_kind *kind;
        uint32_t first_class; /* Of its latest job's first phase: the guess for a job that is not planned yet. */
    } kinds[MOST_KINDS];      /* Those of the options come first, in their order. */

    LIST_HEAD(, owner) owners;
    double owner_tag_served;
    uint64_t job_numbers, queued_jobs;
    struct job_queue jobs;
    struct scheduler_status status;
    _Atomic uint64_t parked_jobs, untold_jobs, sole_tag;
    uint64_t started_jobs, started_tags; /* The count and the exclusive or, over jobs that run. */
    _Atomic bool is_draining;
    bool is_stopping;

    pthread_mutex_t memory_lock; /* Taken last, to change `memory_held` and a share's together. */
    _Atomic uint64_t memory_held;
    struct memory_share cache;
    pthread_mutex_t eviction_lock; /* Guards the next two. Recursive, since an eviction gives memory back. */
    bool (*evict)(void *context);
    void *evict_context;

    size_t (*announce)(struct job *job, void *context);
    void *announce_context;
    double announce_seconds;

    uint64_t executors_to_wake;
    struct active_shard_list dropped_shards;
    struct job_queue ended_jobs;
};

/* Unless marked, what follows needs the lock. */

/* scheduler.c */
void scheduler_lock(struct scheduler *scheduler);
void scheduler_unlock(struct scheduler *scheduler);
bool scheduler_has_deferred_work(const struct scheduler *scheduler);
void scheduler_wait(struct scheduler *scheduler, pthread_cond_t *condition, double until); /* 0: for ever. */
void scheduler_unreference(struct scheduler *scheduler, uint64_t count);                   /* Without the lock. */

/* admission.c */
struct job *job_create(struct scheduler *scheduler, const struct task *task, struct error *err); /* Without the lock. */
MUST_USE bool job_enlist(struct job *job, const char *owner, struct error *err);

/* memory.c. All but the first are called without the lock. */
void memory_share_init(struct memory_share *share, struct scheduler *scheduler);
void memory_start_parked_jobs(struct scheduler *scheduler);
/* For a new job that has its owner. A recovered one is only checked, and gets its memory when it starts. */
MUST_USE bool job_reserve_memory(struct job *job, struct error *err);
/* Reserves what the job holds after a step, which was a slice of `active` unless that is NULL. */
MUST_USE bool job_count_memory(struct job *job, struct active_shard *active, struct error *err);
/* The same once `next` is planned. */
MUST_USE bool job_count_phase_memory(struct job *job, const struct phase *next, struct error *err);
void job_return_memory(struct job *job);

/* job.c */
void job_enqueue(struct job *job, enum job_stage stage);
void job_mark_started(struct job *job);
/* Fixes the outcome, unless it has one. `reason` is NULL for success. */
void job_end(struct job *job, const struct error *reason);
void job_step_returned(struct job *job);
void job_tell_owner(struct job *job); /* Without the lock. */
void job_put_back(struct job *job, struct range range);
/* Takes the first units of the next pending range: as many as `budget.wanted` pays for, and at least one. To end
 * between the kind's blocks it takes fewer, or up to `budget.most`. */
struct range job_take_range(struct job *job, struct budget budget);
/* Takes its last units instead, without regard to blocks. */
struct range job_take_last(struct job *job, double wanted);
void job_count_merged(struct job *job, struct range range, double cost);
void job_update_progress(struct job *job);
/* Passes a paused shard to scheduler_unlock(), and its range back to the job. */
void active_shard_drop(struct active_shard *active);

static inline struct range *job_next_range(const struct job *job)
{
    return job->pending.size ? BYTES_ITEMS(&job->pending, struct range) + BYTES_COUNT(&job->pending, struct range) - 1
                             : NULL;
}

static inline struct pace *job_pace(const struct job *job, struct executor *executor)
{
    const uint32_t rate_class =
        job->phase_number ? job->phase.rate_class : job->scheduler->kinds[job->kind_slot].first_class;

    return &executor->paces[job->kind_slot][rate_class % PHASE_RATE_CLASSES];
}

/* fair_queue.c */
struct owner *owner_find(struct scheduler *scheduler, const char *name, struct error *err);
void owners_free(struct scheduler *scheduler);
/* Puts the job in the band for its size, or moves it there. */
void queue_place(struct job *job);
void queue_remove(struct job *job);
/* The job whose turn it is among those that have a step for `executor`, or NULL. */
struct job *queue_next(struct executor *executor, double now);
/* Notes that `job` takes its turn. */
void queue_serve(struct job *job);
/* `seconds` of the whole machine; negative to correct an earlier charge. */
void queue_charge(struct job *job, double seconds);
bool job_is_tiny(const struct job *job);
bool job_is_long(const struct job *job);
bool owners_have_long_job(const struct scheduler *scheduler);

/* placement.c */
bool executor_may_run(const struct executor *executor, const struct job *job);
/* The cost a second of all devices that may run the job. */
double job_machine_rate(const struct job *job);
/* What is left of the job's open shards on `executor`, or on all devices for NULL. */
double job_open_cost(const struct job *job, const struct executor *executor);
struct active_shard *job_paused_shard(const struct job *job, const struct executor *executor);
bool job_has_step_for(const struct job *job, struct executor *executor, double now);
/* How long a full shard from the job's next unit should last on `executor`. */
double shard_aim(const struct job *job, struct executor *executor);
double shard_least_seconds(const struct job *job, double aim);
struct range job_take_shard(struct job *job, struct executor *executor, double aim, double now);
double executor_share_clock(const struct executor *executor, double now);

/* pool.c */
void *worker_thread_main(void *argument); /* A struct worker_thread. */
/* Has scheduler_unlock() wake a worker of each device that has something to do. */
void pool_wake(struct scheduler *scheduler);

/* joint.c */
/* If other jobs can run together with this unplanned one, queues a joint job in their place. May release the lock. */
bool joint_try(struct job *first);

/* health.c */
/* Runs a self-test or waits for the next round, with the lock released meanwhile. */
void health_step(struct worker_thread *thread);
/* When a kind that is out on a working device is next to be tested there; 0 if none is, or a test runs. */
double health_next_retest(const struct executor *executor);
/* Runs that test, with the lock released meanwhile. */
void health_retest_kind(struct worker_thread *thread);
/* A slice of `job` failed on `executor` in a way that is the device's doing. */
void health_strike(struct executor *executor, struct job *job, const struct error *cause);
void health_forgive(struct executor *executor, struct job *job);
bool executor_is_barred(const struct executor *executor, const struct job *job);
/* False, with ERROR_UNAVAILABLE, when every device has failed its self-test again and again. */
MUST_USE bool health_check_hope(const struct scheduler *scheduler, struct error *err);
/* Notes which devices the kind rules out for a new job. False, with the reason, if no working one is left. */
MUST_USE bool health_check_fit(struct job *job, struct error *err);
/* Makes sure that the thread has a worker made since its device last failed. Without the lock. */
MUST_USE bool worker_thread_prepare(struct worker_thread *thread, uint64_t failures, struct error *err);
void *warm_up_main(void *argument); /* A struct executor. */

/* remote.c */
void part_collect(struct job *job, const struct active_shard *active); /* Under `state_lock` alone. */
/* Before each new shard: tells the cluster of a job that is worth sharing. */
void remote_consider(struct job *job);
/* After each finished shard: a part that is out of time gives up what it has not begun. */
void part_check_time(struct job *job, double now);
