/* A search's result, as the writers read it. */
#include <inttypes.h>

#include "kinds/search/task.h"
#include "search/rank.h"

void search_report(const struct task *base, const void *job_state, struct report *report)
{
    const struct search_task *task = (const struct search_task *)base;
    const struct search_state *state = job_state;
    const bool has_one_lambda = state && !task->search.model;

    *report = (struct report){ .layout = LAYOUT_SEARCH,
                               .detail = task->options.detail,
                               .scoring = search_result_scoring(&task->search),
                               .translation = task->inputs.translation,
                               .has_evalues = task->search.parameters.has_evalues,
                               .max_evalue = task->search.parameters.max_evalue,
                               .lambda = has_one_lambda ? state->statistics.lambda * task->inputs.scoring.scale : 0,
                               .k = has_one_lambda ? state->statistics.k : 0,
                               .queries = task->inputs.queries,
                               .targets = task->inputs.targets,
                               .datasets = task->inputs.datasets.list,
                               .dataset_count = task->inputs.datasets.count };
    if (state)
        report_use_search_result(report, &state->result);
}

static void warn_of_limit(const struct search_task *task, const struct search_state *state, enum limit limit,
                          struct warnings *warnings)
{
    const struct search_parameters *parameters = &task->search.parameters;
    const char *name = limit == LIMIT_TOP ? "top" : "max_targets";
    size_t count = 0, first = 0;

    for (size_t query = state->result.query_count; query-- > 0;) {
        count += (state->cutting_limits[query] & limit) != 0;
        first = state->cutting_limits[query] & limit ? query : first;
    }
    if (count && task->default_limits & limit)
        warnings_add(warnings,
                     "%s is %" PRIu64
                     " by default, which left out significant hits of %zu quer%s %.80s; raise %s to see them",
                     name, limit == LIMIT_TOP ? parameters->top : parameters->max_targets, count,
                     count == 1 ? "y," : "ies, first", sequence_id(task->inputs.queries, first),
                     limit == LIMIT_TOP && parameters->top == task->most_top ? "the server's max_top" : name);
}

void search_warn(const struct task *base, const void *state, enum result_format format, struct warnings *warnings)
{
    (void)format;
    warn_of_limit((const struct search_task *)base, state, LIMIT_MAX_TARGETS, warnings);
    warn_of_limit((const struct search_task *)base, state, LIMIT_TOP, warnings);
}
