/* max_bytes_per_key: what one key's datasets and jobs may take on disk. Thread-safe.
 *
 * What is stored is summed from the catalogue, so no tally can drift. What is still being written holds a claim. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/limits.h"
#include "store/datasets/sets.h"

/* About what a job's row and its indexes take. */
#define QUOTA_JOB_BYTES 512

/* One thread at a time may use a claim, which must stay in place until its end. */
struct quota_claim {
    struct store *store; /* NULL if there is no quota. */
    const char *owner, *replaced;
    uint64_t limit, bytes;
    uint64_t stored, stored_at; /* The owner's sum, and the ledger's `ended_claims` when it was taken. */
    LIST_ENTRY(quota_claim) link;
};

/* A store's open claims. */
struct quota_ledger {
    pthread_mutex_t lock; /* Taken before the catalogue's. */
    LIST_HEAD(, quota_claim) claims;
    uint64_t ended_claims;
};

/* Borrows the strings. `replaced` names a dataset whose room the writer takes over, or is NULL. */
void quota_claim_begin(struct quota_claim *claim, struct store *store, const char *owner, const char *replaced,
                       const struct limits *limits);
/* Before `bytes` more are written; ERROR_QUOTA if they do not fit. May block, and not within a transaction. */
MUST_USE bool quota_claim_grow(struct quota_claim *claim, uint64_t bytes, struct error *err);
/* The same for a job's input that has its file. A dataset is paid for already. */
MUST_USE bool quota_claim_input(struct quota_claim *claim, const struct sequence_set *set, struct error *err);
/* After the commit that records the bytes, or once they are removed. Accepts a zeroed claim. */
void quota_claim_end(struct quota_claim *claim);
