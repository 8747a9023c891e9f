/* A shard's queries go through the rounds of their selections together, so that a round is one run of the pairwise
 * engine for scores and one for alignments. */
#include <stdlib.h>

#include "base/clock.h"
#include "engines/forward/forward.h"
#include "search/inclusion.h"
#include "search/selection.h"
#include "search/stages.h"

/* What a pair, and a query without candidates, cost beyond their cells. */
#define PAIR_OVERHEAD_CELLS 10000
#define QUERY_OVERHEAD_CELLS 1000

struct planned_query {
    uint64_t place, first_candidate;
    double cost_before;
};

/* The phase's input. One more query holds the totals, and then come the candidates. */
struct trace_plan {
    struct statistics statistics;
    uint64_t may_leave_open;
    struct planned_query queries[];
};

/* The partial result has one for each query, and after each its hits, their operations, padded to 8 bytes, and the
 * profile that they make, if one is wanted. It ends with the cells that were scored for further hits, as a double. */
struct traced_query {
    uint64_t hit_count, operation_count, profile_size;
    uint32_t place;
    uint16_t limit;
    uint8_t needs_deeper_scan, is_open;
};

static const struct trace_plan *plan_of(const struct phase *phase)
{
    return BYTES_ITEMS(&phase->input, const struct trace_plan);
}

/* Of the candidates that are likely to be traced. */
static double cost_of(const struct search *search, uint32_t query, const struct candidate *candidates, size_t count)
{
    const double rows = query_profile_at(&search->profiles, query, 0).length;
    double cost = QUERY_OVERHEAD_CELLS;

    for (size_t i = 0; i < count && i <= search->parameters.top; i++)
        cost += PAIR_OVERHEAD_CELLS + rows * (candidates[i].end - candidates[i].begin);
    return cost;
}

static bool takes_slot(const struct search *search, const struct search_state *state, size_t slot)
{
    return rounds_has_ended(search, &state->rounds, pass_place(state, slot)) == (state->stage == STAGE_TRACE);
}

static void refill_list(struct candidate_list *list, const struct candidate *candidates, size_t count)
{
    *list = (struct candidate_list){ list->search, list->limits, .in_doubt = list->in_doubt };
    for (size_t i = 0; i < count; i++)
        candidate_list_add(list, &candidates[i]);
}

bool trace_stage_plan(const struct search *search, struct search_state *state, struct phase *next, struct error *err)
{
    const struct search round = rounds_search(search, &state->rounds, stage_goal(state->stage), state->depth);
    struct planned_query planned = { 0 };

    *next = (struct phase){ .step = state->stage,
                            .rate_class = selection_may_skip_tracing(&round.parameters) ? RATE_RANK_ONLY : RATE_TRACE };
    for (size_t slot = 0; slot < state->count; slot++)
        next->units += takes_slot(search, state, slot);
    if (!bytes_extend(&next->input, sizeof(struct trace_plan) + (next->units + 1) * sizeof planned))
        return error_no_memory(err);
    BYTES_ITEMS(&next->input, struct trace_plan)->statistics = state->statistics;
    BYTES_ITEMS(&next->input, struct trace_plan)->may_leave_open =
        is_skipping(search, state) && search->parameters.may_leave_open;
    for (size_t slot = 0, unit = 0; slot < state->count; slot++) {
        const size_t start = next->input.size;

        if (!takes_slot(search, state, slot))
            continue;
        planned.place = pass_place(state, slot);
        BYTES_ITEMS(&next->input, struct trace_plan)->queries[unit++] = planned;
        if (!candidate_list_finish(&state->candidates[slot], &next->input, err) || !bytes_check(&next->input, err))
            return false;
        const size_t count = (next->input.size - start) / sizeof(struct candidate);
        const struct candidate *candidates = (const struct candidate *)(next->input.data + start);

        planned.first_candidate += count;
        planned.cost_before += cost_of(&round, search->order[planned.place], candidates, count);
        if (state->stage == STAGE_INCLUDE)
            refill_list(&state->candidates[slot], candidates, count);
    }
    BYTES_ITEMS(&next->input, struct trace_plan)->queries[next->units] = planned;
    if (state->stage == STAGE_TRACE)
        state->candidate_bytes = 0;
    return true;
}

