/* Memory that counts against max_job_memory, for the layers below and above the scheduler, which keeps the count. */
#pragma once

#include "base/error.h"

/* A share of the budget. Thread-safe. */
struct memory_budget {
    uint64_t most; /* What the share can ever hold. */
    /* `held` is what the caller has already. ERROR_BUSY if `bytes` more do not fit now, ERROR_LIMIT if they never do.
     */
    bool (*take)(struct memory_budget *budget, uint64_t held, uint64_t bytes, struct error *err);
    void (*give_back)(struct memory_budget *budget, uint64_t bytes);
};

struct reservation {
    struct memory_budget *budget; /* NULL counts without one. */
    _Atomic uint64_t bytes;
};

/* These two may free cached sets and start waiting jobs, so hold no lock that those need. */

static inline MUST_USE bool reservation_add(struct reservation *reservation, uint64_t bytes, struct error *err)
{
    if (reservation->budget && bytes && !reservation->budget->take(reservation->budget, reservation->bytes, bytes, err))
        return false;
    reservation->bytes += bytes;
    return true;
}

static inline void reservation_drop(struct reservation *reservation, uint64_t bytes)
{
    reservation->bytes -= bytes;
    if (reservation->budget && bytes)
        reservation->budget->give_back(reservation->budget, bytes);
}

static inline void reservation_clear(struct reservation *reservation)
{
    reservation_drop(reservation, reservation->bytes);
}
