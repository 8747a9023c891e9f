/* A whole search, in order:
 *
 *   prepare     Queries become profiles, and targets a database of spans.       prepare.c
 *   calibrate   A scoring without known statistics gets them by simulation.     calibrate.c
 *   fit         A profile with scores of its own gets its own statistics.       fit_stage.c, decoys.c
 *   scan        Every profile is scored against every span; the best are kept.  scan_stage.c, candidates.c
 *   trace       Those are aligned, and then what each alignment leaves free.    trace_stage.c, selection.c, regions.c
 *   assess      Each alignment gets its bias, bits and E-value.                 assess.c, sum_gain.c
 *   rank        Thresholds, filters and limits make the list.                   rank.c
 *   include     With `iterations`, the surest hits make the next profile.       inclusion.c, rounds.c
 *   write       In any format.                                                  report/
 *
 * Trace, assess and rank take turns in one phase, as the list tells what is left to trace. A query whose list does not
 * rule out what the scan dropped or skipped (skipping.c) is scanned again, and keeps more. With `iterations`, one scan
 * serves two such phases: the first lists the hits to include, and if the query has no further round, the second lists
 * its result. */
#include <stdlib.h>

#include "search/calibrate.h"
#include "search/stages.h"

#define MOST_CANDIDATES_IN_PASS ((uint64_t)1 << 20)

static bool begin_pass(const struct search *search, struct search_state *state, struct error *err);
static bool begin_lists(const struct search *search, struct search_state *state, struct error *err);

static enum search_stage stage_after(const struct search *search, struct search_state *state)
{
    switch (state->stage) {
    case STAGE_FIT:
        return STAGE_SCAN;
    case STAGE_SCAN:
        return search->parameters.iterations > 1 ? STAGE_INCLUDE : STAGE_TRACE;
    case STAGE_INCLUDE:
        return STAGE_TRACE;
    default:
        return search->model && !state->depth ? STAGE_FIT : STAGE_SCAN;
    }
}

/* Leaves `next` without units if the stage has nothing to do. */
static bool plan_stage(const struct search *search, struct search_state *state, struct phase *next, struct error *err)
{
    if (state->stage == STAGE_FIT) {
        fit_stage_plan(search, state, next);
    } else if (state->stage == STAGE_SCAN) {
        if (!begin_lists(search, state, err))
            return false;
        scan_stage_plan(&state->scanning, state, next);
    } else if (!trace_stage_plan(search, state, next, err)) {
        return false;
    }
    rounds_pack(search, &state->rounds, stage_goal(state->stage), state->depth, next);
    return true;
}

bool search_plan(const struct search *search, struct search_state *state, struct phase *next, struct error *err)
{
    if (state->stage == STAGE_PREPARE && !search_state_begin(state, search->profiles.queries->count, err))
        return false;

    if (state->stage == STAGE_PREPARE && search->parameters.has_evalues &&
        calibration_look_up(search->scoring, &state->statistics) == STATISTICS_TO_SIMULATE) {
        *next = (struct phase){ state->stage = STAGE_CALIBRATE, RATE_CALIBRATE, .units = 1 };
        return true;
    }
    do {
        bytes_free(&next->input);
        if ((state->stage < STAGE_FIT || state->stage == STAGE_TRACE) && !begin_pass(search, state, err))
            return false;
        if (!state->count)
            return true;
        state->stage = stage_after(search, state);
        if (!plan_stage(search, state, next, err) || !bytes_check(&next->input, err))
            return false;
    } while (!next->units);
    return true;
}

double search_whole_cost(const struct search *search)
{
    double cost = search->scan_cost;

    for (uint32_t query = 0; search->model && query < search->profiles.queries->count; query++)
        cost += fit_cells(search, query);
    return cost * search->parameters.iterations;
}

double search_cost(const struct search *search, const struct phase *phase, uint64_t units)
{
    return phase->step == STAGE_SCAN        ? scan_stage_cost(search, phase, units)
           : phase->step == STAGE_FIT       ? fit_stage_cost(phase, units)
           : phase->step == STAGE_CALIBRATE ? calibration_cells() * (double)units
                                            : trace_stage_cost(phase, units);
}

static void discard_calibration(void *calibration)
{
    calibration_destroy(calibration);
}

static enum step calibrate(const struct search *search, struct shard *shard, struct error *err)
{
    shard->discard = discard_calibration;
    if (!shard->resume && !(shard->resume = calibration_create(search->scoring, err)))
        return STEP_FAILED;

    const enum step step = calibration_step(shard->resume, shard->worker, shard->deadline, err);
    shard->progress = calibration_progress(shard->resume);
    if (step == STEP_DONE)
        bytes_append(&shard->partial, calibration_result(shard->resume), sizeof(struct statistics));
    return step;
}

enum step search_run(const struct search *search, struct shard *shard, struct error *err)
{
    const uint32_t stage = shard->phase->step;

    if (stage == STAGE_CALIBRATE)
        return calibrate(search, shard, err);

