#include "search/candidates.h"

#include <stdlib.h>

#define LEAST_BEFORE_PRUNING 32
/* One more than a limit shows whether it cuts the list, and the next one bounds the rest. */
#define BEYOND_LIMIT 2
#define DEPTH_FACTOR_BITS 4
#define TIES_UNDER_BIAS 1024
#define PLENTY ((uint64_t)1 << 40)

static uint64_t widen(const struct search_parameters *parameters, uint64_t limit, unsigned depth)
{
    /* A bias and a filter let hits from further down move up. */
    uint64_t count = (MIN(limit, PLENTY) + BEYOND_LIMIT) * (parameters->corrects_bias ? 4 : 1);

    for (depth += has_filters(parameters); depth > 0 && count < PLENTY; depth--)
        count <<= DEPTH_FACTOR_BITS;
    return count;
}

struct candidate_limits candidate_limits_at(const struct search *search, unsigned depth)
{
    const struct search_parameters *parameters = &search->parameters;

    return (struct candidate_limits){ .targets = widen(parameters, parameters->max_targets, depth),
                                      .hits = widen(parameters, parameters->top, depth),
                                      .windows =
                                          WINDOWS_PER_HIT * widen(parameters, parameters->hits_per_target, depth),
                                      .ties = parameters->corrects_bias ? TIES_UNDER_BIAS : 0 };
}

bool target_is_whole(const struct search *search, uint32_t target)
{
    const struct sequence_set *records = search->database.records;

    return spans_keep_whole(records, sequence_length(records, target_record(&search->database, target, 0)));
}

static int compare_rank(const struct candidate *a, const struct candidate *b)
{
    return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->target, b->target);
}

/* Of windows that tie, the first holds the alignment that ends first. */
static int compare_best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    const int order = compare_rank(a, b);

    return order ? order : a->matrix != b->matrix ? COMPARE(a->matrix, b->matrix) : COMPARE(a->begin, b->begin);
}

static int compare_by_target(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->target != b->target ? COMPARE(a->target, b->target) : compare_best_first(a, b);
}

static void raise_bound(struct candidate_list *list, const struct candidate *dropped)
{
    if (!list->has_bound || compare_rank(dropped, &list->bound) < 0)
        list->bound = *dropped;
    list->bound.kind = CANDIDATE_BOUND;
    list->has_bound = true;
}

/* While a list is pruned, the kind of a span also says what it adds to the list's length. */
enum { ADDS_TARGET = 1 << 8, ADDS_HIT = 1 << 9, ADDS = ADDS_TARGET | ADDS_HIT };

/* Moves what is kept of one target's candidates, which come best first, to `out`. Returns how many that is. */
static size_t prune_target(const struct candidate_list *list, const struct candidate *items, size_t count,
                           struct candidate *out)
{
    const struct search_parameters *parameters = &list->search->parameters;
    const int32_t significant = is_judged_by_ties(parameters) ? items[0].score : list->in_doubt.from;
    uint64_t spare = target_is_whole(list->search, items[0].target) ? count : list->limits->windows;

    for (size_t i = 0; i < count; i++) {
        const bool is_wanted = !parameters->hits_per_target && items[i].score >= significant;

        out[i] = items[i];
        if (out[i].kind == CANDIDATE_TARGET_BOUND || (!is_wanted && spare-- == 0)) {
            out[i].kind = CANDIDATE_TARGET_BOUND;
            return i + 1;
        }
        if (i == 0)
            out[i].kind = ADDS;
        else if (i % WINDOWS_PER_HIT == 0 && (is_wanted || i / WINDOWS_PER_HIT < parameters->hits_per_target))
            out[i].kind = ADDS_HIT;
    }
    return count;
}

static size_t prune_targets(struct candidate_list *list, struct candidate *items, size_t count)
{
    /* Windows arrive target by target, so the newest one's target is the one worth watching. */
    const uint32_t newest_target = items[count - 1].target;
    size_t kept = 0;

    qsort(items, count, sizeof *items, compare_by_target);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].target == items[first].target)
            end++;
        kept += prune_target(list, items + first, end - first, items + kept);
        if (items[kept - 1].kind == CANDIDATE_TARGET_BOUND && items[kept - 1].target == newest_target) {
            list->target_bound = items[kept - 1];
            list->has_target_bound = true;
        }
    }
    return kept;
}

static void prune(struct candidate_list *list)
{
    struct candidate *items = BYTES_ITEMS(&list->items, struct candidate);
    const struct candidate_limits *limits = list->limits;
    size_t count = BYTES_COUNT(&list->items, struct candidate), kept = 0;
    uint64_t targets = 0, hits = 0, ties = 0;
    int32_t last_score = INT32_MAX;

    if (count == list->kept)
        return;
    count = prune_targets(list, items, count);
    qsort(items, count, sizeof *items, compare_best_first);
    for (; kept < count && !(list->has_bound && compare_rank(&items[kept], &list->bound) > 0); kept++) {
        const bool is_full = targets >= limits->targets || hits >= limits->hits;

        if (!is_full)
            last_score = items[kept].score;
        /* Unless the last that it needs is surely significant, any other that may be could decide `truncated`. */
        const bool may_decide =
            score_range_holds(list->in_doubt, last_score) && items[kept].score >= list->in_doubt.from;
        /* Hits that tie in one target are listed by position, which is not known yet, so they stay together. */
        if (is_full && !may_decide && compare_rank(&items[kept], &items[kept - 1]) > 0 &&
            (items[kept].score < items[kept - 1].score || ++ties > limits->ties)) {
            raise_bound(list, &items[kept]);
            break;
        }
        targets += (items[kept].kind & ADDS_TARGET) != 0;
        hits += (items[kept].kind & ADDS_HIT) != 0;
        items[kept].kind &= ~ADDS;
    }
    list->kept = kept;
    list->items.size = kept * sizeof *items;
}

void candidate_list_add(struct candidate_list *list, const struct candidate *candidate)
{
    if (candidate->kind == CANDIDATE_BOUND) {
        raise_bound(list, candidate);
        return;
    }
    if ((list->has_bound && compare_rank(candidate, &list->bound) > 0) ||
        (list->has_target_bound && candidate->target == list->target_bound.target &&
         compare_best_first(candidate, &list->target_bound) > 0))
        return;
    bytes_append(&list->items, candidate, sizeof *candidate);
    if (BYTES_COUNT(&list->items, struct candidate) >= 2 * list->kept + LEAST_BEFORE_PRUNING)
        prune(list);
}

bool candidate_list_finish(struct candidate_list *list, struct bytes *out, struct error *err)
{
    const bool ok = bytes_check(&list->items, err);

    if (ok) {
        prune(list);
        bytes_append(out, list->items.data, list->items.size);
        bytes_append(out, &list->bound, list->has_bound ? sizeof list->bound : 0);
    }
    bytes_free(&list->items);
    return ok;
}
