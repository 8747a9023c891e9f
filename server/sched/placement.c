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
    double rate;  /* 0 for a lane that takes no part. */
};

struct forecast {
    struct prospect lanes[MOST_LANES];
    size_t count;
    double end;       /* Seconds until the work is done, if it can be cut anywhere. */
    bool wants_trial; /* A slower lane, whose rate is not to be trusted, has time for a shard that would tell. */
};

bool lane_may_run(const struct lane *lane, const struct job *job)
{
    return lane->status.health == DEVICE_READY && !lane_is_barred(lane, job);
}

double job_machine_rate(const struct job *job)
{
    const struct scheduler *scheduler = job->scheduler;
    double rate = 0;

    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + scheduler->lane_count; lane++)
        if (lane_may_run(lane, job))
            rate += job_pace(job, lane)->rate;
    return rate > 0 ? rate : job_pace(job, scheduler->lanes)->rate;
}

/* A slow device works from the far end of what is left. That leaves the fast ones whole blocks, and gives it the small
 * units of kinds that sort theirs by size. */
static bool is_slow(const struct job *job, struct lane *lane)
{
    const struct scheduler *scheduler = job->scheduler;

    for (struct lane *other = scheduler->lanes; other < scheduler->lanes + scheduler->lane_count; other++)
        if (lane_may_run(other, job) && job_pace(job, lane)->rate < job_pace(job, other)->rate / 2)
            return true;
    return false;
}

static uint64_t next_unit_for(const struct job *job, struct lane *lane)
{
    const struct range *next = job_next_range(job);

    return is_slow(job, lane) ? next->first + next->count - 1 : next->first;
}

static double next_unit_cost(const struct job *job, struct lane *lane)
{
    return task_range_cost(job->task, &job->phase, (struct range){ next_unit_for(job, lane), 1 });
}

double lane_share_clock(const struct lane *lane, double now)
{
    return lane->share_clock + (lane->running_slices ? (now - lane->share_clock_at) / lane->running_slices : 0);
}

struct piece *job_paused_piece(const struct job *job, const struct lane *lane)
{
    struct piece *piece, *oldest = NULL;

    LIST_FOREACH (piece, &job->pieces, link)
        if (piece->lane == lane && !piece->is_running)
            oldest = piece;
    return oldest;
}

double job_open_cost(const struct job *job, const struct lane *lane)
{
    const struct piece *piece;
    double cost = 0;

    LIST_FOREACH (piece, &job->pieces, link)
        if (!lane || piece->lane == lane)
            cost += (1 - piece->progress) * piece->sample.cost;
    return cost;
}

/* Until the lane is through its running slices and the job's open shards. A slice that is late is taken to need as
 * long again, so that a stuck device loses its claim. */
static double seconds_until_free(const struct job *job, struct lane *lane, double now)
{
    const double clock = lane_share_clock(lane, now);
    double slices = 0, shards = job_open_cost(job, lane) / job_pace(job, lane)->rate;

    for (const struct hand *hand = lane->hands; hand < lane->hands + lane->status.workers; hand++) {
        if (hand->slice_expected > 0) {
            slices += fabs(hand->slice_expected - (clock - hand->slice_began));
            if (hand->job == job)
                shards -= clock - hand->slice_began;
        }
    }
    return MAX(slices, shards);
}