    const struct search round = round_search_of(search, shard->phase);
    return (stage == STAGE_SCAN  ? scan_stage_run
            : stage == STAGE_FIT ? fit_stage_run
                                 : trace_stage_run)(&round, shard, err);
}

bool search_merge(const struct search *search, struct search_state *state, const struct bytes *partial,
                  struct error *err)
{
    if (state->stage == STAGE_SCAN)
        return scan_stage_merge(state, partial, err);
    if (state->stage == STAGE_FIT)
        return fit_stage_merge(state, partial, err);
    if (state->stage != STAGE_CALIBRATE)
        return trace_stage_merge(search, state, partial, err);
    if (partial->size != sizeof state->statistics)
        return error_set(err, ERROR_INTERNAL, "a shard's statistics have the wrong size");
    memcpy(&state->statistics, partial->data, partial->size);
    calibration_remember(search->scoring, &state->statistics);
    return true;
}

static void free_candidates(struct search_state *state)
{
    for (size_t slot = 0; state->candidates && slot < state->count; slot++)
        bytes_free(&state->candidates[slot].items);
    free(state->candidates);
    state->candidates = NULL;
}

static int compare_places(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Those that need a deeper scan come next, or else those of the next round. */
static bool refill_waiting(const struct search *search, struct search_state *state, struct error *err)
{
    bytes_free(&state->waiting);
    state->waiting = state->waiting_deeper;
    state->waiting_deeper = (struct bytes){ 0 };
    state->first = 0;
    state->depth += !is_skipping(search, state);
    state->has_skipped = state->waiting.size > 0;
    if (!state->waiting.size) {
        if (!rounds_advance(search, &state->rounds, &state->waiting, err))
            return false;
        state->depth = state->waiting.size ? 0 : state->depth;
    }
    if (state->waiting.size)
        qsort(state->waiting.data, BYTES_COUNT(&state->waiting, uint32_t), sizeof(uint32_t), compare_places);
    return true;
}

static bool gather_profiles(const struct search *search, struct search_state *state, struct error *err)
{
    if (!rounds_make_table(search, &state->rounds, BYTES_ITEMS(&state->waiting, uint32_t) + state->first, state->count,
                           err))
        return false;
    state->scanning = rounds_search(search, &state->rounds, GOAL_BOTH, state->depth);
    return true;
}

/* Takes the next of the waiting queries; none when the search is done. */
static bool begin_pass(const struct search *search, struct search_state *state, struct error *err)
{
    free_candidates(state);
    state->first += state->count;
    if (state->first == BYTES_COUNT(&state->waiting, uint32_t) && !refill_waiting(search, state, err))
        return false;
    state->scanning = rounds_search(search, &state->rounds, GOAL_BOTH, state->depth);
    state->limits = candidate_limits_at(&state->scanning, state->depth);

    const uint64_t each = MIN(MIN(state->limits.targets, state->limits.hits), search->database.records->count);
    state->count = MIN(BYTES_COUNT(&state->waiting, uint32_t) - state->first, divide_up(MOST_CANDIDATES_IN_PASS, each));
    return !state->count || gather_profiles(search, state, err);
}

static bool begin_lists(const struct search *search, struct search_state *state, struct error *err)
{
    /* By now the profiles have their statistics. */
    if (!gather_profiles(search, state, err) ||
        !(state->candidates = allocate(state->count, sizeof *state->candidates, err)))
        return false;

    const struct search wanted = rounds_search(search, &state->rounds, GOAL_RESULT, state->depth);
    struct threshold_memo memo = { 0 };

    for (size_t slot = 0; slot < state->count; slot++) {
        const uint32_t query = search->order[pass_place(state, slot)];
        struct assessor assessor;

        assessor_init(&assessor, &state->scanning, &state->statistics, query, &memo);
        state->candidates[slot] =
            (struct candidate_list){ &state->scanning, &state->limits, .in_doubt = assessor.in_doubt };
        if (state->scanning.parameters.max_evalue < wanted.parameters.max_evalue)
            candidate_list_add(
                &state->candidates[slot],
                &(struct candidate){ (uint32_t)slot, .score = assessor.least_score - 1, .kind = CANDIDATE_BOUND });
    }
    return true;
}

bool search_state_begin(struct search_state *state, size_t query_count, struct error *err)
{
    state->result.query_count = query_count;
    return (state->result.queries = allocate(query_count, sizeof *state->result.queries, err)) &&
           (state->cutting_limits = allocate(query_count, sizeof *state->cutting_limits, err));
}

/* Planning the trace copies the candidates. */
uint64_t search_state_memory(const struct search_state *state)
{
    return state->result.query_count * (sizeof(struct query_hits) + 1 + 2 * sizeof(uint32_t)) +
           state->count * sizeof *state->candidates + 2 * state->candidate_bytes + state->result.hits.hits.size +
           state->result.hits.operations.size + rounds_memory(&state->rounds);
}

void search_state_clear(struct search_state *state)
{
    free_candidates(state);
    bytes_free(&state->waiting);
    bytes_free(&state->waiting_deeper);
    rounds_clear(&state->rounds);
    search_result_free(&state->result);
    free(state->cutting_limits);
}
