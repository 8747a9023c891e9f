/* What each key's name has of the things that requests share: threads, memory for bodies, and connections. */
#pragma once

#include "api/http/access.h"
#include "api/http/claim.h"
#include "api/http/pool.h"
#include "sched/scheduler.h"

struct tenant {
    const char *name;
    struct pool_queue queue;
    struct body_budget bodies;
    size_t connections; /* Those whose latest request was its own. Under the listener's lock. */
};

struct tenants {
    struct tenant *all; /* The first, "", stands for everyone without a key. */
    size_t count;
};

/* Borrows the names. Clear `tenants` whether or not this succeeds. */
MUST_USE bool tenants_load(struct tenants *tenants, const struct access *access, struct error *err);
MUST_USE bool tenants_join_scheduler(struct tenants *tenants, struct scheduler *scheduler, struct error *err);
struct tenant *tenants_find(const struct tenants *tenants, const char *name);
void tenants_clear(struct tenants *tenants);
