/* The phases of a single-gap job. `all` and `zip` have only the last.
 *
 *   SCREEN   A unit is a batch of the short queries against one target.
 *   COMPARE  A unit is one of the other queries against one target.
 *   PLACE    A unit is a row of the result.
 *
 * The first two give candidates for each query's best target, reduced within the shard. */
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/gapmis/task.h"

#define BATCH_PAIRS 16384
#define LEAST_DIAGONALS 16 /* Idle lanes and a pair's set-up cost about as much as this many more. */

enum { STEP_SCREEN, STEP_COMPARE, STEP_PLACE, STEP_COUNT };

struct position {
    uint64_t unit; /* The first that is not done. */
    struct gapmis_unfinished unfinished;
};

/* The pairs of a run of units. A unit whose query does not fit in its target has none. */
struct pair_batch {
    size_t count;
    uint64_t end; /* The unit after the run. */
    struct gapmis_pair pairs[BATCH_PAIRS];
    struct gapmis_candidate candidates[BATCH_PAIRS]; /* Each pair's indexes. */
    uint64_t units[BATCH_PAIRS];
    struct gapmis_placement placements[BATCH_PAIRS];
};

static uint64_t units_of(const struct gapmis_task *job, uint32_t step)
{
    const uint64_t targets = job->inputs.targets->count;

    if (step == STEP_SCREEN)
        return divide_up(job->screened_count, GAPMIS_SCREEN_QUERIES) * targets;
    return step == STEP_COMPARE ? (job->fitting_count - job->screened_count) * targets : job->row_count;
}

/* The query letters in the first `units` units, where each run of `height` queries meets every target in turn. */
static double letters_in_grid(const uint64_t *before, uint64_t count, uint64_t height, uint64_t targets, uint64_t units)
{
    const uint64_t top = MIN(units / targets * height, count), bottom = MIN(top + height, count);

    return (double)(before[top] - before[0]) * (double)targets +
           (double)(before[bottom] - before[top]) * (double)(units % targets);
}

static double letters_in_units(const struct gapmis_task *job, uint32_t step, uint64_t units)
{
    const struct sequence_set *queries = job->inputs.queries;
    const uint64_t targets = job->inputs.targets->count;

    if (step == STEP_SCREEN)
        return letters_in_grid(job->letters_before, job->screened_count, GAPMIS_SCREEN_QUERIES, targets, units);
    if (step == STEP_COMPARE)
        return letters_in_grid(job->letters_before + job->screened_count, job->fitting_count - job->screened_count, 1,
                               targets, units);
    return letters_in_grid(queries->starts, queries->count, 1, job->pairing == GAPMIS_ALL ? targets : 1, units);
}

/* In cells, taking every pair to have the diagonals of one of average lengths. */
static double gapmis_cost(const struct task *task, const struct phase *phase, uint64_t units)
{
    const struct gapmis_task *job = (const struct gapmis_task *)task;
    const uint64_t query = job->inputs.queries->letter_count / job->inputs.queries->count;
    const uint64_t target = job->inputs.targets->letter_count / job->inputs.targets->count;
    const uint64_t diagonals = MIN(job->rules.max_gap, query) + MIN(job->rules.max_gap, target - MIN(query, target));

    return letters_in_units(job, phase->step, units) *
           (double)(diagonals + (phase->step == STEP_SCREEN ? 1 : LEAST_DIAGONALS));
}

static struct task *parse_and_cost(const struct request *request, const struct limits *limits, struct error *err)
{
    struct task *task = gapmis_parse(request, limits, err);

    for (struct phase phase = { 0 }; task && phase.step < STEP_COUNT; phase.step++) {
        const uint64_t units = units_of((const struct gapmis_task *)task, phase.step);

        task->cost += units ? gapmis_cost(task, &phase, units) : 0;
    }
    return task;
}

static bool start_state(const struct gapmis_task *job, struct gapmis_state *state, struct error *err)
{
    if (!(state->rows = allocate(job->row_count, sizeof *state->rows, err)))
        return false;
    if (job->pairing != GAPMIS_BEST)
        return true;
    if (!(state->best_targets = allocate(job->row_count, sizeof *state->best_targets, err)))
        return false;
    for (uint64_t row = 0; row < job->row_count; row++)
        state->best_targets[row] = GAPMIS_NO_TARGET;
    return true;
}

