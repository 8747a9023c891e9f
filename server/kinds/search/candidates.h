/* The spans in which a query's hits can lie. Which ones are kept does not depend on the order in which they come. */
#pragma once

#include "kinds/search/task.h"

struct candidate {
    uint32_t query, target;
    uint32_t begin, end; /* In the target. */
    int32_t score;
    uint32_t is_reverse;
};

/* The candidates of one query. Starts as { 0 }. */
struct candidate_list {
    struct bytes items;
    size_t kept; /* How many the last pruning left. */
    /* Whatever ranks below these is refused at once: the last of a full list, and the last of one full target. */
    struct candidate last, last_of_target;
    bool is_full, has_full_target;
};

/* A hit touches at most three windows. So while fewer than n hits are taken, one of the best 3n is untouched and
 * outranks all the rest. With one hit for each target, that target's best window holds it. */
static inline size_t candidates_per_hit(const struct search_task *task)
{
    return task->hits_per_target == 1 ? 1 : 3;
}

void candidate_list_add(struct candidate_list *list, const struct search_task *task, const struct candidate *candidate);
/* Leaves only those that can hold a hit, best first. */
void candidate_list_prune(struct candidate_list *list, const struct search_task *task);
