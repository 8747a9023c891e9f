/* The search kind's table, and its calls into the pipeline. */
#include <math.h>

#include "base/fields.h"
#include "kinds/search/task.h"
#include "search/stages.h"

static const struct search *search_of(const struct task *base)
{
    return &((const struct search_task *)base)->search;
}

static void clear_state(void *state)
{
    search_state_clear(state);
}

static uint64_t state_memory(const struct task *base, const void *state)
{
    (void)base;
    return search_state_memory(state);
}

static bool check_cells(const struct task *base, double cells, struct error *err)
{
    const uint64_t most = ((const struct search_task *)base)->most_cells;

    return !most || check_named_limit("max_cells", most, cells, "/query",
                                      "the number of cells that no bound on the scores rules out", err);
}

static bool plan(const struct task *base, void *opaque, struct phase *next, struct error *err)
{
    const struct search *search = search_of(base);
    struct search_state *state = opaque;

    return search_plan(search, state, next, err) &&
           (!next->units || next->step != STAGE_SCAN || is_skipping(search, state) ||
            check_cells(base, state->scanned_cells + search_cost(search, next, next->units), err));
}

static double cost(const struct task *base, const struct phase *phase, uint64_t units)
{
    return search_cost(search_of(base), phase, units);
}

static double stretch(const struct task *base, const struct phase *phase, uint64_t first, const struct device *device)
{
    return scan_stage_stretch(search_of(base), phase, first, device);
}

static struct range block(const struct task *base, const struct phase *phase, uint64_t unit)
{
    (void)base;
    return scan_stage_block(phase, unit);
}

static enum step run(const struct task *base, struct shard *shard, struct error *err)
{
    return search_run(search_of(base), shard, err);
}

static bool merge(const struct task *base, void *opaque, const struct phase *phase, struct range range,
                  struct bytes *partial, struct error *err)
{
    struct search_state *state = opaque;

    (void)phase;
    (void)range;
    return search_merge(search_of(base), state, partial, err) && check_cells(base, state->scanned_cells, err) &&
           check_named_limit("max_result_rows", ((const struct search_task *)base)->most_rows,
                             (double)hit_list_count(&state->result.hits), "/top",
                             "with no lower top or max_targets, the number of hits so far", err);
}

static double computed_cells(const struct task *base, const void *opaque)
{
    const struct search *search = search_of(base);
    const struct search_state *state = opaque;
    double rows = 0;

    if (search->parameters.iterations == 1)
        return fmin(state->scanned_cells + (search->parameters.skips_spans ? 0 : state->further_cells), base->work);
    for (size_t query = 0; query < state->result.query_count; query++)
        rows += state->result.queries[query].rounds * (double)sequence_length(search->profiles.queries, query);
    return base->work * rows / (double)search->profiles.queries->letter_count;
}

static const struct field_spec search_fields[] = {
    ALIGNMENT_INPUT_FIELDS,
    ALIGNMENT_OPTION_FIELDS,
    TRANSLATION_FIELDS,
    { "query_alignment", FIELD_BYTES, "QUERY", "QUERY is one alignment: FASTA, A3M, Stockholm or Clustal" },
    { "iterations", FIELD_NUMBER, "N", "Rounds of profile search, up to 10 (1)" },
    { "inclusion_evalue", FIELD_NUMBER, "E", "The highest E-value that enters the next profile (0.003)" },
    { "max_evalue", FIELD_NUMBER, "E", "The highest E-value (0.05 if no top, max_targets or min_score)" },
    { "min_score", FIELD_NUMBER, "S", "Leave out hits that score less" },
    { "max_targets", FIELD_NUMBER, "N", "Targets for each query (500 if no top)" },
    { "top", FIELD_NUMBER, "N", "Hits for each query (all; 10 where there are no E-values)" },
    { "hits_per_target", FIELD_NUMBER, "N", "Hits within one target (every significant one)" },
    { "composition", FIELD_BOOLEAN, NULL, "Correct for biased composition and short repeats (true)" },
    { "min_identity", FIELD_NUMBER, "PERCENT", "Leave out hits with fewer identical columns" },
    { "min_query_coverage", FIELD_NUMBER, "PERCENT", "Leave out hits that cover less of the query" },
    { "min_target_coverage", FIELD_NUMBER, "PERCENT", "Leave out hits that cover less of the target" },
    { "cull", FIELD_NUMBER, "N", "Drop a hit inside N better ones (0: none; 25 if translated)" },
    { "circular", FIELD_BOOLEAN, NULL, "The targets are circles (as their headers say)" },
    { 0 },
};

const struct job_kind search_kind = {
    .name = "search",
    .summary = "Find each query's best hits among the targets",
    .work_name = "cells",
    .fields = search_fields,
    .takes_target_datasets = true,
    /* Six pairs at 2, less a gap at 1; and five. Eight targets are enough for the scan, and gaps so cheap leave no
     * E-values to simulate. */
    .self_test = { .request = "{\"query\":\"MKVLHW\",\"match\":2,\"mismatch\":-4,\"gap_open\":1,\"gap_extend\":0,"
                              "\"top\":2,\"detail\":\"score\","
                              "\"target\":[\"PP\",\"MK\",\"PKVLHWP\",\"W\",\"MKVPLHW\",\"QLHQ\",\"EEE\",\"VLH\"]}",
                   .results =
                       "[{\"query\":\"query1\",\"hits\":["
                       "{\"query\":\"query1\",\"target\":\"target5\",\"query_index\":0,\"target_index\":4,"
                       "\"score\":11,\"description\":\"\",\"bits\":null,\"evalue\":null,\"bias\":null,\"round\":1},"
                       "{\"query\":\"query1\",\"target\":\"target3\",\"query_index\":0,\"target_index\":2,"
                       "\"score\":10,\"description\":\"\",\"bits\":null,\"evalue\":null,\"bias\":null,\"round\":1}],"
                       "\"truncated\":false}]" },
    .parse = search_parse,
    .destroy = search_destroy,
    .state_size = sizeof(struct search_state),
    .clear_state = clear_state,
    .state_memory = state_memory,
    .plan = plan,
    .cost = cost,
    .stretch = stretch,
    .block = block,
    .run = run,
    .merge = merge,
    .can_join = search_can_join,
    .join = search_join,
    .split = search_split,
    .report = search_report,
    .warn = search_warn,
    .computed_cells = computed_cells,
    .warm_up = scan_warm_up,
};