static bool gapmis_plan(const struct task *task, void *opaque, struct phase *next, struct error *err)
{
    const struct gapmis_task *job = (const struct gapmis_task *)task;
    struct gapmis_state *state = opaque;

    if (!state->rows && !start_state(job, state, err))
        return false;
    while (state->next_step < STEP_COUNT && !next->units) {
        next->step = state->next_step++;
        next->units = units_of(job, next->step);
    }
    next->rate_class = next->step != STEP_SCREEN;
    if (next->units && next->step == STEP_PLACE && job->pairing == GAPMIS_BEST)
        bytes_append(&next->input, state->best_targets, job->row_count * sizeof *state->best_targets);
    return true;
}

static bool screen_some(const struct gapmis_task *job, struct shard *shard, struct position *position,
                        struct error *err)
{
    const uint64_t targets = job->inputs.targets->count, end = shard->range.first + shard->range.count;
    const uint64_t top = position->unit / targets * GAPMIS_SCREEN_QUERIES, first_target = position->unit % targets;
    const struct gapmis_screening screening = {
        .queries = job->inputs.queries,
        .targets = job->inputs.targets,
        .query_indexes = job->by_length + top,
        .query_count = (uint32_t)MIN(job->screened_count - top, GAPMIS_SCREEN_QUERIES),
        .first_target = (uint32_t)first_target,
        .target_count = (uint32_t)MIN(targets - first_target, end - position->unit),
    };
    uint32_t done;

    if (!gapmis_screen(shard->worker, &job->rules, &screening, &shard->partial, &done, err))
        return false;
    position->unit += done;
    return true;
}

static void list_pairs(const struct gapmis_task *job, const struct shard *shard, uint64_t first,
                       struct pair_batch *batch)
{
    const struct sequence_set *queries = job->inputs.queries, *targets = job->inputs.targets;

    batch->count = 0;
    batch->end = MIN(first + BATCH_PAIRS, shard->range.first + shard->range.count);
    for (uint64_t unit = first; unit < batch->end; unit++) {
        uint32_t query, target;

        if (shard->phase->step == STEP_PLACE) {
            gapmis_row_pair(job, BYTES_ITEMS(&shard->phase->input, uint32_t), unit, &query, &target);
        } else {
            query = job->by_length[job->screened_count + unit / targets->count];
            target = (uint32_t)(unit % targets->count);
        }
        if (target == GAPMIS_NO_TARGET || sequence_length(queries, query) > sequence_length(targets, target))
            continue;
        batch->units[batch->count] = unit;
        batch->placements[batch->count] = (struct gapmis_placement){ 0 };
        batch->candidates[batch->count] = (struct gapmis_candidate){ .query_index = query, .target_index = target };
        batch->pairs[batch->count++] = (struct gapmis_pair){ .query = sequence_letters(queries, query),
                                                             .target = sequence_letters(targets, target),
                                                             .query_length = (uint32_t)sequence_length(queries, query),
                                                             .target_length = sequence_length(targets, target) };
    }
}

/* A query's targets come one after another, so only its latest candidate needs to be beaten. */
static void keep_candidates(const struct pair_batch *batch, struct bytes *partial)
{
    for (size_t i = 0; i < batch->count; i++) {
        const size_t kept = BYTES_COUNT(partial, struct gapmis_candidate);
        struct gapmis_candidate *last = kept ? BYTES_ITEMS(partial, struct gapmis_candidate) + kept - 1 : NULL;
        struct gapmis_candidate candidate = batch->candidates[i];

        candidate.score = batch->placements[i].score;
        if (!last || last->query_index != candidate.query_index)
            bytes_append(partial, &candidate, sizeof candidate);
        else if (candidate.score > last->score)
            *last = candidate;
    }
}

/* One row for each unit from `first` on; zeros for those without a pair. */
static void keep_rows(const struct pair_batch *batch, uint64_t first, struct bytes *partial)
{
    struct gapmis_placement *rows = bytes_extend(partial, (batch->end - first) * sizeof *rows);

    if (!rows)
        return;
    memset(rows, 0, (batch->end - first) * sizeof *rows);
    for (size_t i = 0; i < batch->count; i++)
        rows[batch->units[i] - first] = batch->placements[i];
}

static bool place_some(const struct gapmis_task *job, struct shard *shard, struct position *position, struct error *err)
{
    struct pair_batch *batch = malloc(sizeof *batch); /* Not zeroed: a small job touches little of it. */
    size_t finished;

    if (!batch)
        return error_no_memory(err);
    list_pairs(job, shard, position->unit, batch);

    const bool ok = gapmis_place(shard->worker, &job->rules, batch->pairs, batch->count, &position->unfinished,
                                 batch->placements, &finished, err);
    if (ok) {
        if (finished < batch->count) {
            batch->end = batch->units[finished];
            batch->count = finished;
        }
        if (shard->phase->step == STEP_PLACE)
            keep_rows(batch, position->unit, &shard->partial);
        else
            keep_candidates(batch, &shard->partial);
        position->unit = batch->end;
    }
    free(batch);
    return ok;
}

