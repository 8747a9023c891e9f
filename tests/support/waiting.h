/* Waiting for what another thread or process does. */
#pragma once

#include "base/clock.h"
#include "tests/support/testing.h"

static inline void sleep_seconds(double seconds)
{
    const struct timespec time = clock_timespec(seconds);

    nanosleep(&time, NULL);
}

/* On a clock that no test controls. */
static inline double real_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Polls `condition`, ever less often. The limit is only there to end a test that hangs. */
#define AWAIT(condition)                                                                                               \
    for (const double await_began = real_seconds(); !(condition);                                                      \
         sleep_seconds(0.0002 + MIN((real_seconds() - await_began) / 10, 0.05)))                                       \
    EXPECT(real_seconds() < await_began + 120, "never came true: %s", #condition)
