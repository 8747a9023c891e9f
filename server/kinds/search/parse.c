/* A search request, checked and laid out in units. */
#include <math.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/search/candidates.h"

#define DEFAULT_TOP 10
#define MOST_BATCH_ROWS 65536
#define MOST_BATCH_QUERIES 64
#define LEAST_BATCH_ROWS 2048
#define QUERIES_PER_WANTED_BATCH 4
#define MOST_WANTED_BATCHES 48
#define TYPICAL_CIGAR_BYTES 128

static bool allows_empty_alignment(enum alignment_mode mode)
{
    return (mode & FREE_QUERY_START && mode & FREE_TARGET_END) || (mode & FREE_TARGET_START && mode & FREE_QUERY_END);
}

static bool parse_thresholds(struct search_task *task, const json_t *fields, struct error *err)
{
    const struct scoring *scoring = &task->inputs.scoring;
    const enum alignment_mode mode = task->options.mode;
    double min_score = -INFINITY;

    task->max_evalue = INFINITY;
    if (!field_number(fields, "min_score", &min_score, err) ||
        !field_number(fields, "max_evalue", &task->max_evalue, err))
        return false;
    if (task->max_evalue < 0)
        return error_at(err, ERROR_INVALID, "/max_evalue", "max_evalue must not be negative");
    if (isfinite(task->max_evalue) && (mode != MODE_LOCAL || !task->inputs.statistics))
        return error_at(err, ERROR_INVALID, "/max_evalue", "max_evalue needs E-values, and %s; use min_score instead",
                        mode != MODE_LOCAL ? "only local mode has them"
                                           : "no parameters are published for this scoring");

    /* The allowance keeps a decimal such as 0.3 from landing just above the whole number that it stands for. */
    task->least_score = (int64_t)fmax(fmin(ceil(min_score * scoring->scale - 1e-6), INT32_MAX), -INT32_MAX);
    return true;
}

static bool parse_counts(struct search_task *task, const json_t *fields, const struct limits *limits, struct error *err)
{
    const struct sequence_set *queries = task->inputs.queries, *targets = task->inputs.targets;
    int64_t top = MIN(DEFAULT_TOP, (int64_t)limits->max_top), hits_per_target = 1;

    if (!field_integer(fields, "top", 1, INT64_MAX, &top, err) ||
        !check_limit(limits, max_top, top, "/top", "top", err) ||
        !field_integer(fields, "hits_per_target", 1, INT64_MAX, &hits_per_target, err))
        return false;

    /* Hits on one strand do not overlap, so there are no more than letters. */
    const uint64_t places = targets->letter_count * search_strands(task);
    task->hits_per_target = MIN((uint64_t)hits_per_target, targets->longest * search_strands(task));
    task->top =
        MIN((uint64_t)top, (uint64_t)fmin((double)places, (double)targets->count * (double)task->hits_per_target));
    const double rows = (double)queries->count * (double)task->top;
    task->base.work = (double)queries->letter_count * (double)places;
    if (!check_limit(limits, max_result_rows, rows, "/top", "the number of queries times top", err) ||
        !check_limit(limits, max_cells, task->base.work, "/query",
                     "the number of cells (query letters times target letters, on each strand)", err))
        return false;

    /* Candidates wait in lists of twice the size that is kept, and a copy goes to the second phase. */
    const size_t row_bytes = 3 * candidates_per_hit(task) * sizeof(struct candidate) + sizeof(struct alignment) +
                             (task->options.detail == DETAIL_SCORE ? 0 : TYPICAL_CIGAR_BYTES);
    task->base.memory += (uint64_t)rows * row_bytes + queries->count * 2 * sizeof(struct candidate_list);
    return true;
}

/* The most target letters that a best alignment of so long a query can cover: its deletions cannot cost more than its
 * pairs earn above the worst that it could do, which is nothing if local and otherwise the whole query as one gap. */
static uint64_t reach_of(const struct search_task *task, uint64_t query_length)
{
    const struct scoring *scoring = &task->inputs.scoring;
    const enum alignment_mode mode = task->options.mode;

    if (scoring->gap_extend == 0 || (mode & MODE_SEMIGLOBAL) != MODE_SEMIGLOBAL)
        return UINT64_MAX;
    const int64_t spare = (int64_t)query_length * MAX(scoring->best, 0) +
                          (mode == MODE_LOCAL ? 0 : scoring_gap_cost(scoring, query_length));
    return query_length + (uint64_t)(spare / scoring->gap_extend);
}

static int compare_longest_first(const void *left, const void *right, void *queries)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = COMPARE(sequence_length(queries, b), sequence_length(queries, a));

    return order ? order : COMPARE(a, b);
}

/* Every shard that holds a part of a batch finds that part's own best hits, which is work done twice. So the queries
 * go into several batches, for workers and nodes to take whole. */
static uint64_t batch_rows(const struct search_task *task)
{
    const struct sequence_set *queries = task->inputs.queries;
    const uint64_t batches = MIN(MAX(queries->count / QUERIES_PER_WANTED_BATCH, 1), MOST_WANTED_BATCHES);
    const uint64_t rows = queries->letter_count * search_strands(task) / batches;

    return MIN(MAX(rows, LEAST_BATCH_ROWS), MOST_BATCH_ROWS);
}

