/* What the workers do: take the next step of the job whose turn it is, with the lock released while it runs. */
#include <stdlib.h>

#include "base/clock.h"
#include "sched/internal.h"

#define HURRY_SECONDS 60
#define KEEP_HAND_SECONDS 2

void pool_wake(struct scheduler *scheduler)
{
    if (!scheduler->queued_jobs)
        return;
    const double now = clock_seconds();

    /* One hand a lane is enough: it wakes the next if it leaves work behind. */
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + scheduler->lane_count; lane++) {
        if (lane->idle_hands && !lane->is_waking && queue_next(lane, now)) {
            lane->is_waking = true;
            scheduler->lanes_to_wake |= 1ULL << lane->index;
        }
    }
}

static void leave_lock(struct hand *hand, struct job *job)
{
    hand->job = job;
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

static void run_plan(struct hand *hand, struct job *job)
{
    struct scheduler *scheduler = job->scheduler;
    const bool is_starting = job->public_state == JOB_QUEUED;
    const double began = clock_seconds();
    struct phase next = { 0 };
    struct error err;

    if (is_starting)
        job_mark_started(job);
    job->stage = STAGE_PLANNING;
    leave_lock(hand, job);
    const bool ok = plan_next_phase(job, is_starting, &next, &err);
    scheduler_lock(scheduler);

    job->phase = next;
    job->phase_number++;
    job->unmerged_units = next.units;
    queue_charge(job, (clock_seconds() - began) / (double)(scheduler->lane_count * hand->lane->status.workers));
    if (!ok || !next.units) {
        job_end(job, ok ? NULL : &err);
    } else if (job->stage == STAGE_PLANNING) {
        if (job->phase_number == 1)
            scheduler->kinds[job->kind_slot].first_class = next.rate_class;
        job_enqueue(job, STAGE_SHARDS);
        job_put_back(job, (struct range){ 0, next.units });
    }
    hand->job = NULL;
    job_step_returned(job);
}

static struct piece *open_piece(struct lane *lane, struct job *job, double now)
{
    struct error err;
    struct piece *piece = allocate(1, sizeof *piece, &err);

    if (!piece) {
        job_end(job, &err);
        return NULL;
    }
    remote_consider(job);
    const double aim = shard_aim(job, lane);
    const struct range range = job_take_shard(job, lane, aim, now);

    *piece = (struct piece){
        .shard = { .phase = &job->phase, .range = range },
        .job = job,
        .lane = lane,
        .sample = pace_sample_start(job_pace(job, lane), task_range_cost(job->task, &job->phase, range), aim, now),
        .total_cost_before = job_pace(job, lane)->total_cost,
        .total_seconds_before = job_pace(job, lane)->total_seconds,
    };
    LIST_INSERT_HEAD(&job->pieces, piece, link);
    return piece;
}

static void count_running_slices(struct lane *lane, int change, double now)
{
    if (lane->running_slices)
        lane->status.busy_seconds += now - lane->share_clock_at;
    lane->share_clock = lane_share_clock(lane, now);
    lane->share_clock_at = now;
    lane->running_slices += change;
}

static bool merge_piece(struct piece *piece, struct error *err)
{
    struct job *job = piece->job;
    bool ok;

    pthread_mutex_lock(&job->state_lock);
    if (job->is_part) {
        part_collect(job, piece);
        ok = bytes_check(&job->collected, err);
    } else {
        ok = job->task->kind->merge(job->task, job->state, &job->phase, piece->shard.range, &piece->shard.partial, err);
    }
    pthread_mutex_unlock(&job->state_lock);
    return ok;
}

enum slice_end { SLICE_PAUSED, SLICE_MERGED, SLICE_MAY_RETRY, SLICE_FAILED };

/* Without the lock. */
static enum slice_end work_on_piece(struct hand *hand, struct piece *piece, uint64_t failures, double seconds,
                                    struct error *err)
{
    enum step step = STEP_FAILED;
    enum slice_end end;

    if (hand_prepare(hand, failures, err))
        step = shard_run_slice(piece->job->task, &piece->shard, hand->worker, seconds, err);
    if (step == STEP_PAUSED)
        return SLICE_PAUSED;
    if (step == STEP_DONE)
        end = merge_piece(piece, err) ? SLICE_MERGED : SLICE_FAILED;
    else
        end = err->code == ERROR_DEVICE || err->code == ERROR_NO_MEMORY ? SLICE_MAY_RETRY : SLICE_FAILED;
    shard_clear(&piece->shard);
    return end;
}

/* Two long shards do not get equal halves of a device, so one alone says little. Their sum does. */
static void learn_from(struct piece *piece, struct pace *pace, double now)
{
    const double cost = pace->total_cost - piece->total_cost_before;
    const double seconds = pace->total_seconds - piece->total_seconds_before;

    if (piece->sample.seconds > piece->lane->scheduler->options.slice_seconds / 2 && cost > 0)
        piece->sample.seconds = piece->sample.cost * seconds / cost;
    piece->sample.ended = now;
    pace_learn(pace, &piece->sample);
}

static void record_merged(struct piece *piece, double now)
{
    struct lane *lane = piece->lane;
    struct job *job = piece->job;

    learn_from(piece, job_pace(job, lane), now);
    lane->status.shards++;
    lane->status.cells += piece->sample.cost;
    job->lanes[lane->index].shards++;
    job->expected_seconds += piece->sample.cost / job_machine_rate(job);
    health_forgive(lane, job);
    job_count_merged(job, piece->shard.range, piece->sample.cost);
    part_check_time(job, now);
}

static void count_slice(struct piece *piece, enum slice_end end, double seconds)
{
    struct pace *pace = job_pace(piece->job, piece->lane);
    const double progress = end == SLICE_MERGED ? 1 : MIN(MAX(piece->shard.progress, piece->progress), 1);

    pace->total_cost += (progress - piece->progress) * piece->sample.cost;
    pace->total_seconds += seconds;
    piece->sample.seconds += seconds;
    piece->progress = progress;
}

static void settle_piece(struct piece *piece, enum slice_end end, const struct error *err, double now)
{
    struct job *job = piece->job;

    piece->is_running = false;
    if (end == SLICE_PAUSED) {
        if (job->stage >= STAGE_ENDING || !lane_may_run(piece->lane, job))
            piece_drop(piece);
        return;
    }
    LIST_REMOVE(piece, link);
    if (end == SLICE_MERGED) {
        record_merged(piece, now);
    } else if (end == SLICE_MAY_RETRY) {
        job_put_back(job, piece->shard.range);
        health_strike(piece->lane, job, err);
    } else {
        job_end(job, err);
    }
    free(piece);
}

/* A short slice that took long was mostly waiting behind another worker's kernel, which is not its owner's doing. */
static double seconds_to_charge(double expected, double taken, double slice)
{
    return expected < slice / 8 && taken < 2 * slice ? MIN(taken, 4 * expected) : taken;
}

static void run_slice(struct hand *hand, struct piece *piece, double now)
{
    struct lane *lane = hand->lane;
    struct job *job = piece->job;
    const struct pace *pace = job_pace(job, lane);
    const double slice = lane->scheduler->options.slice_seconds, part_of_machine = pace->rate / job_machine_rate(job);
    const double expected = MIN(pace_seconds(pace, (1 - piece->progress) * piece->sample.cost), 1.25 * slice);
    const uint64_t failures = lane->status.failures;
    const double hurried_until = job_is_tiny(job) ? 0 : lane->hurried_until;
    struct error err;

    piece->is_running = true;
    count_running_slices(lane, 1, now);
    hand->slice_began = lane->share_clock;
    hand->slice_expected = expected;
    queue_charge(job, expected * part_of_machine);
    leave_lock(hand, job);
    const enum slice_end end = work_on_piece(hand, piece, failures, now < hurried_until ? slice / 4 : slice, &err);
    scheduler_lock(lane->scheduler);

    now = clock_seconds();
    count_running_slices(lane, -1, now);
    const double taken = lane->share_clock - hand->slice_began;
    hand->slice_expected = 0;
    hand->job = NULL;
    count_slice(piece, end, taken);
    queue_charge(job, (seconds_to_charge(expected, taken, slice) - expected) * part_of_machine);
    settle_piece(piece, end, &err, now);
    job_update_progress(job);

    const bool goes_on = job->stage == STAGE_SHARDS, is_phase_done = goes_on && !job->unmerged_units;
    job->waiting_since = now;
    job_step_returned(job);
    if (is_phase_done && job->is_part)
        job_end(job, NULL);
    else if (is_phase_done)
        run_plan(hand, job);
    else if (goes_on)
        queue_place(job);
}

static void take_step(struct hand *hand, struct job *job, double now)
{
    /* A small part is the end of a large job, and no sign of clients that wait. */
    if (job_is_tiny(job) && !job->is_part && owners_have_long_job(job->scheduler)) {
        hand->lane->hurried_until = now + HURRY_SECONDS;
        hand->lane->hand_kept_until = now + KEEP_HAND_SECONDS;
    }
    hand->lane->idle_at = now + SCHEDULER_IDLE_SECONDS;
    queue_serve(job);
    if (job->stage == STAGE_TO_PLAN) {
        if (!joint_try(job))
            run_plan(hand, job);
        return;
    }
    if (job->public_state == JOB_QUEUED)
        job_mark_started(job);
    struct piece *piece = job_paused_piece(job, hand->lane);
    if (piece || (piece = open_piece(hand->lane, job, now)))
        run_slice(hand, piece, now);
}

static void sleep_until(struct lane *lane, double until)
{
    lane->idle_hands++;
    scheduler_wait(lane->scheduler, &lane->wake, until);
    lane->idle_hands--;
    lane->is_waking = false;
}

/* The number of a tiny job that a hand of the lane is working on, or 0. */
static uint64_t tiny_job_under_way(const struct lane *lane)
{
    for (const struct hand *hand = lane->hands; hand < lane->hands + lane->status.workers; hand++)
        if (hand->job && job_is_tiny(hand->job))
            return hand->job->number;
    return 0;
}

/* A device runs one kernel at a time, so each of a tiny job's few launches would wait behind a whole slice of a large
 * one. The large one therefore lets it finish first, but waits only briefly, and for one job a turn. */
static void give_way(struct lane *lane, uint64_t tiny_job, double now)
{
    const double until = now + lane->scheduler->options.slice_seconds / 4;

    while (tiny_job_under_way(lane) == tiny_job && clock_seconds() < until)
        sleep_until(lane, until);
}

/* Other lanes' claims on a job rest on forecasts that fade with time, so a lane that was passed over looks again. */
static void rest(struct hand *hand, double now)
{
    struct lane *lane = hand->lane;
    struct scheduler *scheduler = lane->scheduler;
    const bool may_be_needed = scheduler->lane_count > 1 && scheduler->queued_jobs;

    if (lane->idle_at == 0 || now < lane->idle_at) {
        sleep_until(lane, may_be_needed ? now + 2 * scheduler->options.slice_seconds : lane->idle_at);
        return;
    }
    lane->idle_at = 0;
    scheduler_unlock(scheduler);
    device_return_memory(lane->device);
    scheduler_lock(scheduler);
}

static void do_chores(struct scheduler *scheduler)
{
    scheduler_unlock(scheduler);
    scheduler_lock(scheduler);
}

void *hand_main(void *argument)
{
    struct hand *hand = argument;
    struct lane *lane = hand->lane;
    struct scheduler *scheduler = lane->scheduler;
    bool has_given_way = false;

    scheduler_lock(scheduler);
    while (!scheduler->is_stopping) {
        const double now = clock_seconds();
        struct job *job;
        uint64_t tiny_job;

        if (scheduler_has_chores(scheduler)) {
            pool_wake(scheduler);
            do_chores(scheduler);
        } else if (lane->status.health != DEVICE_READY) {
            health_step(hand);
        } else if (!(job = queue_next(lane, now))) {
            pool_wake(scheduler);
            if (!scheduler_has_chores(scheduler))
                rest(hand, now);
        } else if (!has_given_way && !job_is_tiny(job) && (tiny_job = tiny_job_under_way(lane))) {
            give_way(lane, tiny_job, now);
            has_given_way = true;
        } else {
            has_given_way = has_given_way && job_is_tiny(job);
            take_step(hand, job, now);
        }
    }
    scheduler_unlock(scheduler);
    worker_destroy(hand->worker);
    return NULL;
}
