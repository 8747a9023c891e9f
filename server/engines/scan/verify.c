#include "engines/scan/verify.h"

#include <stdlib.h>

#include "base/clock.h"
#include "engines/pairs/pairs.h"

#define MOST_PAIRS_AT_ONCE 16384
#define ROUNDS 2
/* What a cell costs in a listed scan, beside one in the pairwise engine. */
#define LISTED_CELL_COST 0.25
#define MOST_SHORT_QUERY_ROWS 64

struct verification {
    struct scan_job job;
    struct score_table bounds;
    size_t first_span;
    struct bytes span_indexes; /* uint32_t; empty if the spans follow one another. */
    struct best_hits *best;
    unsigned rounds_listed;
    uint64_t pairs_listed; /* Without bounds. */
    struct bytes listed;   /* struct picked_score */
    size_t listed_done;
    struct pair_run *pairs;
    double cells, computed_cells;
    uint32_t least[]; /* For each round and query, the lowest bound that it lists. */
};

void verification_destroy(struct verification *verification)
{
    if (!verification)
        return;
    pair_run_destroy(verification->pairs);
    bytes_free(&verification->listed);
    bytes_free(&verification->span_indexes);
    buffer_release(verification->bounds.scores);
    free(verification);
}

struct verification *verification_create(const struct scan_job *job, const struct score_table *bounds,
                                         size_t first_span, struct best_hits *best, struct error *err)
{
    struct verification *verification =
        allocate(1, sizeof *verification + ROUNDS * job->query_count * sizeof(uint32_t), err);

    if (!verification) {
        buffer_release(bounds ? bounds->scores : NULL);
        return NULL;
    }
    *verification = (struct verification){ .job = *job, .first_span = first_span, .best = best };
    if (bounds)
        verification->bounds = *bounds;
    return verification;
}

void verification_use_list(struct verification *verification, struct bytes *span_indexes)
{
    verification->span_indexes = *span_indexes;
    *span_indexes = (struct bytes){ 0 };
}

struct verification *verification_of_pairs(const struct scan_job *job, struct bytes *pairs, struct best_hits *best,
                                           struct error *err)
{
    struct verification *verification = bytes_check(pairs, err) ? verification_create(job, NULL, 0, best, err) : NULL;

    if (verification) {
        verification->rounds_listed = ROUNDS;
        verification->listed = *pairs;
        *pairs = (struct bytes){ 0 };
    }
    bytes_free(pairs);
    return verification;
}

static uint32_t span_at(const struct verification *verification, struct picked_score bound)
{
    return verification->span_indexes.size ? BYTES_ITEMS(&verification->span_indexes, uint32_t)[bound.span]
                                           : (uint32_t)verification->first_span + bound.span;
}

static uint64_t pair_count(const struct scan_job *job)
{
    return (uint64_t)job->span_count * job->query_count;
}

/* Without bounds, lists the next pairs by span and then query, each as if its bound had overflowed. */
static bool list_unscreened(struct verification *verification, struct error *err)
{
    const struct scan_job *job = &verification->job;
    const uint64_t end = MIN(verification->pairs_listed + MOST_PAIRS_AT_ONCE, pair_count(job));

    verification->listed.size = verification->listed_done = 0;
    for (uint64_t *next = &verification->pairs_listed; *next < end; ++*next)
        bytes_append(
            &verification->listed,
            &(struct picked_score){ (uint32_t)(*next % job->query_count), (uint32_t)(*next / job->query_count), 1 },
            sizeof(struct picked_score));
    verification->rounds_listed = end == pair_count(job) ? ROUNDS : 0;
    return bytes_check(&verification->listed, err);
}

/* A short query's scores lie close together, so its best bounds are often not those of its best scores. */
static size_t first_round_spans(const struct scan_job *job)
{
    return MIN(job->keep, UINT32_MAX) * (job->queries->length <= MOST_SHORT_QUERY_ROWS ? 3 : 1);
}

/* Lists the spans that could be hits: those with each query's best bounds in the first round, and then the rest. */
static bool list_round(struct verification *verification, struct worker *worker, struct error *err)
{
    const struct scan_job *job = &verification->job;
    const bool is_first = verification->rounds_listed == 0;
    const uint32_t *first_least = verification->least;
    uint32_t *least = verification->least + verification->rounds_listed++ * job->query_count;
    bool has_work = is_first;
    size_t kept = 0;

    verification->listed.size = verification->listed_done = 0;
    for (size_t query = 0; query < job->query_count; query++) {
        best_hits_prune(&verification->best[query]);
        least[query] = score_table_least(&verification->bounds, verification->best[query].least_score);
        has_work |= least[query] < first_least[query];
    }
    if (has_work && !select_scores(&verification->bounds, worker, is_first ? first_round_spans(job) : SIZE_MAX, least,
                                   &verification->listed, err))
        return false;

    struct picked_score *listed = BYTES_ITEMS(&verification->listed, struct picked_score);
    for (size_t i = 0; i < BYTES_COUNT(&verification->listed, struct picked_score); i++)
        if (is_first || listed[i].score < first_least[listed[i].query])
            listed[kept++] = listed[i];
    verification->listed.size = kept * sizeof *listed;
    return true;
}

