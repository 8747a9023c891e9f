/* A few threads for work that must not hold up an HTTP thread. Thread-safe.
 *
 * Each key has a queue, first in, first out. The queue with the fewest running tasks goes next. */
#pragma once

#include <sys/queue.h>

#include "base/error.h"

struct pool;

/* Lives in the caller's own memory, so that submitting cannot fail. It may be submitted again once it has begun. */
struct pool_task {
    void (*run)(void *context);
    void *context;
    struct pool_task *next;
};

/* Starts as zeros, and outlives the pool. */
struct pool_queue {
    struct pool_task *first, *last;
    unsigned running;
    TAILQ_ENTRY(pool_queue) link; /* While it has tasks. */
};

/* With `is_shared`, a queue gets another thread only while it has fewer than are idle. */
struct pool *pool_create(unsigned threads, bool is_shared, struct error *err);
void pool_submit(struct pool *pool, struct pool_queue *queue, struct pool_task *task);
/* Runs what is queued first. Accepts NULL. */
void pool_destroy(struct pool *pool);
