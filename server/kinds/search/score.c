/* The first phase of a search: a shard scores its spans, a stretch at a time, and keeps each query's candidates. */
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/search/candidates.h"

#define MOST_PAIRS_AT_ONCE 16384

/* One batch of queries against consecutive spans of one part. Either the scan or the pairwise engine scores it. */
struct scoring_run {
    uint64_t units_done, units; /* Of the shard, before this stretch; and in it, 0 between stretches. */
    const struct query_batch *batch;
    struct scan_job job;
    struct scan_query *queries;   /* Each query of the batch, on each strand. */
    struct candidate_list *lists; /* For each query of the batch. */
    struct scan_run *scan;
    struct pair_run *pairs;
    uint64_t pairs_done; /* Numbered by span and then query. */
};

const struct query_batch *search_batch_of(const struct search_task *task, uint64_t unit)
{
    size_t low = 0, high = task->batch_count;

    while (low < high) {
        const size_t middle = (low + high + 1) / 2;

        if (task->batches[middle].first_unit <= unit)
            low = middle;
        else
            high = middle - 1;
    }
    return &task->batches[low];
}

double search_score_cost(const struct search_task *task, uint64_t units)
{
    const struct query_batch *batch = search_batch_of(task, units);

    if (units == batch->first_unit)
        return batch->cost_before;
    const uint64_t window_units = MIN(units - batch->first_unit, batch->windows->units);
    const uint64_t letters = batch->windows->letters_before[window_units] +
                             task->short_targets->letters_before[units - batch->first_unit - window_units];
    return batch->cost_before + (double)batch->rows * (double)letters;
}

static void clear_stretch(struct scoring_run *run)
{
    for (size_t i = 0; run->lists && i < run->batch->count; i++)
        bytes_free(&run->lists[i].items);
    scan_run_destroy(run->scan);
    pair_run_destroy(run->pairs);
    free(run->lists);
    free(run->queries);
    *run = (struct scoring_run){ .units_done = run->units_done + run->units };
}

static void discard_run(void *run)
{
    clear_stretch(run);
    free(run);
}

static bool begin_stretch(const struct search_task *task, struct range range, struct scoring_run *run,
                          struct error *err)
{
    const struct query_batch *batch = run->batch = search_batch_of(task, range.first + run->units_done);
    const uint64_t in_batch = range.first + run->units_done - batch->first_unit;
    const bool is_long = in_batch < batch->windows->units;
    const uint64_t unit = is_long ? in_batch : in_batch - batch->windows->units;
    const struct span_part *part = span_layout_part(is_long ? batch->windows : task->short_targets, unit);
    const size_t first_span = (unit - part->first_unit) * UNIT_SPANS, strands = search_strands(task);

    run->units = MIN(range.count - run->units_done, divide_up(part->count - first_span, UNIT_SPANS));
    if (!(run->queries = allocate(batch->count * strands, sizeof *run->queries, err)) ||
        !(run->lists = allocate(batch->count, sizeof *run->lists, err)))
        return false;
    for (size_t i = 0; i < batch->count * strands; i++) {
        const uint32_t query = task->order[batch->first + i / strands];
        const int32_t least = search_least_score(task, query, i % strands), reached = task->floors[query];

        run->queries[i] = (struct scan_query){ sequence_letters(task->inputs.queries, query),
                                               (uint32_t)sequence_length(task->inputs.queries, query), i % strands,
                                               MAX(least, reached) };
    }
    run->job = (struct scan_job){ .scoring = &task->inputs.scoring,
                                  .mode = task->options.mode,
                                  .queries = run->queries,
                                  .query_count = batch->count * strands,
                                  .targets = task->inputs.targets,
                                  .part = part,
                                  .first_span = first_span,
                                  .span_count = MIN(run->units * UNIT_SPANS, part->count - first_span),
                                  /* The best windows may all be of one target, and then say nothing of the others. */
                                  .keep = is_long ? SIZE_MAX : task->top,
                                  .hints = task->hints };
    return !scan_suits(&run->job) || (run->scan = scan_run_create(&run->job, err));
}

/* One of a stretch's queries, on one strand, and one of its part's spans. */
struct place {
    size_t query, span;
};

static struct candidate candidate_of(const struct search_task *task, const struct scoring_run *run, struct place place)
{
    const struct span_part *part = run->job.part;
    const uint32_t begin = span_begin(task->inputs.targets, part, place.span);

    return (struct candidate){ .query = task->order[run->batch->first + place.query / search_strands(task)],
                               .target = part->targets[place.span],
                               .begin = begin,
                               .end = begin + part->spans[place.span].length,
                               .is_reverse = run->queries[place.query].is_reverse };
}

static void offer(const struct search_task *task, struct scoring_run *run, struct place place, int32_t score)
{
    struct candidate candidate = candidate_of(task, run, place);

    candidate.score = score;
    if (score >= run->queries[place.query].least_score)
        candidate_list_add(&run->lists[place.query / search_strands(task)], task, &candidate);
}

