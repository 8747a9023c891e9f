/* A job's life, and the ranges that it has yet to give out. */
#include <stdlib.h>

#include "base/clock.h"
#include "sched/internal.h"

struct job *job_retain(struct job *job)
{
    job->references++;
    return job;
}

void job_release(struct job *job)
{
    if (!job || --job->references)
        return;
    struct scheduler *scheduler = job->scheduler;

    if (!job->is_part) {
        task_state_destroy(job->task, job->state);
        bytes_free(&job->phase.input);
    }
    task_destroy(job->submission.task);
    request_clear(&job->submission.request);
    bytes_free(&job->pending);
    bytes_free(&job->members);
    bytes_free(&job->collected);
    bytes_free(&job->contributions);
    pthread_mutex_destroy(&job->state_lock);
    job_return_memory(job);
    free(job);
    scheduler_unreference(scheduler, 1);
}

void job_enqueue(struct job *job, enum job_stage stage)
{
    job->stage = stage;
    job->waiting_since = clock_seconds();
    queue_place(job);
}

void job_start(struct job *job)
{
    struct scheduler *scheduler = job->scheduler;

    scheduler_lock(scheduler);
    const bool is_parked = job->stage == STAGE_ADMITTED && job->submission.is_recovered;
    if (is_parked) {
        scheduler->parked_jobs++;
        job->stage = STAGE_PARKED;
    } else if (job->stage == STAGE_ADMITTED) {
        job_enqueue(job, STAGE_TO_PLAN);
        pool_wake(scheduler);
    }
    scheduler_unlock(scheduler);
    if (is_parked)
        memory_start_parked_jobs(scheduler);
}

static void count_started(struct job *job, int change)
{
    struct scheduler *scheduler = job->scheduler;

    scheduler->started_jobs += change;
    scheduler->started_tags ^= job->submission.tag;
    scheduler->sole_tag = scheduler->started_jobs == 1 ? scheduler->started_tags : 0;
    if (!job->is_internal) {
        scheduler->status.jobs_running += change;
        scheduler->status.jobs_queued -= change;
    }
}

void job_mark_started(struct job *job)
{
    job->started_at = clock_seconds();
    job->public_state = JOB_RUNNING;
    count_started(job, 1);
}

static void conclude(struct job *job)
{
    struct scheduler *scheduler = job->scheduler;

    if (job->public_state == JOB_RUNNING) {
        job->seconds = clock_seconds() - job->started_at;
        count_started(job, -1);
    }
    if (!job->is_internal) {
        scheduler->status.jobs_queued--;
        job->owner->admitted_jobs--;
        scheduler->status.jobs_succeeded += job->outcome == JOB_SUCCEEDED;
        scheduler->status.jobs_failed += job->outcome == JOB_FAILED;
        scheduler->status.jobs_cancelled += job->outcome == JOB_CANCELLED;
    }
    if (job->outcome == JOB_SUCCEEDED)
        job->progress = 1;
    job->stage = STAGE_ENDED;
    job->public_state = job->outcome;
    TAILQ_REMOVE(&scheduler->jobs, job, in_scheduler);
    TAILQ_INSERT_TAIL(&scheduler->ended_jobs, job, in_scheduler);
}

void job_end(struct job *job, const struct error *reason)
{
    if (job->stage >= STAGE_ENDING)
        return;
    if (job->stage == STAGE_PARKED)
        job->scheduler->parked_jobs--;
    job->stage = STAGE_ENDING;
    job->outcome = !reason ? JOB_SUCCEEDED : reason->code == ERROR_CANCELLED ? JOB_CANCELLED : JOB_FAILED;
    if (reason)
        job->error = *reason;
    queue_remove(job);
    for (struct active_shard *active = LIST_FIRST(&job->active_shards), *next; active; active = next) {
        next = LIST_NEXT(active, link);
        if (!active->is_running)
            active_shard_drop(active);
    }
    if (!job->busy_steps)
        conclude(job);
}

void job_step_returned(struct job *job)
{
    if (!--job->busy_steps && job->stage == STAGE_ENDING)
        conclude(job);
}

void job_tell_owner(struct job *job)
{
    struct scheduler *scheduler = job->scheduler;

    scheduler->references++; /* The job's may be the last. */
    if (job->submission.on_finish)
        job->submission.on_finish(job, job->submission.context);
    job_release(job);
    if (!--scheduler->untold_jobs && scheduler->is_draining) {
        pthread_mutex_lock(&scheduler->lock);
        pthread_cond_broadcast(&scheduler->changed);
        pthread_mutex_unlock(&scheduler->lock);
    }
    scheduler_unreference(scheduler, 1);
}

void job_fail(struct job *job, const struct error *reason)
{
    struct scheduler *scheduler = job->scheduler;

    scheduler_lock(scheduler);
    job_end(job, reason);
    scheduler_unlock(scheduler);
}

