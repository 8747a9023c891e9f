#include <inttypes.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/gapmis/band.h"
#include "kinds/gapmis/task.h"

#define DEFAULT_MAX_GAP 10

static bool read_options(struct gapmis_task *job, const json_t *fields, int64_t *max_gap, struct error *err)
{
    static const char *const pairings[] = { "all", "zip", "best", NULL };
    static const char *const details[] = { "score", "cigar", "full", NULL };
    int pairing = GAPMIS_ALL, detail = DETAIL_CIGAR;

    if (!field_integer(fields, "max_gap", 0, INT64_MAX, max_gap, err) ||
        !field_choice(fields, "pairing", pairings, &pairing, err) ||
        !field_choice(fields, "detail", details, &detail, err))
        return false;
    job->pairing = (enum gapmis_pairing)pairing;
    job->detail = (enum report_detail)detail;
    return true;
}

/* No result scores below the alignment without a gap, so penalties cannot take one out of range. They do bound the
 * gap: one that costs more than the best and the worst pairs differ by never wins. */
static bool set_rules(struct gapmis_task *job, uint64_t max_gap, struct error *err)
{
    const struct scoring *scoring = &job->inputs.scoring;
    const int64_t longest = (int64_t)MIN(job->inputs.queries->longest, job->inputs.targets->longest);
    const int64_t gain = MAX(scoring->best, 0), loss = MAX(-(int64_t)scoring->worst, 0);

    if (longest * MAX(MAX(gain, loss), 1) > SCORING_MOST)
        return error_at(err, ERROR_LIMIT, "/query",
                        "with this scoring, a query of %" PRId64
                        " letters could score past 32 bits; use smaller scores "
                        "or fewer decimal places",
                        longest);

    const int64_t spare = longest * (gain + loss) - scoring->gap_open;
    if (spare < 0)
        max_gap = 0;
    else if (scoring->gap_extend)
        max_gap = MIN(max_gap, (uint64_t)(spare / scoring->gap_extend) + 1);
    job->rules = (struct gapmis_rules){ scoring, (uint32_t)MIN(max_gap, job->inputs.targets->longest) };
    return true;
}

static bool check_fit(const struct alignment_inputs *inputs, uint64_t query, uint64_t target, struct error *err)
{
    const uint64_t query_length = sequence_length(inputs->queries, query);
    const uint64_t target_length = sequence_length(inputs->targets, target);

    return query_length <= target_length ||
           error_at(err, ERROR_INVALID, "/query",
                    "query %" PRIu64 " (\"%.60s\", %" PRIu64 " letters) is longer than target %" PRIu64
                    " (\"%.60s\", %" PRIu64 " letters); a query must fit in its target, except that pairing \"best\" "
                    "passes over such pairs",
                    query + 1, sequence_id(inputs->queries, query), query_length, target + 1,
                    sequence_id(inputs->targets, target), target_length);
}

static bool size_zip(struct gapmis_task *job, struct error *err)
{
    const struct sequence_set *queries = job->inputs.queries, *targets = job->inputs.targets;

    if (queries->count != targets->count)
        return error_at(err, ERROR_INVALID, "/pairing",
                        "pairing \"zip\" needs as many queries as targets; there are %" PRIu64 " and %" PRIu64,
                        queries->count, targets->count);
    for (uint64_t i = 0; i < queries->count; i++) {
        if (!check_fit(&job->inputs, i, i, err))
            return false;
        job->task.work += band_cells(sequence_length(queries, i), sequence_length(targets, i), job->rules.max_gap);
    }
    return true;
}

static bool check_all_fit(const struct alignment_inputs *inputs, struct error *err)
{
    uint64_t longest = 0;

    while (sequence_length(inputs->queries, longest) < inputs->queries->longest)
        longest++;
    for (uint64_t target = 0; target < inputs->targets->count; target++)
        if (!check_fit(inputs, longest, target, err))
            return false;
    return true;
}

