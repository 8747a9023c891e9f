/* A whole search, in order:
 *
 *   prepare     Queries become profiles, and targets a database of spans.       prepare.c
 *   calibrate   A scoring without known statistics gets them by simulation.     calibrate.c
 *   scan        Every profile is scored against every span; the best are kept.  scan_stage.c, candidates.c
 *   trace       Those are aligned, and then what each alignment leaves free.    trace_stage.c, selection.c, regions.c
 *   assess      Each alignment gets its bias, bits and E-value.                 assess.c
 *   rank        Thresholds, filters and limits make the list.                   rank.c
 *   write       In any format.                                                  report/
 *
 * Trace, assess and rank take turns in one phase, as the list tells what is left to trace. A query whose list does not
 * rule out what the scan dropped goes round again, and keeps more. */
#include <stdlib.h>

#include "search/calibrate.h"
#include "search/stages.h"

#define MOST_CANDIDATES_IN_PASS ((uint64_t)1 << 20)

static bool begin_pass(const struct search *search, struct search_state *state, struct error *err);
static bool wait_for_first_scan(const struct search *search, struct search_state *state, struct error *err);

bool search_plan(const struct search *search, struct search_state *state, struct phase *next, struct error *err)
{
    if (state->stage == STAGE_PREPARE && !wait_for_first_scan(search, state, err))
        return false;

    if (state->stage == STAGE_PREPARE && search->parameters.has_evalues &&
        calibration_look_up(search->scoring, &state->statistics) == STATISTICS_TO_SIMULATE) {
        *next = (struct phase){ state->stage = STAGE_CALIBRATE, RATE_CALIBRATE, .units = 1 };
        return true;
    }
    if (state->stage != STAGE_SCAN) {
        state->stage = STAGE_SCAN;
        if (!begin_pass(search, state, err))
            return false;
        if (state->count)
            scan_stage_plan(search, state, next);
        return true;
    }
    state->stage = STAGE_TRACE;
    return trace_stage_plan(search, state, next, err);
}

double search_cost(const struct search *search, const struct phase *phase, uint64_t units)
{
    return phase->step == STAGE_SCAN    ? scan_stage_cost(search, phase, units)
           : phase->step == STAGE_TRACE ? trace_stage_cost(phase, units)
                                        : calibration_cells() * (double)units;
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

    return (stage == STAGE_SCAN    ? scan_stage_run
            : stage == STAGE_TRACE ? trace_stage_run
                                   : calibrate)(search, shard, err);
}

bool search_merge(const struct search *search, struct search_state *state, const struct bytes *partial,
                  struct error *err)
{
    if (state->stage == STAGE_SCAN)
        return scan_stage_merge(state, partial, err);
    if (state->stage == STAGE_TRACE)
        return trace_stage_merge(search, state, partial, err);
    if (partial->size != sizeof state->statistics)
        return error_set(err, ERROR_INTERNAL, "a shard's statistics have the wrong size");
    memcpy(&state->statistics, partial->data, partial->size);
    calibration_remember(search->scoring, &state->statistics);
    return true;
}

static bool wait_for_first_scan(const struct search *search, struct search_state *state, struct error *err)
{
    const size_t count = search->profiles.queries->count;

    for (uint32_t place = 0; place < count; place++)
        bytes_append(&state->waiting, &place, sizeof place);
    return bytes_check(&state->waiting, err) && search_state_begin(state, count, err);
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

/* Takes the next of the waiting queries; none when the search is done. */
static bool begin_pass(const struct search *search, struct search_state *state, struct error *err)
{
    free_candidates(state);
    state->first += state->count;
    if (state->first == BYTES_COUNT(&state->waiting, uint32_t)) {
        bytes_free(&state->waiting);
        state->waiting = state->waiting_deeper;
        state->waiting_deeper = (struct bytes){ 0 };
        state->first = 0;
        state->depth++;
        if (state->waiting.size)
            qsort(state->waiting.data, BYTES_COUNT(&state->waiting, uint32_t), sizeof(uint32_t), compare_places);
    }
    state->limits = candidate_limits_at(search, state->depth);

    const uint64_t each = MIN(MIN(state->limits.targets, state->limits.hits), search->database.records->count);
    state->count = MIN(BYTES_COUNT(&state->waiting, uint32_t) - state->first, divide_up(MOST_CANDIDATES_IN_PASS, each));
    if (!(state->candidates = allocate(state->count, sizeof *state->candidates, err)))
        return false;
    for (size_t slot = 0; slot < state->count; slot++) {
        struct assessor assessor;

        assessor_init(&assessor, search, &state->statistics, search->order[pass_place(state, slot)]);
        state->candidates[slot] =
            (struct candidate_list){ search, &state->limits, .least_significant = assessor.least_significant };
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
           state->result.hits.operations.size;
}

void search_state_clear(struct search_state *state)
{
    free_candidates(state);
    bytes_free(&state->waiting);
    bytes_free(&state->waiting_deeper);
    search_result_free(&state->result);
    free(state->cutting_limits);
}
