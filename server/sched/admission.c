/* Who gets in: the length of the queue, and the budget of memory. */
#include <inttypes.h>
#include <stdlib.h>

#include "sched/internal.h"

static bool take_memory(struct scheduler *scheduler, uint64_t bytes)
{
    uint64_t held = scheduler->memory_held;

    do
        if (bytes > scheduler->options.max_memory - held)
            return false;
    while (!atomic_compare_exchange_weak(&scheduler->memory_held, &held, held + bytes));
    return true;
}

bool job_take_memory(struct job *job)
{
    if (!job->holds_memory && take_memory(job->scheduler, job->memory)) {
        job->holds_memory = true;
        job->owner->memory += job->memory;
    }
    return job->holds_memory;
}

static void return_memory(struct scheduler *scheduler, uint64_t bytes)
{
    struct job *job;

    scheduler->memory_held -= bytes;
    if (!scheduler->parked_jobs)
        return;
    scheduler_lock(scheduler);
    TAILQ_FOREACH (job, &scheduler->jobs, in_scheduler)
        if (job->stage == STAGE_PARKED && job_take_memory(job)) {
            scheduler->parked_jobs--;
            job_enqueue(job, STAGE_TO_PLAN);
        }
    pool_wake(scheduler);
    scheduler_unlock(scheduler);
}

void job_return_memory(struct job *job)
{
    if (job->holds_memory) {
        job->owner->memory -= job->memory;
        return_memory(job->scheduler, job->memory);
    }
}

static bool refuse_for_memory(const struct scheduler *scheduler, uint64_t bytes, struct error *err)
{
    return error_set(err, ERROR_BUSY,
                     "the request needs %" PRIu64 " bytes of memory, and other work holds %" PRIu64 " of the %" PRIu64
                     " that max_job_memory allows; try again shortly",
                     bytes, (uint64_t)scheduler->memory_held, scheduler->options.max_memory);
}

static bool check_could_fit(const struct scheduler *scheduler, uint64_t bytes, enum error_code code, struct error *err)
{
    return bytes <= scheduler->options.max_memory ||
           error_set(err, code, "the request needs %" PRIu64 " bytes of memory; max_job_memory allows %" PRIu64, bytes,
                     scheduler->options.max_memory);
}

bool scheduler_reserve_memory(struct scheduler *scheduler, uint64_t bytes, struct error *err)
{
    if (!check_could_fit(scheduler, bytes, ERROR_TOO_LARGE, err))
        return false;
    if (!take_memory(scheduler, bytes))
        return refuse_for_memory(scheduler, bytes, err);
    scheduler->references += bytes;
    return true;
}

void scheduler_release_memory(struct scheduler *scheduler, uint64_t bytes)
{
    if (bytes)
        return_memory(scheduler, bytes);
    scheduler_unreference(scheduler, bytes);
}

/* Once several keys are in use, one that holds half of something may not take its last eighth. */
static bool would_crowd_out(const struct scheduler *scheduler, uint64_t own, uint64_t total, uint64_t limit)
{
    return LIST_NEXT(LIST_FIRST(&scheduler->owners), link) && own >= limit / 2 && total > limit - limit / 8;
}

static bool check_open(const struct scheduler *scheduler, struct error *err)
{
    if (scheduler->is_draining)
        return error_set(err, ERROR_UNAVAILABLE, "the server is stopping and takes no new jobs");
    return health_check_hope(scheduler, err);
}

static bool check_queue(const struct scheduler *scheduler, const struct owner *owner, struct error *err)
{
    const uint64_t admitted = scheduler->status.jobs_queued + scheduler->status.jobs_running;
    const uint64_t limit = scheduler->options.max_waiting_jobs;

    if (admitted >= limit)
        return error_set(err, ERROR_BUSY,
                         "%" PRIu64 " jobs are waiting, and max_waiting_jobs allows %" PRIu64 "; try again shortly",
                         admitted, limit);
    if (would_crowd_out(scheduler, owner->admitted_jobs, admitted + 1, limit))
        return error_set(err, ERROR_BUSY,
                         "this key has %" PRIu64 " jobs waiting, and the rest of the %" PRIu64
                         " that max_waiting_jobs allows is kept for other keys; try again shortly",
                         owner->admitted_jobs, limit);
    return true;
}

