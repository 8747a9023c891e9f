/* What the workers do: take the next step of the job whose turn it is, with the lock released while it runs. */
#include <stdlib.h>

#include "base/clock.h"
#include "sched/internal.h"

#define HURRY_SECONDS 60
#define RESERVE_WORKER_SECONDS 2

void pool_wake(struct scheduler *scheduler)
{
    if (!scheduler->queued_jobs)
        return;
    const double now = clock_seconds();

    /* One worker a device is enough: it wakes the next if it leaves work behind. */
    for (struct executor *executor = scheduler->executors; executor < scheduler->executors + scheduler->executor_count;
         executor++) {
        if (executor->idle_workers && !executor->is_waking && queue_next(executor, now)) {
            executor->is_waking = true;
            scheduler->executors_to_wake |= 1ULL << executor->index;
        }
    }
}

static void leave_lock(struct worker_thread *thread, struct job *job)
{
    thread->job = job;
    job->busy_steps++;
    pool_wake(job->scheduler);
    scheduler_unlock(job->scheduler);
}

static bool plan_next_phase(struct job *job, bool is_starting, struct phase *next, struct error *err)
{
    if (is_starting && job->submission.on_start)
        job->submission.on_start(job, job->submission.context);
    if (!job->state && !(job->state = task_state_create(job->task, err)))
        return false;
    bytes_free(&job->phase.input);
    return job->task->kind->plan(job->task, job->state, next, err) && bytes_check(&next->input, err);
}

static void run_plan(struct worker_thread *thread, struct job *job)
{
    struct scheduler *scheduler = job->scheduler;
    const bool is_starting = job->public_state == JOB_QUEUED;
    const double began = clock_seconds();
    struct phase next = { 0 };
    struct error err;

    if (is_starting)
        job_mark_started(job);
    job->stage = STAGE_PLANNING;
    leave_lock(thread, job);
    const bool ok = plan_next_phase(job, is_starting, &next, &err) && job_count_phase_memory(job, &next, &err);
    scheduler_lock(scheduler);

    job->phase = next;
    job->phase_number++;
    job->unmerged_units = next.units;
    queue_charge(job,
                 (clock_seconds() - began) / (double)(scheduler->executor_count * thread->executor->status.workers));
    if (!ok || !next.units) {
        job_end(job, ok ? NULL : &err);
    } else if (job->stage == STAGE_PLANNING) {
        if (job->phase_number == 1)
            scheduler->kinds[job->kind_slot].first_class = next.rate_class;
        job_enqueue(job, STAGE_SHARDS);
        job_put_back(job, (struct range){ 0, next.units });
    }
    thread->job = NULL;
    job_step_returned(job);
}

static struct active_shard *open_shard(struct executor *executor, struct job *job, double now)
{
    struct error err;
    struct active_shard *active = allocate(1, sizeof *active, &err);

    if (!active) {
        job_end(job, &err);
        return NULL;
    }
    remote_consider(job);
    const double aim = shard_aim(job, executor);
    const struct range range = job_take_shard(job, executor, aim, now);

    *active = (struct active_shard){
        .shard = { .phase = &job->phase, .range = range },
        .job = job,
        .executor = executor,
        .sample = pace_sample_start(job_pace(job, executor), task_range_cost(job->task, &job->phase, range), aim, now),
        .total_cost_before = job_pace(job, executor)->total_cost,
        .total_seconds_before = job_pace(job, executor)->total_seconds,
    };
    LIST_INSERT_HEAD(&job->active_shards, active, link);
    return active;
}

static void count_running_slices(struct executor *executor, int change, double now)
{
    if (executor->running_slices)
        executor->status.busy_seconds += now - executor->share_clock_at;
    executor->share_clock = executor_share_clock(executor, now);
    executor->share_clock_at = now;
    executor->running_slices += change;
}

static bool merge_shard(struct active_shard *active, struct error *err)
{
    struct job *job = active->job;
    bool ok;

    pthread_mutex_lock(&job->state_lock);
    if (job->is_part) {
        part_collect(job, active);
        ok = bytes_check(&job->collected, err);
    } else {
        ok = job->task->kind->merge(job->task, job->state, &job->phase, active->shard.range, &active->shard.partial,
                                    err);
    }
    pthread_mutex_unlock(&job->state_lock);
    return ok;
}

enum slice_end { SLICE_PAUSED, SLICE_MERGED, SLICE_MAY_RETRY, SLICE_FAILED };

/* A disk can be full for one driver's kernel cache alone. */
static bool may_succeed_elsewhere(const struct error *err)
{
    return err->code == ERROR_DEVICE || err->code == ERROR_NO_MEMORY || err->code == ERROR_DISK_FULL;
}

