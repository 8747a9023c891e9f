#include "search/selection.h"

#include <stdlib.h>

/* Ranking takes time for every region, so it waits until this share of them has changed. */
#define REGIONS_PER_RESULT 8
/* From this size, tracing a region costs little more than scoring it. */
#define LEAST_CELLS_TRACED_AT_ONCE 4000000
/* In a target with so many alignments, the next region is likely to hold another. */
#define LEAST_HITS_TRACED_AT_ONCE 4

static const struct search *search_of(const struct selection *selection)
{
    return selection->assessor.search;
}

static const struct target_ranking *target_at(const struct selection *selection, size_t slot)
{
    return BYTES_ITEMS(&selection->ranking.targets, struct target_ranking) + slot;
}

static size_t target_count(const struct selection *selection)
{
    return BYTES_COUNT(&selection->ranking.targets, struct target_ranking);
}

static void push(struct bytes *indexes, size_t index)
{
    bytes_append(indexes, &(uint32_t){ (uint32_t)index }, sizeof(uint32_t));
}

static struct prospect prospect_in(const struct selection *selection, size_t slot, int32_t score)
{
    const struct target_ranking *target = target_at(selection, slot);

    return (struct prospect){ score, target->target, .in_target = target,
                              .residues = target_residues(&search_of(selection)->database, target->target) };
}

static bool is_circle(const struct selection *selection, uint32_t target)
{
    return target_turns(&search_of(selection)->database, target) != 0;
}

static bool could_matter(const struct selection *selection, const struct region *region)
{
    struct prospect prospect = prospect_in(selection, region->target_slot, region->best.score);

    /* A hit on a circle is ranked by its place in the first turn. */
    if (!is_circle(selection, prospect.target)) {
        prospect.matrix = region->matrix;
        prospect.target_begin = (uint32_t)region->box.target_begin;
        prospect.target_end = region->best.target_end;
        prospect.query_end = region->best.query_end;
    }
    return ranking_possible_change(&selection->ranking, &prospect) != CHANGES_NOTHING;
}

/* Asks for whatever the region needs next. */
static void want(struct selection *selection, size_t index)
{
    struct region *region = region_at(&selection->regions, index);
    const struct box box = region->box;
    const bool is_traced_at_once =
        region->state == REGION_SCORED ||
        target_at(selection, region->target_slot)->passed >= LEAST_HITS_TRACED_AT_ONCE ||
        (box.query_end - box.query_begin) * (box.target_end - box.target_begin) >= LEAST_CELLS_TRACED_AT_ONCE;

    if (region->is_wanted || !region_is_live(region))
        return;
    region->is_wanted = true;
    push(region->state == REGION_TRACED ? &selection->to_settle
         : is_traced_at_once            ? &selection->to_trace
                                        : &selection->to_score,
         index);
}

static void want_if_it_matters(struct selection *selection, size_t index)
{
    const struct region *region = region_at(&selection->regions, index);

    if (region_is_live(region) && could_matter(selection, region))
        want(selection, index);
}

/* The region has changed, so those that waited for it try again. Links count regions from 1. */
static void wake_waiters(struct selection *selection, size_t index)
{
    struct region *region = region_at(&selection->regions, index);

    for (uint32_t link = region->first_waiter; link; link = region_at(&selection->regions, link - 1)->next_waiter)
        push(&selection->to_settle, link - 1);
    region->first_waiter = 0;
}

static void add_found(struct selection *selection, const struct region *region)
{
    struct assessed_hit found = assess_alignment(&selection->assessor, selection->bias_model, region->matrix,
                                                 &region->best, regions_operations(&selection->regions, &region->best));

    found.target_slot = region->target_slot;
    bytes_append(&selection->found, &found, sizeof found);
    selection->results_since_ranking++;
}

