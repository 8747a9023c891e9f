/* The search kind: its state from phase to phase, and its result. */
#include <stdlib.h>

#include "base/text_out.h"
#include "kinds/search/candidates.h"

/* A scan's class is RATE_SCAN with a bit for each thing that changes its rate, and by another factor on each device. */
enum rate_class { RATE_PAIRS, RATE_TRACE, RATE_SCAN = 8, RATE_DNA = 1, RATE_FEW_ROWS = 2, RATE_ONE_QUERY = 4 };
#define FEW_ROWS 600

struct query_state {
    struct candidate_list candidates;
    size_t first_hit, hit_count;
};

struct search_state {
    unsigned phases_planned;
    size_t query_count;
    struct query_state *queries;
    struct alignment_list hits;
    struct bytes table_order; /* If a target may have several hits: each query's report_order_table(), like `hits`. */
};

static void search_clear_state(void *opaque)
{
    struct search_state *state = opaque;

    for (size_t i = 0; i < state->query_count; i++)
        bytes_free(&state->queries[i].candidates.items);
    free(state->queries);
    alignment_list_free(&state->hits);
    bytes_free(&state->table_order);
}

static bool create_queries(struct search_state *state, size_t count, struct error *err)
{
    state->queries = allocate(count, sizeof *state->queries, err);
    state->query_count = state->queries ? count : 0;
    return state->queries != NULL;
}

/* Tells each query where its hits are, for those from `first`, which come query by query. */
static bool index_hits(const struct search_task *task, struct search_state *state, size_t first, struct error *err)
{
    const size_t count = alignment_list_count(&state->hits);

    for (size_t end = first; first < count; first = end) {
        const struct alignment *hits = alignment_list_at(&state->hits, first);

        while (end < count && alignment_list_at(&state->hits, end)->query_index == hits->query_index)
            end++;
        state->queries[hits->query_index].first_hit = first;
        state->queries[hits->query_index].hit_count = end - first;
        if (task->hits_per_target > 1)
            report_order_table(hits, end - first, &state->table_order);
    }
    return alignment_list_check(&state->hits, err) && bytes_check(&state->table_order, err);
}

/* With one hit for each target and no position asked for, the candidates are the result. */
static bool take_candidates_as_hits(const struct search_task *task, struct search_state *state, struct error *err)
{
    for (struct query_state *query = state->queries; query < state->queries + state->query_count; query++) {
        for (size_t i = 0; i < query->candidates.kept; i++) {
            const struct candidate *candidate = BYTES_ITEMS(&query->candidates.items, struct candidate) + i;
            const struct alignment hit = { .query_index = candidate->query,
                                           .target_index = candidate->target,
                                           .score = candidate->score };

            alignment_list_add(&state->hits, &hit, NULL);
        }
        bytes_free(&query->candidates.items);
    }
    return index_hits(task, state, 0, err);
}

