/* Who gets in: jobs for which there is room in the queue and in memory, and a device. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/fair_share.h"
#include "sched/internal.h"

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
    if (scheduler->options.is_shared && !fair_share_allows_one_more(owner->admitted_jobs, admitted, limit))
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

static bool check_room(struct job *job, struct error *err)
{
    return check_open(job->scheduler, err) && health_check_fit(job, err) &&
           (job->submission.is_recovered || job->is_internal || check_queue(job->scheduler, job->owner, err));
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
    if (!job->owner || !find_kind_slot(job, err) || !check_room(job, err))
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

    scheduler_lock(scheduler);
    job->owner = owner_find(scheduler, taken.owner, err);
    scheduler_unlock(scheduler);
    bool ok = job->owner && job_reserve_memory(job, err);
    scheduler_lock(scheduler);
    ok = ok && job_enlist(job, taken.owner, err);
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
