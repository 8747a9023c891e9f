/* The search kind: its state from phase to phase, and its result. */
#include <math.h>
#include <stdlib.h>

#include "kinds/search/candidates.h"

/* A scan's class is RATE_SCAN with a bit for each thing that changes its rate, and by another factor on each device. */
enum rate_class { RATE_PAIRS, RATE_TRACE, RATE_SCAN = 8, RATE_DNA = 1, RATE_FEW_ROWS = 2, RATE_ONE_QUERY = 4 };
#define FEW_ROWS 600

struct search_state {
    unsigned phases_planned;
    struct candidate_list *candidates; /* By query. */
    struct search_result result;
};

static void search_clear_state(void *opaque)
{
    struct search_state *state = opaque;

    for (size_t i = 0; state->candidates && i < state->result.query_count; i++)
        bytes_free(&state->candidates[i].items);
    free(state->candidates);
    search_result_free(&state->result);
}

const struct search_result *search_result_of(const void *state)
{
    return &((const struct search_state *)state)->result;
}

static bool create_queries(struct search_state *state, size_t count, struct error *err)
{
    state->result.queries = allocate(count, sizeof *state->result.queries, err);
    state->result.query_count = state->result.queries ? count : 0;
    return state->result.queries && (state->candidates = allocate(count, sizeof *state->candidates, err));
}

static struct hit assess(const struct search_task *task, const struct alignment *alignment)
{
    const struct alignment_inputs *inputs = &task->inputs;
    const double score = (double)alignment->score / inputs->scoring.scale;

    if (!inputs->statistics || task->options.mode != MODE_LOCAL)
        return (struct hit){ *alignment, .bits = NAN, .evalue = NAN };
    return (struct hit){ *alignment, .bits = statistics_bits(inputs->statistics, score),
                         statistics_evalue(inputs->statistics, score,
                                           sequence_length(inputs->queries, alignment->query_index),
                                           inputs->targets->letter_count) };
}

/* Each query's hits come together. */
static void add_hit(struct search_result *result, const struct hit *hit, const uint32_t *operations)
{
    struct query_hits *query = &result->queries[hit->alignment.query_index];

    if (!query->count++)
        query->first = hit_list_count(&result->hits);
    hit_list_add(&result->hits, hit, operations);
}

/* With one hit for each target and no position asked for, the candidates are the result. */
static bool take_candidates_as_hits(const struct search_task *task, struct search_state *state, struct error *err)
{
    for (struct candidate_list *list = state->candidates; list < state->candidates + state->result.query_count;
         list++) {
        for (size_t i = 0; i < list->kept; i++) {
            const struct candidate *candidate = BYTES_ITEMS(&list->items, struct candidate) + i;
            const struct hit hit = assess(task, &(struct alignment){ .query_index = candidate->query,
                                                                     .target_index = candidate->target,
                                                                     .score = candidate->score });

            add_hit(&state->result, &hit, NULL);
        }
        bytes_free(&list->items);
    }
    return hit_list_check(&state->result.hits, err);
}

static bool merge_traced(const struct search_task *task, struct search_result *result, const struct bytes *partial,
                         struct error *err)
{
    struct alignment_list traced = { 0 };
    const bool ok = alignment_list_unpack(&traced, partial, err);

    for (size_t i = 0; ok && i < alignment_list_count(&traced); i++) {
        const struct hit hit = assess(task, alignment_list_at(&traced, i));

        add_hit(result, &hit, alignment_operations(&traced, &hit.alignment));
    }
    alignment_list_free(&traced);
    return ok && hit_list_check(&result->hits, err);
}

static void plan_tracing(const struct search_task *task, struct search_state *state, struct phase *next)
{
    /* What a pair costs beyond its cells. */
    enum { PAIR_OVERHEAD_CELLS = 10000 };
    struct trace_start start = { 0 };

    *next = (struct phase){ .step = SEARCH_TRACE, .rate_class = RATE_TRACE, .units = state->result.query_count };
    for (size_t query = 0; query < state->result.query_count; query++) {
        const struct candidate_list *list = &state->candidates[query];

        bytes_append(&next->input, &start, sizeof start);
        start.first_candidate += list->kept;
        for (size_t i = 0; i < list->kept; i++) {
            const struct candidate *candidate = BYTES_ITEMS(&list->items, struct candidate) + i;

            start.cost_before += PAIR_OVERHEAD_CELLS + (double)sequence_length(task->inputs.queries, query) *
                                                           (candidate->end - candidate->begin);
        }
    }
    bytes_append(&next->input, &start, sizeof start);
    for (struct candidate_list *list = state->candidates; list < state->candidates + state->result.query_count;
         list++) {
        bytes_append(&next->input, list->items.data, list->items.size);
        bytes_free(&list->items);
    }
}

static uint32_t scan_rate_class(const struct search_task *task)
{
    const struct query_batch *batch = task->batches;

    return RATE_SCAN | (task->inputs.targets->type == SEQUENCE_DNA ? RATE_DNA : 0) |
           (batch->rows < FEW_ROWS ? RATE_FEW_ROWS : 0) |
           (batch->count * search_strands(task) == 1 ? RATE_ONE_QUERY : 0);
}