double trace_stage_cost(const struct phase *phase, uint64_t units)
{
    return plan_of(phase)->queries[units].cost_before;
}

struct tracing {
    struct search search;
    struct bias_model bias_model;
    struct bytes running; /* uint32_t: the selections that have not ended. */
    struct bytes asked;   /* struct pair */
    struct pair_run *pairs;
    size_t summed;
    bool is_tracing; /* A round scores first. */
    bool is_past_first_round;
    double scored_cells;
    size_t count;
    struct selection selections[];
};

static void discard_tracing(void *resume)
{
    struct tracing *tracing = resume;

    for (size_t i = 0; i < tracing->count; i++)
        selection_clear(&tracing->selections[i]);
    pair_run_destroy(tracing->pairs);
    bytes_free(&tracing->asked);
    bytes_free(&tracing->running);
    free(tracing);
}

/* Passes an ended selection's hits on, and frees it. */
static bool write_query(struct shard *shard, size_t index, struct error *err)
{
    struct tracing *tracing = shard->resume;
    const struct search *search = &tracing->search;
    const uint32_t place = (uint32_t)plan_of(shard->phase)->queries[shard->range.first + index].place,
                   query = search->order[place];
    struct selection *selection = &tracing->selections[index];
    struct hit_list hits = { 0 };
    struct bytes profile = { 0 };

    const bool is_open = selection->open_change == CHANGES_TRUNCATED && plan_of(shard->phase)->may_leave_open;
    const bool needs_deeper_scan = selection->open_change != CHANGES_NOTHING && !is_open;

    if (!needs_deeper_scan)
        selection_list_hits(selection, &hits);
    const bool ok = hit_list_check(&hits, err) && (!search->makes_profiles || !hit_list_count(&hits) ||
                                                   inclusion_build_profile(search, query, &hits, &profile, err));
    const struct traced_query head = { hit_list_count(&hits),
                                       BYTES_COUNT(&hits.operations, uint32_t),
                                       profile.size,
                                       place,
                                       is_open ? 0 : (uint16_t)selection->ranking.limit,
                                       needs_deeper_scan,
                                       is_open };

    bytes_append(&shard->partial, &head, sizeof head);
    bytes_append(&shard->partial, hits.hits.data, hits.hits.size);
    bytes_append(&shard->partial, hits.operations.data, hits.operations.size);
    bytes_append(&shard->partial, &(uint32_t){ 0 }, hits.operations.size % 8);
    bytes_append(&shard->partial, profile.data, profile.size);
    bytes_free(&profile);
    hit_list_free(&hits);
    selection_clear(selection);
    return ok;
}

static bool begin_tracing(const struct search *search, struct shard *shard, struct error *err)
{
    const struct trace_plan *plan = plan_of(shard->phase);
    const struct candidate *candidates = (const struct candidate *)(plan->queries + shard->phase->units + 1);
    struct tracing *tracing = allocate(1, sizeof *tracing + shard->range.count * sizeof *tracing->selections, err);
    const bool corrects_bias = search->parameters.corrects_bias;
    struct threshold_memo memo = { 0 };

    if (!tracing)
        return false;
    shard->resume = tracing;
    shard->discard = discard_tracing;
    tracing->search = *search;
    tracing->count = shard->range.count;
    if (corrects_bias)
        bias_model_init(&tracing->bias_model, search->scoring, &plan->statistics);
    for (uint32_t index = 0; index < tracing->count; index++) {
        const struct planned_query *query = &plan->queries[shard->range.first + index];
        struct selection *selection = &tracing->selections[index];

        if (!selection_begin(selection, &tracing->search, &plan->statistics,
                             corrects_bias ? &tracing->bias_model : NULL, search->order[query->place],
                             candidates + query->first_candidate, query[1].first_candidate - query->first_candidate,
                             &memo, err))
            return false;
        if (!selection_has_ended(selection))
            bytes_append(&tracing->running, &index, sizeof index);
        else if (!write_query(shard, index, err))
            return false;
    }
    return bytes_check(&tracing->running, err);
}