static bool size_grid(struct gapmis_task *job, const struct limits *limits, struct error *err)
{
    struct band_census census;

    if ((job->pairing == GAPMIS_ALL && !check_all_fit(&job->inputs, err)) ||
        !band_census_take(job->inputs.queries, job->inputs.targets, job->rules.max_gap, (double)limits->max_cells,
                          &census, err))
        return false;
    job->task.work = census.cells;
    if (census.unfitting_pairs)
        warnings_add(&job->task.warnings, "passed over %" PRIu64 " %s in which the query is longer than the target",
                     census.unfitting_pairs, census.unfitting_pairs == 1 ? "pair" : "pairs");
    return true;
}

static bool size_job(struct gapmis_task *job, const struct limits *limits, struct error *err)
{
    job->row_count = job->inputs.queries->count * (job->pairing == GAPMIS_ALL ? job->inputs.targets->count : 1);
    if (!check_limit(limits, max_result_rows, job->row_count, "/pairing", "the number of result rows", err) ||
        !(job->pairing == GAPMIS_ZIP ? size_zip(job, err) : size_grid(job, limits, err)))
        return false;
    /* Each row is in the state and may be in a shard. `best` adds the order, the targets and their copy in a phase. */
    job->task.memory += job->row_count * (2 * sizeof(struct gapmis_placement) + (job->pairing == GAPMIS_BEST ? 20 : 0));
    if (job->detail == DETAIL_FULL) /* A row is written whole, with three lines as long as its alignment. */
        job->task.memory += 3 * (job->inputs.queries->longest + job->rules.max_gap);
    return check_limit(limits, max_cells, job->task.work, "", "the number of band cells", err);
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Fills `keys` with length << 32 | index for each query that fits, in order. */
static void sort_fitting_queries(struct gapmis_task *job, uint64_t *keys)
{
    const struct sequence_set *queries = job->inputs.queries;
    bool is_sorted = true;

    for (uint64_t i = 0, previous = 0; i < queries->count; i++) {
        const uint64_t length = sequence_length(queries, i), key = length << 32 | i;

        if (length > job->inputs.targets->longest) {
            warnings_add(&job->task.warnings,
                         "query %" PRIu64 " (\"%.60s\") is longer than every target, so it has no result", i + 1,
                         sequence_id(queries, i));
            continue;
        }
        is_sorted &= key >= previous;
        keys[job->fitting_count++] = previous = key;
    }
    if (!is_sorted)
        qsort(keys, job->fitting_count, sizeof *keys, compare_keys);
}

static bool order_queries(struct gapmis_task *job, struct error *err)
{
    const uint64_t count = job->inputs.queries->count, reach = gapmis_screen_reach(&job->rules);
    uint64_t letters = 0;

    if (!(job->by_length = allocate(count, sizeof *job->by_length, err)) ||
        !(job->letters_before = allocate(count + 1, sizeof *job->letters_before, err)))
        return false;

    uint64_t *keys = job->letters_before; /* Each key is read before its place is written. */
    sort_fitting_queries(job, keys);
    for (uint32_t i = 0; i < job->fitting_count; i++) {
        const uint64_t length = keys[i] >> 32;

        job->by_length[i] = (uint32_t)keys[i];
        job->screened_count += length <= reach;
        job->letters_before[i] = letters;
        letters += length;
    }
    job->letters_before[job->fitting_count] = letters;
    return true;
}

struct task *gapmis_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    static const struct input_rules rules = { .default_preset = "emboss", .allows_extend_above_open = true };
    struct gapmis_task *job = allocate(1, sizeof *job, err);
    int64_t max_gap = DEFAULT_MAX_GAP;

    if (!job)
        return NULL;
    if (read_options(job, request->fields, &max_gap, err) &&
        alignment_inputs_parse(&job->inputs, request, limits, &rules, &job->task, err) &&
        set_rules(job, (uint64_t)max_gap, err) && size_job(job, limits, err) &&
        (job->pairing != GAPMIS_BEST || order_queries(job, err)))
        return &job->task;
    gapmis_destroy(&job->task);
    return NULL;
}

void gapmis_destroy(struct task *task)
{
    struct gapmis_task *job = (struct gapmis_task *)task;

    free(job->by_length);
    free(job->letters_before);
    alignment_inputs_clear(&job->inputs);
    warnings_free(&task->warnings);
    free(job);
}