/* Without the lock. */
static enum slice_end work_on_shard(struct worker_thread *thread, struct active_shard *active, uint64_t failures,
                                    bool is_hurried, struct error *err)
{
    const double slice = thread->executor->scheduler->options.slice_seconds;
    enum step step = STEP_FAILED;
    enum slice_end end;

    if (worker_thread_prepare(thread, failures, err)) {
        worker_set_hurried(thread->worker, is_hurried);
        step = shard_run_slice(active->job->task, &active->shard, thread->worker, is_hurried ? slice / 4 : slice, err);
    }
    if (step == STEP_PAUSED && job_count_memory(active->job, active, err))
        return SLICE_PAUSED;
    if (step == STEP_DONE)
        end = merge_shard(active, err) ? SLICE_MERGED : SLICE_FAILED;
    else
        end = may_succeed_elsewhere(err) ? SLICE_MAY_RETRY : SLICE_FAILED;
    shard_clear(&active->shard);
    return end == SLICE_MERGED && !job_count_memory(active->job, active, err) ? SLICE_FAILED : end;
}

/* Two long shards do not get equal halves of a device, so one alone says little. Their sum does. */
static void learn_from(struct active_shard *active, struct pace *pace, double now)
{
    const double cost = pace->total_cost - active->total_cost_before;
    const double seconds = pace->total_seconds - active->total_seconds_before;

    if (active->sample.seconds > active->executor->scheduler->options.slice_seconds / 2 && cost > 0)
        active->sample.seconds = active->sample.cost * seconds / cost;
    active->sample.ended = now;
    pace_learn(pace, &active->sample);
}

static void record_merged(struct active_shard *active, double now)
{
    struct executor *executor = active->executor;
    struct job *job = active->job;

    learn_from(active, job_pace(job, executor), now);
    executor->status.shards++;
    executor->status.cells += active->sample.cost;
    job->executors[executor->index].shards++;
    job->expected_seconds += active->sample.cost / job_machine_rate(job);
    health_forgive(executor, job);
    job_count_merged(job, active->shard.range, active->sample.cost);
    part_check_time(job, now);
}

static void count_slice(struct active_shard *active, enum slice_end end, double seconds)
{
    struct pace *pace = job_pace(active->job, active->executor);
    const double progress = end == SLICE_MERGED ? 1 : MIN(MAX(active->shard.progress, active->progress), 1);

    pace->total_cost += (progress - active->progress) * active->sample.cost;
    pace->total_seconds += seconds;
    active->sample.seconds += seconds;
    active->progress = progress;
}

static void settle_shard(struct active_shard *active, enum slice_end end, const struct error *err, double now)
{
    struct job *job = active->job;

    active->is_running = false;
    if (end == SLICE_PAUSED) {
        if (job->stage >= STAGE_ENDING || !executor_may_run(active->executor, job))
            active_shard_drop(active);
        return;
    }
    LIST_REMOVE(active, link);
    if (end == SLICE_MERGED) {
        record_merged(active, now);
    } else if (end == SLICE_MAY_RETRY) {
        job_put_back(job, active->shard.range);
        health_strike(active->executor, job, err);
    } else {
        job_end(job, err);
    }
    free(active);
}

/* A short slice that took long was mostly waiting behind another worker's kernel, which is not its owner's doing. */
static double seconds_to_charge(double expected, double taken, double slice)
{
    return expected < slice / 8 && taken < 2 * slice ? MIN(taken, 4 * expected) : taken;
}

static void run_slice(struct worker_thread *thread, struct active_shard *active, double now)
{
    struct executor *executor = thread->executor;
    struct job *job = active->job;
    const struct pace *pace = job_pace(job, executor);
    const double slice = executor->scheduler->options.slice_seconds,
                 part_of_machine = pace->rate / job_machine_rate(job);
    const double expected = MIN(pace_seconds(pace, (1 - active->progress) * active->sample.cost), 1.25 * slice);
    const uint64_t failures = executor->status.failures;
    const bool is_hurried = !job_is_tiny(job) && now < executor->hurried_until;
    struct error err;

    active->is_running = true;
    count_running_slices(executor, 1, now);
    thread->slice_began = executor->share_clock;
    thread->slice_expected = expected;
    queue_charge(job, expected * part_of_machine);
    leave_lock(thread, job);
    const enum slice_end end = work_on_shard(thread, active, failures, is_hurried, &err);
    scheduler_lock(executor->scheduler);

    now = clock_seconds();
    count_running_slices(executor, -1, now);
    const double taken = executor->share_clock - thread->slice_began;
    thread->slice_expected = 0;
    thread->job = NULL;
    count_slice(active, end, taken);
    queue_charge(job, (seconds_to_charge(expected, taken, slice) - expected) * part_of_machine);
    settle_shard(active, end, &err, now);
    job_update_progress(job);

    const bool goes_on = job->stage == STAGE_SHARDS, is_phase_done = goes_on && !job->unmerged_units;
    job->waiting_since = now;
    job_step_returned(job);
    if (is_phase_done && job->is_part)
        job_end(job, NULL);
    else if (is_phase_done)
        run_plan(thread, job);
    else if (goes_on)
        queue_place(job);
}

