#include "engines/scan/select.h"

#include <stdlib.h>

#define MOST_CLASSES 2048
#define LEAST_CLASSES 128
#define CLASSES_PER_KEPT 8
#define GROUP_SIZE 64
#define ITEMS_PER_UNIT 1024
#define LISTED_PER_QUERY 1024
/* A fetch of so many may be unused, and costs less than a second round trip. */
#define FIRST_FETCHED_SCORES 16384

static const struct kernel_name find_maxima = { "scan/select.cl", "find_maxima", NULL };
static const struct kernel_name list_scores = { "scan/select.cl", "list_scores", NULL };

bool select_warm_up(struct worker *worker, struct error *err)
{
    return worker_build(worker, &list_scores, err);
}

/* The first index from `index` whose score is `least` or more, or `count`. Most scores are of no interest, so they
 * are passed over in blocks that the compiler turns into vectors. */
static size_t skip_below(const uint32_t *scores, size_t index, size_t count, uint32_t least)
{
    enum { BLOCK = 32 };

    for (; index + BLOCK <= count && scores[index] < least; index += BLOCK) {
        uint32_t is_any = 0;

        for (size_t i = 0; i < BLOCK; i++)
            is_any |= scores[index + i] >= least;
        if (is_any)
            break;
    }
    while (index < count && scores[index] < least)
        index++;
    return index;
}

/* Replaces the lowest of a heap. */
static void sift_down(uint32_t *heap, size_t size, uint32_t score)
{
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] >= score)
            break;
        heap[at] = heap[child];
    }
    heap[at] = score;
}

/* Raises `least` to the `keep`th best of the scores, or to `most` if that is lower. */
static bool raise_least(const uint32_t *scores, size_t count, size_t keep, uint32_t most, uint32_t *least,
                        struct error *err)
{
    if (keep > count)
        return true;
    uint32_t *heap = allocate(keep, sizeof *heap, err);
    if (!heap)
        return false;
    for (size_t i = 0; i < keep; i++)
        heap[i] = *least;
    for (size_t i = 0; heap[0] < most && (i = skip_below(scores, i, count, heap[0] + 1)) < count; i++)
        sift_down(heap, keep, scores[i]);
    *least = MIN(heap[0], most);
    free(heap);
    return true;
}

static void pick(const struct score_table *table, struct picked_score score, struct bytes *picked)
{
    score.score = MIN(score.score, table->highest + 1);
    bytes_append(picked, &score, sizeof score);
}

static bool select_on_host(const struct score_table *table, struct worker *worker, size_t keep, uint32_t *least,
                           struct bytes *picked, struct error *err)
{
    const size_t count = table->span_count;
    const uint32_t *scores = buffer_fetch(worker, table->scores, table->query_count * count * sizeof *scores, err);

    for (uint32_t query = 0; scores && query < table->query_count; query++, scores += count) {
        if (!raise_least(scores, count, keep, table->highest + 1, &least[query], err))
            return false;
        for (size_t span = 0; (span = skip_below(scores, span, count, least[query])) < count; span++)
            pick(table, (struct picked_score){ query, (uint32_t)span, scores[span] }, picked);
    }
    return scores != NULL;
}

/* Enough to fill the device, and for few of the best scores to share one. */
static size_t classes_for(const struct score_table *table, const struct device *device, size_t keep)
{
    size_t classes = LEAST_CLASSES;

    while (classes < MOST_CLASSES && (classes / CLASSES_PER_KEPT < keep ||
                                      classes * table->query_count < (size_t)ITEMS_PER_UNIT * device->compute_units))
        classes *= 2;
    return classes;
}

static bool raise_by_maxima(const struct score_table *table, struct worker *worker, size_t keep, uint32_t *least,
                            struct error *err)
{
    const size_t classes = classes_for(table, worker_device(worker), keep);
    const size_t items = table->query_count * classes, group = device_group_size(worker_device(worker), GROUP_SIZE);
    struct buffer *buffer = scratch_take(worker, items * sizeof(uint32_t), err);
    const struct argument arguments[] = { ARG_BUFFER(table->scores), ARG_VALUE(uint32_t, table->span_count),
                                          ARG_VALUE(uint32_t, classes), ARG_BUFFER(buffer) };
    const uint32_t *maxima;

    if (!buffer || !worker_launch(worker, &find_maxima, items / group, group, arguments, COUNT_OF(arguments), err) ||
        !(maxima = buffer_fetch(worker, buffer, items * sizeof *maxima, err)))
        return false;
    for (size_t query = 0; query < table->query_count; query++)
        if (!raise_least(maxima + query * classes, classes, keep, table->highest + 1, &least[query], err))
            return false;
    return true;
}