/* Takes the traced region's best alignment, or makes it wait for one that may come before it. */
static void settle(struct selection *selection, uint32_t index)
{
    struct regions *regions = &selection->regions;
    const uint32_t rival = regions_find_rival(regions, index);
    const size_t first_part = regions_count(regions);

    if (rival != NO_REGION) {
        region_at(regions, index)->next_waiter = region_at(regions, rival)->first_waiter;
        region_at(regions, rival)->first_waiter = index + 1;
        want(selection, rival);
        return;
    }
    add_found(selection, region_at(regions, index));
    selection->cut.size = 0;
    regions_take(regions, index, &selection->cut);
    for (size_t i = 0; i < BYTES_COUNT(&selection->cut, uint32_t); i++)
        wake_waiters(selection, BYTES_ITEMS(&selection->cut, uint32_t)[i]);
    for (size_t part = first_part; part < regions_count(regions); part++)
        want_if_it_matters(selection, part);
}

static void drop_cut_regions(const struct selection *selection, struct bytes *list)
{
    uint32_t *indexes = BYTES_ITEMS(list, uint32_t);
    size_t kept = 0;

    for (size_t i = 0; i < BYTES_COUNT(list, uint32_t); i++)
        if (region_is_live(region_at(&selection->regions, indexes[i])))
            indexes[kept++] = indexes[i];
    list->size = kept * sizeof *indexes;
}

static bool settle_all(struct selection *selection, struct error *err)
{
    for (size_t i = 0; i < BYTES_COUNT(&selection->to_settle, uint32_t); i++) {
        const uint32_t index = BYTES_ITEMS(&selection->to_settle, uint32_t)[i];

        if (region_is_live(region_at(&selection->regions, index)))
            settle(selection, index);
    }
    selection->to_settle.size = 0;
    drop_cut_regions(selection, &selection->to_score);
    drop_cut_regions(selection, &selection->to_trace);
    return regions_check(&selection->regions, err) && bytes_check(&selection->found, err) &&
           bytes_check(&selection->cut, err) && bytes_check(&selection->to_settle, err) &&
           bytes_check(&selection->to_score, err) && bytes_check(&selection->to_trace, err);
}

/* Asks anew for the regions that could matter. Spans come in waves of growing size, as the best rule the others out. */
static void review_regions(struct selection *selection)
{
    struct regions *regions = &selection->regions;

    selection->to_score.size = selection->to_trace.size = selection->results_since_ranking = 0;
    for (size_t index = 0; index < regions_count(regions); index++) {
        region_at(regions, index)->is_wanted = false;
        region_at(regions, index)->first_waiter = 0;
    }
    for (size_t index = 0; index < selection->admitted_count; index++)
        want_if_it_matters(selection, index);
    for (size_t index = selection->span_count; index < regions_count(regions); index++)
        want_if_it_matters(selection, index);

    const size_t wanted_before = selection->to_trace.size;
    for (; selection->admitted_count < selection->span_count; selection->admitted_count++) {
        if ((selection->to_trace.size - wanted_before) / sizeof(uint32_t) == selection->wave) {
            selection->wave *= 2;
            break;
        }
        want_if_it_matters(selection, selection->admitted_count);
    }
}

static size_t slot_of(const struct selection *selection, uint32_t target)
{
    size_t low = 0, high = target_count(selection);

    while (high - low > 1) {
        const size_t middle = (low + high) / 2;

        *(target_at(selection, middle)->target <= target ? &low : &high) = middle;
    }
    return low;
}

/* The most that a dropped span of `target` can score. */
static int32_t score_under(const struct candidate *bound, uint32_t target)
{
    return bound->score - (target < bound->target);
}

static enum change change_under(const struct selection *selection, const struct candidate *bound)
{
    const struct search *search = search_of(selection);
    const struct ranking *ranking = &selection->ranking;
    struct prospect prospect = { bound->score, bound->target, .residues = search->size.shortest };
    enum change most = CHANGES_NOTHING;

