/* Which device takes a job's next range, and how much of it.
 *
 * What is left of a phase is shared out so that all devices would end together, given when each comes free and how
 * fast it is. A device takes no more than its share, and nothing if even one unit would hold up the end. */
#include <math.h>

#include "sched/internal.h"

#define SLOW_DEVICE_DISCOUNT 0.75 /* An overrun on a slow device costs far more than the help that it forgoes. */
#define LEAST_SPLIT_SECONDS 1e-3  /* Less work than this is not worth a second worker's wake-up. */

struct prospect {
    double start; /* Seconds until a new shard would get going. */
    double rate;  /* 0 for a device that takes no part. */
};

struct forecast {
    struct prospect executors[MOST_DEVICES];
    size_t count;
    double end;       /* Seconds until the work is done, if it can be cut anywhere. */
    bool wants_trial; /* A slower device, whose rate is not to be trusted, has time for a shard that would tell. */
};

bool executor_may_run(const struct executor *executor, const struct job *job)
{
    return executor->status.health == DEVICE_READY && !(executor->status.failed_kinds >> job->kind_slot & 1) &&
           !executor_is_barred(executor, job);
}

double job_machine_rate(const struct job *job)
{
    const struct scheduler *scheduler = job->scheduler;
    double rate = 0;

    for (struct executor *executor = scheduler->executors; executor < scheduler->executors + scheduler->executor_count;
         executor++)
        if (executor_may_run(executor, job))
            rate += job_pace(job, executor)->rate;
    return rate > 0 ? rate : job_pace(job, scheduler->executors)->rate;
}

/* A slow device works from the far end of what is left. That leaves the fast ones whole blocks, and gives it the small
 * units of kinds that sort theirs by size. */
static bool is_slow(const struct job *job, struct executor *executor)
{
    const struct scheduler *scheduler = job->scheduler;

    for (struct executor *other = scheduler->executors; other < scheduler->executors + scheduler->executor_count;
         other++)
        if (executor_may_run(other, job) && job_pace(job, executor)->rate < job_pace(job, other)->rate / 2)
            return true;
    return false;
}

static uint64_t next_unit_for(const struct job *job, struct executor *executor)
{
    const struct range *next = job_next_range(job);

    return is_slow(job, executor) ? next->first + next->count - 1 : next->first;
}

static double next_unit_cost(const struct job *job, struct executor *executor)
{
    return task_range_cost(job->task, &job->phase, (struct range){ next_unit_for(job, executor), 1 });
}

double executor_share_clock(const struct executor *executor, double now)
{
    return executor->share_clock +
           (executor->running_slices ? (now - executor->share_clock_at) / executor->running_slices : 0);
}

struct active_shard *job_paused_shard(const struct job *job, const struct executor *executor)
{
    struct active_shard *active, *oldest = NULL;

    LIST_FOREACH (active, &job->active_shards, link)
        if (active->executor == executor && !active->is_running)
            oldest = active;
    return oldest;
}

double job_open_cost(const struct job *job, const struct executor *executor)
{
    const struct active_shard *active;
    double cost = 0;

    LIST_FOREACH (active, &job->active_shards, link)
        if (!executor || active->executor == executor)
            cost += (1 - active->progress) * active->sample.cost;
    return cost;
}

/* Until the device is through its running slices and the job's open shards. A slice that is late is taken to need as
 * long again, so that a stuck device loses its claim. */
static double seconds_until_free(const struct job *job, struct executor *executor, double now)
{
    const double clock = executor_share_clock(executor, now);
    double slices = 0, shards = job_open_cost(job, executor) / job_pace(job, executor)->rate;

    for (const struct worker_thread *thread = executor->threads; thread < executor->threads + executor->status.workers;
         thread++) {
        if (thread->slice_expected > 0) {
            slices += fabs(thread->slice_expected - (clock - thread->slice_began));
            if (thread->job == job)
                shards -= clock - thread->slice_began;
        }
    }
    return MAX(slices, shards);
}

/* The time at which the devices, each joining when it can, have together done `cost`. */
static double common_end(const struct forecast *forecast, double cost)
{
    double end = INFINITY;

    /* Each pass leaves out the devices that would join after the last pass's end, which can only bring it nearer. */
    for (size_t pass = 0; pass < forecast->count; pass++) {
        double rate = 0, head_start = 0;

        for (const struct prospect *executor = forecast->executors; executor < forecast->executors + forecast->count;
             executor++) {
            if (executor->start <= end) {
                rate += executor->rate;
                head_start += executor->rate * executor->start;
            }
        }
        if (rate == 0 || (cost + head_start) / rate >= end)
            break;
        end = (cost + head_start) / rate;
    }
    return end;
}