/* A GPU takes queries two at a time, so a batch ends on an even count. */
static struct query_batch next_batch(const struct search_task *task, struct query_batch batch)
{
    const struct sequence_set *queries = task->inputs.queries;

    while (batch.first + batch.count < queries->count && batch.count * search_strands(task) < MOST_BATCH_QUERIES &&
           (batch.rows < batch_rows(task) || (batch.rows < MOST_BATCH_ROWS && batch.count * search_strands(task) % 2)))
        batch.rows += sequence_length(queries, task->order[batch.first + batch.count++]) * search_strands(task);
    return batch;
}

bool search_lay_out(struct search_task *task, struct error *err)
{
    const struct sequence_set *queries = task->inputs.queries, *targets = task->inputs.targets;
    struct query_batch batch = { 0 };
    struct bytes batches = { 0 };
    bool ok = true;

    if (!(task->floors = allocate(queries->count, sizeof *task->floors, err)) ||
        !(task->hints = allocate(1, sizeof *task->hints, err)) ||
        !(task->order = allocate(queries->count, sizeof *task->order, err)) ||
        !(task->short_targets = spans_of_short_targets(targets, err)))
        return false;
    for (uint32_t query = 0; query < queries->count; query++) {
        task->order[query] = query;
        atomic_init(&task->floors[query], INT32_MIN);
    }
    qsort_r(task->order, queries->count, sizeof *task->order, compare_longest_first, task->inputs.queries);

    for (; batch.first < queries->count; task->batch_count++) {
        batch = next_batch(task, batch);
        batch.windows =
            spans_of_long_targets(targets, reach_of(task, sequence_length(queries, task->order[batch.first])), err);
        if (!(ok = batch.windows != NULL))
            break;
        bytes_append(&batches, &batch, sizeof batch);

        const struct span_layout *windows = batch.windows, *shorts = task->short_targets;
        const uint64_t letters = windows->letters_before[windows->units] + shorts->letters_before[shorts->units];
        batch = (struct query_batch){ .first = batch.first + batch.count,
                                      .first_unit = batch.first_unit + windows->units + shorts->units,
                                      .cost_before = batch.cost_before + (double)batch.rows * (double)letters };
    }
    bytes_append(&batches, &batch, sizeof batch);
    task->batches = BYTES_ITEMS(&batches, struct query_batch);
    task->base.cost = batch.cost_before;
    return ok && bytes_check(&batches, err);
}

struct task *search_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    static const struct input_rules rules = { .default_preset = "blast" };
    struct search_task *task = allocate(1, sizeof *task, err);

    if (!task)
        return NULL;
    if (alignment_inputs_parse(&task->inputs, request, limits, &rules, &task->base, err) &&
        alignment_options_parse(&task->options, request, &task->inputs, true, err) &&
        parse_thresholds(task, request->fields, err) && parse_counts(task, request->fields, limits, err) &&
        search_lay_out(task, err))
        return &task->base;
    search_destroy(&task->base);
    return NULL;
}

void search_destroy(struct task *base)
{
    struct search_task *task = (struct search_task *)base;

    alignment_inputs_clear(&task->inputs);
    warnings_free(&base->warnings);
    free(task->order);
    free(task->batches);
    free(task->floors);
    free(task->hints);
    free(task->first_queries);
    free(task);
}

int32_t search_least_score(const struct search_task *task, uint32_t query, bool is_reverse)
{
    const struct scoring *scoring = &task->inputs.scoring;
    int64_t least = task->least_score, enough = INT32_MAX;

    if (allows_empty_alignment(alignment_mode_on_strand(task->options.mode, is_reverse)))
        least = MAX(least, 1);
    if (!isfinite(task->max_evalue))
        return (int32_t)least;
    while (least < enough) {
        const int64_t middle = (least + enough) / 2;

        if (statistics_evalue(task->inputs.statistics, (double)middle / scoring->scale,
                              sequence_length(task->inputs.queries, query),
                              task->inputs.targets->letter_count) <= task->max_evalue)
            enough = middle;
        else
            least = middle + 1;
    }
    return (int32_t)least;
}

struct pair search_pair(const struct search_task *task, uint32_t query, bool is_reverse, uint32_t target,
                        uint32_t begin, uint32_t end)
{
    unsigned mode = alignment_mode_on_strand(task->options.mode, is_reverse);

    if (mode != MODE_LOCAL && begin > 0)
        mode &= ~(unsigned)FREE_QUERY_START;
    if (mode != MODE_LOCAL && end < sequence_length(task->inputs.targets, target))
        mode &= ~(unsigned)FREE_QUERY_END;
    return (struct pair){ .query = sequence_letters(task->inputs.queries, query),
                          .target = sequence_letters(task->inputs.targets, target) + begin,
                          .query_length = (uint32_t)sequence_length(task->inputs.queries, query),
                          .target_length = end - begin,
                          .mode = (uint8_t)mode,
                          .is_reverse = is_reverse };
}