    if (bound->kind == CANDIDATE_TARGET_BOUND) {
        prospect = prospect_in(selection, slot_of(selection, bound->target), bound->score);
        if (!is_circle(selection, bound->target)) {
            prospect.matrix = bound->matrix;
            prospect.target_end = bound->begin;
        }
        return ranking_possible_change(ranking, &prospect);
    }
    if (target_count(selection) < search->database.targets->count) {
        const enum change in_earlier_target =
            ranking_possible_change(ranking, &(struct prospect){ bound->score - 1, .residues = prospect.residues });

        most = ranking_possible_change(ranking, &prospect);
        most = MAX(most, in_earlier_target);
    }
    for (size_t slot = 0; slot < target_count(selection) && most != CHANGES_LIST; slot++) {
        const uint32_t target = target_at(selection, slot)->target;

        prospect = prospect_in(selection, slot, score_under(bound, target));
        const enum change change =
            target_is_whole(search, target) ? CHANGES_NOTHING : ranking_possible_change(ranking, &prospect);
        most = MAX(most, change);
    }
    return most;
}

/* The most that what the candidates left out could change. */
static enum change change_by_dropped(const struct selection *selection)
{
    enum change most = CHANGES_NOTHING;

    for (size_t i = 0; i < BYTES_COUNT(&selection->dropped, struct candidate) && most != CHANGES_LIST; i++) {
        const enum change change = change_under(selection, BYTES_ITEMS(&selection->dropped, struct candidate) + i);

        most = MAX(most, change);
    }
    return most;
}

static bool rank_found(struct selection *selection, struct error *err)
{
    selection->ranked_size = selection->found.size;
    return ranking_update(&selection->ranking, &selection->found, err);
}

static bool go_on(struct selection *selection, struct error *err)
{
    while (settle_all(selection, err)) {
        if (!selection_has_ended(selection) &&
            selection->results_since_ranking * REGIONS_PER_RESULT < regions_count(&selection->regions))
            return true;
        if (selection->ranked_size != selection->found.size && !rank_found(selection, err))
            return false;
        review_regions(selection);
        if (selection_has_ended(selection) && !selection->to_settle.size) {
            selection->open_change = change_by_dropped(selection);
            return settle_all(selection, err);
        }
    }
    return false;
}

bool selection_advance(struct selection *selection, struct error *err)
{
    struct bytes aligned = selection->to_trace;

    bytes_append(&aligned, selection->to_score.data, selection->to_score.size);
    selection->to_trace = (struct bytes){ 0 };
    selection->to_score.size = 0;
    for (size_t i = 0; i < BYTES_COUNT(&aligned, uint32_t); i++) {
        const uint32_t index = BYTES_ITEMS(&aligned, uint32_t)[i];

        region_at(&selection->regions, index)->is_wanted = false;
        want_if_it_matters(selection, index);
        wake_waiters(selection, index);
        selection->results_since_ranking++;
    }
    const bool ok = bytes_check(&aligned, err);
    bytes_free(&aligned);
    return ok && go_on(selection, err);
}

static int compare_targets(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static bool add_targets(struct selection *selection, const struct candidate *candidates, size_t count,
                        struct error *err)
{
    uint32_t *targets = allocate(count, sizeof *targets, err);
    size_t spans = 0;

    if (!targets)
        return false;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].kind != CANDIDATE_BOUND)
            targets[spans++] = candidates[i].target;
    qsort(targets, spans, sizeof *targets, compare_targets);
    bytes_reserve(&selection->ranking.targets,
                  MIN(spans, search_of(selection)->database.targets->count) * sizeof(struct target_ranking));
    for (size_t i = 0; i < spans; i++)
        if (!i || targets[i] != targets[i - 1])
            bytes_append(&selection->ranking.targets, &(struct target_ranking){ .target = targets[i] },
                         sizeof(struct target_ranking));
    free(targets);
    return bytes_check(&selection->ranking.targets, err);
}

