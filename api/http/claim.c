#include "api/http/claim.h"

#include <inttypes.h>

bool claim_add(struct memory_claim *claim, uint64_t bytes, struct error *err)
{
    struct scheduler_status status;

    if (!claim->scheduler || scheduler_reserve_memory(claim->scheduler, bytes, err)) {
        claim->bytes += bytes;
        return true;
    }
    /* The scheduler sees one piece at a time, so it cannot tell that trying again would never help. */
    scheduler_status(claim->scheduler, &status);
    if (claim->bytes + bytes > status.memory_budget)
        error_fill(err, ERROR_TOO_LARGE, "",
                   "reading this request takes more than the %" PRIu64
                   " bytes allowed (max_job_memory); store large inputs as datasets",
                   status.memory_budget);
    return false;
}

void claim_drop(struct memory_claim *claim, uint64_t bytes)
{
    claim->bytes -= bytes;
    if (claim->scheduler && bytes)
        scheduler_release_memory(claim->scheduler, bytes);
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
