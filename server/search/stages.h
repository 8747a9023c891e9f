/* The stages that run on devices, for pipeline.c. */
#pragma once

#include "search/pipeline.h"

/* A scan's class is RATE_SCAN with a bit for each thing that changes its rate, and by another factor on each device. */
enum rate_class {
    RATE_TRACE,
    RATE_RANK_ONLY,
    RATE_CALIBRATE,
    RATE_FIT,
    RATE_SKIPPING,
    RATE_SCAN = 16,
    RATE_DNA = 1,
    RATE_FEW_ROWS = 2,
    RATE_ONE_PROFILE = 4,
    RATE_ENDS = 8,
};

/* The place in the search's `order` of the pass's query at `slot`. */
static inline uint32_t pass_place(const struct search_state *state, size_t slot)
{
    return BYTES_ITEMS(&state->waiting, uint32_t)[state->first + slot];
}

static inline bool is_skipping(const struct search *search, const struct search_state *state)
{
    return search->parameters.skips_spans && !state->has_skipped;
}

static inline enum round_goal stage_goal(enum search_stage stage)
{
    return stage == STAGE_INCLUDE ? GOAL_INCLUSION : stage == STAGE_TRACE ? GOAL_RESULT : GOAL_BOTH;
}

/* The run() of each stage takes the round's search, which lasts only for the call. */

/* fit_stage.c: statistics for each profile. A unit is a query. */
double fit_cells(const struct search *search, uint32_t query);
void fit_stage_plan(const struct search *search, const struct search_state *state, struct phase *next);
double fit_stage_cost(const struct phase *phase, uint64_t units);
enum step fit_stage_run(const struct search *search, struct shard *shard, struct error *err);
MUST_USE bool fit_stage_merge(struct search_state *state, const struct bytes *partial, struct error *err);

/* scan_stage.c: every profile against every span. A unit is some spans against one batch. */
void scan_stage_plan(const struct search *search, const struct search_state *state, struct phase *next);
double scan_stage_cost(const struct search *search, const struct phase *phase, uint64_t units);
/* As `stretch` and `block` of a job kind, for any phase of a search. */
double scan_stage_stretch(const struct search *search, const struct phase *phase, uint64_t first,
                          const struct device *device);
struct range scan_stage_block(const struct phase *phase, uint64_t unit);
enum step scan_stage_run(const struct search *search, struct shard *shard, struct error *err);
MUST_USE bool scan_stage_merge(struct search_state *state, const struct bytes *partial, struct error *err);

/* trace_stage.c: candidates are traced, assessed and ranked. A unit is a query. As STAGE_INCLUDE it takes the queries
 * that may go on, and as STAGE_TRACE those that have ended, whose candidates it uses up. There may be none. */
MUST_USE bool trace_stage_plan(const struct search *search, struct search_state *state, struct phase *next,
                               struct error *err);
double trace_stage_cost(const struct phase *phase, uint64_t units);
enum step trace_stage_run(const struct search *search, struct shard *shard, struct error *err);
MUST_USE bool trace_stage_merge(const struct search *search, struct search_state *state, const struct bytes *partial,
                                struct error *err);