/* What is known of one target's spans while they are added. */
struct target_spans {
    uint64_t count, matrices; /* The second has a bit for each. */
};

/* Lists in `likely` the spans that are likely to fill the list, and to show whether it is cut. */
static void add_spans(struct selection *selection, const struct candidate *candidates, size_t count,
                      struct target_spans *spans, struct bytes *likely)
{
    const struct search_parameters *parameters = &search_of(selection)->parameters;
    uint64_t targets = 0, hits = 0;

    bytes_reserve(&selection->regions.items, count * sizeof(struct region));
    for (const struct candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (candidate->kind != CANDIDATE_SPAN) {
            bytes_append(&selection->dropped, candidate, sizeof *candidate);
            continue;
        }
        const size_t slot = slot_of(selection, candidate->target), index = regions_count(&selection->regions);
        regions_add_span(&selection->regions,
                         (struct region){ .best = { .target_index = candidate->target, .score = candidate->score },
                                          .state = REGION_SCORED,
                                          .matrix = (uint8_t)candidate->matrix,
                                          .is_leading = !(spans[slot].matrices >> candidate->matrix & 1),
                                          .target_slot = (uint32_t)slot },
                         candidate->begin, candidate->end);
        spans[slot].matrices |= (uint64_t)1 << candidate->matrix;

        const bool is_likely = spans[slot].count++ < MAX(parameters->hits_per_target, 1) ||
                               (!parameters->hits_per_target && candidate->score >= selection->assessor.in_doubt.from);
        if (index < regions_count(&selection->regions) && is_likely && hits <= parameters->top &&
            targets <= parameters->max_targets) {
            push(likely, index);
            targets += spans[slot].count == 1;
            hits++;
        }
    }
    selection->span_count = regions_count(&selection->regions);
    selection->wave = hits + 1;
    bytes_reserve(&selection->found, hits * sizeof(struct assessed_hit));
}

/* A kept target's other strand or frames may have been dropped. If it is short, they are regions under the bound. */
static void add_dropped_matrices(struct selection *selection, const struct candidate *bound,
                                 const struct target_spans *spans)
{
    const struct search *search = search_of(selection);

    for (uint32_t slot = 0; slot < target_count(selection); slot++) {
        const uint32_t target = target_at(selection, slot)->target;

        for (uint8_t matrix = 0; matrix < search_matrices(search) && target_is_whole(search, target); matrix++) {
            const uint32_t record = target_record(&search->database, target, matrix_frame_index(search, matrix));
            const struct region model = { .best = { .target_index = target, .score = score_under(bound, target) },
                                          .state = REGION_BOUNDED,
                                          .matrix = matrix,
                                          .is_leading = true,
                                          .target_slot = slot };

            if (!(spans[slot].matrices >> matrix & 1))
                regions_add_span(&selection->regions, model, 0,
                                 (uint32_t)sequence_length(search->database.records, record));
        }
    }
}

bool selection_may_skip_tracing(const struct search_parameters *parameters)
{
    return !parameters->wants_positions && !parameters->corrects_bias && !has_filters(parameters) &&
           parameters->hits_per_target == 1;
}

/* Whether a further hit in its target may be significant, which would truncate the list. */
static bool may_have_further_hits(const struct selection *selection, const struct assessed_hit *found)
{
    const struct search_parameters *parameters = &search_of(selection)->parameters;

    return !parameters->has_evalues || parameters->has_min_score || found->verdict.is_significant;
}

/* Each target's best span then stands for its hit. That is the whole answer if the list is known to be cut; if not, the
 * targets that may have further hits are left to trace. `is_settled` has a flag for each, false at first. */