static bool search_plan(const struct task *base, void *opaque, struct phase *next, struct error *err)
{
    const struct search_task *task = (const struct search_task *)base;
    const bool is_scanned = task->options.mode == MODE_LOCAL || task->options.mode == MODE_SEMIGLOBAL;
    struct search_state *state = opaque;

    switch (state->phases_planned++) {
    case SEARCH_SCORE:
        if (!create_queries(state, task->inputs.queries->count, err))
            return false;
        *next = (struct phase){ .step = SEARCH_SCORE,
                                .rate_class = is_scanned ? scan_rate_class(task) : RATE_PAIRS,
                                .units = task->batches[task->batch_count].first_unit };
        return true;
    case SEARCH_TRACE:
        for (size_t query = 0; query < state->result.query_count; query++)
            candidate_list_prune(&state->candidates[query], task);
        if (task->options.detail == DETAIL_SCORE && task->hits_per_target == 1)
            return take_candidates_as_hits(task, state, err);
        plan_tracing(task, state, next);
        return true;
    default:
        return true;
    }
}

static double search_cost(const struct task *base, const struct phase *phase, uint64_t units)
{
    if (phase->step == SEARCH_TRACE)
        return BYTES_ITEMS(&phase->input, struct trace_start)[units].cost_before;
    return search_score_cost((const struct search_task *)base, units);
}

/* The scan does best with many spans at once, and pauses between strips of the queries. */
static double search_stretch(const struct task *base, const struct phase *phase, uint64_t first,
                             const struct device *device)
{
    const struct search_task *task = (const struct search_task *)base;

    if (phase->rate_class < RATE_SCAN)
        return 1;
    const double slices = (double)search_batch_of(task, first)->rows / scan_slice_rows(device, task->inputs.targets);
    return MAX(slices, 1);
}

static struct range search_block(const struct task *base, const struct phase *phase, uint64_t unit)
{
    if (phase->rate_class < RATE_SCAN)
        return (struct range){ unit, 1 };
    const struct query_batch *batch = search_batch_of((const struct search_task *)base, unit);
    return (struct range){ batch->first_unit, batch[1].first_unit - batch->first_unit };
}

static enum step search_run(const struct task *base, struct shard *shard, struct error *err)
{
    return (shard->phase->step == SEARCH_SCORE ? search_score : search_trace)((const struct search_task *)base, shard,
                                                                              err);
}

static bool search_merge(const struct task *base, void *opaque, const struct phase *phase, struct range range,
                         struct bytes *partial, struct error *err)
{
    struct search_state *state = opaque;

    (void)range;
    if (phase->step == SEARCH_TRACE)
        return merge_traced((const struct search_task *)base, &state->result, partial, err);
    for (size_t i = 0; i < BYTES_COUNT(partial, struct candidate); i++) {
        const struct candidate *candidate = BYTES_ITEMS(partial, struct candidate) + i;
        struct candidate_list *list = &state->candidates[candidate->query];

        candidate_list_add(list, (const struct search_task *)base, candidate);
        if (!bytes_check(&list->items, err))
            return false;
    }
    return true;
}

static bool search_split(const struct task *base, const void *joint_opaque, size_t member, void *opaque,
                         struct error *err)
{
    const struct search_task *joint = (const struct search_task *)base;
    const struct search_state *joint_state = joint_opaque;
    const size_t first = joint->first_queries[member];
    struct search_state *state = opaque;

    if (!create_queries(state, joint->first_queries[member + 1] - first, err))
        return false;
    for (uint32_t index = 0; index < state->result.query_count; index++) {
        const struct search_result *found = &joint_state->result;
        const struct query_hits *query = &found->queries[first + index];

        for (size_t i = 0; i < query->count; i++) {
            struct hit hit = *hit_list_at(&found->hits, query->first + i);

            hit.alignment.query_index = index;
            add_hit(&state->result, &hit, hit_operations(&found->hits, &hit));
        }
    }
    return hit_list_check(&state->result.hits, err);
}

static const struct field_spec search_fields[] = {
    ALIGNMENT_INPUT_FIELDS,
    ALIGNMENT_OPTION_FIELDS,
    { "top", FIELD_NUMBER, "N", "Hits for each query (10)" },
    { "min_score", FIELD_NUMBER, "S", "Leave out hits that score less" },
    { "max_evalue", FIELD_NUMBER, "E", "Leave out hits with a larger E-value" },
    { "hits_per_target", FIELD_NUMBER, "N", "Hits within one target (1)" },
    { 0 },
};

const struct job_kind search_kind = {
    .name = "search",
    .summary = "Find each query's best hits among the targets",
    .work_name = "cells",
    .fields = search_fields,
    /* Five pairs at 2; and six, less a gap of one letter at 3. Eight targets are enough for the scan. */
    .self_test = { .request = "{\"query\":\"MKVLHW\",\"match\":2,\"mismatch\":-4,\"gap_open\":3,\"gap_extend\":1,"
                              "\"top\":2,\"detail\":\"score\","
                              "\"target\":[\"PP\",\"MK\",\"PKVLHWP\",\"W\",\"MKVPLHW\",\"QLHQ\",\"EEE\",\"VLH\"]}",
                   .results = "[{\"query\":\"query1\",\"hits\":["
                              "{\"query\":\"query1\",\"target\":\"target3\",\"query_index\":0,\"target_index\":2,"
                              "\"score\":10,\"description\":\"\",\"bits\":null,\"evalue\":null},"
                              "{\"query\":\"query1\",\"target\":\"target5\",\"query_index\":0,\"target_index\":4,"
                              "\"score\":9,\"description\":\"\",\"bits\":null,\"evalue\":null}]}]" },
    .parse = search_parse,
    .destroy = search_destroy,
    .state_size = sizeof(struct search_state),
    .clear_state = search_clear_state,
    .plan = search_plan,
    .cost = search_cost,
    .stretch = search_stretch,
    .block = search_block,
    .run = search_run,
    .merge = search_merge,
    .can_join = search_can_join,
    .join = search_join,
    .split = search_split,
    .report = search_report,
    .warm_up = scan_warm_up,
};