static double share_done(const struct task *task, const struct shard *shard, const struct position *position)
{
    const struct range done = { shard->range.first, position->unit - shard->range.first }, next = { position->unit, 1 };
    const double cost = task_range_cost(task, shard->phase, done) +
                        task_range_cost(task, shard->phase, next) * position->unfinished.share_done;

    return cost / task_range_cost(task, shard->phase, shard->range);
}

static enum step gapmis_run(const struct task *task, struct shard *shard, struct error *err)
{
    const struct gapmis_task *job = (const struct gapmis_task *)task;
    struct position *position = shard->resume;

    if (!position) {
        if (!(position = shard->resume = allocate(1, sizeof *position, err)))
            return STEP_FAILED;
        shard->discard = free;
        position->unit = shard->range.first;
    }
    do {
        if (!(shard->phase->step == STEP_SCREEN ? screen_some : place_some)(job, shard, position, err))
            return STEP_FAILED;
        if (position->unit == shard->range.first + shard->range.count)
            return STEP_DONE;
        worker_rewind(shard->worker, 0);
    } while (clock_seconds() < shard->deadline);
    shard->progress = share_done(task, shard, position);
    return STEP_PAUSED;
}

static bool gapmis_merge(const struct task *task, void *opaque, const struct phase *phase, struct range range,
                         struct bytes *partial, struct error *err)
{
    struct gapmis_state *state = opaque;

    (void)task, (void)err;
    if (phase->step == STEP_PLACE) {
        memcpy(state->rows + range.first, partial->data, partial->size);
        return true;
    }
    for (size_t i = 0; i < BYTES_COUNT(partial, struct gapmis_candidate); i++) {
        const struct gapmis_candidate candidate = BYTES_ITEMS(partial, struct gapmis_candidate)[i];
        uint32_t *target = &state->best_targets[candidate.query_index];
        int32_t *score = &state->rows[candidate.query_index].score;

        if (*target == GAPMIS_NO_TARGET || candidate.score > *score ||
            (candidate.score == *score && candidate.target_index < *target)) {
            *target = candidate.target_index;
            *score = candidate.score;
        }
    }
    return true;
}

static void gapmis_clear_state(void *opaque)
{
    struct gapmis_state *state = opaque;

    free(state->best_targets);
    free(state->rows);
}

static const struct field_spec gapmis_fields[] = {
    ALIGNMENT_INPUT_FIELDS,
    { "max_gap", FIELD_NUMBER, "N", "The longest gap (10)" },
    { "pairing", FIELD_STRING, "HOW", "all (default), zip or best" },
    { "detail", FIELD_STRING, "LEVEL", "score, cigar (default) or full" },
    { 0 },
};

const struct job_kind gapmis_kind = {
    .name = "gapmis",
    .summary = "Align from the first letter, with one gap at most",
    .work_name = "cells",
    .fields = gapmis_fields,
    .self_test = { "{\"query\":\"ACGTTGCATC\",\"target\":[\"ACGTAGGTTCCA\",\"ACGTCCTGGATCAA\"],\"max_gap\":3,"
                   "\"pairing\":\"best\"}",
                   "[{\"query\":\"query1\",\"target\":\"target2\",\"query_index\":0,\"target_index\":1,\"score\":30.5,"
                   "\"strand\":\"+\",\"query_start\":1,\"query_end\":10,\"target_start\":1,\"target_end\":12,"
                   "\"cigar\":\"4=2D2=1X3=\",\"length\":12,\"identities\":9,\"mismatches\":1,\"gaps\":2,\"gap_opens\":"
                   "1,"
                   "\"query_length\":10,\"target_length\":14,\"gap_length\":2,\"gap_in\":\"pattern\",\"gap_position\":"
                   "4}]" },
    .parse = parse_and_cost,
    .destroy = gapmis_destroy,
    .state_size = sizeof(struct gapmis_state),
    .clear_state = gapmis_clear_state,
    .plan = gapmis_plan,
    .cost = gapmis_cost,
    .run = gapmis_run,
    .merge = gapmis_merge,
    .report = gapmis_report,
};
