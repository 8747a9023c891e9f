/* A few threads for work that must not hold up an HTTP thread. Thread-safe; first in, first out. */
#pragma once

#include "base/error.h"

struct pool;

/* Lives in the caller's own memory, so that submitting cannot fail. It may be submitted again once it has begun. */
struct pool_task {
    void (*run)(void *context);
    void *context;
    struct pool_task *next;
};

struct pool *pool_create(unsigned threads, struct error *err);
void pool_submit(struct pool *pool, struct pool_task *task);
/* Runs what is queued first. Accepts NULL. */
void pool_destroy(struct pool *pool);
