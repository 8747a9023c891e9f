/* The scheduler's life: its threads, its lock, and what it reports. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_group.h"
#include "sched/internal.h"

/* Kernels of POCL's `basic` device run on the worker's own stack. */
#define THREAD_STACK_BYTES ((size_t)8 << 20)

void scheduler_lock(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
}

bool scheduler_has_deferred_work(const struct scheduler *scheduler)
{
    return scheduler->executors_to_wake || !LIST_EMPTY(&scheduler->dropped_shards) ||
           !TAILQ_EMPTY(&scheduler->ended_jobs);
}

static void free_dropped_shards(struct scheduler *scheduler)
{
    for (struct active_shard *active; (active = LIST_FIRST(&scheduler->dropped_shards));) {
        LIST_REMOVE(active, link); /* NOLINT(clang-analyzer-unix.Malloc): it takes the freed shard off the head. */
        pthread_mutex_unlock(&scheduler->lock);
        shard_clear(&active->shard);
        pthread_mutex_lock(&scheduler->lock);
        job_step_returned(active->job);
        free(active);
    }
}

void scheduler_unlock(struct scheduler *scheduler)
{
    struct job_queue ended = TAILQ_HEAD_INITIALIZER(ended);

    free_dropped_shards(scheduler);
    TAILQ_CONCAT(&ended, &scheduler->ended_jobs, in_scheduler);
    uint64_t to_wake = scheduler->executors_to_wake;
    scheduler->executors_to_wake = 0;
    pthread_mutex_unlock(&scheduler->lock);

    for (; to_wake; to_wake &= to_wake - 1)
        pthread_cond_signal(&scheduler->executors[__builtin_ctzll(to_wake)].wake);
    for (struct job *job = TAILQ_FIRST(&ended), *next; job; job = next) {
        next = TAILQ_NEXT(job, in_scheduler);
        job_tell_owner(job);
    }
}

void scheduler_wait(struct scheduler *scheduler, pthread_cond_t *condition, double until)
{
    if (until > 0) {
        const struct timespec time = clock_timespec(until);

        pthread_cond_timedwait(condition, &scheduler->lock, &time);
    } else {
        pthread_cond_wait(condition, &scheduler->lock);
    }
}

void scheduler_unreference(struct scheduler *scheduler, uint64_t count)
{
    if (!count || atomic_fetch_sub(&scheduler->references, count) != count)
        return;
    for (size_t i = 0; i < scheduler->executor_count; i++) {
        pthread_cond_destroy(&scheduler->executors[i].wake);
        free(scheduler->executors[i].threads);
    }
    owners_free(scheduler);
    pthread_cond_destroy(&scheduler->changed);
    pthread_mutex_destroy(&scheduler->eviction_lock);
    pthread_mutex_destroy(&scheduler->memory_lock);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler->executors);
    free(scheduler);
}

uint64_t scheduler_default_memory(void)
{
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

    return (uint64_t)(fmin(machine, control_group_own().memory_bytes) / 2);
}

static void settle_options(struct scheduler *scheduler, const struct scheduler_options *given)
{
    scheduler->options = (struct scheduler_options){
        .workers_per_device = given->workers_per_device ? given->workers_per_device : 2,
        .max_waiting_jobs = given->max_waiting_jobs ? given->max_waiting_jobs : UINT64_MAX,
        .max_memory = given->max_memory ? given->max_memory : scheduler_default_memory(),
        .is_shared = given->is_shared,
        .node = scheduler->node,
        .kinds = given->kinds ? given->kinds : kinds_all(),
        .slice_seconds = given->slice_seconds > 0 ? given->slice_seconds : 0.02,
        .retry_seconds = given->retry_seconds > 0 ? given->retry_seconds : 1,
        .is_for_one_job = given->is_for_one_job,
    };
    for (size_t slot = 0; slot < MOST_KINDS && scheduler->options.kinds[slot]; slot++)
        scheduler->kinds[slot].kind = scheduler->options.kinds[slot];
    if (given->node)
        snprintf(scheduler->node, sizeof scheduler->node, "%s", given->node);
    else
        gethostname(scheduler->node, sizeof scheduler->node - 1);
}

static bool add_executor(struct scheduler *scheduler, struct device *device, struct error *err)
{
    struct executor *executor = &scheduler->executors[scheduler->executor_count];

    executor->scheduler = scheduler;
    executor->device = device;
    executor->index = scheduler->executor_count++;
    executor->status = (struct device_status){ .device = device, .is_warming = !scheduler->options.is_for_one_job };
    clock_condition_init(&executor->wake);
    for (size_t kind = 0; kind < MOST_KINDS; kind++)
        for (size_t rate_class = 0; rate_class < PHASE_RATE_CLASSES; rate_class++)
            executor->paces[kind][rate_class] = pace_guess(device);
    executor->threads = allocate(scheduler->options.workers_per_device, sizeof *executor->threads, err);
    if (!executor->threads)
        return false;
    executor->status.workers = scheduler->options.workers_per_device;
    for (unsigned i = 0; i < executor->status.workers; i++)
        executor->threads[i].executor = executor;
    return true;
}

