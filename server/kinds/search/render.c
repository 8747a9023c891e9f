/* A search's result, as the writers read it. */
#include "kinds/search/task.h"

void search_report(const struct task *base, const void *state, struct report *report)
{
    const struct search_task *task = (const struct search_task *)base;

    *report = (struct report){ .layout = LAYOUT_SEARCH,
                               .detail = task->options.detail,
                               .scoring = &task->inputs.scoring,
                               .queries = task->inputs.queries,
                               .targets = task->inputs.targets };
    if (state)
        report_use_search_result(report, search_result_of(state));
}