static size_t listed_left(const struct verification *verification)
{
    return BYTES_COUNT(&verification->listed, struct picked_score) - verification->listed_done;
}

static struct pair pair_of(const struct scan_job *job, const struct scan_query *query, size_t index)
{
    const struct span span = job->part->spans[index];
    struct pair pair = { .query = query->letters,
                         .target = job->part->letters + span.offset,
                         .query_length = query->length,
                         .target_length = span.length,
                         .mode = MODE_LOCAL,
                         .is_reverse = query->is_reverse,
                         .scores = query->scores };

    if (job->mode != MODE_LOCAL) {
        const uint64_t begin = span_begin(job->targets, job->part, index);
        const bool is_at_end = begin + span.length == sequence_length(job->targets, job->part->targets[index]);

        pair.mode = (uint8_t)alignment_mode_in_part(alignment_mode_on_strand(job->mode, query->is_reverse), begin == 0,
                                                    is_at_end);
    }
    return pair;
}

static bool begin_pairs(struct verification *verification, struct error *err)
{
    const struct scan_job *job = &verification->job;
    const struct picked_score *listed =
        BYTES_ITEMS(&verification->listed, struct picked_score) + verification->listed_done;
    const size_t count = MIN(listed_left(verification), MOST_PAIRS_AT_ONCE);
    struct pair *pairs = allocate(count, sizeof *pairs, err);

    if (!pairs)
        return false;
    for (size_t i = 0; i < count; i++) {
        pairs[i] = pair_of(job, &job->queries[listed[i].query], span_at(verification, listed[i]));
        verification->cells += (double)pairs[i].query_length * pairs[i].target_length;
    }
    verification->pairs = pair_run_create(job->scoring, PAIR_SCORE, pairs, count, err);
    free(pairs);
    return verification->pairs != NULL;
}

static bool collect_pairs(struct verification *verification, struct error *err)
{
    const struct alignment_list *results = pair_run_results(verification->pairs);

    for (size_t i = 0; i < alignment_list_count(results); i++) {
        const struct picked_score bound =
            BYTES_ITEMS(&verification->listed, struct picked_score)[verification->listed_done++];
        const struct scan_hit hit = { span_at(verification, bound), alignment_list_at(results, i)->score };

        if (hit.score > (int64_t)bound.score - verification->bounds.bias && bound.score <= verification->bounds.highest)
            return error_set(err, ERROR_DEVICE, "a score of %d lies above its bound of %u", hit.score, bound.score);
        best_hits_offer(&verification->best[bound.query], hit);
    }
    verification->computed_cells += pair_run_computed_cells(verification->pairs);
    pair_run_destroy(verification->pairs);
    verification->pairs = NULL;
    return true;
}

/* A profile's gentle scores leave loose bounds, and so many spans for the last round that the scan kernels are faster.
 */
static bool leaves_last_round(const struct verification *verification, const struct device *device)
{
    return verification->rounds_listed == ROUNDS && verification->bounds.scores && !verification->span_indexes.size &&
           verification->job.queries->scores && scan_takes_lists(&verification->job, device);
}

bool verification_next_left(struct verification *verification, uint32_t *query, uint32_t *span)
{
    const struct scan_job *job = &verification->job;

    if (!listed_left(verification))
        return false;
    const struct picked_score bound =
        BYTES_ITEMS(&verification->listed, struct picked_score)[verification->listed_done++];

    *query = bound.query;
    *span = span_at(verification, bound);
    verification->cells += LISTED_CELL_COST * job->queries[*query].length * job->part->spans[*span].length;
    return true;
}

enum step verification_step(struct verification *verification, struct worker *worker, double deadline,
                            struct error *err)
{
    for (bool is_first = true;; is_first = false) {
        while (!listed_left(verification) && verification->rounds_listed < ROUNDS)
            if (!(verification->bounds.scores ? list_round(verification, worker, err)
                                              : list_unscreened(verification, err)))
                return STEP_FAILED;
        if (!listed_left(verification) || leaves_last_round(verification, worker_device(worker)))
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

double verification_progress(const struct verification *verification)
{
    const double running = verification->pairs ? pair_run_progress(verification->pairs) : 0;

    return ((double)verification->pairs_listed - (1 - running) * (double)listed_left(verification)) /
           (double)pair_count(&verification->job);
}

double verification_computed_cells(const struct verification *verification)
{
    return verification->computed_cells;
}

void verification_record(const struct verification *verification, struct screen_record *record)
{
    const struct scan_job *job = &verification->job;
    double rows = 0;

    if (!verification->bounds.scores)
        return;
    for (size_t query = 0; query < job->query_count; query++)
        rows += job->queries[query].length;

    const size_t count = verification->bounds.span_count;
    const double letters = (double)spans_estimate_letters(job->part->spans + verification->first_span, count);
    record->spans += count;
    record->verified += (uint64_t)(verification->cells / rows / letters * (double)count);
}