static bool settle_by_scores(struct selection *selection, bool *is_settled, struct error *err)
{
    struct ranking *ranking = &selection->ranking;
    size_t kept = 0;

    for (size_t index = 0; index < selection->span_count; index++) {
        const struct region *region = region_at(&selection->regions, index);

        if (!is_settled[region->target_slot])
            add_found(selection, region);
        is_settled[region->target_slot] = true;
    }
    if (!bytes_check(&selection->found, err) || !rank_found(selection, err))
        return false;

    struct assessed_hit *found = BYTES_ITEMS(&selection->found, struct assessed_hit);
    const bool is_cut = ranking->limit && change_by_dropped(selection) == CHANGES_NOTHING;
    for (size_t i = 0; i < BYTES_COUNT(&selection->found, struct assessed_hit); i++)
        if ((is_settled[found[i].target_slot] = is_cut || !may_have_further_hits(selection, &found[i])))
            found[kept++] = found[i];
    selection->found.size = kept * sizeof *found;
    selection->results_since_ranking = 0;
    for (size_t index = 0; index < regions_count(&selection->regions); index++)
        if (is_settled[region_at(&selection->regions, index)->target_slot])
            region_at(&selection->regions, index)->state = REGION_EMPTY;
    return selection->ranked_size == selection->found.size || rank_found(selection, err);
}

static bool try_without_tracing(struct selection *selection, struct error *err)
{
    bool *is_settled = allocate(target_count(selection), sizeof *is_settled, err);
    const bool ok = is_settled && settle_by_scores(selection, is_settled, err);

    free(is_settled);
    return ok;
}

bool selection_begin(struct selection *selection, const struct search *search, const struct statistics *statistics,
                     const struct bias_model *bias_model, uint32_t query, const struct candidate *candidates,
                     size_t count, struct threshold_memo *memo, struct error *err)
{
    struct target_spans *spans;
    struct bytes likely = { 0 };

    if (!count)
        return true;
    assessor_init(&selection->assessor, search, statistics, query, memo);
    selection->regions.assessor = selection->ranking.assessor = &selection->assessor;
    selection->bias_model = bias_model;
    selection->ranked_size = SIZE_MAX;
    if (!add_targets(selection, candidates, count, err) ||
        !(spans = allocate(target_count(selection), sizeof *spans, err)))
        return false;
    add_spans(selection, candidates, count, spans, &likely);
    if (candidates[count - 1].kind == CANDIDATE_BOUND)
        add_dropped_matrices(selection, &candidates[count - 1], spans);
    free(spans);

    const bool ok = bytes_check(&likely, err) && bytes_check(&selection->dropped, err) &&
                    regions_check(&selection->regions, err) &&
                    (!selection_may_skip_tracing(&search->parameters) || try_without_tracing(selection, err));

    for (size_t i = 0; ok && i < BYTES_COUNT(&likely, uint32_t); i++)
        want_if_it_matters(selection, BYTES_ITEMS(&likely, uint32_t)[i]);
    bytes_free(&likely);
    return ok && go_on(selection, err);
}

void selection_list_hits(const struct selection *selection, struct hit_list *hits)
{
    const uint32_t *listed = BYTES_ITEMS(&selection->ranking.listed, uint32_t);

    for (size_t i = 0; i < BYTES_COUNT(&selection->ranking.listed, uint32_t); i++) {
        struct hit hit = BYTES_ITEMS(&selection->found, struct assessed_hit)[listed[i]].hit;

        if (!search_of(selection)->parameters.wants_positions)
            hit.alignment.operation_count = 0;
        hit_list_add(hits, &hit, regions_operations(&selection->regions, &hit.alignment));
    }
}

uint64_t selection_memory(const struct selection *selection)
{
    return regions_memory(&selection->regions) + selection->found.capacity + selection->ranking.targets.capacity;
}

void selection_clear(struct selection *selection)
{
    struct bytes *const lists[] = { &selection->found,   &selection->to_score,  &selection->to_trace,
                                    &selection->dropped, &selection->to_settle, &selection->cut };

    regions_free(&selection->regions);
    ranking_free(&selection->ranking);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        bytes_free(lists[i]);
}
