/* Whether a device may take jobs: self-tests, failures and recovery, and the building of kernels ahead of use. */
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "sched/internal.h"
#include "sched/self_test.h"

#define MOST_STRIKES 3         /* Failures of one job on one device, before the job keeps off it. */
#define SHARDS_TO_FORGIVE 64   /* Good shards that wipe out those strikes. */
#define MOST_FAILED_ROUNDS 3   /* Of self-tests in a row, before jobs stop waiting for the device. */
#define MOST_RETRY_DOUBLINGS 6 /* A device that stays well for that longest wait starts afresh. */
#define WARM_UP_PAUSE_SECONDS 0.1

#define FOR_EACH_LANE(lane, scheduler)                                                                                 \
    for (struct lane * (lane) = (scheduler)->lanes; (lane) < (scheduler)->lanes + (scheduler)->lane_count; (lane)++)

static bool is_given_up(const struct lane *lane)
{
    return lane->failed_rounds >= MOST_FAILED_ROUNDS;
}

static bool is_any_ready(const struct scheduler *scheduler)
{
    FOR_EACH_LANE (lane, scheduler)
        if (lane->status.health == DEVICE_READY)
            return true;
    return false;
}

bool lane_is_barred(const struct lane *lane, const struct job *job)
{
    return job->lanes[lane->index].is_unfit || job->lanes[lane->index].strikes >= MOST_STRIKES;
}

static bool report_no_device(const struct scheduler *scheduler, struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "no device works; %s: %s", scheduler->lanes->device->name,
                     scheduler->lanes->status.error);
}

bool health_check_hope(const struct scheduler *scheduler, struct error *err)
{
    FOR_EACH_LANE (lane, scheduler)
        if (!is_given_up(lane))
            return true;
    return report_no_device(scheduler, err);
}

static bool has_hope(const struct job *job)
{
    FOR_EACH_LANE (lane, job->scheduler)
        if (!is_given_up(lane) && !lane_is_barred(lane, job))
            return true;
    return false;
}

bool health_check_fit(struct job *job, struct error *err)
{
    const struct job_kind *kind = job->task->kind;

    FOR_EACH_LANE (lane, job->scheduler)
        job->lanes[lane->index].is_unfit = kind->runs_on && !kind->runs_on(job->task, lane->device, err);
    return has_hope(job);
}

static void end_if_hopeless(struct job *job, const struct error *reason)
{
    if (!has_hope(job))
        job_end(job, reason);
}

static void drop_paused_pieces(struct job *job, const struct lane *lane)
{
    for (struct piece *piece; (piece = job_paused_piece(job, lane));)
        piece_drop(piece);
}

/* While other devices work, one that keeps failing is left out for ever longer. When every job is waiting for it, it is
 * tested again at once, and only failed self-tests make it wait. */
static double seconds_until_retest(struct lane *lane, double now)
{
    const double first_wait = lane->scheduler->options.retry_seconds;

    if (!lane->failed_rounds && now - lane->retest_at > ldexp(first_wait, MOST_RETRY_DOUBLINGS))
        lane->recent_failures = 0;
    const unsigned earlier = lane->recent_failures++;

    if (is_any_ready(lane->scheduler))
        return ldexp(first_wait, (int)MIN(earlier, MOST_RETRY_DOUBLINGS));
    return lane->failed_rounds ? ldexp(first_wait, (int)MIN(lane->failed_rounds - 1, MOST_RETRY_DOUBLINGS)) : 0;
}

static void take_out(struct lane *lane, const struct error *cause)
{
    struct scheduler *scheduler = lane->scheduler;
    const double now = clock_seconds();
    struct error reason;

    lane->status.health = DEVICE_FAILED;
    lane->status.failures++;
    snprintf(lane->status.error, sizeof lane->status.error, "%s", cause->message);
    lane->retest_at = now + seconds_until_retest(lane, now);
    log_error("device %u (%s) is taken out: %s", lane->device->index, lane->device->name, cause->message);

    error_fill(&reason, ERROR_DEVICE, "", "no device can run the job; %s: %s", lane->device->name, cause->message);
    for (struct job *job = TAILQ_FIRST(&scheduler->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, in_scheduler);
        drop_paused_pieces(job, lane);
        end_if_hopeless(job, &reason);
    }
    pthread_cond_broadcast(&lane->wake);
    pthread_cond_broadcast(&scheduler->changed);
    pool_wake(scheduler);
}

void health_strike(struct lane *lane, struct job *job, const struct error *cause)
{
    struct job_on_lane *record = &job->lanes[lane->index];

    if (lane->status.health != DEVICE_READY)
        return; /* It fell with another shard, which took the blame. */
    record->strikes++;
    record->shards_since_strike = 0;
    if (lane_is_barred(lane, job))
        drop_paused_pieces(job, lane);
    if (cause->code == ERROR_DEVICE)
        take_out(lane, cause);
    else
        end_if_hopeless(job, cause);
}

