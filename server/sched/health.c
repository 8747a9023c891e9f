/* Whether a device may take jobs: self-tests, failures and recovery, and the building of kernels ahead of use.
 *
 * A round tests every kind on a device, at the start and after each failure. The device works if any kind passes. One
 * that does not is out on that device alone, and is tested again between the jobs of the others. */
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "sched/internal.h"
#include "sched/self_test.h"

#define MOST_STRIKES 3         /* Failures of one job on one device, before the job keeps off it. */
#define SHARDS_TO_FORGIVE 64   /* Good shards that wipe out those strikes. */
#define MOST_FAILED_TESTS 3    /* In a row, before jobs stop waiting for the device, or for one kind on it. */
#define MOST_RETRY_DOUBLINGS 6 /* A device that stays well for that longest wait starts afresh. */
#define WARM_UP_PAUSE_SECONDS 0.1

#define FOR_EACH_EXECUTOR(executor, scheduler)                                                                         \
    for (struct executor * (executor) = (scheduler)->executors;                                                        \
         (executor) < (scheduler)->executors + (scheduler)->executor_count; (executor)++)

static unsigned most_failed_tests(const struct scheduler *scheduler)
{
    return scheduler->options.is_for_one_job ? 1 : MOST_FAILED_TESTS;
}

static bool is_given_up(const struct executor *executor)
{
    return executor->failed_rounds >= most_failed_tests(executor->scheduler);
}

static bool is_any_ready(const struct scheduler *scheduler)
{
    FOR_EACH_EXECUTOR(executor, scheduler)
    if (executor->status.health == DEVICE_READY)
        return true;
    return false;
}

bool executor_is_barred(const struct executor *executor, const struct job *job)
{
    return job->executors[executor->index].is_unfit || job->executors[executor->index].strikes >= MOST_STRIKES;
}

static bool report_no_device(const struct scheduler *scheduler, struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "no device works; %s: %s", scheduler->executors->device->name,
                     scheduler->executors->status.error);
}

bool health_check_hope(const struct scheduler *scheduler, struct error *err)
{
    FOR_EACH_EXECUTOR(executor, scheduler)
    if (!is_given_up(executor))
        return true;
    return report_no_device(scheduler, err);
}

static bool has_hope(const struct job *job)
{
    FOR_EACH_EXECUTOR(executor, job->scheduler)
    if (!is_given_up(executor) && !executor_is_barred(executor, job) &&
        executor->kinds[job->kind_slot].failed_tests < most_failed_tests(job->scheduler))
        return true;
    return false;
}

bool health_check_fit(struct job *job, struct error *err)
{
    const struct job_kind *kind = job->task->kind;

    FOR_EACH_EXECUTOR(executor, job->scheduler)
    job->executors[executor->index].is_unfit = kind->runs_on && !kind->runs_on(job->task, executor->device, err);
    if (has_hope(job))
        return true;
    FOR_EACH_EXECUTOR(executor, job->scheduler)
    if (!job->executors[executor->index].is_unfit)
        return error_set(err, ERROR_UNAVAILABLE, "no device can run %s jobs; %s: %s", kind->name,
                         executor->device->name, executor->kinds[job->kind_slot].error.message);
    return false;
}

static void end_if_hopeless(struct job *job, const struct error *reason)
{
    if (!has_hope(job))
        job_end(job, reason);
}

static void drop_paused_shards(struct job *job, const struct executor *executor)
{
    for (struct active_shard *active; (active = job_paused_shard(job, executor));)
        active_shard_drop(active);
}

/* While other devices work, one that keeps failing is left out for ever longer. When every job is waiting for it, it is
 * tested again at once, and only failed self-tests make it wait. */
static double seconds_until_retest(struct executor *executor, double now)
{
    const double first_wait = executor->scheduler->options.retry_seconds;

    if (!executor->failed_rounds && now - executor->retest_at > ldexp(first_wait, MOST_RETRY_DOUBLINGS))
        executor->recent_failures = 0;
    const unsigned earlier = executor->recent_failures++;

    if (is_any_ready(executor->scheduler))
        return ldexp(first_wait, (int)MIN(earlier, MOST_RETRY_DOUBLINGS));
    return executor->failed_rounds ? ldexp(first_wait, (int)MIN(executor->failed_rounds - 1, MOST_RETRY_DOUBLINGS)) : 0;
}

/* Workers are made anew after each. */
static void count_failure(struct executor *executor, const struct error *cause)
{
    executor->status.failures++;
    snprintf(executor->status.error, sizeof executor->status.error, "%s", cause->message);
}

