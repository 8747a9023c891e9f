#include "kinds/search/candidates.h"

#include <stdlib.h>

#define LEAST_BEFORE_PRUNING 32

/* Hits that tie in this are listed by position, which is not known yet, so they are kept or dropped together. */
static int compare_rank(const struct candidate *a, const struct candidate *b)
{
    return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->target, b->target);
}

/* Of windows that tie, the first holds the alignment that ends first. */
static int compare_best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    const int order = compare_rank(a, b);

    return order                            ? order
           : a->is_reverse != b->is_reverse ? COMPARE(a->is_reverse, b->is_reverse)
                                            : COMPARE(a->begin, b->begin);
}

static int compare_by_target(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->target != b->target ? COMPARE(a->target, b->target) : compare_best_first(a, b);
}

void candidate_list_add(struct candidate_list *list, const struct search_task *task, const struct candidate *candidate)
{
    if ((list->is_full && compare_rank(candidate, &list->last) > 0) ||
        (list->has_full_target && candidate->target == list->last_of_target.target &&
         compare_best_first(candidate, &list->last_of_target) > 0))
        return;
    bytes_append(&list->items, candidate, sizeof *candidate);
    if (BYTES_COUNT(&list->items, struct candidate) >= 2 * list->kept + LEAST_BEFORE_PRUNING)
        candidate_list_prune(list, task);
}

void candidate_list_prune(struct candidate_list *list, const struct search_task *task)
{
    const size_t most = task->top * candidates_per_hit(task),
                 most_of_target = task->hits_per_target * candidates_per_hit(task);
    const size_t count = BYTES_COUNT(&list->items, struct candidate);
    struct candidate *items = BYTES_ITEMS(&list->items, struct candidate);
    size_t kept = 0, of_target = 0;

    if (count == list->kept)
        return;
    /* Windows arrive target by target, so the newest one's target is the one worth watching. */
    const uint32_t newest_target = items[count - 1].target;
    qsort(items, count, sizeof *items, compare_by_target);
    for (size_t i = 0; i < count; i++) {
        of_target = kept && items[kept - 1].target == items[i].target ? of_target + 1 : 1;
        if (of_target <= most_of_target)
            items[kept++] = items[i];
        if (of_target == most_of_target && items[i].target == newest_target) {
            list->last_of_target = items[i];
            list->has_full_target = true;
        }
    }

    qsort(items, kept, sizeof *items, compare_best_first);
    if (kept >= most) {
        list->last = items[most - 1];
        list->is_full = true;
        while (compare_rank(&items[kept - 1], &list->last) > 0)
            kept--;
    }
    list->kept = kept;
    list->items.size = kept * sizeof *items;
}