static enum step step_scan(const struct search_task *task, struct shard *shard, struct scoring_run *run,
                           struct error *err)
{
    const enum step step = scan_run_step(run->scan, shard->worker, shard->deadline, err);

    for (size_t query = 0, count; step == STEP_DONE && query < run->job.query_count; query++) {
        const struct scan_hit *hits = scan_run_hits(run->scan, query, &count);

        for (size_t i = 0; i < count; i++)
            offer(task, run, (struct place){ query, hits[i].span }, hits[i].score);
    }
    return step;
}

static uint64_t pair_count(const struct scoring_run *run)
{
    return (uint64_t)run->job.span_count * run->job.query_count;
}

static struct place place_of_pair(const struct scoring_run *run, uint64_t number)
{
    const size_t queries = MAX(run->job.query_count, 1);

    return (struct place){ number % queries, run->job.first_span + number / queries };
}

static bool begin_pairs(const struct search_task *task, struct scoring_run *run, struct error *err)
{
    const size_t count = MIN(pair_count(run) - run->pairs_done, MOST_PAIRS_AT_ONCE);
    struct pair *pairs = allocate(count, sizeof *pairs, err);

    if (!pairs)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct candidate next = candidate_of(task, run, place_of_pair(run, run->pairs_done + i));

        pairs[i] = search_pair(task, next.query, next.is_reverse, next.target, next.begin, next.end);
    }
    run->pairs = pair_run_create(&task->inputs.scoring, PAIR_SCORE, pairs, count, err);
    free(pairs);
    return run->pairs != NULL;
}

static enum step step_pairs(const struct search_task *task, struct shard *shard, struct scoring_run *run,
                            struct error *err)
{
    do {
        if (!run->pairs && !begin_pairs(task, run, err))
            return STEP_FAILED;
        const enum step step = pair_run_step(run->pairs, shard->worker, shard->deadline, err);
        if (step != STEP_DONE)
            return step;

        const struct alignment_list *results = pair_run_results(run->pairs);
        for (size_t i = 0; i < alignment_list_count(results); i++, run->pairs_done++)
            offer(task, run, place_of_pair(run, run->pairs_done), alignment_list_at(results, i)->score);
        pair_run_destroy(run->pairs);
        run->pairs = NULL;
    } while (run->pairs_done < pair_count(run) && clock_seconds() < shard->deadline);
    return run->pairs_done < pair_count(run) ? STEP_PAUSED : STEP_DONE;
}

static double progress_of(const struct search_task *task, struct range range, const struct scoring_run *run)
{
    const double before = search_score_cost(task, range.first),
                 done = search_score_cost(task, range.first + run->units_done);
    const double stretch = search_score_cost(task, range.first + run->units_done + run->units) - done;
    double share = run->scan ? scan_run_progress(run->scan) : 0;

    if (run->pairs) {
        const double running = (double)MIN(pair_count(run) - run->pairs_done, MOST_PAIRS_AT_ONCE);

        share = ((double)run->pairs_done + running * pair_run_progress(run->pairs)) / (double)pair_count(run);
    } else if (run->pairs_done) {
        share = (double)run->pairs_done / (double)pair_count(run);
    }
    return (done - before + share * stretch) / (search_score_cost(task, range.first + range.count) - before);
}

static bool finish_stretch(const struct search_task *task, struct scoring_run *run, struct bytes *partial,
                           struct error *err)
{
    for (struct candidate_list *list = run->lists; list < run->lists + run->batch->count; list++) {
        if (!bytes_check(&list->items, err))
            return false;
        candidate_list_prune(list, task);
        /* Of two shards that end at once the lower may win, which only costs time. */
        if (list->is_full && list->last.score > task->floors[list->last.query])
            task->floors[list->last.query] = list->last.score;
        bytes_append(partial, list->items.data, list->items.size);
    }
    clear_stretch(run);
    return true;
}

enum step search_score(const struct search_task *task, struct shard *shard, struct error *err)
{
    if (!shard->resume && !(shard->resume = allocate(1, sizeof(struct scoring_run), err)))
        return STEP_FAILED;
    shard->discard = discard_run;

    struct scoring_run *run = shard->resume;
    enum step step;
    do {
        if (!run->units && !begin_stretch(task, shard->range, run, err))
            return STEP_FAILED;
        step = run->scan ? step_scan(task, shard, run, err) : step_pairs(task, shard, run, err);
        if (step == STEP_FAILED || (step == STEP_DONE && !finish_stretch(task, run, &shard->partial, err)))
            return STEP_FAILED;
    } while (step == STEP_DONE && run->units_done < shard->range.count && clock_seconds() < shard->deadline);
    shard->progress = progress_of(task, shard->range, run);
    return run->units_done < shard->range.count ? STEP_PAUSED : STEP_DONE;
}