/* Leaves the jobs of `kind`, or all for NULL, to the other devices, or ends them. */
static void evict_jobs(struct executor *executor, const struct job_kind *kind, const struct error *cause)
{
    struct scheduler *scheduler = executor->scheduler;
    struct error reason;

    error_fill(&reason, ERROR_DEVICE, "", "no device can run the job; %s: %s", executor->device->name, cause->message);
    for (struct job *job = TAILQ_FIRST(&scheduler->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, in_scheduler);
        if (!kind || job->task->kind == kind) {
            drop_paused_shards(job, executor);
            end_if_hopeless(job, &reason);
        }
    }
    pool_wake(scheduler);
}

static void take_out(struct executor *executor, const struct error *cause)
{
    const double now = clock_seconds();

    executor->status.health = DEVICE_FAILED;
    executor->status.failed_kinds = 0;
    count_failure(executor, cause);
    executor->retest_at = now + seconds_until_retest(executor, now);
    log_error("device %u (%s) is taken out: %s", executor->device->index, executor->device->name, cause->message);
    evict_jobs(executor, NULL, cause);
    pthread_cond_broadcast(&executor->wake);
    pthread_cond_broadcast(&executor->scheduler->changed);
}

void health_strike(struct executor *executor, struct job *job, const struct error *cause)
{
    struct job_on_executor *record = &job->executors[executor->index];

    if (executor->status.health != DEVICE_READY)
        return; /* It fell with another shard, which took the blame. */
    record->strikes++;
    record->shards_since_strike = 0;
    if (executor_is_barred(executor, job))
        drop_paused_shards(job, executor);
    if (cause->code == ERROR_DEVICE)
        take_out(executor, cause);
    else
        end_if_hopeless(job, cause);
}

void health_forgive(struct executor *executor, struct job *job)
{
    struct job_on_executor *record = &job->executors[executor->index];

    if (++record->shards_since_strike == SHARDS_TO_FORGIVE)
        record->strikes = 0;
}

bool worker_thread_prepare(struct worker_thread *thread, uint64_t failures, struct error *err)
{
    if (!thread->worker || thread->failures_seen != failures) {
        worker_destroy(thread->worker);
        thread->worker = worker_create(thread->executor->device, err);
        thread->failures_seen = failures;
    }
    return thread->worker;
}

static void run_test(struct worker_thread *thread, size_t slot)
{
    struct executor *executor = thread->executor;
    const struct job_kind *kind = executor->scheduler->options.kinds[slot];
    const uint64_t failures = executor->status.failures;
    struct error err;

    executor->running_tests++;
    scheduler_unlock(executor->scheduler);
    const bool ok = worker_thread_prepare(thread, failures, &err) && self_test_run(kind, thread->worker, &err);
    scheduler_lock(executor->scheduler);
    executor->running_tests--;
    executor->kinds[slot].error = ok ? (struct error){ 0 } : err;
}

/* Acts on the kind's latest test, on a device that works. */
static void admit_or_exclude_kind(struct executor *executor, size_t slot)
{
    struct kind_on_device *record = &executor->kinds[slot];
    const struct scheduler *scheduler = executor->scheduler;
    const struct device *device = executor->device;
    const char *name = scheduler->options.kinds[slot]->name;

    if (record->error.code == ERROR_NONE) {
        if (record->failed_tests)
            log_info("%s passed its self-test and is back on device %u (%s)", name, device->index, device->name);
        *record = (struct kind_on_device){ 0 };
        executor->status.failed_kinds &= ~(1u << slot);
        return;
    }
    if (!record->failed_tests)
        log_error("%s is taken off device %u (%s): %s", name, device->index, device->name, record->error.message);
    record->retest_at =
        clock_seconds() + ldexp(scheduler->options.retry_seconds, (int)MIN(record->failed_tests, MOST_RETRY_DOUBLINGS));
    record->failed_tests++;
    executor->status.failed_kinds |= 1u << slot;
    count_failure(executor, &record->error);
}

static void evict_failed_kinds(struct executor *executor)
{
    for (uint32_t left = executor->status.failed_kinds; left; left &= left - 1) {
        const size_t slot = (size_t)__builtin_ctz(left);

        evict_jobs(executor, executor->scheduler->options.kinds[slot], &executor->kinds[slot].error);
    }
}

static bool has_any_kind_passed(const struct executor *executor)
{
    for (size_t slot = 0; slot < executor->next_test; slot++)
        if (executor->kinds[slot].error.code == ERROR_NONE)
            return true;
    return executor->next_test == 0;
}

static void end_round(struct executor *executor)
{
    executor->is_in_round = false;
    executor->has_been_tested = true;
    if (!has_any_kind_passed(executor)) {
        executor->failed_rounds++;
        take_out(executor, &executor->kinds[0].error);
        return;
    }
    if (executor->status.health == DEVICE_FAILED)
        log_info("device %u (%s) passed its self-test and is back", executor->device->index, executor->device->name);
    executor->failed_rounds = 0;
    executor->status.health = DEVICE_READY;
    for (size_t slot = 0; slot < executor->next_test; slot++)
        admit_or_exclude_kind(executor, slot);
    evict_failed_kinds(executor);
    pthread_cond_broadcast(&executor->wake);
    pthread_cond_broadcast(&executor->scheduler->changed);
}

