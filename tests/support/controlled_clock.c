#include "tests/support/controlled_clock.h"

#include <stdatomic.h>

#include "tests/support/waiting.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names. */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __real_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t limit_raised = PTHREAD_COND_INITIALIZER;
static _Atomic double now; /* 0 while the real clock counts. */
static double limit;
static atomic_bool is_anyone_blocked;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    const double seconds = now;

    if (clock != CLOCK_MONOTONIC || seconds == 0)
        return __real_clock_gettime(clock, time);
    *time = clock_timespec(seconds);
    return 0;
}

/* Wakes early, as any wait may, so that the caller looks at the clock again. */
int __wrap_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until)
{
    struct timespec soon;

    if (now == 0)
        return __real_pthread_cond_timedwait(condition, mutex, until);
    __real_clock_gettime(CLOCK_MONOTONIC, &soon);
    soon = clock_timespec((double)soon.tv_sec + (double)soon.tv_nsec * 1e-9 + 0.001);
    __real_pthread_cond_timedwait(condition, mutex, &soon);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void controlled_clock_start(void)
{
    pthread_mutex_lock(&lock);
    now = limit = clock_seconds();
    pthread_mutex_unlock(&lock);
}

void controlled_clock_spend(double seconds)
{
    pthread_mutex_lock(&lock);
    while (now >= limit) {
        is_anyone_blocked = true;
        pthread_cond_wait(&limit_raised, &lock);
    }
    now = now + seconds;
    pthread_mutex_unlock(&lock);
}

void controlled_clock_allow(double seconds)
{
    pthread_mutex_lock(&lock);
    limit = now + seconds;
    is_anyone_blocked = false;
    pthread_cond_broadcast(&limit_raised);
    pthread_mutex_unlock(&lock);
}

void controlled_clock_run(double seconds)
{
    controlled_clock_allow(seconds);
    AWAIT(is_anyone_blocked);
}

void controlled_clock_end(void)
{
    now = 0;
}