static int compare_spans(const void *left, const void *right)
{
    return COMPARE(((const struct picked_score *)left)->span, ((const struct picked_score *)right)->span);
}

/* Fills `sorted` by query, and `ends` with where each query's scores end in it. `ends` starts as zeros. */
static void sort_by_query(const struct picked_score *listed, size_t count, size_t query_count, size_t *ends,
                          struct picked_score *sorted)
{
    for (size_t i = 0; i < count; i++)
        ends[listed[i].query]++;
    for (size_t query = 0, total = 0; query < query_count; query++) {
        total += ends[query];
        ends[query] = total - ends[query];
    }
    for (size_t i = 0; i < count; i++)
        sorted[ends[listed[i].query]++] = listed[i];
}

/* The device's list is in no order, and its thresholds were only near the true ones. */
static bool pick_from_list(const struct score_table *table, const struct picked_score *listed, size_t count,
                           size_t keep, uint32_t *least, struct bytes *picked, struct error *err)
{
    struct picked_score *sorted = allocate(count, sizeof *sorted, err);
    uint32_t *scores = allocate(count, sizeof *scores, err);
    size_t *ends = allocate(table->query_count, sizeof *ends, err);
    bool ok = sorted && scores && ends;

    if (ok)
        sort_by_query(listed, count, table->query_count, ends, sorted);
    for (size_t query = 0, first = 0; ok && query < table->query_count; first = ends[query++]) {
        for (size_t i = first; i < ends[query]; i++)
            scores[i] = sorted[i].score;
        ok = raise_least(scores + first, ends[query] - first, keep, table->highest + 1, &least[query], err);
        qsort(sorted + first, ends[query] - first, sizeof *sorted, compare_spans);
        for (size_t i = first; i < ends[query]; i++)
            if (sorted[i].score >= least[query])
                pick(table, sorted[i], picked);
    }
    free(sorted);
    free(scores);
    free(ends);
    return ok;
}

static size_t list_size(size_t scores)
{
    return sizeof(uint32_t) + scores * sizeof(struct picked_score);
}

static bool select_on_device(const struct score_table *table, struct worker *worker, size_t keep, uint32_t *least,
                             struct bytes *picked, struct error *err)
{
    const size_t capacity = table->query_count * LISTED_PER_QUERY, first_fetched = MIN(capacity, FIRST_FETCHED_SCORES);
    const size_t classes = classes_for(table, worker_device(worker), 0);
    struct buffer *least_buffer, *list_buffer;
    const uint32_t *fetched;

    if ((keep <= MOST_CLASSES && !raise_by_maxima(table, worker, keep, least, err)) ||
        !(least_buffer = scratch_upload(worker, least, table->query_count * sizeof *least, err)) ||
        !(list_buffer = scratch_take(worker, list_size(capacity), err)) ||
        !buffer_zero(worker, list_buffer, list_size(0), err))
        return false;
    const struct argument arguments[] = { ARG_BUFFER(table->scores),    ARG_VALUE(uint32_t, table->span_count),
                                          ARG_VALUE(uint32_t, classes), ARG_BUFFER(least_buffer),
                                          ARG_BUFFER(list_buffer),      ARG_VALUE(uint32_t, capacity) };
    const size_t group = device_group_size(worker_device(worker), GROUP_SIZE);
    if (!worker_launch(worker, &list_scores, table->query_count * classes / group, group, arguments,
                       COUNT_OF(arguments), err) ||
        !(fetched = buffer_fetch(worker, list_buffer, list_size(first_fetched), err)))
        return false;
    if (fetched[0] > capacity)
        return select_on_host(table, worker, keep, least, picked, err);
    if (fetched[0] > first_fetched && !(fetched = buffer_fetch(worker, list_buffer, list_size(fetched[0]), err)))
        return false;
    return pick_from_list(table, (const struct picked_score *)(fetched + 1), fetched[0], keep, least, picked, err);
}

bool select_scores(const struct score_table *table, struct worker *worker, size_t keep, uint32_t *least,
                   struct bytes *picked, struct error *err)
{
    const struct device *device = worker_device(worker);
    /* A small table arrives sooner than two more launches would end. */
    const size_t least_scores = (size_t)512 * device->compute_units;
    const bool is_worth_launches = device->family == FAMILY_GPU &&
                                   table->query_count * table->span_count >= least_scores &&
                                   table->span_count >= MIN(least_scores, 4 * MOST_CLASSES);

    return (is_worth_launches ? select_on_device : select_on_host)(table, worker, keep, least, picked, err) &&
           bytes_check(picked, err);
}
