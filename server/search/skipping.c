#include "search/skipping.h"

#include "engines/scan/qgrams.h"
#include "search/candidates.h"

/* Marking a letter's q-gram takes as long as some dozens of cells. */
#define LEAST_ROWS 500
#define LEAST_SPANS_PER_HIT 8
#define LEAST_TARGET_LETTERS 100000
/* A whole scan of fewer cells takes a CPU a few seconds at most, which is worth an exact `truncated`. */
#define LEAST_CELLS_LEFT_OPEN 1e11
#define TYPICAL_WINDOW 4096
/* In best pairs: more than the bias of most hits. */
#define BIAS_MARGIN 2

/* How many hits a full list has in as many spans; NO_LIMIT if it may have any number. */
static uint64_t list_size(const struct search_parameters *parameters, const struct sequence_set *targets,
                          bool has_windows)
{
    const uint64_t target_count = MIN(parameters->max_targets, targets->count);
    const uint64_t each = has_windows ? MIN(parameters->hits_per_target, UINT32_MAX) : 1;

    return MIN(parameters->top, each ? target_count * each : NO_LIMIT);
}

void skipping_decide(struct search_parameters *parameters, bool has_own_limit, const struct scoring *scoring,
                     const struct sequence_set *queries, const struct sequence_set *targets)
{
    const bool has_windows = !spans_keep_whole(targets, targets->longest);
    const double rows = (double)queries->letter_count * (parameters->both_strands ? 2 : 1);
    const uint64_t spans = MAX(targets->count, has_windows ? targets->letter_count / TYPICAL_WINDOW : 0);
    const bool has_short_list = list_size(parameters, targets, has_windows) <= spans / LEAST_SPANS_PER_HIT;
    const bool may_leave_open = has_own_limit && rows * (double)targets->letter_count >= LEAST_CELLS_LEFT_OPEN;

    if (!qgram_loss(scoring) || parameters->iterations > 1 || rows < LEAST_ROWS ||
        targets->letter_count < LEAST_TARGET_LETTERS)
        return;
    /* In a genome a query seldom has more strong hits than its list takes, and only a scan finds the weak ones. */
    parameters->skips_spans =
        parameters->has_min_score || (has_short_list && (!has_windows || may_leave_open || !parameters->has_evalues));
    parameters->may_leave_open = parameters->skips_spans && may_leave_open;
}

/* One more than the list takes shows that it is truncated. */
struct scan_skipping skipping_for(const struct search *search, bool has_windows)
{
    const uint64_t hits = MIN(list_size(&search->parameters, search->database.targets, has_windows), UINT32_MAX);

    return (struct scan_skipping){ .listed = (has_windows ? WINDOWS_PER_HIT : 1) * (hits - 1) + 1,
                                   .keep = (has_windows ? WINDOWS_PER_HIT : 1) * hits + 1,
                                   .rivals = search->profiles.per_query,
                                   .margin =
                                       search->parameters.corrects_bias ? BIAS_MARGIN * search->scoring->best : 0 };
}
