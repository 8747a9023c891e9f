#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engines/pairs/run.h"

#define LONGEST_OPERATION OPERATION_LENGTH(UINT32_MAX)

struct pair_run *pair_run_with_room(const struct scoring *scoring, enum pair_detail detail, size_t count,
                                    struct error *err)
{
    struct pair_run *run = malloc(sizeof *run + count * sizeof *run->pairs);

    if (!run) {
        error_no_memory(err);
        return NULL;
    }
    *run = (struct pair_run){ .scoring = scoring, .detail = detail };
    bytes_extend(&run->results.alignments, count * sizeof(struct alignment));
    if (alignment_list_check(&run->results, err))
        return run;
    pair_run_destroy(run);
    return NULL;
}

struct pair *pair_run_pairs(struct pair_run *run)
{
    return run->pairs;
}

bool pair_run_take_pairs(struct pair_run *run, size_t count, struct error *err)
{
    const struct pair *pairs = run->pairs;
    uint32_t longest = 0;
    double cells = 0;

    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        if (!pair->scores != !pairs->scores || (pair->scores && (pair->mode != MODE_LOCAL || pair->is_reverse)))
            return error_set(err, ERROR_INTERNAL, "a run of profiles has a pair that is plain, reversed or not local");
        cells += pair_cells(pair);
        longest = MAX(longest, MAX(pair->query_length, pair->target_length));
    }
    run->count = count;
    run->cells = cells;
    run->longest = longest;
    run->results.alignments.size = count * sizeof(struct alignment);
    return true;
}

struct pair_run *pair_run_create(const struct scoring *scoring, enum pair_detail detail, const struct pair *pairs,
                                 size_t count, struct error *err)
{
    struct pair_run *run = pair_run_with_room(scoring, detail, count, err);

    if (run && count)
        memcpy(run->pairs, pairs, count * sizeof *pairs);
    if (run && pair_run_take_pairs(run, count, err))
        return run;
    pair_run_destroy(run);
    return NULL;
}

void pair_run_use_sets(struct pair_run *run, const struct sequence_set *queries, const struct sequence_set *targets)
{
    run->query_set = pair_run_has_profiles(run) ? NULL : queries;
    run->target_set = targets;
}

static bool is_done(const struct pair_run *run)
{
    return run->next == run->count && run->next_long == BYTES_COUNT(&run->long_pairs, uint64_t) && !run->grids;
}

static bool advance(struct pair_run *run, struct worker *worker, struct error *err)
{
    if (run->next_to_split < run->count || run->split)
        return pair_run_advance_split(run, worker, err);
    return run->next < run->count ? pair_run_next_batch(run, worker, err) : pair_run_advance_grids(run, worker, err);
}

enum step pair_run_step(struct pair_run *run, struct worker *worker, double deadline, struct error *err)
{
    const size_t mark = worker_mark(worker);

    if (!run->is_planned)
        pair_plan_make(&run->plan, run, worker_device(worker));
    if (!run->is_planned && !pair_run_is_worth_anchors(run))
        run->next_to_split = run->count;
    run->is_planned = true;
    while (!is_done(run)) {
        const bool ok = advance(run, worker, err);

        worker_rewind(worker, mark);
        if (!ok || !alignment_list_check(&run->results, err))
            return STEP_FAILED;
        if (!is_done(run) && clock_seconds() >= deadline)
            return STEP_PAUSED;
    }
    return STEP_DONE;
}

double pair_run_progress(const struct pair_run *run)
{
    const double cells = run->finished_cells + (run->grids ? grid_batch_progress(run->grids) : 0) +
                         (run->split ? split_batch_progress(run->split) : 0);

    return is_done(run) ? 1 : MIN(cells / run->cells, 1);
}

struct alignment_list *pair_run_results(struct pair_run *run)
{
    return &run->results;
}

double pair_run_computed_cells(const struct pair_run *run)
{
    return run->cells - run->skipped_cells;
}

void pair_run_destroy(struct pair_run *run)
{
    if (!run)
        return;
    split_batch_destroy(run->split);
    grid_batch_destroy(run->grids);
    free(run->is_split);
    free(run->bands);
    bytes_free(&run->long_pairs);
    alignment_list_free(&run->results);
    free(run);
}

uint64_t pair_run_memory(enum pair_detail detail, uint64_t query_length, uint64_t target_length)
{
    const uint64_t passing_borders = 128 * query_length, letters = MIN(target_length, MOST_LETTER_BYTES);
    const uint64_t bits_and_checkpoints = MIN(query_length * target_length, 3 * CPU_CHECKPOINT_BYTES);

    return passing_borders + letters +
           MAX(detail == PAIR_CIGAR ? bits_and_checkpoints : 0, pair_anchors_memory(query_length, target_length));
}

/* Adds to the operations from `first` to `end`, joining like to like, and returns their new end. */
static uint32_t *join_operation(const uint32_t *first, uint32_t *end, enum operation_kind kind, uint32_t length)
{
    if (end > first && OPERATION_KIND(end[-1]) == kind) {
        const uint32_t joined = MIN(length, LONGEST_OPERATION - OPERATION_LENGTH(end[-1]));

        end[-1] += OPERATION(0, joined);
        length -= joined;
    }
    for (; length; length -= MIN(length, LONGEST_OPERATION))
        *end++ = OPERATION(kind, MIN(length, LONGEST_OPERATION));
    return end;
}

/* The walk has stopped on a border of the matrix, or inside it in local mode. What the mode charges for is a gap. */
static void record_path(struct bytes *operations, struct alignment *alignment, unsigned mode, struct pair_walk walk,
                        const uint32_t *backwards, size_t count)
{
    const size_t most = count + UINT32_MAX / LONGEST_OPERATION + 1;
    uint32_t *first = bytes_extend(operations, most * sizeof *first), *end = first;

    if (!first)
        return;
    alignment->query_begin = mode & FREE_QUERY_START ? walk.row : 0;
    alignment->target_begin = mode & FREE_TARGET_START ? walk.column : 0;
    end = join_operation(first, end, OPERATION_INSERTION, walk.row - alignment->query_begin);
    end = join_operation(first, end, OPERATION_DELETION, walk.column - alignment->target_begin);
    for (unsigned last_kind = end > first ? OPERATION_KIND(end[-1]) : UINT_MAX; count--;) {
        const uint32_t operation = backwards[count];

        if (!OPERATION_LENGTH(operation))
            continue;
        if (OPERATION_KIND(operation) == last_kind)
            end = join_operation(first, end, last_kind, OPERATION_LENGTH(operation));
        else
            *end++ = operation;
        last_kind = OPERATION_KIND(operation);
    }
    alignment->first_operation = first - BYTES_ITEMS(operations, uint32_t);
    alignment->operation_count = end - first;
    operations->size = (uint8_t *)end - operations->data;
}

void pair_run_record(struct pair_run *run, size_t index, const struct pair_outcome *outcome, const uint32_t *backwards,
                     size_t operation_count)
{
    const struct pair *pair = &run->pairs[index];
    struct alignment *alignment = alignment_list_at(&run->results, index);

    memset(alignment, 0, sizeof *alignment); /* Its padding too, since lists travel as bytes. */
    alignment->score = outcome->end.score;
    alignment->is_reverse = pair->is_reverse;
    if (run->detail != PAIR_SCORE) {
        alignment->query_end = outcome->end.row;
        alignment->target_end = outcome->end.column;
    }
    if (run->detail == PAIR_CIGAR)
        record_path(&run->results.operations, alignment, pair->mode, outcome->walk, backwards, operation_count);
    run->finished_cells += pair_cells(pair);
}