void health_forgive(struct lane *lane, struct job *job)
{
    struct job_on_lane *record = &job->lanes[lane->index];

    if (++record->shards_since_strike == SHARDS_TO_FORGIVE)
        record->strikes = 0;
}

bool hand_prepare(struct hand *hand, uint64_t failures, struct error *err)
{
    if (!hand->worker || hand->failures_seen != failures) {
        worker_destroy(hand->worker);
        hand->worker = worker_create(hand->lane->device, err);
        hand->failures_seen = failures;
    }
    return hand->worker;
}

static void end_round(struct lane *lane)
{
    lane->is_in_round = false;
    lane->has_been_tested = true;
    if (lane->round_error.code != ERROR_NONE) {
        lane->failed_rounds++;
        take_out(lane, &lane->round_error);
        return;
    }
    if (lane->status.health == DEVICE_FAILED)
        log_info("device %u (%s) passed its self-test and is back", lane->device->index, lane->device->name);
    lane->failed_rounds = 0;
    lane->status.health = DEVICE_READY;
    pthread_cond_broadcast(&lane->wake);
    pthread_cond_broadcast(&lane->scheduler->changed);
}

static const struct job_kind *next_kind_to_test(const struct lane *lane)
{
    return lane->round_error.code == ERROR_NONE ? lane->scheduler->options.kinds[lane->next_test] : NULL;
}

static void test_next_kind(struct hand *hand)
{
    struct lane *lane = hand->lane;
    const struct job_kind *kind = next_kind_to_test(lane);
    const uint64_t failures = lane->status.failures;
    struct error err;

    lane->next_test++;
    lane->running_tests++;
    scheduler_unlock(lane->scheduler);
    const bool ok = hand_prepare(hand, failures, &err) && self_test_run(kind, hand->worker, &err);
    scheduler_lock(lane->scheduler);
    lane->running_tests--;
    if (!ok)
        lane->round_error = err;
}

void health_step(struct hand *hand)
{
    struct lane *lane = hand->lane;

    if (!lane->is_in_round && clock_seconds() < lane->retest_at) {
        scheduler_wait(lane->scheduler, &lane->wake, lane->retest_at);
    } else if (!lane->is_in_round && !lane->running_slices) {
        lane->is_in_round = true;
        lane->next_test = 0;
        lane->round_error.code = ERROR_NONE;
        pthread_cond_broadcast(&lane->wake);
    } else if (lane->is_in_round && next_kind_to_test(lane)) {
        test_next_kind(hand);
    } else if (lane->is_in_round && !lane->running_tests) {
        end_round(lane);
    } else {
        scheduler_wait(lane->scheduler, &lane->wake, 0); /* The hand that comes back last moves things on. */
    }
}

static bool is_starting(const struct scheduler *scheduler)
{
    FOR_EACH_LANE (lane, scheduler)
        if (!lane->has_been_tested)
            return true;
    return false;
}

static bool check_ready(const struct scheduler *scheduler, struct error *err)
{
    if (scheduler->is_draining)
        return error_set(err, ERROR_UNAVAILABLE, "the server is stopping");
    if (is_starting(scheduler))
        return error_set(err, ERROR_UNAVAILABLE, "the devices are running their self-tests");
    return is_any_ready(scheduler) || report_no_device(scheduler, err);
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
static bool await_lull(struct lane *lane, uint64_t *jobs_seen)
{
    struct scheduler *scheduler = lane->scheduler;

    scheduler_lock(scheduler);
    while (!scheduler->is_draining) {
        const bool is_fit = lane->status.health == DEVICE_READY && !is_starting(scheduler);

        if (is_fit && !scheduler->queued_jobs && *jobs_seen == scheduler->job_numbers)
            break;
        *jobs_seen = scheduler->queued_jobs ? UINT64_MAX : scheduler->job_numbers;
        scheduler_wait(scheduler, &scheduler->changed, is_fit ? clock_seconds() + WARM_UP_PAUSE_SECONDS : 0);
    }
    scheduler_unlock(scheduler);
    return !scheduler->is_draining;
}

/* Failures are left to show in the job that needs the kernel. */
void *warmer_main(void *argument)
{
    struct lane *lane = argument;
    uint64_t jobs_seen = UINT64_MAX;
    struct error err;
    struct worker *worker = await_lull(lane, &jobs_seen) ? worker_create(lane->device, &err) : NULL;

    for (const struct job_kind *const *kind = lane->scheduler->options.kinds; worker && *kind; kind++)
        for (unsigned index = 0; (*kind)->warm_up && await_lull(lane, &jobs_seen); index++)
            if (!(*kind)->warm_up(worker, index))
                break;
    worker_destroy(worker);
    scheduler_lock(lane->scheduler);
    lane->status.is_warming = false;
    scheduler_unlock(lane->scheduler);
    return NULL;
}