void job_cancel(struct job *job)
{
    struct error reason;

    error_fill(&reason, ERROR_CANCELLED, "", "the job was cancelled");
    job_fail(job, &reason);
}

/* Summed afresh, since a running total would drift where costs differ by many orders of magnitude. */
static void sum_pending(struct job *job)
{
    job->pending_cost = 0;
    for (size_t i = 0; i < BYTES_COUNT(&job->pending, struct range); i++)
        job->pending_cost += task_range_cost(job->task, &job->phase, BYTES_ITEMS(&job->pending, struct range)[i]);
}

void job_put_back(struct job *job, struct range range)
{
    struct range *next = job_next_range(job);

    if (job->stage >= STAGE_ENDING || !range.count)
        return;
    if (next && range.first + range.count == next->first)
        *next = (struct range){ range.first, range.count + next->count };
    else
        bytes_append(&job->pending, &range, sizeof range);
    sum_pending(job);
    if (job->pending.failed) {
        struct error reason;

        error_no_memory(&reason);
        job_end(job, &reason);
    }
}

static void shorten_next_range(struct job *job, uint64_t count)
{
    struct range *next = job_next_range(job);

    next->count -= count;
    if (!next->count)
        job->pending.size -= sizeof *next;
    sum_pending(job);
}

/* Moves the end of the first `count` units of `from` to the nearer edge of the block that it would cut. */
static uint64_t end_between_blocks(const struct job *job, struct range from, uint64_t count, struct budget budget)
{
    const struct range block = job->task->kind->block(job->task, &job->phase, from.first + count);
    const struct range fewer = { from.first, block.first > from.first ? block.first - from.first : 0 };
    const struct range more = { from.first, MIN(block.first + block.count - from.first, from.count) };
    const double under = task_range_cost(job->task, &job->phase, fewer);
    const double over = task_range_cost(job->task, &job->phase, more);

    if (fewer.count < count && over <= budget.most && (!fewer.count || over - budget.wanted < budget.wanted - under))
        return more.count;
    return under >= budget.wanted / 2 && fewer.count ? fewer.count : count;
}

struct range job_take_last(struct job *job, double wanted)
{
    struct range *next = job_next_range(job);
    const uint64_t end = next->first + next->count;
    uint64_t fits = wanted >= job->pending_cost ? next->count : 1, too_many = next->count + 1;

    while (fits + 1 < too_many) {
        const uint64_t middle = fits + (too_many - fits) / 2;

        if (task_range_cost(job->task, &job->phase, (struct range){ end - middle, middle }) <= wanted)
            fits = middle;
        else
            too_many = middle;
    }
    shorten_next_range(job, fits);
    return (struct range){ end - fits, fits };
}

struct range job_take_range(struct job *job, struct budget budget)
{
    const struct job_kind *kind = job->task->kind;
    struct range *next = job_next_range(job);
    const double end = kind->cost(job->task, &job->phase, next->first) + budget.wanted;
    uint64_t fits = 1, too_many = next->count;

    if (budget.wanted >= job->pending_cost || kind->cost(job->task, &job->phase, next->first + next->count) <= end)
        fits = next->count;
    while (fits + 1 < too_many) {
        const uint64_t middle = fits + (too_many - fits) / 2;

        if (kind->cost(job->task, &job->phase, next->first + middle) <= end)
            fits = middle;
        else
            too_many = middle;
    }
    if (kind->block && fits < next->count)
        fits = end_between_blocks(job, *next, fits, budget);
    const struct range taken = { next->first, fits };
    next->first += fits;
    shorten_next_range(job, fits);
    return taken;
}

void job_count_merged(struct job *job, struct range range, double cost)
{
    job->unmerged_units -= range.count;
    job->merged_cost += cost;
}

void job_update_progress(struct job *job)
{
    double done = job->merged_cost;
    const struct active_shard *active;

    LIST_FOREACH (active, &job->active_shards, link)
        done += active->progress * active->sample.cost;
    const double progress = job->task->cost > 0 ? MIN(done / job->task->cost, 0.999) : 0;
    if (progress > job->progress)
        job->progress = progress;
}

void active_shard_drop(struct active_shard *active)
{
    struct job *job = active->job;

    LIST_REMOVE(active, link);
    LIST_INSERT_HEAD(&job->scheduler->dropped_shards, active, link);
    job->busy_steps++;
    job_put_back(job, active->shard.range);
}

enum job_state job_state(const struct job *job)
{
    return job->public_state;
}

double job_progress(const struct job *job)
{
    return job->progress;
}

const struct task *job_task(const struct job *job)
{
    return job->task;
}

const struct error *job_error(const struct job *job)
{
    const enum job_state state = job->public_state;

    return state == JOB_FAILED || state == JOB_CANCELLED ? &job->error : NULL;
}
