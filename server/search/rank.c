#include "search/rank.h"

#include <stdlib.h>

#include "search/interval_index.h"

static struct rank rank_of(const struct assessed_hit *found)
{
    const struct alignment *alignment = &found->hit.alignment;

    return (struct rank){ found->verdict.merit, alignment->target_index, found->matrix, alignment->target_end,
                          alignment->query_end };
}

static int compare_merits(struct rank a, struct rank b)
{
    return a.merit != b.merit ? COMPARE(b.merit, a.merit) : COMPARE(a.target, b.target);
}

static int compare_ranks(struct rank a, struct rank b)
{
    const int order = compare_merits(a, b);

    return order                          ? order
           : a.matrix != b.matrix         ? COMPARE(a.matrix, b.matrix)
           : a.target_end != b.target_end ? COMPARE(a.target_end, b.target_end)
                                          : COMPARE(a.query_end, b.query_end);
}

static const struct assessed_hit *hit_at(const void *found, const void *index)
{
    return (const struct assessed_hit *)found + *(const uint32_t *)index;
}

static int compare_best_first(const void *left, const void *right, void *found)
{
    return compare_ranks(rank_of(hit_at(found, left)), rank_of(hit_at(found, right)));
}

/* The result lists hits that tie in one target by position. */
static int compare_listed(const void *left, const void *right, void *found)
{
    const struct assessed_hit *a = hit_at(found, left), *b = hit_at(found, right);
    const struct alignment *first = &a->hit.alignment, *second = &b->hit.alignment;
    const int order = compare_merits(rank_of(a), rank_of(b));

    return order                                         ? order
           : first->target_begin != second->target_begin ? COMPARE(first->target_begin, second->target_begin)
           : a->matrix != b->matrix                      ? COMPARE(a->matrix, b->matrix)
                                                         : COMPARE(first->query_begin, second->query_begin);
}

/* One run of ranking_update(). */
struct pass {
    struct ranking *ranking;
    const struct search_parameters *parameters;
    const struct assessed_hit *found;
    struct interval_index kept_ranges; /* Of the query, for `cull`. */
    struct bytes left_out;             /* struct left_out */
};

struct left_out {
    uint32_t index;
    enum limit limit;
};

static struct target_ranking *target_of(const struct pass *pass, const struct assessed_hit *found)
{
    return BYTES_ITEMS(&pass->ranking->targets, struct target_ranking) + found->target_slot;
}

static uint64_t counted_anyway(const struct search_parameters *parameters)
{
    return MAX(parameters->hits_per_target, 1);
}

static bool counts(const struct pass *pass, const struct assessed_hit *found)
{
    struct target_ranking *target = target_of(pass, found);
    const int32_t score = found->hit.alignment.score;

    if (!found->verdict.passes)
        return false;
    if (!target->passed++)
        target->first_score = score;
    if (target->passed <= counted_anyway(pass->parameters)) {
        target->last_counted = rank_of(found);
        return true;
    }
    return is_judged_by_ties(pass->parameters) ? score == target->first_score : found->verdict.is_significant;
}

/* On the query's forward strand. */
static struct base_range query_range(const struct pass *pass, const struct hit *hit)
{
    const struct alignment *alignment = &hit->alignment;
    const uint64_t length = sequence_length(pass->ranking->assessor->search->profiles.queries, alignment->query_index);

    if (hit->query_frame)
        return frame_bases(length, hit->query_frame, alignment->query_begin, alignment->query_end);
    return alignment->is_reverse ? (struct base_range){ length - alignment->query_end, length - alignment->query_begin }
                                 : (struct base_range){ alignment->query_begin, alignment->query_end };
}

