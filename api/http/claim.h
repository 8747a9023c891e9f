/* Memory that a request holds before it is a job, counted against its key's share of the scheduler's budget. */
#pragma once

#include "base/bytes.h"
#include "base/reservation.h"

/* What one key's requests hold. Large ones leave the last eighth of the share free, so that stalled uploads cannot keep
 * small requests out. Thread-safe. */
struct body_budget {
    struct memory_budget *share;
    _Atomic uint64_t held;
};

struct memory_claim {
    struct body_budget *budget; /* NULL counts without one. */
    uint64_t bytes;
    const _Atomic bool *is_abandoned; /* May be NULL. Once it is set nothing is granted, which ends the reading. */
};

MUST_USE bool claim_add(struct memory_claim *claim, uint64_t bytes, struct error *err);
void claim_drop(struct memory_claim *claim, uint64_t bytes);

/* Appends to `bytes`, claiming what is added. */
MUST_USE bool claim_append(struct memory_claim *claim, struct bytes *bytes, const void *data, size_t size,
                           struct error *err);
/* Frees what claim_append() built. */
void claim_free(struct memory_claim *claim, struct bytes *bytes);