static size_t running_count(const struct tracing *tracing)
{
    return BYTES_COUNT(&tracing->running, uint32_t);
}

static struct selection *running_at(struct tracing *tracing, size_t i)
{
    return &tracing->selections[BYTES_ITEMS(&tracing->running, uint32_t)[i]];
}

/* The selection's `i`th region for this half of the round, or NULL. */
static struct region *asked_region(const struct tracing *tracing, const struct selection *selection, size_t i)
{
    const struct bytes *list = tracing->is_tracing ? &selection->to_trace : &selection->to_score;

    return i < BYTES_COUNT(list, uint32_t) ? region_at(&selection->regions, BYTES_ITEMS(list, uint32_t)[i]) : NULL;
}

/* Leaves `pairs` NULL if nothing is asked for. */
static bool begin_pairs(const struct search *search, struct tracing *tracing, struct error *err)
{
    struct bytes *pairs = &tracing->asked;

    pairs->size = tracing->summed = 0;
    for (size_t i = 0; i < running_count(tracing); i++) {
        const struct selection *selection = running_at(tracing, i);
        const struct region *region;

        for (size_t j = 0; (region = asked_region(tracing, selection, j)); j++) {
            const struct pair pair = region_pair(&selection->regions, region);

            bytes_append(pairs, &pair, sizeof pair);
        }
    }
    return bytes_check(pairs, err) &&
           (!pairs->size ||
            (tracing->pairs = pair_run_create(search->scoring, tracing->is_tracing ? PAIR_CIGAR : PAIR_SCORE,
                                              BYTES_ITEMS(pairs, struct pair), BYTES_COUNT(pairs, struct pair), err)));
}

static enum step step_pairs(const struct search *search, struct shard *shard, struct tracing *tracing,
                            struct error *err)
{
    return tracing->is_tracing && search_sums_alignments(search)
               ? forward_step(search->model, BYTES_ITEMS(&tracing->asked, struct pair), tracing->pairs,
                              &tracing->summed, shard->worker, shard->deadline, err)
               : pair_run_step(tracing->pairs, shard->worker, shard->deadline, err);
}

static bool take_results(struct tracing *tracing, struct error *err)
{
    const struct alignment_list *results = pair_run_results(tracing->pairs);
    const struct alignment *found = alignment_list_at(results, 0);

    for (size_t i = 0; i < running_count(tracing); i++) {
        struct selection *selection = running_at(tracing, i);
        struct region *region;

        for (size_t j = 0; (region = asked_region(tracing, selection, j)); j++, found++)
            if (!region_set_result(&selection->regions, region, found, alignment_operations(results, found),
                                   tracing->is_tracing, err))
                return false;
    }
    tracing->scored_cells += tracing->is_tracing ? 0 : pair_run_computed_cells(tracing->pairs);
    pair_run_destroy(tracing->pairs);
    tracing->pairs = NULL;
    return true;
}

static bool end_round(struct shard *shard, struct tracing *tracing, struct error *err)
{
    uint32_t *running = BYTES_ITEMS(&tracing->running, uint32_t);
    size_t kept = 0;

    shard->memory = tracing->count * sizeof *tracing->selections;
    for (size_t i = 0; i < running_count(tracing); i++) {
        struct selection *selection = running_at(tracing, i);

        if (!selection_advance(selection, err))
            return false;
        if (!selection_has_ended(selection))
            running[kept++] = running[i];
        else if (!write_query(shard, running[i], err))
            return false;
        shard->memory += selection_memory(selection);
    }
    tracing->running.size = kept * sizeof *running;
    tracing->is_past_first_round = true;
    return true;
}

