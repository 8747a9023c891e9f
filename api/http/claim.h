/* Memory that a request holds before it is a job, counted against the scheduler's budget. */
#pragma once

#include "base/bytes.h"
#include "sched/scheduler.h"

struct memory_claim {
    struct scheduler *scheduler; /* NULL counts without a budget. */
    uint64_t bytes;
};

MUST_USE bool claim_add(struct memory_claim *claim, uint64_t bytes, struct error *err);
void claim_drop(struct memory_claim *claim, uint64_t bytes);

/* Appends to `bytes`, claiming what is added. */
MUST_USE bool claim_append(struct memory_claim *claim, struct bytes *bytes, const void *data, size_t size,
                           struct error *err);
/* Frees what claim_append() built. */
void claim_free(struct memory_claim *claim, struct bytes *bytes);
