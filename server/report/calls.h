/* What each query says of each place in the targets, in the targets' order and in bounded memory.
 *
 * Of a search's hits, one whose query letters mostly lie in better ones is left out, as a hit in another copy of a
 * repeat is; and where several cover a place, the best one counts. The report is read once for each batch of calls. */
#pragma once

#include "report/targets.h"

/* Either a variant, or a run in which the query equals the target. */
struct call {
    uint64_t place;
    uint64_t letters; /* Of a variant: where the batch has its `length` letters of the target, and then the query's. */
    uint32_t query, length;
    uint32_t query_length; /* 0 for a run. */
};

/* Starts as zeros but for the first two members. */
struct call_batch {
    const struct report *report;
    size_t most_bytes;
    uint64_t begin, end; /* Its places. `end` is UINT64_MAX in the last batch. */
    struct bytes calls;  /* struct call: by place, runs first, then by length, the query's letters and the query. */
    struct bytes letters;
};

/* Replaces the batch with the next one. False without memory. */
MUST_USE bool call_batch_next(struct call_batch *batch);
void call_batch_free(struct call_batch *batch);

/* Orders the query's letters of two variants. */
int call_compare_alleles(const struct call_batch *batch, const struct call *first, const struct call *second);