static void take_step(struct worker_thread *thread, struct job *job, double now)
{
    /* A small part is the end of a large job, and no sign of clients that wait. */
    if (job_is_tiny(job) && !job->is_part && owners_have_long_job(job->scheduler)) {
        thread->executor->hurried_until = now + HURRY_SECONDS;
        thread->executor->worker_reserved_until = now + RESERVE_WORKER_SECONDS;
    }
    thread->executor->idle_at = now + SCHEDULER_IDLE_SECONDS;
    queue_serve(job);
    if (job->stage == STAGE_TO_PLAN) {
        if (!joint_try(job))
            run_plan(thread, job);
        return;
    }
    if (job->public_state == JOB_QUEUED)
        job_mark_started(job);
    struct active_shard *active = job_paused_shard(job, thread->executor);
    if (active || (active = open_shard(thread->executor, job, now)))
        run_slice(thread, active, now);
}

static void sleep_until(struct executor *executor, double until)
{
    executor->idle_workers++;
    scheduler_wait(executor->scheduler, &executor->wake, until);
    executor->idle_workers--;
    executor->is_waking = false;
}

/* The number of a tiny job that a worker of the device is working on, or 0. */
static uint64_t tiny_job_under_way(const struct executor *executor)
{
    for (const struct worker_thread *thread = executor->threads; thread < executor->threads + executor->status.workers;
         thread++)
        if (thread->job && job_is_tiny(thread->job))
            return thread->job->number;
    return 0;
}

/* A device runs one kernel at a time, so each of a tiny job's few launches would wait behind a whole slice of a large
 * one. The large one therefore lets it finish first, but waits only briefly, and for one job a turn. */
static void give_way(struct executor *executor, uint64_t tiny_job, double now)
{
    const double until = now + executor->scheduler->options.slice_seconds / 4;

    while (tiny_job_under_way(executor) == tiny_job && clock_seconds() < until)
        sleep_until(executor, until);
}

/* Other devices' claims on a job rest on forecasts that fade with time, so one that was passed over looks again. */
static void rest(struct worker_thread *thread, double now)
{
    struct executor *executor = thread->executor;
    struct scheduler *scheduler = executor->scheduler;
    const bool may_be_needed = scheduler->executor_count > 1 && scheduler->queued_jobs;
    const double retest_at = health_next_retest(executor);

    if (executor->idle_at == 0 || now < executor->idle_at) {
        const double until = may_be_needed ? now + 2 * scheduler->options.slice_seconds : executor->idle_at;

        sleep_until(executor, retest_at > 0 && (until == 0 || retest_at < until) ? retest_at : until);
        return;
    }
    executor->idle_at = 0;
    scheduler_unlock(scheduler);
    device_return_memory(executor->device);
    scheduler_lock(scheduler);
}

static void do_deferred_work(struct scheduler *scheduler)
{
    scheduler_unlock(scheduler);
    scheduler_lock(scheduler);
}

void *worker_thread_main(void *argument)
{
    struct worker_thread *thread = argument;
    struct executor *executor = thread->executor;
    struct scheduler *scheduler = executor->scheduler;
    bool has_given_way = false;

    scheduler_lock(scheduler);
    while (!scheduler->is_stopping) {
        const double now = clock_seconds(), retest_at = health_next_retest(executor);
        struct job *job;
        uint64_t tiny_job;

        if (scheduler_has_deferred_work(scheduler)) {
            pool_wake(scheduler);
            do_deferred_work(scheduler);
        } else if (executor->status.health != DEVICE_READY) {
            health_step(thread);
        } else if (retest_at > 0 && now >= retest_at) {
            health_retest_kind(thread);
        } else if (!(job = queue_next(executor, now))) {
            pool_wake(scheduler);
            if (!scheduler_has_deferred_work(scheduler))
                rest(thread, now);
        } else if (!has_given_way && !job_is_tiny(job) && (tiny_job = tiny_job_under_way(executor))) {
            give_way(executor, tiny_job, now);
            has_given_way = true;
        } else {
            has_given_way = has_given_way && job_is_tiny(job);
            take_step(thread, job, now);
        }
    }
    scheduler_unlock(scheduler);
    worker_destroy(thread->worker);
    return NULL;
}
