#include "compute/scan/verify.h"

#include <stdlib.h>

#include "base/clock.h"
#include "compute/pairs.h"
#include "device/resident.h"

#define MOST_PAIRS_AT_ONCE 16384

struct verification {
    struct screened_spans spans;
    struct best_hits *best;
    int64_t *aligned_from; /* For each query: every span with at least this bound has been listed. */
    unsigned rounds_listed;
    struct bytes listed; /* struct scan_hit, with the bound as its score */
    size_t listed_done;
    struct pair_run *pairs;
    double cells;
};

void verification_destroy(struct verification *verification)
{
    if (!verification)
        return;
    pair_run_destroy(verification->pairs);
    bytes_free(&verification->listed);
    buffer_release(verification->spans.buffer);
    free(verification->aligned_from);
    free(verification);
}

struct verification *verification_create(const struct screened_spans *spans, struct best_hits *best, struct error *err)
{
    struct verification *verification = allocate(1, sizeof *verification, err);
    int64_t *aligned_from = allocate(spans->job->query_count, sizeof *aligned_from, err);

    if (verification && aligned_from) {
        *verification = (struct verification){ .spans = *spans, .best = best, .aligned_from = aligned_from };
        return verification;
    }
    buffer_release(spans->buffer);
    free(verification);
    free(aligned_from);
    return NULL;
}

/* Lists the spans of one query that could be hits: those with its best bounds in the first round, then the rest. */
static void list_spans(struct verification *verification, uint32_t query)
{
    const struct screened_spans *spans = &verification->spans;
    const uint32_t *bounds = spans->bounds + query * spans->span_count, unbounded = spans->highest_bound + 1;
    const bool is_first_round = verification->rounds_listed == 0;
    struct best_hits *best = &verification->best[query];

    best_hits_prune(best);
    struct best_hits listed = { .least_score = MIN(best->least_score, unbounded),
                                .keep = is_first_round ? best->keep : SIZE_MAX };
    if (!is_first_round && listed.least_score >= verification->aligned_from[query])
        return;
    for (size_t i = 0; (i = skip_scores_below(bounds, i, spans->span_count, listed.least_score)) < spans->span_count;
         i++) {
        const struct scan_hit hit = { query, (uint32_t)(spans->first_span + i), (int32_t)MIN(bounds[i], unbounded) };

        if (is_first_round || hit.score < verification->aligned_from[query])
            best_hits_offer(&listed, hit);
    }
    best_hits_prune(&listed);
    verification->aligned_from[query] = listed.least_score;
    bytes_append(&verification->listed, listed.hits.data, listed.hits.size);
    verification->listed.failed |= listed.hits.failed;
    bytes_free(&listed.hits);
}

static void list_round(struct verification *verification)
{
    verification->listed.size = verification->listed_done = 0;
    for (uint32_t query = 0; query < verification->spans.job->query_count; query++)
        list_spans(verification, query);
    verification->rounds_listed++;
}

static size_t listed_left(const struct verification *verification)
{
    return BYTES_COUNT(&verification->listed, struct scan_hit) - verification->listed_done;
}

static bool begin_pairs(struct verification *verification, struct error *err)
{
    const struct scan_job *job = verification->spans.job;
    const struct scan_hit *listed = BYTES_ITEMS(&verification->listed, struct scan_hit) + verification->listed_done;
    const uint8_t *letters = job->targets->letters + job->part->piece * RESIDENT_PIECE_LETTERS;
    const size_t count = MIN(listed_left(verification), MOST_PAIRS_AT_ONCE);
    struct pair *pairs = allocate(count, sizeof *pairs, err);

    if (!pairs)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct scan_query *query = &job->queries[listed[i].query];
        const struct span span = job->part->spans[listed[i].span];

        pairs[i] = (struct pair){ query->letters, letters + span.offset, query->length, span.length,
                                  MODE_LOCAL,     query->is_reverse };
        verification->cells += (double)query->length * span.length;
    }
    verification->pairs = pair_run_create(job->scoring, PAIR_SCORE, pairs, count, err);
    free(pairs);
    return verification->pairs != NULL;
}

static bool collect_pairs(struct verification *verification, struct error *err)
{
    const struct alignment_list *results = pair_run_results(verification->pairs);

    for (size_t i = 0; i < alignment_list_count(results); i++) {
        struct scan_hit hit = BYTES_ITEMS(&verification->listed, struct scan_hit)[verification->listed_done++];
        const int32_t bound = hit.score;

        hit.score = alignment_list_at(results, i)->score;
        if (hit.score > bound && bound <= (int64_t)verification->spans.highest_bound)
            return error_set(err, ERROR_DEVICE, "a score of %d lies above its bound of %d", hit.score, bound);
        best_hits_offer(&verification->best[hit.query], hit);
    }
    pair_run_destroy(verification->pairs);
    verification->pairs = NULL;
    return true;
}

enum step verification_step(struct verification *verification, struct worker *worker, double deadline,
                            struct error *err)
{
    for (bool is_first = true;; is_first = false) {
        while (!listed_left(verification) && verification->rounds_listed < 2)
            list_round(verification);
        if (!bytes_check(&verification->listed, err))
            return STEP_FAILED;
        if (!listed_left(verification))
            return STEP_DONE;
        if (!is_first && clock_seconds() >= deadline)
            return STEP_PAUSED;
        if (!verification->pairs && !begin_pairs(verification, err))
            return STEP_FAILED;

        const enum step step = pair_run_step(verification->pairs, worker, deadline, err);
        if (step != STEP_DONE)
            return step;
        if (!collect_pairs(verification, err))
            return STEP_FAILED;
    }
}

double verification_share(const struct verification *verification)
{
    const struct screened_spans *spans = &verification->spans;
    double rows = 0, columns = 0;

    for (size_t query = 0; query < spans->job->query_count; query++)
        rows += spans->job->queries[query].length;
    for (size_t i = 0; i < spans->span_count; i += UNIT_SPANS)
        columns += (double)UNIT_SPANS * spans->job->part->spans[spans->first_span + i].length;
    return verification->cells / (rows * columns);
}
