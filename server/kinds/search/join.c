/* Searches that differ only in their queries, as one search. The queries then share passes over the targets, and on a
 * GPU registers and strips. */
#include <stdlib.h>

#include "kinds/search/task.h"

static bool is_same_scoring(const struct scoring *a, const struct scoring *b)
{
    return a->alphabet == b->alphabet && a->scale == b->scale && a->gap_open == b->gap_open &&
           a->gap_extend == b->gap_extend && memcmp(a->substitution, b->substitution, sizeof a->substitution) == 0;
}

bool search_can_join(const struct task *first, const struct task *second)
{
    const struct search_task *a = (const struct search_task *)first, *b = (const struct search_task *)second;

    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeroed. */
    return memcmp(&a->search.parameters, &b->search.parameters, sizeof a->search.parameters) == 0 && !a->most_cells &&
           !b->most_cells && a->search.alignment == b->search.alignment && a->inputs.targets == b->inputs.targets &&
           is_same_scoring(&a->inputs.scoring, &b->inputs.scoring);
}

/* A set without names, which is enough for everything but rendering. */
static struct sequence_set *join_queries(const struct task *const *tasks, size_t count, size_t *first_queries,
                                         struct error *err)
{
    struct sequence_set view = { .type = ((const struct search_task *)tasks[0])->inputs.queries->type };

    for (size_t i = 0; i < count; i++) {
        const struct sequence_set *queries = ((const struct search_task *)tasks[i])->inputs.queries;

        first_queries[i + 1] = view.count += queries->count;
        view.letter_count += queries->letter_count;
        view.longest = MAX(view.longest, queries->longest);
    }
    uint64_t *starts = allocate(1, (view.count + 1) * sizeof *starts + view.letter_count + SEQUENCE_SET_SLACK, err);
    if (!starts)
        return NULL;
    uint8_t *letters = (uint8_t *)(starts + view.count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct sequence_set *queries = ((const struct search_task *)tasks[i])->inputs.queries;
        uint64_t *own_starts = starts + first_queries[i];

        memcpy(letters + own_starts[0], queries->letters, queries->letter_count);
        for (size_t query = 1; query <= queries->count; query++)
            own_starts[query] = own_starts[0] + queries->starts[query];
    }
    view.letters = letters;
    view.starts = starts;
    return sequence_set_create(&view, free, starts, err);
}

struct task *search_join(const struct task *const *tasks, size_t count, struct error *err)
{
    const struct search_task *model = (const struct search_task *)tasks[0];
    struct search_task *joint = allocate(1, sizeof *joint, err);

    if (!joint)
        return NULL;
    *joint = (struct search_task){
        .base.kind = model->base.kind, .inputs = model->inputs, .options = model->options, .most_rows = model->most_rows
    };
    joint->inputs.queries = NULL;
    joint->inputs.datasets = (struct target_datasets){ 0 };
    sequence_set_retain(joint->inputs.targets);
    for (size_t i = 0; i < count; i++) {
        joint->base.work += tasks[i]->work;
        joint->base.memory += tasks[i]->memory;
    }
    if ((joint->first_queries = allocate(count + 1, sizeof *joint->first_queries, err)) &&
        (joint->inputs.queries = join_queries(tasks, count, joint->first_queries, err)) &&
        search_task_prepare(joint, &model->search.parameters, err))
        return &joint->base;
    search_destroy(&joint->base);
    return NULL;
}

bool search_split(const struct task *base, const void *joint_state, size_t member, void *state, struct error *err)
{
    const size_t *first_queries = ((const struct search_task *)base)->first_queries + member;
    const struct sequence_set *queries = ((const struct search_task *)base)->inputs.queries;
    const struct search_state *joint = joint_state;
    struct search_state *own = state;

    if (!search_state_begin(own, first_queries[1] - first_queries[0], err))
        return false;
    const double share =
        (double)(queries->starts[first_queries[1]] - queries->starts[first_queries[0]]) / (double)queries->letter_count;

    own->scanned_cells = joint->scanned_cells * share;
    own->further_cells = joint->further_cells * share;
    for (uint32_t query = 0; query < own->result.query_count; query++) {
        const struct query_hits *found = &joint->result.queries[first_queries[0] + query];

        own->cutting_limits[query] = joint->cutting_limits[first_queries[0] + query];
        own->result.queries[query] = *found;
        own->result.queries[query].first = hit_list_count(&own->result.hits);
        for (size_t i = 0; i < found->count; i++) {
            struct hit hit = *hit_list_at(&joint->result.hits, found->first + i);

            hit.alignment.query_index = query;
            hit_list_add(&own->result.hits, &hit, hit_operations(&joint->result.hits, &hit));
        }
    }
    return hit_list_check(&own->result.hits, err);
}