static bool start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument, struct error *err)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    const int status = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    if (status)
        return error_system(err, status, "cannot start a thread");
    pthread_setname_np(*thread, name);
    return true;
}

static bool start_executor(struct executor *executor, struct error *err)
{
    for (struct worker_thread *thread = executor->threads; thread < executor->threads + executor->status.workers;
         thread++) {
        thread->is_started = start_thread(&thread->id, "worker", worker_thread_main, thread, err);
        if (!thread->is_started)
            return false;
    }
    if (executor->scheduler->options.is_for_one_job)
        return true;
    executor->has_warm_up_thread = start_thread(&executor->warm_up_thread, "warm-up", warm_up_main, executor, err);
    return executor->has_warm_up_thread;
}

struct scheduler *scheduler_create(const struct device_list *devices, const struct scheduler_options *options,
                                   struct error *err)
{
    if (!devices->count || devices->count > MOST_DEVICES) {
        error_fill(err, ERROR_INVALID, "", "%zu devices are selected; from 1 to %d can be used", devices->count,
                   MOST_DEVICES);
        return NULL;
    }
    struct scheduler *scheduler = allocate(1, sizeof *scheduler, err);
    if (!scheduler)
        return NULL;
    scheduler->references = 1;
    pthread_mutex_init(&scheduler->lock, NULL);
    clock_condition_init(&scheduler->changed);
    TAILQ_INIT(&scheduler->jobs);
    TAILQ_INIT(&scheduler->ended_jobs);
    settle_options(scheduler, options);
    pthread_mutex_init(&scheduler->memory_lock, NULL);
    scheduler->eviction_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    memory_share_init(&scheduler->cache, scheduler);
    scheduler->executors = allocate(devices->count, sizeof *scheduler->executors, err);

    bool ok = scheduler->executors;
    for (size_t i = 0; ok && i < devices->count; i++)
        ok = add_executor(scheduler, devices->devices[i], err);
    for (size_t i = 0; ok && i < devices->count; i++)
        ok = start_executor(&scheduler->executors[i], err);
    if (ok)
        return scheduler;
    scheduler_destroy(scheduler);
    return NULL;
}

bool scheduler_drain(struct scheduler *scheduler, double seconds)
{
    const double until = clock_seconds() + seconds;

    scheduler_lock(scheduler);
    scheduler->is_draining = true;
    pthread_cond_broadcast(&scheduler->changed);
    while (scheduler->untold_jobs && clock_seconds() < until)
        scheduler_wait(scheduler, &scheduler->changed, MIN(until, clock_seconds() + 3600));
    const bool is_empty = !scheduler->untold_jobs;
    scheduler_unlock(scheduler);
    return is_empty;
}

static void join_executor(struct executor *executor)
{
    for (struct worker_thread *thread = executor->threads; thread < executor->threads + executor->status.workers;
         thread++)
        if (thread->is_started)
            pthread_join(thread->id, NULL);
    if (executor->has_warm_up_thread)
        pthread_join(executor->warm_up_thread, NULL);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    struct error reason;

    if (!scheduler)
        return;
    error_fill(&reason, ERROR_UNAVAILABLE, "", "the server is stopping");
    scheduler_lock(scheduler);
    scheduler->is_draining = true;
    for (struct job *job = TAILQ_FIRST(&scheduler->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, in_scheduler);
        job_end(job, &reason);
    }
    scheduler->is_stopping = true;
    for (size_t i = 0; i < scheduler->executor_count; i++)
        pthread_cond_broadcast(&scheduler->executors[i].wake);
    scheduler_unlock(scheduler);

    scheduler_drain(scheduler, INFINITY);
    for (size_t i = 0; i < scheduler->executor_count; i++)
        join_executor(&scheduler->executors[i]);
    scheduler_unreference(scheduler, 1);
}

uint64_t scheduler_sole_tag(const struct scheduler *scheduler)
{
    return scheduler->sole_tag;
}

void scheduler_status(struct scheduler *scheduler, struct scheduler_status *status)
{
    scheduler_lock(scheduler);
    *status = scheduler->status;
    scheduler_unlock(scheduler);
    status->device_count = scheduler->executor_count;
    status->memory_held = scheduler->memory_held;
    status->memory_cached = scheduler->cache.held;
    status->memory_budget = scheduler->options.max_memory;
    status->is_draining = scheduler->is_draining;
}

void scheduler_device_status(struct scheduler *scheduler, size_t index, struct device_status *status)
{
    scheduler_lock(scheduler);
    *status = scheduler->executors[index].status;
    scheduler_unlock(scheduler);
}