/* The kind that is out and has the earliest test to come, or MOST_KINDS. */
static size_t next_kind_to_retest(const struct executor *executor)
{
    size_t next = MOST_KINDS;

    for (uint32_t left = executor->status.failed_kinds; left; left &= left - 1) {
        const size_t slot = (size_t)__builtin_ctz(left);

        if (next == MOST_KINDS || executor->kinds[slot].retest_at < executor->kinds[next].retest_at)
            next = slot;
    }
    return next;
}

double health_next_retest(const struct executor *executor)
{
    const size_t slot = next_kind_to_retest(executor);

    return slot < MOST_KINDS && !executor->running_tests ? executor->kinds[slot].retest_at : 0;
}

void health_retest_kind(struct worker_thread *thread)
{
    struct executor *executor = thread->executor;
    const size_t slot = next_kind_to_retest(executor);

    pool_wake(executor->scheduler);
    run_test(thread, slot);
    if (executor->status.health == DEVICE_READY) {
        admit_or_exclude_kind(executor, slot);
        evict_failed_kinds(executor);
        pool_wake(executor->scheduler);
    }
}

void health_step(struct worker_thread *thread)
{
    struct executor *executor = thread->executor;

    if (!executor->is_in_round && clock_seconds() < executor->retest_at) {
        scheduler_wait(executor->scheduler, &executor->wake, executor->retest_at);
    } else if (!executor->is_in_round && !executor->running_slices && !executor->running_tests) {
        executor->is_in_round = true;
        executor->next_test = 0;
        pthread_cond_broadcast(&executor->wake);
    } else if (executor->is_in_round && executor->scheduler->options.kinds[executor->next_test]) {
        run_test(thread, executor->next_test++);
    } else if (executor->is_in_round && !executor->running_tests) {
        end_round(executor);
    } else {
        scheduler_wait(executor->scheduler, &executor->wake, 0); /* The worker that comes back last moves things on. */
    }
}

static bool is_starting(const struct scheduler *scheduler)
{
    FOR_EACH_EXECUTOR(executor, scheduler)
    if (!executor->has_been_tested)
        return true;
    return false;
}

static bool check_ready(const struct scheduler *scheduler, struct error *err)
{
    if (scheduler->is_draining)
        return error_set(err, ERROR_UNAVAILABLE, "the server is stopping");
    if (is_any_ready(scheduler))
        return true;
    if (is_starting(scheduler))
        return error_set(err, ERROR_UNAVAILABLE, "the devices are running their self-tests");
    return report_no_device(scheduler, err);
}

bool scheduler_check_ready(struct scheduler *scheduler, struct error *err)
{
    scheduler_lock(scheduler);
    const bool ok = check_ready(scheduler, err);
    scheduler_unlock(scheduler);
    return ok;
}

/* A build takes a core and the compiler, so it begins only when no job has come or run for a moment. False when the
 * scheduler is stopping. */
static bool wait_until_quiet(struct executor *executor, uint64_t *jobs_seen)
{
    struct scheduler *scheduler = executor->scheduler;

    scheduler_lock(scheduler);
    while (!scheduler->is_draining) {
        const bool is_fit = executor->status.health == DEVICE_READY && !is_starting(scheduler);

        if (is_fit && !scheduler->queued_jobs && *jobs_seen == scheduler->job_numbers)
            break;
        *jobs_seen = scheduler->queued_jobs ? UINT64_MAX : scheduler->job_numbers;
        scheduler_wait(scheduler, &scheduler->changed, is_fit ? clock_seconds() + WARM_UP_PAUSE_SECONDS : 0);
    }
    scheduler_unlock(scheduler);
    return !scheduler->is_draining;
}

/* Failures are left to show in the job that needs the kernel. */
void *warm_up_main(void *argument)
{
    struct executor *executor = argument;
    uint64_t jobs_seen = UINT64_MAX;
    struct error err;
    struct worker *worker = wait_until_quiet(executor, &jobs_seen) ? worker_create(executor->device, &err) : NULL;

    for (const struct job_kind *const *kind = executor->scheduler->options.kinds; worker && *kind; kind++)
        for (unsigned index = 0; (*kind)->warm_up && wait_until_quiet(executor, &jobs_seen); index++)
            if (!(*kind)->warm_up(worker, index))
                break;
    worker_destroy(worker);
    scheduler_lock(executor->scheduler);
    executor->status.is_warming = false;
    scheduler_unlock(executor->scheduler);
    return NULL;
}