static void plan_tracing(const struct search_task *task, struct search_state *state, struct phase *next)
{
    /* What a pair costs beyond its cells. */
    enum { PAIR_OVERHEAD_CELLS = 10000 };
    struct trace_start start = { 0 };

    *next = (struct phase){ .step = SEARCH_TRACE, .rate_class = RATE_TRACE, .units = state->query_count };
    for (size_t query = 0; query < state->query_count; query++) {
        const struct candidate_list *list = &state->queries[query].candidates;

        bytes_append(&next->input, &start, sizeof start);
        start.first_candidate += list->kept;
        for (size_t i = 0; i < list->kept; i++) {
            const struct candidate *candidate = BYTES_ITEMS(&list->items, struct candidate) + i;

            start.cost_before += PAIR_OVERHEAD_CELLS + (double)sequence_length(task->inputs.queries, query) *
                                                           (candidate->end - candidate->begin);
        }
    }
    bytes_append(&next->input, &start, sizeof start);
    for (struct query_state *query = state->queries; query < state->queries + state->query_count; query++) {
        bytes_append(&next->input, query->candidates.items.data, query->candidates.items.size);
        bytes_free(&query->candidates.items);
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
        for (size_t query = 0; query < state->query_count; query++)
            candidate_list_prune(&state->queries[query].candidates, task);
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
    const size_t earlier_hits = alignment_list_count(&state->hits);

    (void)range;
    if (phase->step == SEARCH_TRACE) {
        if (!alignment_list_unpack(&state->hits, partial, err))
            return false;
        return index_hits((const struct search_task *)base, state, earlier_hits, err);
    }
    for (size_t i = 0; i < BYTES_COUNT(partial, struct candidate); i++) {
        const struct candidate *candidate = BYTES_ITEMS(partial, struct candidate) + i;
        struct candidate_list *list = &state->queries[candidate->query].candidates;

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
    for (uint32_t index = 0; index < state->query_count; index++) {
        const struct query_state *query = &joint_state->queries[first + index];

        for (size_t i = 0; i < query->hit_count; i++) {
            struct alignment hit = *alignment_list_at(&joint_state->hits, query->first_hit + i);

            hit.query_index = index;
            alignment_list_add(&state->hits, &hit, alignment_operations(&joint_state->hits, &hit));
        }
    }
    return index_hits(joint, state, 0, err);
}

/* Writes a query's hits from `*next_hit` until `out` is full. True after the last. */
static bool render_query(const struct report *report, const struct search_state *state, enum result_format format,
                         uint32_t index, uint64_t *next_hit, struct bytes *out)
{
    const struct query_state *query = &state->queries[index];

    if (format == FORMAT_JSON && *next_hit == 0) {
        bytes_append_text(out, index ? ",{\"query\":" : "[{\"query\":");
        json_write_string(out, sequence_id(report->inputs->queries, index));
        bytes_append_text(out, ",\"hits\":[");
    }
    if (format != FORMAT_JSON && query->hit_count == 0)
        report_write_unaligned(report, format, index, out);
    while (*next_hit < query->hit_count) {
        const bool is_regrouped = format == FORMAT_TSV && state->table_order.size;
        const size_t rank =
            is_regrouped ? BYTES_ITEMS(&state->table_order, uint32_t)[query->first_hit + *next_hit] : *next_hit;
        const struct alignment *hit = alignment_list_at(&state->hits, query->first_hit + rank);

        if (format == FORMAT_JSON && *next_hit > 0)
            bytes_append_byte(out, ',');
        report_write_row(report, format, hit, alignment_operations(&state->hits, hit), *next_hit == 0, out);
        if (++*next_hit < query->hit_count && out->size >= RENDER_CHUNK_BYTES)
            return false;
    }
    if (format == FORMAT_JSON)
        bytes_append_text(out, index + 1 < state->query_count ? "]}" : "]}]");
    return true;
}

/* Item 0 is the header, and item n + 1 query n. */
static void search_render(const struct task *base, const void *opaque, enum result_format format,
                          struct render_cursor *cursor, struct bytes *out)
{
    const struct search_task *task = (const struct search_task *)base;
    const struct search_state *state = opaque;
    const struct report report = { &task->inputs, task->options.detail, task->options.mode, .is_search = true };

    do {
        if (cursor->item == 0 ? format != FORMAT_JSON && !report_write_header(&report, format, &cursor->part, out)
                              : !render_query(&report, state, format, (uint32_t)(cursor->item - 1), &cursor->part, out))
            return;
        cursor->part = 0;
        cursor->is_done = cursor->item++ == state->query_count;
    } while (!cursor->is_done && out->size < RENDER_CHUNK_BYTES);
    if (cursor->is_done && format != FORMAT_JSON)
        report_write_footer(&report, format, out);
}

static void search_write_scoring(const struct task *base, struct bytes *out)
{
    scoring_write_json(&((const struct search_task *)base)->inputs.scoring, out);
}

static const struct field_spec search_fields[] = {
    ALIGNMENT_INPUT_FIELDS,
    ALIGNMENT_OPTION_FIELDS,
    { "top", FIELD_NUMBER },
    { "min_score", FIELD_NUMBER },
    { "max_evalue", FIELD_NUMBER },
    { "hits_per_target", FIELD_NUMBER },
    { 0 },
};

const struct job_kind search_kind = {
    .name = "search",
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
    .render = search_render,
    .write_scoring = search_write_scoring,
    .warm_up = scan_warm_up,
};