/* The time at which the lanes, each joining when it can, have together done `cost`. */
static double common_end(const struct forecast *forecast, double cost)
{
    double end = INFINITY;

    /* Each pass leaves out the lanes that would join after the previous pass's end, which can only bring it nearer. */
    for (size_t pass = 0; pass < forecast->count; pass++) {
        double rate = 0, head_start = 0;

        for (const struct prospect *lane = forecast->lanes; lane < forecast->lanes + forecast->count; lane++) {
            if (lane->start <= end) {
                rate += lane->rate;
                head_start += lane->rate * lane->start;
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
static double slow_margin(const struct job *job, struct lane *lane)
{
    const unsigned cores = lane->device->is_cpu ? lane->device->compute_units : 0;

    return LEAST_SPLIT_SECONDS + next_unit_cost(job, lane) * cores / job_pace(job, lane)->rate;
}

static void make_forecast(struct forecast *forecast, const struct job *job, const struct lane *asking, double cost,
                          double now)
{
    const struct scheduler *scheduler = job->scheduler;
    /* A job that busy lanes have left waiting is behind others there, and likely to wait as long again. */
    const double neglect = job->busy_steps ? 0 : now - job->waiting_since;
    const bool is_shared = job->stage == STAGE_SHARDS && !is_too_small_to_split(job, cost);
    double earliest_trial = INFINITY;

    forecast->count = scheduler->lane_count;
    for (size_t i = 0; i < forecast->count; i++) {
        struct lane *lane = &scheduler->lanes[i];
        const struct pace *pace = job_pace(job, lane);
        const bool is_crowded = lane != asking && !lane->idle_hands;
        struct prospect *prospect = &forecast->lanes[i];

        *prospect = (struct prospect){
            .start = seconds_until_free(job, lane, now) + pace->overhead + (is_crowded ? neglect : 0),
            .rate = lane_may_run(lane, job) ? pace->rate : 0,
        };
        if (prospect->rate == 0 || !is_slow(job, lane))
            continue;
        prospect->rate *= SLOW_DEVICE_DISCOUNT;
        if (is_shared)
            prospect->start += slow_margin(job, lane);
        if (lane != asking && now >= pace->trusted_until)
            earliest_trial = MIN(earliest_trial, prospect->start);
    }
    forecast->end = common_end(forecast, cost);
    forecast->wants_trial = earliest_trial + scheduler->options.slice_seconds / 2 < forecast->end;
}

static double finish_time(const struct prospect *lane, double cost)
{
    return lane->rate > 0 ? lane->start + cost / lane->rate : INFINITY;
}

/* Whether `lane` should begin on work of cost `total`, of which it must take at least `least`. The lane that would
 * finish `least` soonest always should, so some lane always does. */
static bool is_worth_taking(const struct job *job, const struct lane *lane, double total, double least, double now)
{
    struct forecast forecast;

    make_forecast(&forecast, job, lane, total, now);
    const struct prospect *own = &forecast.lanes[lane->index];
    const double finish = finish_time(own, least);

    if (finish + LEAST_SPLIT_SECONDS / 4 <= forecast.end)
        return true;
    for (size_t i = 0; i < forecast.count; i++)
        if (finish_time(&forecast.lanes[i], least) < finish)
            return false;
    return true;
}

/* With a hand free, a tiny job waits for one running kernel. Without, it also waits for the one queued behind that. */
static bool would_take_kept_hand(const struct job *job, const struct lane *lane, double now)
{
    unsigned taken = 0;

    if (now >= lane->hand_kept_until || !job_is_long(job))
        return false;
    for (const struct hand *hand = lane->hands; hand < lane->hands + lane->status.workers; hand++)
        taken += hand->job && job_is_long(hand->job);
    return taken && taken + 1 >= lane->status.workers;
}

bool job_has_step_for(const struct job *job, struct lane *lane, double now)
{
    const bool is_alone = job->scheduler->lane_count == 1;

    if (!lane_may_run(lane, job) || would_take_kept_hand(job, lane, now))
        return false;
    if (job->stage == STAGE_TO_PLAN) {
        const double cost = MAX(job->task->cost - job->merged_cost, 0);

        return is_alone || is_worth_taking(job, lane, cost, cost, now);
    }
    if (job_paused_piece(job, lane))
        return true;
    if (job->stage != STAGE_SHARDS || !job_next_range(job))
        return false;
    if (is_alone)
        return true;
    /* One shard at a time shows a slow device's true rate, and leaves the others work to take if it lags. */
    if (is_slow(job, lane) && job_open_cost(job, lane) > 0)
        return false;
    const double least = is_too_small_to_split(job, job->pending_cost) ? job->pending_cost : next_unit_cost(job, lane);
    return is_worth_taking(job, lane, job->pending_cost, least, now);
}

double shard_aim(const struct job *job, struct lane *lane)
{
    const struct job_kind *kind = job->task->kind;
    const double stretch =
        kind->stretch ? kind->stretch(job->task, &job->phase, next_unit_for(job, lane), lane->device) : 1;

    const double slice = job->scheduler->options.slice_seconds;

    return MAX(job->is_part ? MIN(slice * stretch, job->part_seconds / 2) : slice * stretch, slice);
}

static double lane_share(const struct job *job, struct lane *lane, double now)
{
    struct forecast forecast;

    if (job->scheduler->lane_count == 1 || is_too_small_to_split(job, job->pending_cost))
        return job->pending_cost;
    make_forecast(&forecast, job, lane, job->pending_cost, now);
    const struct prospect *own = &forecast.lanes[lane->index];

    /* A crumb that is left over costs more in overhead than it saves. A slow device can spend its discount on one. */
    const double allowance = is_slow(job, lane) ? 1.1 : 1.01;
    if (!forecast.wants_trial &&
        finish_time(own, job->pending_cost) <= allowance * forecast.end + LEAST_SPLIT_SECONDS / 4)
        return job->pending_cost;
    return own->rate * MAX(forecast.end - own->start, LEAST_SPLIT_SECONDS / 4);
}

/* On a CPU, a second shard's packing and merging overlap the first one's kernel. A GPU does better with one wide
 * shard. Halving only while the other workers have nothing keeps the tail from crumbling into ever smaller shards. */
static bool should_leave_half(const struct job *job, struct lane *lane, double share)
{
    return lane->device->is_cpu && lane->device->compute_units > 1 && lane->idle_hands && !lane->running_slices &&
           !is_slow(job, lane) && share > 2 * LEAST_SPLIT_SECONDS * job_pace(job, lane)->rate;
}

/* A kind that wants long shards loses more by crumbs at the end than the devices gain by ending together. */
double shard_least_seconds(const struct job *job, double aim)
{
    const double slice = job->scheduler->options.slice_seconds;

    return MIN(MAX(aim / 2, slice), 5 * slice);
}

/* What is left for `lane` to take if all nodes are to end together. */
static double cluster_share(const struct job *job, struct lane *lane)
{
    const double left = job->pending_cost + job_open_cost(job, NULL) + job->remote_cost;

    return left * job_pace(job, lane)->rate / (job_machine_rate(job) + job->remote_rate) - job_open_cost(job, lane);
}

/* A shard cannot be taken back, and its size rests on estimates. So where others share the work, a long shard takes
 * only half of what seems due, and later ones make up for any error. */
static struct budget shard_budget(const struct job *job, struct lane *lane, double aim, double now)
{
    const struct pace *pace = job_pace(job, lane);
    const double least_seconds = shard_least_seconds(job, aim), least = pace_cost(pace, least_seconds);
    double share = lane_share(job, lane, now), full = pace_cost(pace, aim);

    if (job->remote_rate > 0) {
        const double due = cluster_share(job, lane);

        full = MIN(full, MAX(due / 2, least));
        /* Saving a shard's fixed cost is no reason to keep every other node waiting. */
        share = MIN(share, MAX(due, 1.3 * least_seconds * pace->rate));
    }
    if (is_slow(job, lane))
        full = MIN(full, MAX(share / 2, pace_cost(pace, job->scheduler->options.slice_seconds)));
    else if (lane->device->is_cpu && share < job->pending_cost)
        full = MIN(full, MAX(share / 2, least));
    if (!job->is_part && job->remote_rate == 0 && should_leave_half(job, lane, share))
        share /= 2;
    return (struct budget){ .wanted = share <= 1.25 * full ? share : full, .most = MIN(share, 3 * full) };
}

struct range job_take_shard(struct job *job, struct lane *lane, double aim, double now)
{
    const struct budget budget = shard_budget(job, lane, aim, now);

    return is_slow(job, lane) ? job_take_last(job, budget.wanted) : job_take_range(job, budget);
}