/* Open shards count, so that what a fast device leaves for a slow one is still shared by their rates. */
static bool is_too_small_to_split(const struct job *job, double cost)
{
    return cost + job_open_cost(job, NULL) < LEAST_SPLIT_SECONDS * job_machine_rate(job);
}

/* How much earlier than the others a slow device should aim to end. A CPU's last unit may be left to one core. */
static double slow_margin(const struct job *job, struct executor *executor)
{
    const unsigned cores = executor->device->is_cpu ? executor->device->compute_units : 0;

    return LEAST_SPLIT_SECONDS + next_unit_cost(job, executor) * cores / job_pace(job, executor)->rate;
}

static void make_forecast(struct forecast *forecast, const struct job *job, const struct executor *asking, double cost,
                          double now)
{
    const struct scheduler *scheduler = job->scheduler;
    /* A job that busy devices have left waiting is behind others there, and likely to wait as long again. */
    const double neglect = job->busy_steps ? 0 : now - job->waiting_since;
    const bool is_shared = job->stage == STAGE_SHARDS && !is_too_small_to_split(job, cost);
    double earliest_trial = INFINITY;

    forecast->count = scheduler->executor_count;
    for (size_t i = 0; i < forecast->count; i++) {
        struct executor *executor = &scheduler->executors[i];
        const struct pace *pace = job_pace(job, executor);
        const bool is_crowded = executor != asking && !executor->idle_workers;
        struct prospect *prospect = &forecast->executors[i];

        *prospect = (struct prospect){
            .start = seconds_until_free(job, executor, now) + pace->overhead + (is_crowded ? neglect : 0),
            .rate = executor_may_run(executor, job) ? pace->rate : 0,
        };
        if (prospect->rate == 0 || !is_slow(job, executor))
            continue;
        prospect->rate *= SLOW_DEVICE_DISCOUNT;
        if (is_shared)
            prospect->start += slow_margin(job, executor);
        if (executor != asking && now >= pace->trusted_until)
            earliest_trial = MIN(earliest_trial, prospect->start);
    }
    forecast->end = common_end(forecast, cost);
    forecast->wants_trial = earliest_trial + scheduler->options.slice_seconds / 2 < forecast->end;
}

static double finish_time(const struct prospect *executor, double cost)
{
    return executor->rate > 0 ? executor->start + cost / executor->rate : INFINITY;
}

/* Whether `executor` should begin on work of cost `total`, of which it must take at least `least`. The device that
 * would finish `least` soonest always should, so some device always does. */
static bool is_worth_taking(const struct job *job, const struct executor *executor, double total, double least,
                            double now)
{
    struct forecast forecast;

    make_forecast(&forecast, job, executor, total, now);
    const struct prospect *own = &forecast.executors[executor->index];
    const double finish = finish_time(own, least);

    if (finish + LEAST_SPLIT_SECONDS / 4 <= forecast.end)
        return true;
    for (size_t i = 0; i < forecast.count; i++)
        if (finish_time(&forecast.executors[i], least) < finish)
            return false;
    return true;
}

/* With a worker free, a tiny job waits for one running kernel. Without, also for the one queued behind that. */
static bool would_take_reserved_worker(const struct job *job, const struct executor *executor, double now)
{
    unsigned taken = 0;

    if (now >= executor->worker_reserved_until || !job_is_long(job))
        return false;
    for (const struct worker_thread *thread = executor->threads; thread < executor->threads + executor->status.workers;
         thread++)
        taken += thread->job && job_is_long(thread->job);
    return taken && taken + 1 >= executor->status.workers;
}

bool job_has_step_for(const struct job *job, struct executor *executor, double now)
{
    const bool is_alone = job->scheduler->executor_count == 1;

    if (!executor_may_run(executor, job) || would_take_reserved_worker(job, executor, now))
        return false;
    if (job->stage == STAGE_TO_PLAN) {
        const double cost = MAX(job->task->cost - job->merged_cost, 0);

        return is_alone || is_worth_taking(job, executor, cost, cost, now);
    }
    if (job_paused_shard(job, executor))
        return true;
    if (job->stage != STAGE_SHARDS || !job_next_range(job))
        return false;
    if (is_alone)
        return true;
    /* One shard at a time shows a slow device's true rate, and leaves the others work to take if it lags. */
    if (is_slow(job, executor) && job_open_cost(job, executor) > 0)
        return false;
    const double least =
        is_too_small_to_split(job, job->pending_cost) ? job->pending_cost : next_unit_cost(job, executor);
    return is_worth_taking(job, executor, job->pending_cost, least, now);
}

