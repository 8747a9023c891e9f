/* How fast one device runs one class of work, learnt from finished shards: seconds = overhead + cost / rate.
 *
 * Whatever disturbs a shard (a compile, another queue's kernel, a busy host) makes it slower, never faster. So a fast
 * shard is believed at once, and a slow one only if it was large or its slowness repeats. */
#pragma once

#include "device/device.h"

struct pace {
    double rate;     /* Cost a second, with the device to itself. */
    double overhead; /* Seconds that even an empty shard takes. */
    /* Shards are not cut below this cost, because smaller ones were seen to take about as long. Fades. */
    double least_cost;
    double late_cost, late_seconds;   /* The largest of a run of shards that overran; zeros outside such a run. */
    double total_cost, total_seconds; /* Of all slices so far. */
    double stalled_at;                /* When the previous shard ended, if it took several times too long; else 0. */
    /* Until then the rate is good enough to leave the device out by. Otherwise it would never get to mend a low one. */
    double trusted_until;
};

struct pace_sample {
    double cost;
    double seconds; /* The device's time, shared out among the workers that used it at once. */
    double aim;     /* The seconds that a full shard was meant to take. */
    double began, ended;
};

/* A guess on the slow side, since a shard that is too small costs less than one that is too large. */
struct pace pace_guess(const struct device *device);
void pace_learn(struct pace *pace, const struct pace_sample *sample);

static inline double pace_seconds(const struct pace *pace, double cost)
{
    return pace->overhead + cost / pace->rate;
}

/* The cost of a shard that should last `seconds`. */
static inline double pace_cost(const struct pace *pace, double seconds)
{
    return MAX(pace->rate * seconds, pace->least_cost);
}

/* A shard that was rounded up to whole units or blocks is meant to take longer, and is not late for doing so. */
static inline struct pace_sample pace_sample_start(const struct pace *pace, double cost, double aim, double now)
{
    return (struct pace_sample){ .cost = cost, .aim = aim * MAX(cost / pace_cost(pace, aim), 1), .began = now };
}