enum step trace_stage_run(const struct search *search, struct shard *shard, struct error *err)
{
    if (!shard->resume && !begin_tracing(search, shard, err))
        return STEP_FAILED;

    struct tracing *tracing = shard->resume;
    for (bool has_worked = false; running_count(tracing); tracing->is_tracing = !tracing->is_tracing) {
        if (has_worked && clock_seconds() >= shard->deadline)
            return STEP_PAUSED;
        if (!tracing->pairs && !begin_pairs(search, tracing, err))
            return STEP_FAILED;
        if (tracing->pairs) {
            const enum step step = step_pairs(search, shard, tracing, err);

            has_worked = true;
            if (tracing->is_tracing && !tracing->is_past_first_round)
                shard->progress = pair_run_progress(tracing->pairs);
            if (step != STEP_DONE)
                return step;
            if (!take_results(tracing, err))
                return STEP_FAILED;
        }
        if (tracing->is_tracing && !end_round(shard, tracing, err))
            return STEP_FAILED;
    }
    bytes_append(&shard->partial, &tracing->scored_cells, sizeof tracing->scored_cells);
    return STEP_DONE;
}

static bool merge_query(const struct search *search, struct search_state *state, const struct traced_query *head,
                        struct error *err)
{
    const struct hit *hits = (const struct hit *)(head + 1);
    const uint32_t *operations = (const uint32_t *)(hits + head->hit_count), query = search->order[head->place];

    if (head->needs_deeper_scan) {
        bytes_append(&state->waiting_deeper, &head->place, sizeof head->place);
        return true;
    }
    if (state->stage == STAGE_INCLUDE)
        return rounds_include(search, &state->rounds, head->place, hits, head->hit_count,
                              (const int8_t *)(operations + round_up(head->operation_count, 2)), head->profile_size,
                              err);
    state->result.queries[query] =
        (struct query_hits){ hit_list_count(&state->result.hits), head->hit_count, .is_truncated = head->limit != 0,
                             .may_be_truncated = head->is_open };
    state->cutting_limits[query] = (uint8_t)head->limit;
    for (const struct hit *hit = hits; hit < hits + head->hit_count; hit++)
        hit_list_add(&state->result.hits, hit, operations + hit->alignment.first_operation);
    return hit_list_check(&state->result.hits, err) &&
           rounds_finish_query(search, &state->rounds, head->place, &state->result, err);
}

static bool is_sound(const struct search *search, const struct search_state *state, const struct traced_query *head)
{
    return head->place - state->rounds.first_place < state->rounds.count &&
           (!head->profile_size ||
            head->profile_size >= sequence_length(search->profiles.queries, search->order[head->place]) * SCORING_ROW);
}

bool trace_stage_merge(const struct search *search, struct search_state *state, const struct bytes *partial,
                       struct error *err)
{
    double cells;

    if (partial->size < sizeof cells)
        return error_set(err, ERROR_INTERNAL, "a shard's hits have the wrong size");
    const size_t size = partial->size - sizeof cells;

    memcpy(&cells, partial->data + size, sizeof cells);
    state->further_cells += cells;
    for (size_t at = 0; at < size;) {
        const struct traced_query *head = (const struct traced_query *)(partial->data + at);

        at += sizeof *head;
        if (at <= size)
            at += head->hit_count * sizeof(struct hit) + round_up(head->operation_count * sizeof(uint32_t), 8) +
                  head->profile_size;
        if (at > size || !is_sound(search, state, head))
            return error_set(err, ERROR_INTERNAL, "a shard's hits are not those of its queries");
        if (!merge_query(search, state, head, err))
            return false;
    }
    return bytes_check(&state->waiting_deeper, err);
}