bool scheduler_check_room(struct scheduler *scheduler, const char *owner_name, struct error *err)
{
    scheduler_lock(scheduler);
    const struct owner *owner = owner_find(scheduler, owner_name, err);
    const bool ok = owner && check_open(scheduler, err) && check_queue(scheduler, owner, err);
    scheduler->status.jobs_refused += !ok;
    scheduler_unlock(scheduler);
    return ok;
}

static bool claim_room(struct job *job, struct error *err)
{
    struct scheduler *scheduler = job->scheduler;

    if (!check_could_fit(scheduler, job->memory, ERROR_LIMIT, err) || !check_open(scheduler, err) ||
        !health_check_fit(job, err))
        return false;
    if (job->submission.is_recovered || job->is_internal)
        return true;
    if (!check_queue(scheduler, job->owner, err))
        return false;
    if (would_crowd_out(scheduler, job->owner->memory, scheduler->memory_held + job->memory,
                        scheduler->options.max_memory) ||
        !job_take_memory(job))
        return refuse_for_memory(scheduler, job->memory, err);
    return true;
}

static bool find_kind_slot(struct job *job, struct error *err)
{
    struct scheduler *scheduler = job->scheduler;

    for (job->kind_slot = 0; job->kind_slot < MOST_KINDS; job->kind_slot++) {
        const struct job_kind **kind = &scheduler->kinds[job->kind_slot].kind;

        if (!*kind)
            *kind = job->task->kind;
        if (*kind == job->task->kind)
            return true;
    }
    return error_set(err, ERROR_INTERNAL, "the scheduler knows more than %d kinds of job", MOST_KINDS);
}

bool job_enlist(struct job *job, const char *owner, struct error *err)
{
    struct scheduler *scheduler = job->scheduler;

    job->owner = owner_find(scheduler, owner, err);
    if (!job->owner || !find_kind_slot(job, err) || !claim_room(job, err))
        return false;
    job->number = ++scheduler->job_numbers;
    job->references++; /* Until its owner has been told of its end. */
    scheduler->untold_jobs++;
    TAILQ_INSERT_TAIL(&scheduler->jobs, job, in_scheduler);
    if (!job->is_internal) {
        scheduler->status.jobs_queued++;
        job->owner->admitted_jobs++;
    }
    return true;
}

struct job *job_create(struct scheduler *scheduler, const struct task *task, struct error *err)
{
    struct job *job = allocate(1, sizeof *job + scheduler->executor_count * sizeof job->executors[0], err);

    if (job) {
        job->scheduler = scheduler;
        job->task = task;
        job->references = 1;
        pthread_mutex_init(&job->state_lock, NULL);
        scheduler->references++;
    }
    return job;
}

struct job *scheduler_admit(struct scheduler *scheduler, struct submission *submission, struct error *err)
{
    struct submission taken = *submission;
    struct job *job = job_create(scheduler, taken.task, err);

    submission->task = NULL;
    submission->request = (struct request){ 0 };
    if (!job) {
        task_destroy(taken.task);
        request_clear(&taken.request);
        return NULL;
    }
    job->submission = taken;
    if (__builtin_add_overflow(taken.task->memory, taken.input_memory, &job->memory))
        job->memory = UINT64_MAX;

    scheduler_lock(scheduler);
    const bool ok = job_enlist(job, taken.owner, err);
    scheduler->status.jobs_refused += !ok;
    scheduler_unlock(scheduler);
    if (ok)
        return job;
    job_release(job);
    return NULL;
}

struct job *scheduler_submit(struct scheduler *scheduler, struct submission *submission, struct error *err)
{
    struct job *job = scheduler_admit(scheduler, submission, err);

    if (job)
        job_start(job);
    return job;
}
