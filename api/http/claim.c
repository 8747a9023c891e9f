#include "api/http/claim.h"

#include <inttypes.h>

#define SMALL_CLAIM_BYTES ((uint64_t)16 << 10)

static bool reserve(struct body_budget *budget, uint64_t own, uint64_t bytes, struct error *err)
{
    const uint64_t most = budget->max_job_memory - budget->max_job_memory / 8;

    if (own + bytes > most)
        return error_set(err, ERROR_TOO_LARGE,
                         "reading this request takes more than %" PRIu64
                         " bytes of memory (7/8 of max_job_memory); store large inputs as datasets",
                         most);
    if (own + bytes > SMALL_CLAIM_BYTES && budget->held + bytes > most)
        return error_set(err, ERROR_BUSY, "other requests' bodies fill the memory (max_job_memory); try again shortly");
    if (!scheduler_reserve_memory(budget->scheduler, bytes, err))
        return false;
    budget->held += bytes;
    return true;
}

bool claim_add(struct memory_claim *claim, uint64_t bytes, struct error *err)
{
    if (claim->budget && !reserve(claim->budget, claim->bytes, bytes, err))
        return false;
    claim->bytes += bytes;
    return true;
}

void claim_drop(struct memory_claim *claim, uint64_t bytes)
{
    claim->bytes -= bytes;
    if (claim->budget && bytes) {
        claim->budget->held -= bytes;
        scheduler_release_memory(claim->budget->scheduler, bytes);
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