/* Whether more than half of its query range lies in each of `cull` kept hits. All of those cover its middle. */
static bool is_culled(struct pass *pass, const struct assessed_hit *found)
{
    const struct base_range own = query_range(pass, &found->hit);
    const uint32_t middle = (uint32_t)((own.begin + own.end) / 2);
    struct interval_cursor cursor = interval_index_find(&pass->kept_ranges, 0, middle, middle);
    uint64_t covering = 0;

    for (uint32_t index; covering < pass->parameters->cull && interval_cursor_next(&cursor, &index);) {
        const struct base_range other = query_range(pass, &pass->found[index].hit);
        const int64_t shared = (int64_t)MIN(own.end, other.end) - (int64_t)MAX(own.begin, other.begin);

        covering += 2 * shared > (int64_t)(own.end - own.begin);
    }
    return covering == pass->parameters->cull;
}

static void leave_out(struct pass *pass, uint32_t index, enum limit limit)
{
    bytes_append(&pass->left_out, &(struct left_out){ index, limit }, sizeof(struct left_out));
}

/* Applies everything but `top`; true if the alignment is kept. */
static bool keep(struct pass *pass, uint32_t index)
{
    const struct search_parameters *parameters = pass->parameters;
    const struct assessed_hit *found = &pass->found[index];
    struct target_ranking *target = target_of(pass, found);
    struct ranking *ranking = pass->ranking;

    if (!counts(pass, found) || !found->passes_filters || (parameters->cull && is_culled(pass, found)))
        return false;
    if (target->kept ? target->kept == parameters->hits_per_target : ranking->kept_targets == parameters->max_targets) {
        leave_out(pass, index, target->kept ? LIMIT_HITS_PER_TARGET : LIMIT_MAX_TARGETS);
        return false;
    }
    if (!target->kept++) {
        ranking->kept_targets++;
        ranking->last_target = rank_of(found);
    }
    target->last_kept = rank_of(found);
    if (parameters->cull) {
        const struct base_range range = query_range(pass, &found->hit);

        interval_index_add(&pass->kept_ranges, 0, (uint32_t)range.begin, (uint32_t)range.end, index);
    }
    return true;
}

static void note_listed(struct pass *pass, const struct assessed_hit *found)
{
    struct target_ranking *target = target_of(pass, found);
    struct ranking *ranking = pass->ranking;

    if (!target->is_listed || compare_ranks(rank_of(found), target->last_listed) > 0)
        target->last_listed = rank_of(found);
    target->is_listed = true;
    ranking->last_listed = rank_of(found);
    ranking->last_begin = found->hit.alignment.target_begin;
    ranking->lowest_score = MIN(ranking->lowest_score, found->hit.alignment.score);
}

/* Whether the user would miss a hit that counts, and that a limit leaves out. */
static bool would_be_missed(const struct ranking *ranking, struct verdict verdict, int32_t score)
{
    const struct search_parameters *parameters = &ranking->assessor->search->parameters;

    return is_judged_by_ties(parameters) ? score >= ranking->lowest_score
                                         : verdict.is_significant || parameters->has_min_score;
}

static void find_best_left_out(struct pass *pass)
{
    const struct left_out *all = BYTES_ITEMS(&pass->left_out, struct left_out);
    struct ranking *ranking = pass->ranking;

    for (size_t i = 0; i < BYTES_COUNT(&pass->left_out, struct left_out); i++) {
        const struct assessed_hit *found = &pass->found[all[i].index];

        if (would_be_missed(ranking, found->verdict, found->hit.alignment.score) &&
            (!ranking->limit || compare_ranks(rank_of(found), ranking->left_out) < 0)) {
            ranking->limit = all[i].limit;
            ranking->left_out = rank_of(found);
        }
    }
}

static void begin_anew(struct ranking *ranking)
{
    struct target_ranking *targets = BYTES_ITEMS(&ranking->targets, struct target_ranking);

    *ranking = (struct ranking){ ranking->assessor, ranking->targets, ranking->listed, .lowest_score = INT32_MAX };
    ranking->listed.size = 0;
    for (size_t slot = 0; slot < BYTES_COUNT(&ranking->targets, struct target_ranking); slot++)
        targets[slot] = (struct target_ranking){ .target = targets[slot].target };
}

