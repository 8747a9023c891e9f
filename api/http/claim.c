#include "api/http/claim.h"

#include <inttypes.h>

#include "base/fair_share.h"

#define SMALL_CLAIM_BYTES ((uint64_t)16 << 10)

static bool reserve(struct body_budget *budget, uint64_t own, uint64_t bytes, struct error *err)
{
    const uint64_t most = fair_share_most(budget->share->most);

    if (own + bytes > most)
        return error_set(err, ERROR_TOO_LARGE,
                         "reading this request takes more than %" PRIu64
                         " bytes of memory, the most that max_job_memory leaves a body; store large inputs as datasets",
                         most);
    if (own + bytes > SMALL_CLAIM_BYTES && budget->held + bytes > most)
        return error_set(err, ERROR_BUSY, "other requests' bodies fill the memory (max_job_memory); try again shortly");
    if (!reservation_add(&(struct reservation){ budget->share, own }, bytes, err)) {
        /* A body has no datasets of its own yet, so those that are in its way will go. */
        err->code = ERROR_BUSY;
        return false;
    }
    budget->held += bytes;
    return true;
}

bool claim_add(struct memory_claim *claim, uint64_t bytes, struct error *err)
{
    if (claim->is_abandoned && *claim->is_abandoned)
        return error_set(err, ERROR_CANCELLED, "the client has gone");
    if (claim->budget && !reserve(claim->budget, claim->bytes, bytes, err))
        return false;
    claim->bytes += bytes;
    return true;
}

void claim_drop(struct memory_claim *claim, uint64_t bytes)
{
    claim->bytes -= bytes;
    if (claim->budget) {
        claim->budget->held -= bytes;
        reservation_clear(&(struct reservation){ claim->budget->share, bytes });
    }
}

bool claim_append(struct memory_claim *claim, struct bytes *bytes, const void *data, size_t size, struct error *err)
{
    if (!claim_add(claim, size, err))
        return false;
    bytes_append(bytes, data, size);
    return bytes_check(bytes, err);
}

void claim_free(struct memory_claim *claim, struct bytes *bytes)
{
    claim_drop(claim, bytes->size);
    bytes_free(bytes);
}
