#include "store/quota.h"

#include <inttypes.h>

#include "store/datasets/file_cache.h"
#include "store/parts.h"

struct usage {
    struct store *store;
    uint64_t bytes;
};

/* A set that is only on other nodes counts with the size that they gave. */
static bool add_set(void *context, struct sql_row *row, struct error *err)
{
    struct usage *usage = context;
    struct set_key key;

    (void)err;
    row_copy_text(row, key.text, sizeof key.text);
    const uint64_t recorded = (uint64_t)row_integer(row), here = file_cache_size(usage->store->file_cache, &key);
    usage->bytes += MAX(recorded, here);
    return true;
}

/* A job pays for its input unless that is somebody's dataset, and so also for a deleted one that it keeps on disk. */
static bool sum_stored(struct quota_claim *claim, struct error *err)
{
    struct database *database = claim->store->database;
    struct usage sets = { .store = claim->store };
    int64_t jobs = 0;

    if (!database_query(database,
                        "WITH named AS (SELECT key, bytes, owner FROM datasets WHERE name IS NOT ?2)"
                        " SELECT key, max(bytes) FROM named WHERE owner = ?1 GROUP BY key"
                        " UNION SELECT key, 0 FROM job_inputs JOIN jobs ON job = number"
                        " WHERE owner = ?1 AND key NOT IN (SELECT key FROM named)",
                        SQL_VALUES(sql_text(claim->owner), sql_text(claim->replaced)), add_set, &sets, err) ||
        !database_integer(database,
                          "SELECT sum(?2 + length(warnings) + length(ifnull(request, '')) +"
                          " (SELECT total(size) FROM job_documents WHERE job = number)) FROM jobs WHERE owner = ?1",
                          SQL_VALUES(sql_text(claim->owner), sql_integer(QUOTA_JOB_BYTES)), &jobs, err))
        return false;
    claim->stored = sets.bytes + (uint64_t)jobs;
    claim->stored_at = claim->store->quota.ended_claims;
    return true;
}

static uint64_t sum_claimed(const struct quota_ledger *ledger, const char *owner)
{
    const struct quota_claim *claim;
    uint64_t bytes = 0;

    LIST_FOREACH (claim, &ledger->claims, link)
        bytes += strcmp(claim->owner, owner) == 0 ? claim->bytes : 0;
    return bytes;
}

void quota_claim_begin(struct quota_claim *claim, struct store *store, const char *owner, const char *replaced,
                       const struct limits *limits)
{
    *claim = (struct quota_claim){
        .owner = owner, .replaced = replaced, .limit = limits->max_bytes_per_key, .stored_at = UINT64_MAX
    };
    if (claim->limit >= LIMITS_NO_QUOTA)
        return;
    claim->store = store;
    pthread_mutex_lock(&store->quota.lock);
    LIST_INSERT_HEAD(&store->quota.claims, claim, link);
    pthread_mutex_unlock(&store->quota.lock);
}

bool quota_claim_grow(struct quota_claim *claim, uint64_t bytes, struct error *err)
{
    if (!claim->store)
        return true;
    struct quota_ledger *ledger = &claim->store->quota;

    pthread_mutex_lock(&ledger->lock);
    const uint64_t claimed = sum_claimed(ledger, claim->owner) + bytes;
    /* The sum rises only when a claim ends. It falls unseen, so it is taken again before a refusal. */
    bool ok =
        (claim->stored_at == ledger->ended_claims && claim->stored + claimed <= claim->limit) || sum_stored(claim, err);
    if (ok && claim->stored + claimed > claim->limit)
        ok = error_set(err, ERROR_QUOTA,
                       "this key's datasets and jobs take %" PRIu64 " bytes on disk, and %" PRIu64
                       " more would pass the %" PRIu64 " that max_bytes_per_key allows; delete some of them",
                       claim->stored, claimed, claim->limit);
    if (ok)
        claim->bytes += bytes;
    pthread_mutex_unlock(&ledger->lock);
    return ok;
}

bool quota_claim_input(struct quota_claim *claim, const struct sequence_set *set, struct error *err)
{
    struct set_key key;

    return !claim->store || set->is_dataset || !file_cache_find_key(claim->store->file_cache, set, &key) ||
           quota_claim_grow(claim, file_cache_size(claim->store->file_cache, &key), err);
}

void quota_claim_end(struct quota_claim *claim)
{
    if (!claim->store)
        return;
    struct quota_ledger *ledger = &claim->store->quota;

    pthread_mutex_lock(&ledger->lock);
    LIST_REMOVE(claim, link);
    ledger->ended_claims++;
    pthread_mutex_unlock(&ledger->lock);
    claim->store = NULL;
}
