/* Waiting for what another thread or process does. */
#pragma once

#include "base/clock.h"
#include "tests/support/testing.h"

static inline void sleep_seconds(double seconds)
{
    const struct timespec time = clock_timespec(seconds);

    nanosleep(&time, NULL);
}

/* Polls `condition`, ever less often. The limit is only there to end a test that hangs. */
#define AWAIT(condition)                                                                                               \
    for (const double await_began = clock_seconds(); !(condition);                                                     \
         sleep_seconds(0.0002 + MIN((clock_seconds() - await_began) / 10, 0.05)))                                      \
    EXPECT(clock_seconds() < await_began + 120, "never came true: %s", #condition)
