#include "sched/pace.h"

#define MOST_RISE 8.0 /* In one step; a shard whose cost was overstated must not make the next one huge. */
#define TRUSTED_SECONDS 10
#define LEAST_TELLING_SECONDS 0.008

struct pace pace_guess(const struct device *device)
{
    const double per_unit = device->is_cpu ? 1e9 : 5e9;

    return (struct pace){ .rate = per_unit * MAX(device->compute_units, 1), .overhead = 50e-6 };
}

/* Judged by the line through this shard and the larger one that overran before it. */
static bool is_mostly_fixed_cost(const struct pace *pace, const struct pace_sample *sample)
{
    if (sample->cost >= 0.55 * pace->late_cost)
        return false;
    const double seconds_per_cost = (pace->late_seconds - sample->seconds) / (pace->late_cost - sample->cost);

    return seconds_per_cost * sample->cost < sample->seconds / 2;
}

/* Where each shard has a large fixed cost, cutting it smaller lowers the measured rate, which would cut the next one
 * smaller still, down to single units. */
static void watch_for_fixed_cost(struct pace *pace, const struct pace_sample *sample)
{
    pace->least_cost *= 0.97;
    if (sample->seconds < 1.1 * sample->aim) {
        pace->late_cost = pace->late_seconds = 0;
    } else if (sample->cost > pace->late_cost) {
        pace->late_cost = sample->cost;
        pace->late_seconds = sample->seconds;
    } else if (is_mostly_fixed_cost(pace, sample)) {
        pace->least_cost = MAX(pace->least_cost, 4 * sample->cost);
        pace->late_cost = pace->late_seconds = 0;
    }
}

static void learn_overhead(struct pace *pace, double seen)
{
    if (seen < pace->overhead)
        pace->overhead += (MAX(seen, 1e-6) - pace->overhead) / 4;
    else
        pace->overhead += (MIN(seen, 2 * pace->overhead) - pace->overhead) / 16;
}

void pace_learn(struct pace *pace, const struct pace_sample *sample)
{
    const double seconds = MAX(sample->seconds, 1e-7), seen = sample->cost / seconds;
    const double expected = sample->cost / pace->rate;
    const bool has_stalled = seconds > 2 * sample->aim;
    /* Shards that ran side by side may have waited for the same compile, so they count as one. */
    const bool stalls_again = has_stalled && pace->stalled_at > 0 && sample->began >= pace->stalled_at;

    if (!has_stalled || pace->stalled_at == 0 || stalls_again)
        pace->stalled_at = has_stalled ? sample->ended : 0;
    watch_for_fixed_cost(pace, sample);
    /* A shard of a few milliseconds is mostly overhead. */
    const bool tells_little = seconds < LEAST_TELLING_SECONDS || (has_stalled && !stalls_again);
    if (seen > 1.1 * pace->rate)
        pace->trusted_until = 0;
    else if (!tells_little)
        pace->trusted_until = sample->ended + TRUSTED_SECONDS;
    if (seen > 1.5 * pace->rate)
        pace->rate = MIN(seen, MOST_RISE * pace->rate);
    else if (stalls_again && sample->cost > 0)
        pace->rate = MAX(seen, pace->rate / 64);
    else if (seen > pace->rate || expected > sample->aim / 8)
        pace->rate += (MAX(seen, pace->rate / 4) - pace->rate) / 3;
    else
        learn_overhead(pace, seconds - expected);
}