bool ranking_update(struct ranking *ranking, const struct bytes *found, struct error *err)
{
    struct pass pass = { ranking, &ranking->assessor->search->parameters,
                         .found = BYTES_ITEMS(found, struct assessed_hit) };
    const size_t count = BYTES_COUNT(found, struct assessed_hit);
    size_t kept = 0;

    begin_anew(ranking);
    uint32_t *order = bytes_extend(&ranking->listed, count * sizeof *order);
    if (!order)
        return error_no_memory(err);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_best_first, found->data);
    for (size_t i = 0; i < count; i++)
        if (keep(&pass, order[i]))
            order[kept++] = order[i];

    qsort_r(order, kept, sizeof *order, compare_listed, found->data);
    for (size_t i = 0; i < kept; i++) {
        if (i < pass.parameters->top)
            note_listed(&pass, &pass.found[order[i]]);
        else
            leave_out(&pass, order[i], LIMIT_TOP);
    }
    ranking->listed.size = MIN(kept, pass.parameters->top) * sizeof *order;
    find_best_left_out(&pass);

    const bool ok = bytes_check(&pass.left_out, err) && interval_index_check(&pass.kept_ranges, err);
    bytes_free(&pass.left_out);
    interval_index_free(&pass.kept_ranges);
    return ok;
}

static bool could_count(const struct search_parameters *parameters, const struct prospect *prospect,
                        struct verdict verdict, struct rank rank)
{
    const struct target_ranking *target = prospect->in_target;

    return !target || target->passed < counted_anyway(parameters) || compare_ranks(rank, target->last_counted) <= 0 ||
           (is_judged_by_ties(parameters) ? prospect->score >= target->first_score : verdict.is_significant);
}

static bool could_be_listed(const struct ranking *ranking, const struct prospect *prospect, struct rank rank)
{
    const struct search_parameters *parameters = &ranking->assessor->search->parameters;
    const struct target_ranking *target = prospect->in_target;
    const bool has_hits = target && target->kept;

    /* It might also push a listed hit out. */
    if (has_hits && target->is_listed && compare_ranks(rank, target->last_listed) <= 0)
        return true;
    if (has_hits && target->kept == parameters->hits_per_target && compare_ranks(rank, target->last_kept) > 0)
        return false;
    if (!has_hits && ranking->kept_targets == parameters->max_targets && compare_ranks(rank, ranking->last_target) > 0)
        return false;
    if (BYTES_COUNT(&ranking->listed, uint32_t) < parameters->top)
        return true;

    /* Under `hits_per_target` a target's ties are few, and finding them all rules out its dropped windows. */
    const int order = compare_merits(rank, ranking->last_listed);
    return order ? order < 0 : parameters->hits_per_target || prospect->target_begin <= ranking->last_begin;
}

enum change ranking_possible_change(const struct ranking *ranking, const struct prospect *prospect)
{
    const struct search_parameters *parameters = &ranking->assessor->search->parameters;
    const struct verdict verdict = assess_prospect(ranking->assessor, prospect->score, prospect->residues);
    const struct rank rank = { verdict.merit, prospect->target, prospect->matrix, prospect->target_end,
                               prospect->query_end };

    if (!verdict.passes || !could_count(parameters, prospect, verdict, rank))
        return CHANGES_NOTHING;
    if (could_be_listed(ranking, prospect, rank))
        return CHANGES_LIST;
    if (!ranking->limit)
        return would_be_missed(ranking, verdict, prospect->score) ? CHANGES_TRUNCATED : CHANGES_NOTHING;
    /* The hit that is left out must stay one. Only a better alignment that is in its way, or culls it, can undo it. */
    return (parameters->cull || prospect->target == ranking->left_out.target) &&
                   compare_ranks(rank, ranking->left_out) <= 0
               ? CHANGES_TRUNCATED
               : CHANGES_NOTHING;
}

void ranking_free(struct ranking *ranking)
{
    bytes_free(&ranking->targets);
    bytes_free(&ranking->listed);
}