double shard_aim(const struct job *job, struct executor *executor)
{
    const struct job_kind *kind = job->task->kind;
    const double stretch =
        kind->stretch ? kind->stretch(job->task, &job->phase, next_unit_for(job, executor), executor->device) : 1;

    const double slice = job->scheduler->options.slice_seconds;

    return MAX(job->is_part ? MIN(slice * stretch, job->part_seconds / 2) : slice * stretch, slice);
}

static double executor_share(const struct job *job, struct executor *executor, double now)
{
    struct forecast forecast;

    if (job->scheduler->executor_count == 1 || is_too_small_to_split(job, job->pending_cost))
        return job->pending_cost;
    make_forecast(&forecast, job, executor, job->pending_cost, now);
    const struct prospect *own = &forecast.executors[executor->index];

    /* A crumb that is left over costs more in overhead than it saves. A slow device can spend its discount on one. */
    const double allowance = is_slow(job, executor) ? 1.1 : 1.01;
    if (!forecast.wants_trial &&
        finish_time(own, job->pending_cost) <= allowance * forecast.end + LEAST_SPLIT_SECONDS / 4)
        return job->pending_cost;
    return own->rate * MAX(forecast.end - own->start, LEAST_SPLIT_SECONDS / 4);
}

static bool has_several_blocks(const struct job *job)
{
    const struct job_kind *kind = job->task->kind;

    return kind->block &&
           task_range_cost(job->task, &job->phase, kind->block(job->task, &job->phase, job_next_range(job)->first)) <=
               job->pending_cost / 2;
}

/* A second shard's packing and merging overlap the first one's kernel. A GPU does better with one wide shard, so there
 * only whole blocks are left. Halving only while the other workers have nothing keeps the tail from crumbling into ever
 * smaller shards. */
static bool should_leave_half(const struct job *job, struct executor *executor, double share)
{
    return (executor->device->is_cpu ? executor->device->compute_units > 1 : has_several_blocks(job)) &&
           executor->idle_workers && !executor->running_slices && !is_slow(job, executor) &&
           share > 2 * LEAST_SPLIT_SECONDS * job_pace(job, executor)->rate;
}

/* A kind that wants long shards loses more by crumbs at the end than the devices gain by ending together. */
double shard_least_seconds(const struct job *job, double aim)
{
    const double slice = job->scheduler->options.slice_seconds;

    return MIN(MAX(aim / 2, slice), 5 * slice);
}

/* What is left for `executor` to take if all nodes are to end together. */
static double cluster_share(const struct job *job, struct executor *executor)
{
    const double left = job->pending_cost + job_open_cost(job, NULL) + job->remote_cost;

    return left * job_pace(job, executor)->rate / (job_machine_rate(job) + job->remote_rate) -
           job_open_cost(job, executor);
}

/* A shard cannot be taken back, and its size rests on estimates. So where others share the work, a long shard takes
 * only half of what seems due, and later ones make up for any error. */
static struct budget shard_budget(const struct job *job, struct executor *executor, double aim, double now)
{
    const struct pace *pace = job_pace(job, executor);
    const double least_seconds = shard_least_seconds(job, aim), least = pace_cost(pace, least_seconds);
    double share = executor_share(job, executor, now), full = pace_cost(pace, aim);

    if (job->remote_rate > 0) {
        const double due = cluster_share(job, executor);

        full = MIN(full, MAX(due / 2, least));
        /* Saving a shard's fixed cost is no reason to keep every other node waiting. */
        share = MIN(share, MAX(due, 1.3 * least_seconds * pace->rate));
    }
    if (is_slow(job, executor))
        full = MIN(full, MAX(share / 2, pace_cost(pace, job->scheduler->options.slice_seconds)));
    else if (executor->device->is_cpu && share < job->pending_cost)
        full = MIN(full, MAX(share / 2, least));
    if (!job->is_part && job->remote_rate == 0 && should_leave_half(job, executor, share))
        share /= 2;
    return (struct budget){ .wanted = share <= 1.25 * full ? share : full, .most = MIN(share, 3 * full) };
}

struct range job_take_shard(struct job *job, struct executor *executor, double aim, double now)
{
    const struct budget budget = shard_budget(job, executor, aim, now);

    return is_slow(job, executor) ? job_take_last(job, budget.wanted) : job_take_range(job, budget);
}
